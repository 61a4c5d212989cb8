//! A limit on each test's time. Every helper that runs a program or makes a directory starts it.

use std::cell::RefCell;
use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{fs, io, process, thread};

/// The longest test takes about a minute, or four on an emulated processor.
const LIMIT: Duration = Duration::from_secs(600);

thread_local! {
    /// Each test has a thread of its own, whose end drops this.
    static RUNNING: RefCell<Option<Sender<()>>> = RefCell::default();
}

/// Does nothing if this test's limit is running already.
pub fn start() {
    RUNNING.with_borrow_mut(|running| {
        running.get_or_insert_with(|| {
            let test = thread::current().name().unwrap_or("a test").to_owned();
            let (running, ended) = mpsc::channel();
            thread::spawn(move || {
                if ended.recv_timeout(LIMIT) == Err(RecvTimeoutError::Timeout) {
                    let _ = writeln!(io::stderr(), "FAILED {test}: it is over {LIMIT:?}");
                    kill_descendants(&process::id().to_string());
                    process::exit(101);
                }
            });
            running
        });
    });
}

/// Time spent in `wait`, which waits for other tests, does not count.
pub fn starting_after<T>(wait: impl FnOnce() -> T) -> T {
    RUNNING.take();
    let waited_for = wait();
    start();
    waited_for
}

/// Only Linux lists them. Elsewhere a writer ends when its pipe to us closes.
fn kill_descendants(parent: &str) {
    for process in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let status = fs::read_to_string(process.path().join("status")).unwrap_or_default();
        if status.contains(&format!("\nPPid:\t{parent}\n")) {
            let child = process.file_name().to_string_lossy().into_owned();
            kill_descendants(&child);
            let kill = format!("kill -s KILL {child}");
            let _ = process::Command::new("sh").args(["-c", &kill]).status();
        }
    }
}
