//! The command itself: its input and output, its files, and what it refuses.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use super::Site;
use crate::common::*;

const RIGHT: &str = "echo state >file; sync file .";

#[test]
fn the_program_keeps_its_input_output_and_descriptors() {
    let Some(site) = Site::new() else { return };
    let script = format!("{RIGHT}; cat; ls /proc/self/fd; echo warning >&2");
    let mut child = site
        .command("", &["sh", "-c", &script])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"input\n").unwrap();
    let traced = site.result(child.wait_with_output().unwrap());
    traced.assert_finds(&[]);
    let untraced = Command::new("sh")
        .args(["-c", "ls /proc/self/fd"])
        .output()
        .unwrap();
    assert_eq!(
        stdout(&traced.output),
        format!("input\n{}", stdout(&untraced))
    );
    let said = stderr(&traced.output);
    assert!(
        said.starts_with("warning\n") && said.contains("Result: pass."),
        "{said}"
    );
    assert!(
        said.lines().all(|line| line.chars().count() <= 80),
        "{said}"
    );
}

#[test]
fn a_command_that_fails_exits_3_and_never_passes() {
    for (script, result, words) in [
        (
            format!("{RIGHT}; exit 7"),
            "cannot-judge",
            "failed with status 7",
        ),
        (
            "echo state >file; kill -9 $$".to_owned(),
            "fail",
            "killed by SIGKILL",
        ),
    ] {
        let Some(site) = Site::new() else { return };
        let traced = site.shell("", &script);
        assert_exit(&traced.output, 3);
        assert_eq!(traced.json["result"], result);
        assert!(message(&traced.output).contains(words));
    }
}

#[test]
fn a_run_that_shows_nothing_is_no_pass() {
    for (flags, script, cause) in [
        ("", "echo state >../elsewhere", "wrote nothing under"),
        ("", "echo state >scratch; rm scratch", "wrote nothing under"),
        ("--exclude file", RIGHT, "wrote nothing under"),
        ("--acks", RIGHT, "no acknowledgement"),
    ] {
        let Some(site) = Site::new() else { return };
        site.shell(flags, script).assert_cannot_judge(cause);
    }
}

#[test]
fn excluded_files_go_by_their_last_name() {
    let Some(site) = Site::new() else { return };
    let script = format!(
        "{RIGHT}; mkdir logs; date >logs/today; date >a.lock; date >b.lock; mv b.lock b; echo ok"
    );
    let traced = site.shell("--exclude logs --exclude *.lock", &script);
    traced.assert_finds(&[
        "data-unsynced b",
        "name-unsynced b",
        "renamed-before-sync b",
    ]);
}

#[test]
fn what_another_process_writes_meanwhile_is_noticed() {
    for change in [
        "echo more >>old",
        "echo more >>file",
        "echo new >new",
        "rm old",
        "rm -r ../data",
    ] {
        let Some(site) = Site::new() else { return };
        site.prepare("echo old >old");
        let script = format!("{RIGHT}; touch old.pid; rm old.pid; echo ready; cat");
        let mut child = site
            .command("", &["sh", "-c", &script])
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        super::read_line(&mut child);
        site.prepare(change);
        let traced = site.result(child.wait_with_output().unwrap());
        traced.assert_cannot_judge("do not show all that has happened to");
    }
}

#[test]
fn a_write_behind_a_link_that_leads_out_gives_no_pass() {
    let Some(site) = Site::new() else { return };
    site.prepare("mkdir ../wal; ln -s ../wal wal; echo old >old; ln -s /etc/passwd users");
    site.shell("", &format!("{RIGHT}; cat users; touch old"))
        .assert_finds(&[]);
    site.shell("", &format!("{RIGHT}; date >wal/1"))
        .assert_cannot_judge("symbolic link wal leads");
}

#[test]
fn a_path_too_long_for_the_kernel_to_tell_gives_no_pass() {
    let Some(site) = Site::new().filter(|_| has_tool("python3")) else {
        return;
    };
    let descend = "import os\nfor _ in range(20): os.makedirs('d' * 250, exist_ok=True); os.chdir('d' * 250)\n";
    site.prepare(&format!("python3 -c \"{descend}\""));
    let script = format!("{RIGHT}; python3 -c \"{descend}open('deep', 'w').write('.')\"");
    site.shell("", &script)
        .assert_cannot_judge("do not show how deep came or went");
}

#[test]
fn our_own_files_in_the_directory_are_not_the_programs() {
    let Some(site) = Site::new() else { return };
    let ours = format!(
        "'{SYNCPROBE}' trace . --acks --out out -o result.xml -- sh -c '{RIGHT}; echo ok; echo . >&2' >acks 2>log"
    );
    site.prepare(&ours);
    site.prepare(&ours);
    assert_eq!(
        names_in(&site.dir.join("out")),
        ["matrix.toml", "report.html", "trace.json"]
    );
    assert!(
        fs::read_to_string(site.dir.join("result.xml"))
            .unwrap()
            .contains(r#"failures="0""#)
    );
}

#[test]
fn a_file_that_is_not_ours_is_kept_and_the_program_is_not_run() {
    for name in [
        "result.json",
        "out/matrix.toml",
        "out/report.html",
        "out/result.json",
    ] {
        let Some(site) = Site::new() else { return };
        site.prepare(&format!("mkdir ../out; echo mine >../{name}"));
        assert_exit(
            &site
                .command("--out ../out", &["touch", "ran"])
                .output()
                .unwrap(),
            2,
        );
        assert_eq!(fs::read_to_string(site.beside(name)).unwrap(), "mine\n");
        assert!(names_in(&site.dir).is_empty());
    }
}

#[test]
fn what_cannot_start_says_why_and_takes_back_an_earlier_pass() {
    let Some(site) = Site::new() else { return };
    site.prepare("mkdir ../bin");
    symlink(which::which("true").unwrap(), site.beside("bin/true")).unwrap();
    let mut without_strace = site.command("", &["true"]);
    without_strace.env("PATH", site.beside("bin"));
    let mut traced_already = Command::new("strace");
    traced_already.args([
        "-fo",
        "/dev/null",
        SYNCPROBE,
        "trace",
        ".",
        "-o",
        "../result.json",
        "--",
        "true",
    ]);
    let mut no_dir = syncprobe();
    no_dir.args(["trace", "absent", "-o", "../result.json", "--", "true"]);
    for (mut command, exit, words) in [
        (without_strace, 3, "apt install strace"),
        (traced_already, 3, "SYS_PTRACE"),
        (
            site.command("", &["absent-program"]),
            3,
            "cannot find the program absent-program",
        ),
        (
            site.command("", &["db --password=hunter2"]),
            3,
            "leave the command unquoted",
        ),
        (site.command("--exclude a[", &["true"]), 2, "cannot exclude"),
        (no_dir, 2, "cannot watch absent"),
    ] {
        site.shell("--out ../out", RIGHT).assert_finds(&[]);
        let refused = site.result(command.current_dir(&site.dir).output().unwrap());
        assert_exit(&refused.output, exit);
        assert!(
            message(&refused.output).contains(words),
            "{}",
            stderr(&refused.output)
        );
        assert_eq!(refused.json["result"], "cannot-judge");
        assert!(!format!("{}{}", refused.json, stderr(&refused.output)).contains("hunter2"));
    }
}

#[test]
fn a_hostile_name_stays_text_in_every_format() {
    let Some(site) = Site::new() else { return };
    let script = r#"name=$(printf '<script>|"\033[31m\n::error::'); for n in 1 2; do echo . >>"$name"; echo ok; sync -- "$name"; done"#;
    for format in ["html", "markdown", "junit", "text"] {
        let mut command = site.command(
            &format!("--acks --out ../out --format {format}"),
            &["sh", "-c", script],
        );
        let output = command.output().unwrap();
        assert_exit(&output, 1);
        let saved = fs::read_to_string(site.beside("result.json")).unwrap();
        assert!(
            format == "text" || !saved.replace(r"\<", "").contains("<script>"),
            "{saved}"
        );
        for text in [saved, stderr(&output)] {
            assert!(!text.contains('\u{1b}') && !text.contains("\n::"), "{text}");
        }
    }
    assert_exit(
        &syncprobe()
            .args(["run", "--dry-run", "--matrix"])
            .arg(site.beside("out/matrix.toml"))
            .arg(&site.dir)
            .output()
            .unwrap(),
        0,
    );
}
