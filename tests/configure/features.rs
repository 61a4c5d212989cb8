//! The user's feature macros win over ours, in the probes and in what we write.

use super::*;

/// It compiles with POSIX's `strerror_r`, and not with GNU's.
const POSIX_FORM: &str = "char checked[sizeof strerror_r(0, 0, 0) == sizeof(int) ? 1 : -1];";

fn posix_form(name: &str, before: &str, more: &str) -> String {
    let code = format!("{before}\n{POSIX_FORM}");
    probe_with("condition", name, &format!("code = {code:?}, {more}"))
}

#[test]
#[cfg_attr(target_pointer_width = "32", ignore = "an int is as wide as a pointer")]
fn a_standard_is_obeyed_wherever_it_is_asked_for() {
    let bench = Bench::new();
    bench.write("standard.h", "#define _XOPEN_SOURCE 600\n");
    let (string_h, define) = (
        "headers = 'string.h'",
        "#define _XOPEN_SOURCE 600 /* Ours. */",
    );
    for (flags, expected) in [
        ("", "no"),
        ("-D_GNU_SOURCE", "no"),
        ("-D_XOPEN_SOURCE=600", "yes"),
        ("-D _POSIX_C_SOURCE=200809L", "yes"),
        ("-D_DEFAULT_SOURCE", "yes"),
        ("-U_GNU_SOURCE", "yes"),
        ("-include standard.h", "yes"),
    ] {
        let compiler = format!("gcc {flags}");
        bench.expect(&compiler, &[(posix_form("plain", "", string_h), expected)]);
    }
    let quiet = "must_not_warn = true";
    let rows = [
        (posix_form("plain", "", string_h), "no"),
        (
            posix_form(
                "flag",
                "",
                "headers = 'string.h', flags = '-D_XOPEN_SOURCE=600'",
            ),
            "yes",
        ),
        (
            posix_form("code", &format!("{define}\n#include <string.h>"), quiet),
            "yes",
        ),
        (
            posix_form("after_headers", define, &format!("{string_h}, {quiet}")),
            "yes",
        ),
        (
            posix_form(
                "included",
                "#include \"standard.h\"\n#include <string.h>",
                quiet,
            ),
            "yes",
        ),
    ];
    for compiler in installed(&["gcc", "clang"]) {
        bench.expect(compiler, &rows);
    }
}

#[test]
fn the_header_gives_a_program_what_the_probes_saw() {
    let bench = Bench::new();
    let strict = "-Wall -Werror";
    for (flags, has_syncfs) in [
        ("-std=c89 -pedantic-errors", 1),
        ("-D_XOPEN_SOURCE=600", 0),
        ("-U_GNU_SOURCE", 0),
    ] {
        for compiler in installed(&["gcc", "clang -Wreserved-id-macro"]) {
            let compiler = format!("{compiler} {flags} {strict}");
            bench.ask(&compiler, &[probe("function", "syncfs", &["unistd.h"])]);
            let arguments = ["--cc", &compiler, "--probes", "own.toml", "-o", "config.h"];
            assert_exit(&bench.run(&arguments, &[]), 0);
            let user = format!(
                "#include \"config.h\"\n#include <unistd.h>\n\
                 #if HAVE_DECL_SYNCFS != {has_syncfs} || defined _GNU_SOURCE != {has_syncfs}\n#error\n#endif\n\
                 int main(void) {{\n#ifdef HAVE_SYNCFS\nsyncfs(1);\n#endif\nreturn 0;\n}}\n"
            );
            assert_exit(&bench.builds(&compiler, &user), 0);
        }
    }
}

#[test]
fn the_header_leaves_a_files_own_macros_alone() {
    let bench = Bench::new();
    assert_exit(&bench.run(&["-o", "config.h"], &[]), 0);
    let user = "#define _XOPEN_SOURCE 600\n#define _FILE_OFFSET_BITS 32\n#include \"config.h\"\n\
                #if _XOPEN_SOURCE != 600 || _FILE_OFFSET_BITS != 32 || defined _GNU_SOURCE\n#error\n#endif\n\
                int main(void) { return 0; }\n";
    assert_exit(&bench.builds("gcc", user), 0);
}

#[test]
fn cmakes_options_leave_the_users_macros_alone() {
    let options = |flags| {
        let output = Bench::new().run(&["--format", "cmake"], &[("CFLAGS", flags)]);
        let text = stdout(&output);
        text.lines()
            .find(|line| line.starts_with("set(SYNCPROBE_OPTIONS"))
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        options("-D_XOPEN_SOURCE=600"),
        "set(SYNCPROBE_OPTIONS \"-D_FILE_OFFSET_BITS=64\")"
    );
    assert!(!options("-D_FILE_OFFSET_BITS=32").contains("OFFSET"));
}

/// On macOS `_POSIX_C_SOURCE` hides `F_FULLFSYNC`, and no other call there is durable.
#[test]
fn a_standard_never_weakens_the_default_method() {
    let bench = Bench::new();
    let fcntl_h =
        "#include_next <fcntl.h>\n#ifdef _DARWIN_C_SOURCE\n#define F_FULLFSYNC 51\n#endif\n";
    bench.write("sdk/fcntl.h", fcntl_h);
    for flags in ["-D_POSIX_C_SOURCE=200809L", "-U_DARWIN_C_SOURCE"] {
        let build = bench.json(&["--cc", "gcc -Isdk"], &[("CFLAGS", flags)]);
        assert_eq!(build["capabilities"]["F_FULLFSYNC"]["answer"], "no");
        assert_eq!(build["default_method"], "fsync_writethrough", "{flags}");
    }
}
