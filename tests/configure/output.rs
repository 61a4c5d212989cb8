//! The formats, `-o`, `--prefix` and `--builtin`.

use super::*;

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
fn a_probe_with_nothing_to_note_still_has_its_row() {
    let table = stdout(&Bench::new().run(&["--probes", &sample()], &[]));
    assert!(table.lines().any(|row| row.starts_with("cbrt ")), "{table}");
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

/// A catalogue with a probe for each way of spelling a macro.
fn every_kind(bench: &Bench) {
    bench.write(
        "own.h",
        "#define HIGHEST 0xffffffffffffffffUL\n#define LOWEST (-0x7fffffffffffffffL - 1)\n",
    );
    bench.ask(
        "gcc",
        &[
            probe("header", "sys/epoll.h", &[]),
            probe("header", "absent.h", &[]),
            probe("type", "struct statx", &["sys/stat.h"]),
            probe("member", "struct stat.st_mtim", &["sys/stat.h"]),
            probe("sizeof", "void *", &[]),
            probe("alignof", "void *", &[]),
            probe("sizeof", "absent_t", &[]),
            probe("value", "AT_FDCWD", &["fcntl.h"]),
            probe("value", "ABSENT", &["fcntl.h"]),
            probe("value", "HIGHEST", &["own.h"]),
            probe("value", "LOWEST", &["own.h"]),
            probe("flag", "-std=gnu11", &[]),
            probe_with(
                "function",
                "cos",
                "headers = 'math.h', search_libs = 'm', macro = 'USE_COSINE'",
            ),
            probe_with(
                "function",
                "fdatasync",
                "headers = 'unistd.h', flags = ['-DTEXT=\"\\\"${a};b\\\"\"']",
            ),
            probe("function", "pread", &["stddef.h"]),
        ],
    );
}

const OWN_PROBES: [&str; 4] = ["--cc", "gcc -I.", "--probes", "own.toml"];

#[test]
fn the_header_spells_each_macro_as_autoconf_does_after_the_prefix() {
    let bench = Bench::new();
    every_kind(&bench);
    for prefix in ["", "MY_"] {
        let arguments = [
            &OWN_PROBES[..],
            &["--builtin", "--prefix", prefix, "-o", "config.h"],
        ]
        .concat();
        assert_exit(&bench.run(&arguments, &[]), 0);
        let holds = "@HAVE_SYS_EPOLL_H && !defined @HAVE_ABSENT_H && @HAVE_STRUCT_STATX \
            && @HAVE_STRUCT_STAT_ST_MTIM && @SIZEOF_VOID_P == __SIZEOF_POINTER__ && @ALIGNOF_VOID_P \
            && @SIZEOF_ABSENT_T == 0 && 1-@VALUE_AT_FDCWD == 101 && !defined @VALUE_ABSENT \
            && @VALUE_HIGHEST == HIGHEST && @VALUE_LOWEST == LOWEST && @HAVE_FLAG_STD_GNU11 \
            && @USE_COSINE && @HAVE_O_DSYNC && !defined @HAVE_PREAD \
            && @DEFAULT_SYNC_METHOD == @SYNC_METHOD_FDATASYNC";
        let user = format!(
            "#include \"config.h\"\n#include \"own.h\"\n#if !({})\n#error\n#endif\n\
             int main(void) {{ return 0; }}\n",
            holds.replace('@', prefix)
        );
        assert_exit(&bench.builds("gcc -Wall -Wundef -Werror", &user), 0);
    }
    let header = fs::read_to_string(bench.0.path().join("config.h")).unwrap();
    let mut defined = header
        .lines()
        .filter_map(|line| line.strip_prefix("#define "));
    assert!(defined.all(|name| name.starts_with("MY_") || name.starts_with('_')));
    bench.refuses(&["--prefix", "my-db"], 2, &["my-db", "underscores"]);
}

#[test]
fn cmake_reads_its_format() {
    if !has_tool("cmake") {
        return;
    }
    let bench = Bench::new();
    every_kind(&bench);
    let arguments = [&OWN_PROBES[..], &["--prefix", "MY_", "-o", "config.cmake"]].concat();
    assert_exit(&bench.run(&arguments, &[]), 0);
    bench.write(
        "user.cmake",
        "include(config.cmake)\nlist(GET MY_HAVE_FDATASYNC_FLAGS 0 flag)\n\
         list(GET MY_SYNCPROBE_OPTIONS 0 first)\n\
         message(\"${MY_HAVE_SYS_EPOLL_H} ${MY_HAVE_ABSENT_H} ${MY_VALUE_AT_FDCWD} [${MY_VALUE_ABSENT}] \
         ${MY_USE_COSINE_LIBS} ${flag} ${first} ${MY_DEFAULT_SYNC_METHOD} ${MY_DEFAULT_SYNC_METHOD_NAME}\")\n",
    );
    let output = Command::new("cmake")
        .args(["-P", "user.cmake"])
        .current_dir(bench.0.path())
        .output();
    assert_eq!(
        message(&output.unwrap()),
        "1 0 -100 [] m -DTEXT=\"${a};b\" -D_GNU_SOURCE=1 2 fdatasync"
    );
}

#[test]
fn every_probe_has_a_row_that_fits_the_terminal_and_a_table_in_the_toml() {
    let bench = Bench::new();
    every_kind(&bench);
    let printed =
        |format| stdout(&bench.run(&[&OWN_PROBES[..], &["--format", format]].concat(), &[]));
    let (table, json) = (printed("text"), bench.json(&OWN_PROBES, &[]));
    for name in json["capabilities"].as_object().unwrap().keys() {
        assert!(
            table.lines().any(|row| row.starts_with(name)),
            "{name}: {table}"
        );
    }
    assert!(table.lines().all(|row| row.len() <= 80), "{table}");
    assert_eq!(toml::from_str::<Value>(&printed("toml")).unwrap(), json);
}

#[test]
fn a_file_is_written_only_if_it_changes_and_only_over_our_own() {
    let bench = Bench::new();
    for name in [
        "config.h",
        "config.cmake",
        "config.json",
        "config.toml",
        "config.txt",
    ] {
        let path = bench.0.path().join(name);
        let write = |compiler| {
            assert_exit(&bench.run(&["--cc", compiler, "-o", name], &[]), 0);
            path.metadata().unwrap().modified().unwrap()
        };
        write("gcc");
        let long_ago = std::time::UNIX_EPOCH;
        fs::File::open(&path)
            .unwrap()
            .set_modified(long_ago)
            .unwrap();
        assert_eq!(write("gcc"), long_ago, "{name}");
        assert_ne!(write("gcc -D__stub_fdatasync"), long_ago, "{name}");
    }
    let before = fs::read(bench.0.path().join("config.h")).unwrap();
    bench.refuses(&["--cc", "false", "-o", "config.h"], 3, &["simplest"]);
    assert_eq!(fs::read(bench.0.path().join("config.h")).unwrap(), before);

    let theirs = bench.write("theirs.h", "#define MINE 1\n");
    bench.refuses(&["-o", "theirs.h"], 2, &["did not write it"]);
    assert_eq!(fs::read_to_string(theirs).unwrap(), "#define MINE 1\n");
    bench.refuses(&["-o", "absent/config.h"], 2, &["absent/config.h"]);
}

#[test]
fn two_headers_can_be_included_together_and_each_of_them_twice() {
    let bench = Bench::new();
    for (name, header) in [("fsync", "unistd.h"), ("mmap", "sys/mman.h")] {
        bench.ask("gcc", &[probe("function", name, &[header])]);
        let file = format!("{name}_config.h");
        assert_exit(&bench.run(&["--probes", "own.toml", "-o", &file], &[]), 0);
    }
    let user = "#include \"fsync_config.h\"\n#include \"mmap_config.h\"\n".repeat(2)
        + "int main(void) { return HAVE_FSYNC - HAVE_MMAP; }\n";
    assert_exit(&bench.builds("gcc -Wall -pedantic -Werror", &user), 0);
}
