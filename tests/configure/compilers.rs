//! Finding the compiler, and telling its failures from answers.

use super::*;

#[test]
fn offsets_have_64_bits_on_a_32_bit_target() {
    if has_tool("i686-linux-gnu-gcc") {
        let build = Bench::new().json(&["--cc", "i686-linux-gnu-gcc", "--probes", &sample()], &[]);
        assert_eq!(build["capabilities"]["off_t has 64 bits"]["answer"], "yes");
    }
}

#[test]
fn a_cross_build_gets_the_targets_answers() {
    if has_tool("x86_64-w64-mingw32-gcc") {
        let build = Bench::new().json(&["--target", "x86_64-pc-windows-gnu"], &[]);
        assert_eq!(build["target"], "x86_64-pc-windows-gnu");
        assert_eq!(build["default_method"], "fsync");
        assert_eq!(
            facts(&build["capabilities"]["pread"]),
            json!(["no", false, false])
        );
        assert_eq!(build["capabilities"]["FlushFileBuffers"]["answer"], "yes");
    }
}

/// Without `--cc` the flags come through the `cc` crate, as they do in a build script.
#[test]
fn warnings_count_however_the_compiler_was_chosen() {
    let bench = Bench::new();
    let probes = [
        condition(
            "array",
            "int size(int count) { char bytes[count]; return sizeof bytes; }",
        ),
        probe_with(
            "condition",
            "quiet",
            "code = '#warning no', must_not_warn = true",
        ),
    ];
    for compiler in installed(&["gcc", "clang"]) {
        for (flags, expected) in [
            ("", ["yes", "no"]),
            ("-Werror=vla", ["no", "no"]),
            ("-Werror=vla -w", ["yes", "yes"]),
        ] {
            let named = bench.ask(&format!("{compiler} {flags}"), &probes);
            assert_eq!(
                [&named["array"]["answer"], &named["quiet"]["answer"]],
                expected
            );
            let target = ["--probes", "own.toml", "--target", env!("SYNCPROBE_TARGET")];
            let chosen = bench.json(&target, &[("CC", compiler), ("CFLAGS", flags)]);
            assert_eq!(chosen["capabilities"], named, "{compiler} {flags}");
        }
    }
}

#[test]
fn a_compiler_for_another_target_is_refused() {
    let bench = Bench::new();
    bench.refuses(
        &["--cc", "gcc", "--target", "x86_64-unknown-freebsd"],
        2,
        &["builds for", "linux"],
    );
    bench.refuses(&["--target", "nonesuch"], 2, &["nonesuch", "target-list"]);
    bench.refuses(
        &["--target", "x86_64-unknown-nonesuch"],
        2,
        &["x86_64-unknown-nonesuch"],
    );
}

#[test]
fn a_missing_or_useless_compiler_is_an_error() {
    let bench = Bench::new();
    bench.refuses(&["--cc", "no-such-cc"], 2, &["no-such-cc", "installed"]);
    bench.refuses(&["--cc", " "], 2, &["empty"]);
    bench.refuses(&["--cc", "gcc 'x"], 2, &["quote"]);
    bench.refuses(&["--cc", "false"], 3, &["simplest program", "$ false"]);
    bench.refuses(&["--cc", "true"], 3, &["simplest program"]);
    bench.refuses(&["--cc", "gcc -nostdinc"], 3, &["stdio.h"]);
    bench.refuses(
        &["--cc", "gcc -shared -fPIC"],
        3,
        &["function that is missing"],
    );
}

#[test]
fn a_compiler_that_fails_on_one_probe_gives_an_error_and_a_log() {
    let bench = Bench::new();
    for (failure, shown) in [
        ("echo cache is corrupt >&2; exit 1", "cache is corrupt"),
        ("kill -9 $$", "signal"),
    ] {
        let script = format!(
            "for a; do case $a in *.c) grep -q msync \"$a\" && {{ {failure}; }};; esac; done"
        );
        let compiler = bench.wrapper("flaky", &script);
        let message = bench.refuses(
            &["--cc", &compiler],
            3,
            &["reason of its own", &compiler, shown],
        );
        let log = message
            .split(' ')
            .find(|word| word.ends_with(".log"))
            .unwrap();
        let log = fs::read_to_string(log).unwrap();
        assert!(log.contains(shown) && log.contains("(msync);"), "{log}");
    }
}

#[test]
fn the_compiler_may_be_a_wrapper_or_have_spaces_in_its_path() {
    let bench = Bench::new();
    let plain = bench.answers("gcc");
    let spaced = bench.wrapper("my tools/the cc", "");
    for command in [
        "env gcc -O1".to_owned(),
        format!("{spaced} -O1"),
        format!("env '{spaced}'"),
        spaced,
    ] {
        assert_eq!(bench.answers(&command), plain, "{command}");
    }
    assert_eq!(common::names_in(bench.0.path()), ["my tools"]);
}

#[test]
fn a_call_that_does_nothing_on_this_os_is_not_relied_on() {
    let found = &Bench::new().answers("gcc -U__linux__ -D__sun")["posix_fadvise"];
    assert_eq!(facts(found), json!(["no", true, true]));
    assert!(reason(found).contains("no-op"));
}

#[test]
fn a_signal_leaves_nothing_behind_even_while_the_compiler_hangs() {
    for signal in ["TERM", "INT"] {
        let bench = Bench::new();
        // It signals syncprobe, and then waits for that to be gone.
        let script =
            format!("kill -s {signal} $PPID\nwhile kill -0 $PPID; do sleep 0.1; done; exit 1");
        let compiler = bench.wrapper("hanging", &script);
        bench.refuses(
            &["--cc", &compiler, "-o", "config.h"],
            130,
            &["interrupted"],
        );
        assert_eq!(common::names_in(bench.0.path()), ["hanging"]);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_toolchain_is_labelled_by_its_c_library_and_refused_for_another() {
    if !has_tool("musl-gcc") {
        return;
    }
    let bench = Bench::new();
    bench.ask("gcc", &[probe("sizeof", "long", &[])]);
    for (compiler, label) in [
        ("gcc", "x86_64-linux-gnu"),
        ("musl-gcc", "x86_64-linux-musl"),
    ] {
        assert_eq!(
            bench.json(&["--probes", "own.toml"], &[("CC", compiler)])["target"],
            label
        );
    }
    for (compiler, target, found) in [
        (
            "gcc",
            "x86_64-unknown-linux-musl",
            "builds for x86_64-linux-gnu",
        ),
        (
            "musl-gcc",
            "x86_64-unknown-linux-gnu",
            "builds for x86_64-linux-musl",
        ),
    ] {
        bench.refuses(&["--cc", compiler, "--target", target], 2, &[found]);
    }
}
