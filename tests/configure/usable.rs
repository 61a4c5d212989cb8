//! A yes means that the user's own build can use it, and a no that it cannot.

use super::*;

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
    for compiler in installed(&["gcc", "clang"]) {
        let plain = bench.answers(compiler);
        for flags in [
            "-std=c11",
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
fn a_probe_with_a_mistake_of_its_own_is_unknown() {
    let found = Bench::new().function("gcc", "fsync", "#include <unistd.h>\nint broken = ;\n");
    assert_eq!(found["answer"], "unknown");
    assert!(reason(&found).contains("expected expression"));
}

#[test]
fn code_that_is_dropped_never_makes_a_yes() {
    let bench = Bench::new();
    let calling = |name, code: &str| {
        (
            condition(name, &format!("int nowhere(void);\n{code}")),
            "no",
        )
    };
    let rows = [
        calling("from_main", "int main(void) { return nowhere(); }"),
        calling("with_no_main", "int probe(void) { return nowhere(); }"),
        calling(
            "beside_main",
            "int unused(void) { return nowhere(); } int main(void) { return 0; }",
        ),
        calling("if_static", "static int unused(void) { return nowhere(); }"),
        calling(
            "if_inline",
            "static inline int unused(void) { return nowhere(); }",
        ),
        calling(
            "by_a_macro",
            "#define LOCAL static\nLOCAL int unused(void) { return nowhere(); }",
        ),
        calling("in_a_variable", "static int (*unused)(void) = nowhere;"),
        (
            condition(
                "stub",
                "#include <unistd.h>\nint main(void) { return revoke(\"\"); }",
            ),
            "no",
        ),
        calling(
            "by_address",
            "int main(void) { int (*f)(void) = nowhere; return f == 0; }",
        ),
        (
            condition(
                "present",
                "#include <stdlib.h>\nstatic int f(void) { return rand(); }",
            ),
            "yes",
        ),
        (
            condition("commented", "/* int main(void) { */ int only;"),
            "yes",
        ),
    ];
    for compiler in installed(&[
        "gcc",
        "gcc -O2",
        "gcc -O2 -flto",
        "gcc -O2 -fwhole-program",
        "gcc -static -fvisibility=hidden -ffunction-sections -Wl,--gc-sections",
        "clang",
        "clang -O2 -ffunction-sections -Wl,--gc-sections",
    ]) {
        bench.expect(compiler, &rows);
    }
    let inline = "inline int zero(void) { return 0; } int main(void) { return zero(); }";
    bench.expect("gcc -O2", &[(condition("inlined", inline), "yes")]);
    let own_flags =
        "code = 'int nowhere(void); int f(void) { return nowhere(); }', flags = '-O2 -flto'";
    bench.expect(
        "gcc",
        &[(probe_with("condition", "own_flags", own_flags), "no")],
    );
}

#[test]
fn a_macro_a_builtin_or_an_inline_function_is_yes_if_a_call_of_it_links() {
    let bench = Bench::new();
    bench.write(
        "own.h",
        "int nowhere(int);\nint pure(int) __attribute__((const));\n\
         #define calls_nowhere(a, b) nowhere(a + b)\n#define calls_pure(x) pure(x)\n\
         #define calls_undeclared(x) undeclared(x)\n#define renamed nowhere\n\
         #define BROKEN (MISSING + 1)\n#define twice(x) (2 * (x))\n#define alias twice\n\
         #define also_broken BROKEN\n#define no_arguments() nowhere(1)\n\
         static inline int good(int x) { return x; }\nstatic inline int bad(int x) { return nowhere(x); }\n\
         extern inline __attribute__((gnu_inline, always_inline)) int forced(int x) { return x; }\n",
    );
    let rows = [
        ("function", "makedev", "sys/sysmacros.h", "yes"),
        ("function", "sigsetjmp", "setjmp.h", "yes"),
        ("function", "isfinite", "math.h", "yes"),
        ("function", "htobe64", "endian.h", "yes"),
        ("function", "alloca", "alloca.h", "yes"),
        ("function", "FD_SET", "sys/select.h", "yes"),
        ("function", "va_start", "stdarg.h", "yes"),
        ("function", "pthread_cleanup_push", "pthread.h", "yes"),
        ("function", "__builtin_clz", "stddef.h", "yes"),
        ("function", "__atomic_load_n", "stddef.h", "yes"),
        ("function", "__builtin_nonsense", "stddef.h", "no"),
        ("function", "INT64_C", "stdint.h", "yes"),
        ("function", "alias", "own.h", "yes"),
        ("function", "also_broken", "own.h", "no"),
        ("function", "no_arguments", "own.h", "no"),
        ("function", "atomic_flag_clear", "stdatomic.h", "yes"),
        ("function", "good", "own.h", "yes"),
        ("function", "forced", "own.h", "yes"),
        ("function", "bad", "own.h", "no"),
        ("function", "calls_nowhere", "own.h", "no"),
        ("function", "calls_pure", "own.h", "no"),
        ("function", "calls_undeclared", "own.h", "no"),
        ("function", "renamed", "own.h", "no"),
        ("constant", "S_ISSOCK", "sys/stat.h", "yes"),
        ("constant", "PTHREAD_MUTEX_INITIALIZER", "pthread.h", "yes"),
        ("constant", "BROKEN", "own.h", "no"),
    ]
    .map(|(kind, name, header, expected)| (probe(kind, name, &[header]), expected));
    for compiler in installed(&["gcc", "gcc -O2", "clang"]) {
        bench.expect(compiler, &rows);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn an_intrinsic_needs_its_processor() {
    let rows = [
        (probe("function", "_mm_crc32_u8", &["nmmintrin.h"]), "no"),
        (
            probe_with(
                "function",
                "_mm_crc32_u16",
                "headers = 'nmmintrin.h', flags = '-msse4.2'",
            ),
            "yes",
        ),
    ];
    for compiler in installed(&["gcc", "clang"]) {
        Bench::new().expect(compiler, &rows);
    }
}

#[test]
fn one_odd_probe_costs_no_other_answer() {
    let bench = Bench::new();
    let rows = [
        (
            condition(
                "opcode",
                "int main(void) { __asm__ volatile(\"no_such_opcode\"); return 0; }",
            ),
            "no",
        ),
        (
            condition("directive", "__asm__(\".no_such_directive\");"),
            "no",
        ),
        (condition("twice", "void _start(void) {}"), "no"),
        (
            condition("alarming", "#error permission denied: out of memory"),
            "no",
        ),
        (condition("worded_so", "#error expected another"), "no"),
        (
            condition("asserted", "_Static_assert(0,\n\"expected another\");"),
            "no",
        ),
        (
            condition(
                "long_assembly",
                "void f(void) { __asm__(\n\"nop\\n\"\n\".long 1 1 (\"\n); }",
            ),
            "no",
        ),
        (condition("keyword", "_No_such_keyword int x;"), "no"),
        (
            probe_with(
                "function",
                "getpid",
                "headers = 'unistd.h', flags = '--nonsense'",
            ),
            "no",
        ),
        (
            probe_with(
                "function",
                "getppid",
                "headers = 'unistd.h', libs = 'nonsense'",
            ),
            "no",
        ),
        (probe("function", "fsync", &["unistd.h"]), "yes"),
    ];
    for compiler in installed(&["gcc", "gcc -flto", "clang"]) {
        bench.expect(compiler, &rows);
    }
    if has_tool("clang") {
        let crash = (condition("crash", "#pragma clang __debug crash"), "unknown");
        bench.expect("clang", &[crash, rows[rows.len() - 1].clone()]);
    }
}

#[test]
fn a_syntax_error_is_shown_with_its_line() {
    let bench = Bench::new();
    bench.write(
        "typo.c",
        "/* One. */\nint main(void) { int a = 1 return a; }\n",
    );
    bench.write(
        "own.toml",
        "[[probe]]\nname = 'in_a_file'\nkind = 'condition'\nsource = 'typo.c'\nheaders = ['stdio.h']\n\
         otherwise = 'the platform lacks it'\n\
         [[probe]]\nname = 'inline'\nkind = 'condition'\ncode = '''\nint good;\nint bad = ;\n'''\n",
    );
    for compiler in installed(&["gcc", "clang"]) {
        let output = bench.run(
            &[
                "--cc", compiler, "--probes", "own.toml", "--format", "header",
            ],
            &[],
        );
        assert_exit(&output, 0);
        assert!(stdout(&output).contains("/* #undef HAVE_INLINE */"));
        for shown in ["`in_a_file`", "typo.c:2: expected", "own.toml:12: expected"] {
            assert!(message(&output).contains(shown), "{}", message(&output));
        }
    }
}

#[test]
fn a_specific_werror_is_honoured_and_a_blanket_one_is_not() {
    let bench = Bench::new();
    bench.write("own.h", "int getpid(void) __attribute__((deprecated));\n");
    bench.write("warning.h", "#warning use another\n");
    let xsi = "#include <string.h>\nint main(void) { char b[64]; int r = strerror_r(1, b, 64); return r; }";
    let probes = [
        condition("xsi", xsi),
        probe("function", "getpid", &["own.h"]),
        probe("header", "warning.h", &[]),
    ];
    for (compiler, expected) in [
        ("gcc -Wall -Werror", ["yes", "yes", "yes"]),
        ("gcc -Werror=int-conversion", ["no", "yes", "yes"]),
        (
            "gcc -Werror -Werror=deprecated-declarations",
            ["yes", "no", "yes"],
        ),
        ("gcc -Werror=cpp", ["yes", "yes", "no"]),
    ] {
        bench.expect(
            compiler,
            &probes.iter().cloned().zip(expected).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn no_warning_about_our_own_c_changes_an_answer() {
    let bench = Bench::new();
    let probes = [
        probe("function", "fsync", &["unistd.h"]),
        probe("function", "isfinite", &["math.h"]),
        probe("value", "O_DSYNC", &["fcntl.h"]),
        probe("alignof", "long", &[]),
        probe("member", "struct stat.st_size", &[]),
        condition("no_main", "extern int declared;"),
    ];
    let strict = "all extra pedantic conversion nested-externs redundant-decls unused-macros undef \
                  missing-prototypes missing-declarations type-limits long-long shadow cast-qual";
    let strict: String = strict
        .split(' ')
        .map(|name| format!(" -Werror={name}"))
        .collect();
    for compiler in installed(&["gcc", "clang"]) {
        assert_eq!(
            bench.ask(&format!("{compiler}{strict}"), &probes),
            bench.ask(compiler, &probes)
        );
    }
}

#[test]
fn a_function_newer_than_the_deployment_target_is_no() {
    if !has_tool("clang") {
        return;
    }
    let bench = Bench::new();
    bench.write("sdk/stdio.h", "int puts(const char *);\n");
    bench.write(
        "sdk/new.h",
        "int getpid(void) __attribute__((availability(macos, introduced = 11.0)));\n",
    );
    // It compiles for macOS, and if that works, links for this machine.
    let script = "#!/bin/sh\nversion=$1\nshift\n\
        mac=\"clang -target x86_64-apple-macos$version -nostdinc -Isdk\"\n\
        case \" $* \" in *' -c '* | *' -E '* | *-dumpmachine*) exec $mac \"$@\" ;; esac\n\
        $mac -fsyntax-only \"$@\" && exec clang -Isdk -w \"$@\"\n";
    let compiler = bench.wrapper("for-macos", "");
    bench.write("for-macos", script);
    for (version, expected) in [("10.15", "no"), ("10.15 -w", "no"), ("11.0", "yes")] {
        let calls = "#include <new.h>\nint main(void) { return getpid(); }";
        let rows = [
            (probe("function", "getpid", &["new.h"]), expected),
            (condition("calls", calls), expected),
        ];
        bench.expect(&format!("{compiler} {version}"), &rows);
    }
}

#[test]
fn a_name_that_is_missing_behind_a_flags_macro_is_no() {
    let bench = Bench::new();
    let code = "code = 'int f(void) { return COMMAND; }'";
    let own_flag = format!("{code}, flags = '-DCOMMAND=ABSENT'");
    let rows = [
        (probe_with("condition", "own_flag", &own_flag), "no"),
        (
            condition("global_flag", "int f(void) { return FOR_ALL; }"),
            "no",
        ),
        (probe("constant", "FOR_ALL", &["stddef.h"]), "no"),
        (probe("value", "FOR_ALL", &["stddef.h"]), "no"),
        (
            probe_with("header", "stdio.h", "flags = '-Dsize_t=absent_t[' "),
            "no",
        ),
        (probe("flag", "-D1", &[]), "no"),
        (probe("function", "fsync", &["unistd.h"]), "yes"),
    ];
    for compiler in installed(&["gcc", "gcc -ftrack-macro-expansion=0", "clang"]) {
        bench.expect(&format!("{compiler} -DFOR_ALL=ABSENT"), &rows);
    }
}
