//! Prints what the build script found for the target, and syncs a new file.

mod sys;

use std::fs::{self, File};
use std::{env, io, process};

include!(concat!(env!("OUT_DIR"), "/config.rs"));

fn main() -> io::Result<()> {
    println!("target: {TARGET}");
    println!("default method: {DEFAULT_SYNC_METHOD}");
    println!("epoll: {}", cfg!(have_sys_epoll_h));
    println!("size of long: {SIZEOF_LONG:?}");
    println!("O_DSYNC: {VALUE_O_DSYNC:?}");
    println!("block size: {}", sys::block_size());

    let path = env::temp_dir().join(format!("build-script-example-{}", process::id()));
    let synced = sys::sync(&File::create_new(&path)?);
    fs::remove_file(&path)?;
    println!("synced with: {}", synced?);
    Ok(())
}
