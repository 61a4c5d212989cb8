//! Results with no good disk, or with no disk at all, and the one artifact that is made of them.

use std::fs;
use std::process::{Command, Output};

use crate::common::*;
use serde_json::{Value, json};

const LINUX: &str = "x86_64-unknown-linux-gnu";
const MACOS: &str = "aarch64-apple-darwin";
const WINDOWS: &str = "x86_64-pc-windows-msvc";

/// A directory with `good`, `unsafe` (both Linux), `macos` and `windows`.
struct Results(tempfile::TempDir);

impl Results {
    fn new() -> Self {
        let results = Results(temp_dir());
        for (name, text) in [
            ("good", include_str!("samples/record-1.json")),
            ("unsafe", include_str!("samples/made-up/unsafe.json")),
            ("macos", include_str!("samples/made-up/macos.json")),
            ("windows", include_str!("samples/made-up/windows.json")),
        ] {
            results.write(name, text);
        }
        results
    }

    fn write(&self, name: &str, text: impl ToString) {
        fs::write(self.0.path().join(name), text.to_string()).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn run(&self, words: &str) -> Output {
        let mut command = syncprobe();
        command.current_dir(self.0.path()).args(words.split(' '));
        command.output().unwrap()
    }

    #[track_caller]
    fn expect(&self, exit: i32, words: &str) -> String {
        let output = self.run(words);
        assert_exit(&output, exit);
        match exit {
            2 => message(&output),
            _ => stdout(&output),
        }
    }

    fn platform(&self, name: &str, target: &str, method: &str) {
        let build = json!({ "target": target, "default_method": method, "capabilities": {} });
        self.write(name, build);
    }
}

#[test]
fn the_json_of_configure_is_a_result_with_the_users_own_probes() {
    let results = Results::new();
    let catalogue = |header: &str| {
        format!(
            "[[probe]]\nname = 'getpid'\nkind = 'function'\nheaders = ['{header}']\n\
             [[probe]]\nname = 'short'\nkind = 'sizeof'\n"
        )
    };
    results.write("old.toml", catalogue("unistd.h"));
    results.write("new.toml", catalogue("stddef.h"));
    results.expect(0, "configure --probes old.toml --builtin -o old.json");
    results.expect(0, "configure --probes new.toml --builtin -o new.json");

    let report = results.expect(0, "report old.json --format markdown");
    assert!(report.contains("| getpid | yes | yes |"), "{report}");
    assert!(report.contains("**PLATFORM:**") && !report.contains("WARNING"));
    let merged = results.expect(0, "report old.json new.json good --format markdown");
    assert!(merged.contains("| sizeof(short) | 2 | 2 |"), "{merged}");
    let settings = results.expect(0, "recommend old.json --for postgres");
    assert!(settings.contains("\nwal_sync_method = fdatasync\n"));

    let only = "--only capabilities --baseline";
    results.expect(0, &format!("check old.json {only} new.json"));
    let lost = results.expect(1, &format!("check new.json {only} old.json"));
    assert!(lost.contains("lost getpid\n"), "{lost}");
    // What was not asked is not lost, and storage that was not measured does not pass.
    results.expect(0, "configure -o built-in.json");
    results.expect(4, &format!("check built-in.json {only} old.json"));
    results.expect(4, "check old.json --allow-unknown");
    results.expect(4, "check old.json --baseline old.json");
    results.expect(1, "check new.json --baseline old.json");
}

#[test]
fn an_unsafe_disk_has_no_say_when_only_capabilities_are_checked() {
    let results = Results::new();
    let mut record: Value = serde_json::from_str(&results.read("unsafe")).unwrap();
    record["host"]["features"] = json!({ "direct": { "answer": "yes" } });
    results.write("before", &record);
    results.expect(1, "check unsafe --baseline before");
    results.expect(0, "check unsafe --baseline before --only capabilities");
    record["host"]["features"]["direct"]["answer"] = json!("no");
    results.write("after", &record);
    let lost = results.expect(1, "check after --baseline before --only capabilities");
    assert!(lost.contains("lost direct I/O"), "{lost}");

    let memory = tempfile::tempdir_in("/dev/shm").unwrap();
    results.expect(0, "configure -o platform.json");
    let check = format!("check {} --baseline platform.json", memory.path().display());
    results.expect(0, &format!("{check} --only capabilities"));
    results.expect(1, &check);
    assert!(
        results
            .expect(2, "check good --only capabilities")
            .contains("--baseline")
    );
}

#[test]
fn a_platforms_settings_are_the_same_whatever_its_disk_was_like() {
    let results = Results::new();
    results.expect(0, "configure -o platform.json");
    let mut record: Value = serde_json::from_str(&results.read("unsafe")).unwrap();
    record["build"] = serde_json::from_str(&results.read("platform.json")).unwrap();
    record["host"]["methods"] = json!({ "fdatasync": { "answer": "no" } });
    results.write("runner", record);
    for engine in [
        "postgres", "mysql", "mariadb", "sqlite", "rocksdb", "redis", "valkey", "generic",
    ] {
        let of = |result: &str| results.expect(0, &format!("recommend {result} --for {engine}"));
        assert!(of("runner").starts_with(['#', '-']) && of("runner").contains("UNSAFE"));
        assert_eq!(of("runner --platform"), of("platform.json"));
        assert!(!of("platform.json").contains("UNSAFE"));
    }
}

#[test]
fn several_results_make_one_file_keyed_by_target() {
    let results = Results::new();
    let recommend = "recommend good unsafe macos windows --for postgres";
    let json = results.expect(0, &format!("{recommend} --platform"));
    let toml = results.expect(0, &format!("{recommend} --platform --format toml"));
    let parsed: [Value; 2] = [
        serde_json::from_str(&json).unwrap(),
        toml::from_str(&toml).unwrap(),
    ];
    for by_target in parsed {
        assert_eq!(by_target.as_object().unwrap().len(), 3);
        for (target, method) in [
            (LINUX, "fdatasync"),
            (MACOS, "fsync_writethrough"),
            (WINDOWS, "fsync"),
        ] {
            assert_eq!(by_target[target]["settings"]["wal_sync_method"], method);
        }
    }
    let refusal = results.expect(2, recommend);
    assert!(refusal.contains("between good and unsafe") && refusal.contains("--platform"));
    assert!(
        results
            .expect(2, &format!("{recommend} --platform --format conf"))
            .contains("--out")
    );
}

#[test]
fn each_compiler_picks_its_own_branch_of_the_header() {
    if !has_tool("clang") || !has_tool("musl-gcc") {
        return;
    }
    let results = Results::new();
    let compilers = [
        (LINUX, "gcc", "fdatasync"),
        ("x86_64-unknown-linux-musl", "musl-gcc", "fsync"),
        (
            MACOS,
            "clang --target=arm64-apple-macos",
            "fsync_writethrough",
        ),
        (
            "aarch64-apple-ios",
            "clang --target=arm64-apple-ios",
            "fsync_writethrough",
        ),
        (WINDOWS, "clang --target=x86_64-pc-windows-msvc", "fsync"),
        (
            "x86_64-pc-windows-gnu",
            "clang --target=x86_64-w64-mingw32",
            "fsync",
        ),
        (
            "x86_64-unknown-netbsd",
            "clang --target=x86_64-unknown-netbsd",
            "fsync_range",
        ),
    ];
    for (target, _, method) in compilers {
        results.platform(target, target, method);
    }
    let targets = compilers.map(|(target, ..)| target).join(" ");
    let header = results.expect(
        0,
        &format!("recommend {targets} --for generic --format header"),
    );
    results.write("settings.h", header);
    results.write(
        "use.c",
        "#include \"settings.h\"\nSYNCPROBE_TARGET SYNCPROBE_SYNC_METHOD\n",
    );
    let preprocess = |compiler: &str| {
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            &format!("{compiler} -Wall -Wundef -Werror -E -P use.c"),
        ]);
        shell.current_dir(results.0.path()).output().unwrap()
    };
    for (target, compiler, method) in compilers {
        let output = preprocess(compiler);
        assert_exit(&output, 0);
        assert_eq!(stdout(&output).trim(), format!("\"{target}\" \"{method}\""));
    }
    let other = preprocess("clang --target=x86_64-unknown-freebsd");
    assert!(!other.status.success() && stderr(&other).contains("no settings for this platform"));
}

#[test]
fn out_holds_each_engines_file_for_each_platform_and_keeps_what_was_edited() {
    let results = Results::new();
    let recommend = "recommend good macos --platform --out out";
    assert_eq!(results.expect(0, recommend).lines().count(), 14);
    let file = format!("out/{MACOS}/postgresql.conf");
    assert!(
        results
            .read(&file)
            .contains("\nwal_sync_method = fsync_writethrough\n")
    );
    // Our own files are replaced, by other contents too.
    results.expect(0, "recommend macos --for postgres@17 --out out");
    assert!(results.read(&file).contains("PostgreSQL 17"));

    let edited = results.read(&file) + "port = 1\n";
    results.write(&file, &edited);
    assert!(results.expect(2, recommend).contains("has been changed"));
    assert_eq!(results.read(&file), edited);

    for target in ["../up", "a/b", "x\"y", ""] {
        results.platform("odd", target, "fsync");
        assert!(
            results
                .expect(2, "recommend odd --out other")
                .contains("not a target triple")
        );
    }
    assert!(!results.0.path().join("other").exists());
}

#[test]
fn every_command_holds_a_stored_ok_to_todays_rules_and_leaves_the_file_alone() {
    let results = Results::new();
    let on_hfs = results.read("macos").replace("\"apfs\"", "\"hfs\"");
    results.write("old", &on_hfs);
    for (exit, words) in [
        (4, "check old"),
        (0, "recommend old --for postgres"),
        (0, "report old --format text"),
    ] {
        let said = results.expect(exit, words);
        assert!(said.contains("Today's rules decide"), "{words}: {said}");
    }
    let advice = results.expect(0, "recommend old --for postgres --format json");
    assert!(advice.contains(r#""durability": "unknown""#));
    let page = results.expect(0, "report old --format html");
    assert!(
        !page
            .split("<script")
            .nth(1)
            .unwrap()
            .contains("judged-again")
    );
    assert_eq!(results.read("old"), on_hfs);
}

#[test]
fn a_record_from_before_drives_were_looked_for_is_not_held_to_that() {
    let results = Results::new();
    let mut record: Value = serde_json::from_str(&results.read("macos")).unwrap();
    let host = record["host"].as_object_mut().unwrap();
    host.remove("stack");
    host.insert("drives".to_owned(), json!([]));
    results.write("old", record);
    for words in ["check old", "report old --redact --format text"] {
        assert!(!results.expect(0, words).contains("Today's rules"));
    }
}
