//! The etcd profile against a real etcd: where a call is refused, both work or neither does.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::servers::run;
use crate::common::{SYNCPROBE, has_tool, installed_tool, stderr, temp_dir};

/// Each name in `refuse.c`, with whether etcd is known to do without it.
const REFUSALS: [(&str, bool); 12] = [
    ("nothing", true),
    ("fallocate-unsupported", true),
    ("sync_file_range", true),
    ("fadvise", true),
    ("kernel-without-ofd-locks", true),
    ("shared-mapping", false),
    ("flock", false),
    ("ofd-lock", false),
    ("rename", false),
    ("fsync", false),
    ("fdatasync", false),
    ("fallocate-invalid", false),
];

fn etcd_serves(mut etcd: Command, dir: &Path) -> bool {
    let (peer, client) = ("unix://peer:0", "unix://client:0");
    etcd.current_dir(dir).args([
        "--data-dir=etcd",
        "--heartbeat-interval=10",
        "--election-timeout=100",
        &format!("--listen-peer-urls={peer}"),
        &format!("--initial-advertise-peer-urls={peer}"),
        &format!("--initial-cluster=default={peer}"),
        &format!("--listen-client-urls={client}"),
        &format!("--advertise-client-urls={client}"),
    ]);
    let mut process = etcd.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(process.stderr.take().unwrap()).lines();
    // By then it has committed its own name.
    let serves = log.any(|line| line.unwrap().contains("ready to serve"));
    process.kill().unwrap();
    process.wait().unwrap();
    serves
}

#[test]
fn the_profile_needs_the_calls_that_etcd_needs_and_no_others() {
    let Some(etcd) = installed_tool("etcd-server/usr/bin/etcd").filter(|_| has_tool("cc")) else {
        return;
    };
    let built = temp_dir();
    let launcher = built.path().join("refuse");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engines/refuse.c");
    run(Command::new("cc").arg(source).arg("-o").arg(&launcher));
    for (refused, can_do_without) in REFUSALS {
        let dir = temp_dir();
        let without = |program: &Path| {
            let mut command = Command::new(&launcher);
            command.arg(refused).arg(program).current_dir(&dir);
            command
        };
        assert_eq!(
            etcd_serves(without(&etcd), dir.path()),
            can_do_without,
            "etcd without {refused}"
        );

        let flags = "check . --profile etcd --time 2s --p99 20s --max-stall 20s --min-rate 1 --allow-unknown --json";
        let output = without(SYNCPROBE.as_ref())
            .args(flags.split(' '))
            .output()
            .unwrap();
        let check: Value = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{}", stderr(&output)));
        // Whether two seconds give enough commits for a p99 depends on the disk.
        let mut criteria = check["criteria"].as_array().unwrap().iter();
        let calls = criteria.find(|it| it["name"] == "etcd's calls").unwrap();
        let is_fit = check["result"] != "fail" && calls["result"] == "pass";
        assert_eq!(is_fit, can_do_without, "without {refused}: {check:#}");
        assert!(is_fit || !output.status.success());
    }
}
