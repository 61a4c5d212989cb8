//! Orders of calls that a real program would give only by chance.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use crate::judge::trace::{Gap, judge};
use crate::model::trace::{Change, Code, Doubt, Trace};
use crate::support::testing::seeded;
use crate::trace::replay;

/// Thread 1 has a durable file open as descriptor 3, and its directory as 4. Threads 2 and 3 share them.
const START: &str = r#"
    1 openat(AT_FDCWD, "log", O_WRONLY|O_CREAT, 0600) = 3<@/log>
    1 openat(AT_FDCWD, ".", O_RDONLY) = 4<@>
    1 fsync(4<@>) = 0
    1 clone(child_stack=0x1, flags=CLONE_VM|CLONE_FS|CLONE_FILES) = 2
    1 clone(child_stack=0x1, flags=CLONE_VM|CLONE_FS|CLONE_FILES) = 3"#;

/// Each line is a thread and its call, a millisecond after the last. `@` is the directory.
fn trace_of(calls: &str, was_interrupted: bool) -> Trace {
    let text = format!("{START}\n{calls}");
    let mut lines = Vec::from_iter(text.lines().filter_map(|line| line.trim().split_once(' ')));
    let threads = BTreeSet::from_iter(lines.iter().map(|line| line.0));
    let ending = if was_interrupted {
        "+++ killed by SIGINT +++"
    } else {
        "+++ exited with 0 +++"
    };
    lines.extend(threads.into_iter().map(|thread| (thread, ending)));
    let timed =
        |(at, (thread, call))| format!("{thread} {}.{:03}000 {call}\n", 1 + at / 1000, at % 1000);
    let lines = String::from_iter(lines.into_iter().enumerate().map(timed));
    replay(&lines, was_interrupted).unwrap()
}

#[track_caller]
fn assert_finds(calls: &str, expected: &[Code]) {
    let trace = trace_of(calls, false);
    assert_eq!(
        Vec::from_iter(trace.findings.iter().map(|it| it.code)),
        expected
    );
    assert_eq!(trace.doubts, []);
}

#[test]
fn a_sync_does_not_cover_a_write_that_returned_after_it_began() {
    let calls = r#"2 write(3<@/log>, ""..., 7 <unfinished ...>
        1 fsync(3<@/log> <unfinished ...>
        2 <... write resumed>) = 7
        1 <... fsync resumed>) = 0"#;
    assert_finds(calls, &[Code::DataUnsynced]);
}

#[test]
fn an_acknowledgement_is_early_until_the_sync_has_returned() {
    let calls = r#"2 write(3<@/log>, ""..., 7) = 7
        2 fsync(3<@/log> <unfinished ...>
        1 write(1<pipe:[1]>, ""..., 3 <unfinished ...>
        2 <... fsync resumed>) = 0
        1 <... write resumed>) = 3"#;
    assert_finds(calls, &[Code::AcknowledgedBeforeSync]);
}

#[test]
fn a_sync_is_of_the_file_that_its_descriptor_stood_for_at_its_start() {
    let calls = r#"1 write(3<@/log>, ""..., 7) = 7
        1 fsync(3<@/log> <unfinished ...>
        2 close(3<@/log> <unfinished ...>
        3 openat(AT_FDCWD, "other", O_WRONLY|O_CREAT|O_DSYNC, 0600) = 3<@/other>
        2 <... close resumed>) = 0
        1 <... fsync resumed>) = 0
        3 write(3<@/other>, ""..., 7) = 7
        3 fsync(4<@>) = 0"#;
    assert_finds(calls, &[]);
}

#[test]
fn a_child_that_runs_before_its_fork_returns_gets_its_own_parents_descriptors() {
    let calls = r#"1 fork() = 5
        5 dup2(3<@/log>, 1<pipe:[1]>) = 1<@/log>
        1 vfork( <unfinished ...>
        5 vfork( <unfinished ...>
        6 write(1<@/log>, ""..., 7) = 7
        5 <... vfork resumed>) = 6
        1 <... vfork resumed>) = 7"#;
    assert_finds(calls, &[Code::DataUnsynced]);
}

#[test]
fn a_name_can_be_taken_before_the_call_that_freed_it_has_returned() {
    let calls = r#"1 unlink("log" <unfinished ...>
        2 openat(AT_FDCWD, "log", O_WRONLY|O_CREAT|O_EXCL, 0600) = 5<@/log>
        1 <... unlink resumed>) = 0
        2 write(5<@/log>, ""..., 7) = 7
        2 fsync(4<@>) = 0"#;
    assert_finds(calls, &[Code::DataUnsynced]);
}

#[test]
fn after_a_failed_sync_only_writing_again_helps() {
    let failed = r#"1 pwrite64(3<@/log>, ""..., 7, 100) = 7
        1 fsync(3<@/log>) = -1 EIO (Input/output error)"#;
    let retried = format!("{failed}\n1 fsync(3<@/log>) = 0");
    assert_eq!(
        trace_of(&retried, false).findings[0].change,
        Change::Dropped
    );
    assert_finds(&retried.replace("EIO", "EINTR"), &[]);
    assert_finds(&failed.replace("EIO", "EINVAL"), &[Code::DataUnsynced]);
    let rewritten = |offset| {
        format!("{failed}\n1 pwrite64(3<@/log>, \"\"..., 7, {offset}) = 7\n1 fsync(3<@/log>) = 0")
    };
    assert_finds(&rewritten(100), &[]);
    assert_finds(&rewritten(107), &[Code::DataUnsynced]);
}

#[test]
fn a_client_that_acknowledges_what_others_write_cannot_be_judged() {
    let calls = r#"2 write(3<@/log>, ""..., 7) = 7
        3 write(1<pipe:[1]>, ""..., 3) = 3
        2 fsync(3<@/log>) = 0
        2 write(1<pipe:[1]>, ""..., 3) = 3"#;
    let trace = trace_of(calls, false);
    assert!(trace.findings.is_empty());
    assert_eq!(trace.doubts, [Doubt::SharedCommits]);
}

#[test]
fn an_earlier_change_of_another_client_counts_as_well_as_its_last() {
    let calls = r#"2 write(3<@/log>, ""..., 7) = 7
        2 fsync(3<@/log>) = 0
        2 write(1<pipe:[1]>, ""..., 3) = 3
        2 write(3<@/log>, ""..., 7) = 7
        2 mkdir("later", 0700) = 0
        2 rmdir("later") = 0
        3 write(1<pipe:[1]>, ""..., 3) = 3
        2 fsync(3<@/log>) = 0"#;
    let trace = trace_of(calls, false);
    assert_eq!(trace.doubts, [Doubt::SharedCommits]);
}

#[test]
fn ctrl_c_between_a_write_and_its_usual_sync_is_no_finding() {
    let after_idling = |milliseconds: usize| {
        let write = "1 write(3<@/log>, \"\"..., 7) = 7\n";
        let idle = "1 lseek(9, 0, SEEK_CUR) = 0\n".repeat(milliseconds);
        let trace = trace_of(
            &format!("{write}1 fsync(3<@/log>) = 0\n{write}{idle}1 --- SIGINT {{}} ---"),
            true,
        );
        judge(Trace {
            watches_acks: false,
            ..trace
        })
    };
    assert_eq!(after_idling(0).gaps, [Gap::CutShort]);
    assert!(after_idling(0).trace.findings.is_empty());
    assert_eq!(after_idling(50).trace.findings.len(), 1);
}

#[test]
fn a_line_that_makes_no_sense_gives_no_pass_and_no_finding() {
    for line in [
        "1 fsync(3<@/log",
        "1 <... fsync resumed>) = 0",
        "1 rename(0x1, 0x2) = 0",
    ] {
        let judged = judge(trace_of(
            &format!("1 write(3<@/log>, \"\"..., 7) = 7\n{line}"),
            false,
        ));
        assert_eq!(judged.result.has_failed(), None, "{line}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    /// Against a model that has only names, and for each file whether it is dirty.
    #[test]
    fn unsynced_data_is_followed_through_any_renames_and_links(
        steps in prop::collection::vec((0..6, 0..4usize, 0..4usize), 1..40),
    ) {
        let (mut names, mut dirty, mut calls) = (BTreeMap::new(), BTreeSet::new(), String::new());
        for (number, (kind, name, other)) in steps.into_iter().enumerate() {
            let open = format!("1 openat(AT_FDCWD, \"{name}\", O_WRONLY|O_CREAT, 0600) = 5<@/{name}>\n");
            calls += &match (kind, names.get(&name).copied()) {
                (0, Some(file)) => {
                    dirty.remove(&file);
                    format!("{open}1 fdatasync(5<@/{name}>) = 0\n")
                }
                (1, Some(file)) if names.get(&other) != Some(&file) => {
                    names.remove(&name);
                    names.insert(other, file);
                    format!("1 rename(\"{name}\", \"{other}\") = 0\n")
                }
                (2, Some(file)) if !names.contains_key(&other) => {
                    names.insert(other, file);
                    format!("1 link(\"{name}\", \"./{other}\") = 0\n")
                }
                (3, Some(_)) => {
                    names.remove(&name);
                    format!("1 unlinkat(4<@>, \"{name}\", 0) = 0\n")
                }
                _ => {
                    dirty.insert(*names.entry(name).or_insert(number));
                    format!("{open}1 write(5<@/{name}>, \"\"..., 7) = 7\n")
                }
            };
        }
        let trace = trace_of(&calls, false);
        let unsynced = trace.findings.iter().filter(|it| it.code == Code::DataUnsynced);
        let files = unsynced.map(|it| names[&it.path.rsplit('/').next().unwrap().parse().unwrap()]);
        dirty.retain(|file| names.values().any(|named| named == file));
        prop_assert_eq!(BTreeSet::from_iter(files), dirty);
        prop_assert_eq!(trace.doubts, []);
    }
}
