//! Small programs, each of which is traced as it should be and again with a bug planted.

use std::path::Path;
use std::process::Command;

use super::{PROGRAMS, Site};
use crate::common::drive::rig_available;
use crate::common::*;

/// A program's name, its flags, and what its bug must give.
type Case = (&'static str, &'static str, &'static [&'static str]);

const EARLY_ACK_OF_LOG: &[&str] = &["acknowledged-before-sync log"];
const UNSYNCED_LOG: &[&str] = &["data-unsynced log"];

const IN_C: &[Case] = &[
    ("skips_every_tenth_sync", "--acks", EARLY_ACK_OF_LOG),
    ("new_file", "", &["name-unsynced new"]),
    ("range_sync", "", UNSYNCED_LOG),
    ("synchronous_descriptor", "", UNSYNCED_LOG),
    ("synchronous_write", "", UNSYNCED_LOG),
    ("direct", "", UNSYNCED_LOG),
    ("unnamed_file", "", &["renamed-before-sync final"]),
    ("exchange", "", &["renamed-before-sync old"]),
    (
        "copies",
        "",
        &[
            "data-unsynced copied",
            "data-unsynced sent",
            "data-unsynced spliced",
        ],
    ),
    ("resizes", "", &["data-unsynced grown", "data-unsynced old"]),
    ("reused_number", "", &["data-unsynced first"]),
    ("descriptor_through_socket", "", UNSYNCED_LOG),
    ("clients_side_by_side", "--acks", EARLY_ACK_OF_LOG),
    ("background_writer", "--acks", EARLY_ACK_OF_LOG),
    ("racing_for_a_lock", "", &["renamed-before-sync state"]),
    ("exec_from_a_thread", "", UNSYNCED_LOG),
];

const IN_PYTHON: &[Case] = &[
    ("forgets_to_flush", "", &["data-unsynced old"]),
    ("replaces", "--acks", &["renamed-before-sync old"]),
    ("new_directories", "", &["name-unsynced a/b"]),
    ("moves_between_directories", "", &["name-unsynced old"]),
    (
        "publishes_a_directory",
        "",
        &["renamed-before-sync snapshot/file"],
    ),
    (
        "odd_name",
        "",
        &["data-unsynced a \"b\", <c>) = 0\n\\xff\\ (deleted)"],
    ),
    ("syncs_the_wrong_file", "", &["data-unsynced rotated"]),
    ("journal", "", &["name-unsynced journal"]),
    (
        "scratch_files",
        "--acks",
        &["acknowledged-before-sync result", "data-unsynced result"],
    ),
    ("links_into_place", "", &["renamed-before-sync final"]),
];

const IN_SHELL: &[Case] = &[
    ("child_writes", "--acks", &["acknowledged-before-sync old"]),
    (
        "redirects_are_no_acks",
        "--acks",
        &["acknowledged-before-sync old"],
    ),
    ("rename_without_directory_sync", "", &["name-unsynced old"]),
    ("removes_a_tree", "", &["name-unsynced sub"]),
    ("moves_in_from_outside", "", &["renamed-before-sync final"]),
    (
        "writes_through_an_outer_link",
        "",
        &["data-unsynced sub/file"],
    ),
    ("follows_symbolic_links", "", &["name-unsynced sub/renamed"]),
    ("copies_with_dd", "", &["data-unsynced old"]),
    ("writes_after_syncing_all", "", &["data-unsynced copy/file"]),
    ("recreates_the_directory", "", &["name-unsynced ."]),
];

/// `strace_dir` is put first on the path.
fn try_all(program: &[&str], cases: &[Case], strace_dir: &Path) {
    let path = format!(
        "{}:{}",
        strace_dir.display(),
        std::env::var("PATH").unwrap()
    );
    for (name, flags, findings) in cases {
        for (bug, expected) in [(None, &[][..]), (Some("bug"), findings)] {
            let Some(site) = Site::new() else { return };
            site.prepare("echo old >old; mkdir sub; echo file >sub/file; ln sub/file ../hard-link");
            println!("{name} {bug:?}");
            let mut command = site.command(flags, program);
            command.arg(name).args(bug).env("PATH", &path);
            site.result(command.output().unwrap())
                .assert_finds(expected);
        }
    }
}

fn try_in_c(compiler: &str, cases: &[Case], strace_dir: &Path) {
    if let Some(site) = Site::new() {
        try_all(
            &[site.compile("planted", compiler).to_str().unwrap()],
            cases,
            strace_dir,
        );
    }
}

fn try_in_python(strace_dir: &Path) {
    if has_tool("python3") {
        try_all(
            &["python3", &format!("{PROGRAMS}/planted.py")],
            IN_PYTHON,
            strace_dir,
        );
    }
}

fn try_in_shell(strace_dir: &Path) {
    try_all(
        &["sh", &format!("{PROGRAMS}/planted.sh")],
        IN_SHELL,
        strace_dir,
    );
}

#[test]
fn each_bug_in_c_is_found_and_its_mended_program_passes() {
    try_in_c("cc", IN_C, Path::new("/usr/bin"));
}

#[test]
fn each_bug_in_python_is_found_and_its_mended_program_passes() {
    try_in_python(Path::new("/usr/bin"));
}

#[test]
fn each_bug_in_shell_is_found_and_its_mended_program_passes() {
    try_in_shell(Path::new("/usr/bin"));
}

#[test]
fn a_newer_strace_gives_the_same_answers() {
    if let Some(bin) = installed_tool("strace-7/bin") {
        try_in_c("cc", IN_C, &bin);
        try_in_python(&bin);
        try_in_shell(&bin);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_program_of_32_bits_gives_the_same_answers() {
    if may_use("a kernel that runs 32-bit programs") && has_tool("i686-linux-gnu-gcc") {
        try_in_c(
            "i686-linux-gnu-gcc -static -D_FILE_OFFSET_BITS=64",
            IN_C,
            Path::new("/usr/bin"),
        );
    }
}

#[test]
fn a_finding_gives_its_calls_its_count_and_the_call_to_add() {
    let Some(site) = Site::new() else { return };
    let program = site.compile("planted", "cc");
    let traced = site.trace(
        "--acks",
        &[program.to_str().unwrap(), "skips_every_tenth_sync", "bug"],
    );
    assert_eq!(
        (&traced.json["syncs"], &traced.json["acks"]),
        (&28.into(), &30.into())
    );
    assert_eq!(traced.json["findings"][0]["count"], 3);
    for words in [
        "3 acknowledgements",
        "write(log), then the write to standard output",
        "Call fdatasync or fsync on this file after the write, and before the acknowledgement.",
    ] {
        assert!(
            message(&traced.output).contains(words),
            "{}",
            stderr(&traced.output)
        );
    }
}

#[test]
fn writes_that_cannot_be_followed_give_no_pass() {
    let Some(builder) = Site::new() else { return };
    let program = builder.compile("unseen", "cc");
    let trace = |name| {
        Site::new()
            .unwrap()
            .trace("", &[program.to_str().unwrap(), name])
    };
    for (name, cause) in [
        ("shared_mapping", "write to data through a shared mapping"),
        (
            "mapping_made_writable",
            "write to data through a shared mapping",
        ),
        ("ring", "set up io_uring"),
        (
            "asynchronous_sync",
            "would give 1 finding, but a sync may have gone unseen",
        ),
        ("unknown_call", "called open_tree"),
    ] {
        let traced = trace(name);
        if available(
            &format!("a kernel that allows {name}"),
            traced.json["status"] != 9,
        ) {
            traced.assert_cannot_judge(cause);
        }
    }
    let strace_knows_it = Command::new("strace")
        .args(["-e", "fchmodat2", "-V"])
        .output();
    let newer = trace("call_newer_than_strace");
    if strace_knows_it.unwrap().status.success() {
        assert!(newer.json["status"] == 9 || newer.json["result"] == "pass");
    } else if newer.json["status"] != 9 {
        newer.assert_cannot_judge("called syscall_0x1c4");
    }
    trace("harmless_mappings").assert_finds(&[]);
    trace("absent_call").assert_finds(&[]);
}

#[test]
fn whatever_loses_data_in_a_power_cut_is_found() {
    if !rig_available("ext4") {
        return;
    }
    let counters = format!("{PROGRAMS}/counters.sh");
    let verifier = r#"[ "$(tail -n 1 "$DIR/count")" -ge "$(tail -n 1)" ]"#;
    let mut losers = 0;
    for (kind, has_bug) in [
        ("append", false),
        ("replace", false),
        ("new_file", true),
        ("no_sync", true),
        ("late_sync", true),
        ("every_tenth", true),
        ("no_directory_sync", true),
        ("no_file_sync", true),
    ] {
        let Some(site) = Site::new() else { return };
        let traced = site.trace("--acks", &["sh", &counters, kind, "20"]);
        assert_exit(&traced.output, i32::from(has_bug));

        let mut cuts = syncprobe();
        cuts.args([
            "powercut", "program", "--seed=1", "--cuts=4", "--verify", verifier, "--write",
        ]);
        let cuts = cuts
            .arg(format!("sh '{counters}' {kind}"))
            .output()
            .unwrap();
        let has_lost = cuts.status.code() == Some(1);
        println!("{kind}: lost {has_lost}, found {:?}", traced.findings());
        assert_exit(&cuts, i32::from(has_lost && has_bug));
        losers += usize::from(has_lost);
    }
    assert!(losers >= 3, "the cuts caught only {losers}");
}
