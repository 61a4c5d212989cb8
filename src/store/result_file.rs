//! The file of a gate, as of `check -o`. From the moment that one begins, it says "pass" only of that one.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::report::Unfinished;
use crate::support::failure::Result;
use crate::support::file_kind::FileKind;
use crate::support::watchdog::{self, HANG};
use crate::support::{input, interrupt, units};
use crate::sys;

const TICK: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(crate) struct ResultFile {
    path: PathBuf,
    kind: FileKind,
    unfinished: Arc<dyn Unfinished>,
}

/// Keeps the file up to date while the work goes on, until it is dropped.
pub(crate) struct Watch(Option<(mpsc::Sender<()>, JoinHandle<()>)>);

impl ResultFile {
    /// Refuses a file that is not an earlier result.
    pub fn claim(
        path: &Path,
        kind: FileKind,
        unfinished: impl Unfinished + 'static,
    ) -> Result<Self> {
        super::may_write(path, kind)?;
        Ok(ResultFile {
            path: path.to_owned(),
            kind,
            unfinished: Arc::new(unfinished),
        })
    }

    /// Takes back an earlier pass at once, since `SIGKILL` would leave no other chance.
    pub fn begin(&self, time: Duration) -> Result<Watch> {
        if sys::is_stream(&self.path) {
            return Ok(Watch(None));
        }
        let allowed = time + HANG;
        let earlier = input::read_text(&self.path, "result", units::MIB).unwrap_or_default();
        let running = self.unfinished.running(allowed, &earlier)?;
        self.write(&running)?;

        let (file, start) = (self.clone(), Instant::now());
        let (stop, stopped) = mpsc::channel();
        let watch = move || {
            while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let why = match watchdog::hanging_call() {
                    Some(call) => format!("{call} has not returned"),
                    None if interrupt::requested() => "it was interrupted".to_owned(),
                    None if start.elapsed() > allowed => "it has not ended in its time".to_owned(),
                    None => continue,
                };
                return file.give_up(&why);
            }
        };
        let thread = thread::Builder::new().spawn(watch).ok();
        Ok(Watch(thread.map(|thread| (stop, thread))))
    }

    /// Says that the work came to no result. The caller has an error of its own to report.
    pub fn give_up(&self, why: &str) {
        let drawn = self.unfinished.given_up(why);
        let _ = drawn.and_then(|text| self.write(&text));
    }

    /// A file that cannot be replaced is emptied or removed, so that what it said does not stand.
    pub fn write(&self, text: &str) -> Result<()> {
        super::write(&self.path, self.kind, text).inspect_err(|_| {
            let is_ours =
                !sys::is_stream(&self.path) && super::may_write(&self.path, self.kind).is_ok();
            if is_ours && fs::remove_file(&self.path).is_err() {
                let _ = File::options().write(true).truncate(true).open(&self.path);
            }
        })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
