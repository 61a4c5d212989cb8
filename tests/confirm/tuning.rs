//! `--clients`. What it gains is a matter of timing, which `ci/bench tuning` shows.

use super::*;
use crate::common::{stdout, syncprobe};

#[test]
fn the_best_candidate_is_checked_on_the_server_and_only_postgresql_is_advised() {
    if !has_postgres() {
        return;
    }
    let Some(drive) = Drive::start("--flush-us 4000") else {
        return;
    };
    let arguments = ["--clients", "4,1,4", "--time", "30s"];
    let Run { child, out } = Run::start(drive.syncprobe(), &drive.mnt, &arguments);
    let output = child.wait_with_output().unwrap();
    assert_exit(&output, 0);
    assert_eq!(drive.names(), [""; 0]);

    let tuning = &read_json(&out.path().join("result.json"))["tuning"];
    assert_eq!(tuning["clients"], serde_json::json!([1, 4]));
    let best = &tuning["best"]["commit_delay"];
    let checked = tuning["check"].as_array().unwrap().iter();
    let checked: Vec<_> = checked
        .map(|it| (&it["clients"], &it["commit_delay"]))
        .collect();
    let (zero, one, four) = (0.into(), 1.into(), 4.into());
    assert_eq!(checked, [(&one, &zero), (&four, &zero), (&four, best)]);

    let (settings, text) = (out.path().join("settings"), stdout(&output));
    assert_eq!(names_in(&settings), ["postgresql.conf"]);
    assert!(!text.contains("MariaDB") && !text.contains("SQLite"));
    let file = fs::read_to_string(settings.join("postgresql.conf")).unwrap();
    let is_written = file.contains(&format!("\ncommit_delay = {best}\n"));
    assert_eq!(is_written, !file.contains("No commit_delay was shown"));
}

#[test]
fn numbers_of_clients_that_make_no_sense_are_refused_before_anything_starts() {
    let dir = temp_dir();
    for clients in ["0", "4,x", "100000", "", "1,2,3,4,5,6,7"] {
        let mut command = syncprobe();
        command.arg("confirm").arg(dir.path()).current_dir(&dir);
        let output = command.args(["--clients", clients]).output().unwrap();
        assert_exit(&output, 2);
        assert!(message(&output).contains("--clients"), "{clients}");
    }
    assert_eq!(names_in(dir.path()), [""; 0]);
}
