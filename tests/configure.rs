//! `syncprobe configure`, against real compilers and against stand-ins that misbehave.
#![cfg(target_os = "linux")]

mod common;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use common::{assert_exit, has_tool, message, stdout};
use serde_json::{Value, json};
use tempfile::TempDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A place to run the command in, which is also its TMPDIR.
struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        Bench(common::temp_dir())
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// A compiler that runs the shell `script` and then gcc.
    fn wrapper(&self, name: &str, script: &str) -> String {
        let path = self.write(name, format!("#!/bin/sh\n{script}\nexec gcc \"$@\"\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path.to_str().unwrap().to_owned()
    }

    fn run(&self, arguments: &[&str], environment: &[(&str, &str)]) -> Output {
        let mut command = common::syncprobe();
        command.arg("configure").args(arguments);
        for name in ["CC", "CFLAGS", "CPPFLAGS", "LDFLAGS"] {
            command.env_remove(name);
        }
        command
            .current_dir(self.0.path())
            .env("TMPDIR", self.0.path());
        command.envs(environment.iter().copied()).output().unwrap()
    }

    fn json(&self, arguments: &[&str], environment: &[(&str, &str)]) -> Value {
        let output = self.run(&[arguments, &["--format", "json"]].concat(), environment);
        assert_exit(&output, 0);
        serde_json::from_slice(&output.stdout).unwrap()
    }

    fn answers(&self, compiler: &str) -> Value {
        self.json(&["--cc", compiler], &[])["capabilities"].take()
    }

    /// The answer for the function `name`, when `header` is all that declares it.
    fn function(&self, compiler: &str, name: &str, header: &str) -> Value {
        self.write("own.c", header);
        self.write(
            "own.toml",
            format!("[[probe]]\nname = '{name}'\nkind = 'function'\nsource = 'own.c'"),
        );
        self.json(&["--cc", compiler, "--probes", "own.toml"], &[])["capabilities"][name].take()
    }

    #[track_caller]
    fn refuses(&self, arguments: &[&str], exit: i32, words: &[&str]) -> String {
        let output = self.run(arguments, &[]);
        assert_exit(&output, exit);
        assert_eq!(stdout(&output), "");
        let message = message(&output);
        for word in words {
            assert!(message.contains(word), "no {word:?} in: {message}");
        }
        message
    }
}

/// The answer, whether it is declared, and whether it links.
fn facts(capability: &Value) -> Value {
    json!([
        capability["answer"],
        capability["declared"],
        capability["links"]
    ])
}

fn reason(capability: &Value) -> &str {
    capability["reason"].as_str().unwrap()
}

fn sample() -> String {
    format!("{ROOT}/tests/samples/probes-v1/catalogue.toml")
}

#[test]
fn alone_it_prints_the_build_and_needs_no_compiler() {
    let build = Bench::new().json(&[], &[("PATH", "/nowhere")]);
    assert_eq!(build["default_method"], "fdatasync");
    for probed in syncprobe::capabilities() {
        let shown = &build["capabilities"][probed.name];
        assert_eq!(
            shown["answer"] == "yes",
            probed.answer == syncprobe::Answer::Yes
        );
        assert_eq!(shown["reason"].is_string(), shown["answer"] != "yes");
    }
}

#[test]
fn every_format_tells_the_same_story() {
    let bench = Bench::new();
    let printed = |format| stdout(&bench.run(&["--format", format], &[]));
    assert_eq!(
        toml::from_str::<Value>(&printed("toml")).unwrap(),
        bench.json(&[], &[])
    );
    assert!(printed("text").lines().all(|line| line.len() <= 80));
    assert!(printed("text").contains("default method: fdatasync"));

    bench.write("config.h", printed("header"));
    let user = bench.write(
        "user.c",
        "#include \"config.h\"\n#include <unistd.h>\n\
         #if !HAVE_FDATASYNC || !HAVE_DECL_FDATASYNC || !HAVE_O_DSYNC_DISTINCT\n#error\n#endif\n\
         #if defined HAVE_F_FULLFSYNC || HAVE_DECL_F_FULLFSYNC\n#error\n#endif\n\
         #if DEFAULT_SYNC_METHOD != SYNC_METHOD_FDATASYNC\n#error\n#endif\n\
         int commit(int fd) { return fdatasync(fd); }\n",
    );
    let strict = [
        "-std=c89",
        "-pedantic",
        "-Wall",
        "-Wundef",
        "-Werror",
        "-fsyntax-only",
    ];
    assert_exit(
        &Command::new("gcc").args(strict).arg(user).output().unwrap(),
        0,
    );
}

#[test]
fn batched_answers_equal_those_found_one_by_one() {
    let bench = Bench::new();
    // A catalogue that is named on the command line is never batched.
    let catalogue = format!("{ROOT}/probes/catalogue.toml");
    // The second makes batches fail, so that they have to be split.
    let awkward = "gcc -Wl,--wrap=fdatasync,--wrap=fallocate64 -U__linux__";
    for compiler in ["gcc", awkward, "musl-gcc"] {
        if has_tool(compiler.split(' ').next().unwrap()) {
            let one_by_one = bench.json(&["--cc", compiler, "--probes", &catalogue], &[]);
            assert_eq!(
                bench.answers(compiler),
                one_by_one["capabilities"],
                "{compiler}"
            );
        }
    }
    assert_eq!(
        facts(&bench.answers(awkward)["fallocate"]),
        json!(["no", true, false])
    );
}

#[test]
fn a_function_that_links_without_a_declaration_is_not_used() {
    let found = Bench::new().function("gcc", "fdatasync", "#include <stdio.h>\n");
    assert_eq!(facts(&found), json!(["no", false, true]));
}

#[test]
fn a_glibc_stub_is_no() {
    let bench = Bench::new();
    let found = bench.function("gcc", "revoke", "#include <unistd.h>\n");
    assert_eq!(found["answer"], "no");
    assert!(reason(&found).contains("stub"));
    let stubbed = bench.json(&["--cc", "gcc -D__stub_fdatasync"], &[]);
    assert!(reason(&stubbed["capabilities"]["fdatasync"]).contains("stub"));
    assert_eq!(stubbed["default_method"], "open_datasync");
}

#[test]
fn strict_or_aggressive_flags_change_no_answer() {
    let bench = Bench::new();
    for compiler in ["gcc", "clang"].into_iter().filter(|name| has_tool(name)) {
        let plain = bench.answers(compiler);
        for flags in [
            "-std=c11 -D_POSIX_C_SOURCE=1",
            "-std=c89 -pedantic-errors -Wall -Wextra -Werror -Werror=missing-prototypes",
            "-O3 -ffunction-sections -Wl,--gc-sections -fdiagnostics-color=always",
        ] {
            let mut build = bench.json(&["--cc", compiler], &[("CFLAGS", flags)]);
            assert_eq!(build["capabilities"].take(), plain, "{compiler} {flags}");
        }
    }
}

#[test]
fn an_optimiser_cannot_make_a_missing_function_link() {
    let found = Bench::new().function("gcc -O2 -flto", "absent", "int absent(void);\n");
    assert_eq!(facts(&found), json!(["no", true, false]));
}

#[test]
fn a_feature_is_found_under_another_header_or_type() {
    let bench = Bench::new();
    bench.write("old/fcntl.h", "#include_next <bits/types.h>\n");
    assert_eq!(
        bench.answers("gcc -Iold")["FALLOC_FL_KEEP_SIZE"]["answer"],
        "yes"
    );
    if has_tool("musl-gcc") {
        assert_eq!(
            bench.answers("musl-gcc")["sync_file_range"]["answer"],
            "yes"
        );
    }
}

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
        assert!(
            log.contains(shown) && log.contains("SYNCPROBE_KEEP(msync)"),
            "{log}"
        );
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
fn the_first_catalogue_format_is_read_however_it_was_saved() {
    let bench = Bench::new();
    let clean = bench.json(&["--probes", &sample()], &[]);
    let found = &clean["capabilities"];
    assert_eq!(found.as_object().unwrap().len(), 4);
    assert_eq!(facts(&found["cbrt"]), json!(["yes", true, true]));
    assert_eq!(facts(&found["SEEK_NOWHERE"]), json!(["no", false, null]));

    for name in ["catalogue.toml", "large_offsets.c"] {
        let text = fs::read_to_string(Path::new(&sample()).with_file_name(name)).unwrap();
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        bench.write(&format!("utf16/{name}"), utf16);
        bench.write(&format!("bom/{name}"), text);
    }
    for catalogue in ["bom/catalogue.toml", "utf16/catalogue.toml"] {
        assert_eq!(bench.json(&["--probes", catalogue], &[]), clean);
    }
}

#[test]
fn a_probe_finds_headers_beside_its_catalogue() {
    let bench = Bench::new();
    bench.write("own.h", "int fsync(int);\n");
    let found = bench.function("gcc", "fsync", "#include \"own.h\"\n");
    assert_eq!(found["answer"], "yes");
}

#[test]
fn a_probe_with_nothing_to_note_still_has_its_row() {
    let table = stdout(&Bench::new().run(&["--probes", &sample()], &[]));
    assert!(table.lines().any(|row| row.starts_with("cbrt ")), "{table}");
}

#[test]
fn a_probe_with_a_mistake_of_its_own_is_unknown() {
    let found = Bench::new().function("gcc", "fsync", "#include <unistd.h>\nint broken = ;\n");
    assert_eq!(found["answer"], "unknown");
    assert!(reason(&found).contains("expected expression"));
}

#[test]
fn a_mistake_in_a_catalogue_is_placed_and_explained() {
    let bench = Bench::new();
    let probe = "[[probe]]\nname = 'f'\nkind = 'function'\n";
    let whole = format!("{probe}headers = ['a.h']\n");
    for (text, words) in [
        (
            format!("{probe}haeders = []"),
            &["bad.toml, line 4", "did you mean `headers`"][..],
        ),
        (
            probe.replace("function", "funtion"),
            &["line 3", "did you mean `function`"],
        ),
        ("[[probes]]".to_owned(), &["line 1", "did you mean `probe`"]),
        ("format = 2\nnew = true".to_owned(), &["format 2", "newer"]),
        (probe.to_owned(), &["neither `headers` nor `source`"]),
        (format!("{probe}source = 'gone.c'"), &["gone.c"]),
        (whole.replace("'f'", "'f()'"), &["not a C identifier"]),
        (whole.replace("a.h", "<a.h>"), &["not the name of a header"]),
        (
            format!("{whole}no_op_on = ['plan9']"),
            &["plan9", "illumos"],
        ),
        (whole.repeat(2), &["line 5", "earlier probe"]),
        (whole.repeat(10_001), &["10001 probes", "10000"]),
        (String::new(), &["0 probes"]),
        ("[[probe]\n".to_owned(), &["line 1"]),
        ("#".repeat(2 << 20), &["limit of 1"]),
    ] {
        bench.write("bad.toml", text);
        bench.refuses(&["--probes", "bad.toml"], 2, words);
    }
    bench.refuses(&["--probes", "absent.toml"], 2, &["absent.toml"]);
}

#[test]
fn a_catalogues_text_stays_a_comment_in_the_header() {
    let bench = Bench::new();
    let entry = "[[probe]]\nname = 'EOF'\nkind = 'constant'\nheaders = ['stdio.h']\n";
    bench.write("own.toml", format!("{entry}about = \"*/\\n#error /*/ x\""));
    let header = stdout(&bench.run(&["--probes", "own.toml", "--format", "header"], &[]));
    assert!(header.contains("#define HAVE_EOF 1"));
    let header = bench.write("config.h", header);
    let check = ["-Wall", "-Werror", "-fsyntax-only"];
    assert_exit(
        &Command::new("gcc")
            .args(check)
            .arg(header)
            .output()
            .unwrap(),
        0,
    );
}

#[test]
fn completions_and_the_manual_cover_the_commands() {
    for arguments in [
        &["completions", "bash"][..],
        &["completions", "PowerShell"],
        &["manual"],
    ] {
        let output = common::syncprobe().args(arguments).output().unwrap();
        assert_exit(&output, 0);
        let text = stdout(&output).replace('\\', "");
        assert!(
            text.contains("--probes") && text.contains("verify"),
            "{arguments:?}"
        );
    }
}
