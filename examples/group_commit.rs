//! Commits from many threads, first through a mutex and then through a `SharedFile`.
//!
//! `cargo run --release --example group_commit -- NEW_FILE THREADS`

use std::error::Error;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use syncprobe::{DEFAULT_METHOD, OpenOptions, SharedFile};

const RECORD: [u8; 512] = [b'x'; 512];
const LOG_BYTES: u64 = 16 << 20;
const TIME: Duration = Duration::from_secs(3);

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, threads] = &arguments[..] else {
        return Err("usage: group_commit NEW_FILE THREADS".into());
    };
    let threads: usize = threads.parse()?;
    std::fs::File::create_new(path)?;
    let options = OpenOptions::new(DEFAULT_METHOD).zero_fill(LOG_BYTES);

    let locked = Mutex::new(options.open(path)?);
    let rate = commits_a_second(threads, |offset| {
        locked.lock().unwrap().commit(&RECORD, offset)
    })?;
    println!("Mutex<SyncFile> {rate:.0}");

    let shared = SharedFile::from(locked.into_inner()?);
    let rate = commits_a_second(threads, |offset| shared.commit(&RECORD, offset))?;
    println!("SharedFile {rate:.0}");
    let path = std::fs::canonicalize(path)?;
    std::fs::remove_file(&path)?;
    // Until its directory is synced, a power cut could bring the file back.
    Ok(path.parent().map_or(Ok(()), syncprobe::sync_dir)?)
}

fn commits_a_second(
    threads: usize,
    commit: impl Fn(u64) -> Result<(), syncprobe::Error> + Sync,
) -> Result<f64, syncprobe::Error> {
    let (start, commits) = (Instant::now(), AtomicU64::new(0));
    let client = || {
        while start.elapsed() < TIME {
            let number = commits.fetch_add(1, Ordering::Relaxed);
            commit(number * RECORD.len() as u64 % LOG_BYTES)?;
        }
        Ok::<(), syncprobe::Error>(())
    };
    std::thread::scope(|scope| {
        let clients: Vec<_> = (0..threads).map(|_| scope.spawn(client)).collect();
        clients.into_iter().try_for_each(|it| it.join().unwrap())
    })?;
    Ok(commits.into_inner() as f64 / start.elapsed().as_secs_f64())
}
