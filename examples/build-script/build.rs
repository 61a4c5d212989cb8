//! Asks what the target has, and hands the answers to this crate's Rust and to its C.

use syncprobe::configure::{Build, Error, Kind, Probe};

fn main() -> Result<(), Error> {
    let config = Build::new()
        .builtin()
        .catalogue("probes.toml")
        .probe(Probe::new(Kind::Member, "struct stat.st_blksize").headers(["sys/stat.h"]))
        .run()?;
    config.emit_cfgs();
    config.write_rust("config.rs")?;

    let header = config.write_header("include/config.h")?;
    println!("cargo::rerun-if-changed=src/block_size.c");
    cc::Build::new()
        .includes(header.parent())
        .file("src/block_size.c")
        .compile("block_size");
    config.emit_libs();
    Ok(())
}
