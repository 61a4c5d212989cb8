//! `compare` on unlike storage. Which of two safe drives wins is tested on made-up records.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

use crate::common::drive::Drive;
use crate::common::{assert_exit, message, names_in, read_json, temp_dir};

fn compare(mut syncprobe: Command, dirs: [&Path; 2]) -> (Output, Value, tempfile::TempDir) {
    let out = temp_dir();
    syncprobe.arg("compare").args(dirs);
    syncprobe.args(["--time", "4s", "--json", "--out"]);
    let output = syncprobe.arg(out.path()).output().unwrap();
    assert!(!output.stdout.is_empty(), "{}", message(&output));
    let answer = serde_json::from_slice(&output.stdout).unwrap();
    (output, answer, out)
}

#[test]
fn memory_never_wins_and_both_records_share_their_rounds() {
    let Some(safe) = Drive::start("--flush-us 2000") else {
        return;
    };
    let memory = safe.mnt.join("memory");
    assert_exit(
        &safe.shell("mkdir $MNT/memory && mount -t tmpfs none $MNT/memory"),
        0,
    );
    let (output, answer, _out) = compare(safe.syncprobe(), [&safe.mnt, &memory]);
    assert_exit(&output, 0);
    assert_eq!(answer["directories"][1]["safety"], "unsafe");
    assert_eq!(answer["best"], safe.mnt.to_str().unwrap(), "{answer:#}");
    assert_eq!(answer["shared_storage"], serde_json::json!([]));
    let first_rounds = |place: usize| {
        let results = answer["directories"][place]["results"].as_str().unwrap();
        let record = read_json(&Path::new(results).join("result.json"));
        let samples = record["control"]["cell"]["samples"].as_array().unwrap();
        Vec::from_iter(samples[..3].iter().map(|sample| sample["round"].clone()))
    };
    assert_eq!(first_rounds(0), first_rounds(1));
}

#[test]
fn a_drive_that_fails_is_unsafe_and_the_other_is_still_measured() {
    let Some(failing) = Drive::start("") else {
        return;
    };
    let other = temp_dir();
    failing.order("fail-after 300");
    let (output, answer, _out) = compare(failing.syncprobe(), [other.path(), &failing.mnt]);
    assert_exit(&output, 3);
    assert!(message(&output).contains("the storage failed"));
    assert_eq!(answer["directories"][1]["safety"], "unsafe");
    assert_ne!(answer["best"], failing.mnt.to_str().unwrap(), "{answer:#}");
    let results = answer["directories"][0]["results"].as_str().unwrap();
    let record = read_json(&Path::new(results).join("result.json"));
    assert_eq!(record["run"]["storage_failed"], false);
    assert_eq!(record["cells"][1]["status"], "measured");
    assert!(names_in(other.path()).is_empty());
}
