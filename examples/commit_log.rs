//! A storage engine's log in small: `cargo run --example commit_log -- FILE`.

use std::path::PathBuf;

use syncprobe::{DEFAULT_METHOD, OpenOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path: PathBuf = std::env::args_os()
        .nth(1)
        .ok_or("name the log file")?
        .into();

    let mut log = OpenOptions::new(DEFAULT_METHOD).lock(true).open(&path)?;
    // An earlier process may have ended between a write and its sync.
    log.sync()?;

    let mut end: u64 = log.file().metadata()?.len();
    for record in ["begin\n", "set x = 1\n", "commit\n"] {
        // Never retry after an error: the handle refuses, since the data may be gone.
        log.commit(record.as_bytes(), end)?;
        end += record.len() as u64;
    }
    println!(
        "{end} bytes in {}, committed with {}",
        path.display(),
        log.method()
    );
    Ok(())
}
