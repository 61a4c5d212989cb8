//! Our own library, held to its own tool.

use std::path::Path;

use syncprobe::{Method, OpenOptions, SharedFile, SyncFile};

use super::{Site, Traced};

const METHOD_IN_CHILD: &str = "SYNCPROBE_TEST_METHOD";

/// Runs the calling test again under `trace`, where [`METHOD_IN_CHILD`] is set.
fn traced_with(method: Method) -> Option<Traced> {
    let (site, test) = (
        Site::new()?,
        std::thread::current().name().unwrap().to_owned(),
    );
    let program = std::env::current_exe().unwrap();
    let mut command = site.command(
        "--acks",
        &[program.to_str().unwrap(), "--exact", &test, "--nocapture"],
    );
    Some(
        site.result(
            command
                .env(METHOD_IN_CHILD, method.name())
                .output()
                .unwrap(),
        ),
    )
}

fn commit_in_every_way(method: Method) -> Result<(), syncprobe::Error> {
    let options = OpenOptions::new(method).lock(true);
    for (name, options) in [
        ("grows", options),
        ("zeroed", options.zero_fill(1 << 20)),
        ("reserved", options.preallocate(1 << 20)),
    ] {
        let mut log = options.open(name)?;
        println!("opened");
        log.write_at(b"first", 0)?;
        log.commit(b"second", 5)?;
        println!("committed");
        log.set_len(5)?;
        println!("cut");
    }
    for contents in ["new", "newer"] {
        syncprobe::replace(Path::new("manifest"), contents)?;
        println!("replaced");
    }
    let shared = SharedFile::from(SyncFile::open("shared", method)?);
    std::thread::scope(|scope| {
        for client in 0..4 {
            let shared = &shared;
            scope.spawn(move || {
                (0..20).for_each(|at| shared.commit(b"record", (at * 4 + client) * 6).unwrap())
            });
        }
    });
    println!("shared");
    Ok(())
}

#[test]
fn the_library_is_clean_with_each_durable_method_and_with_no_other() {
    if let Ok(method) = std::env::var(METHOD_IN_CHILD) {
        return commit_in_every_way(method.parse().unwrap()).unwrap();
    }
    for method in [
        Method::Fsync,
        Method::Fdatasync,
        Method::OpenDatasync,
        Method::OpenSync,
        Method::RwfDsync,
    ] {
        let Some(traced) = traced_with(method) else {
            return;
        };
        traced.assert_finds(&[]);
    }
    for method in [Method::SyncFileRange, Method::None] {
        let findings = traced_with(method).unwrap().findings();
        assert!(
            findings.contains(&"data-unsynced shared".to_owned()),
            "{findings:?}"
        );
    }
}
