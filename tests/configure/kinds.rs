//! Each kind of probe, and each key.

use super::*;

const OWN: &str = "#include <stddef.h>\n\
    struct bits { int one : 1; int rest; struct { char inner; } nested; char tail[]; };\n\
    struct opaque;\nextern int variable;\nenum { RED = 3 };\n\
    #define HIGHEST 0xffffffffffffffffULL\n#define LOWEST (-0x7fffffffffffffffLL - 1)\n\
    #define TOP_BIT (1 << 31)\n#define PI 3.14\n#define WIDE ((__int128)1 << 100)\n";

#[test]
fn types_members_and_values_are_found() {
    let bench = Bench::new();
    bench.write("own.h", OWN);
    let rows = [
        ("type", "struct bits", "yes"),
        ("type", "struct opaque", "no"),
        ("type", "variable", "no"),
        ("type", "absent_t", "no"),
        ("member", "struct bits.one", "yes"),
        ("member", "struct bits.tail", "yes"),
        ("member", "struct bits.nested.inner", "yes"),
        ("member", "struct bits.absent", "no"),
        ("member", "struct opaque.one", "no"),
        ("sizeof", "char[3]", "3"),
        ("sizeof", "struct opaque", "no"),
        ("alignof", "char[3]", "1"),
        ("alignof", "struct bits", "4"),
        ("value", "RED", "3"),
        ("value", "RED - 3", "0"),
        ("value", "offsetof(struct bits, rest)", "4"),
        ("value", "HIGHEST", "18446744073709551615"),
        ("value", "LOWEST", "-9223372036854775808"),
        ("value", "TOP_BIT", "-2147483648"),
        ("value", "PI", "no"),
        ("value", "NULL", "no"),
        ("value", "variable", "no"),
        ("value", "ABSENT", "no"),
        ("value", "WIDE", "unknown"),
    ]
    .map(|(kind, name, expected)| (probe(kind, name, &["own.h"]), expected));
    for compiler in installed(&["gcc", "gcc -O2 -flto", "clang"]) {
        bench.expect(compiler, &rows);
    }
}

#[test]
fn numbers_are_those_of_the_target() {
    let bench = Bench::new();
    let probes = [
        probe("sizeof", "long", &[]),
        probe("sizeof", "void *", &[]),
        probe("sizeof", "off_t", &[]),
        probe("alignof", "double", &[]),
        probe("value", "O_CREAT", &["fcntl.h"]),
    ];
    for (compiler, expected) in [
        ("i686-linux-gnu-gcc", ["4", "4", "8", "4", "64"]),
        ("x86_64-w64-mingw32-gcc", ["4", "8", "8", "8", "256"]),
    ] {
        if has_tool(compiler) {
            bench.expect(
                compiler,
                &probes.iter().cloned().zip(expected).collect::<Vec<_>>(),
            );
        }
    }
}

#[test]
fn a_header_must_compile_as_well_as_exist() {
    let bench = Bench::new();
    bench.write("needy.h", "FILE *needs_stdio(void);\n");
    bench.write("refusing.h", "#error not for you\n");
    bench.write("elsewhere/hidden.h", "");
    let found = bench.expect(
        "gcc",
        &[
            (probe("header", "sys/uio.h", &[]), "yes"),
            (probe("header", "sys/absent.h", &[]), "no"),
            (probe("header", "needy.h", &["stdio.h"]), "yes"),
            (probe("header", "refusing.h", &[]), "no"),
            (
                probe_with("header", "hidden.h", "flags = '-Ielsewhere'"),
                "yes",
            ),
        ],
    );
    assert!(reason(&found["refusing.h"]).contains("refusing.h:1: #error not for you"));
}

#[test]
fn a_flag_is_no_however_the_compiler_refuses_it() {
    let bench = Bench::new();
    let rows = [
        ("-Wall", "yes"),
        ("-Wno-unused", "yes"),
        ("-Werror", "yes"),
        ("-fwrapv", "yes"),
        ("-Wl,--as-needed", "yes"),
        ("-Wnonsense", "no"),
        ("-Wno-nonsense", "no"),
        ("-Werror=nonsense", "no"),
        ("-fnonsense", "no"),
        ("-march=nonsense", "no"),
        ("-std=c++11", "no"),
        ("-Wl,--nonsense", "no"),
        ("-Wa,--nonsense", "no"),
        ("-lnonsense", "no"),
    ]
    .map(|(flag, expected)| (probe("flag", flag, &[]), expected));
    // The last gives every program a warning, which is no flag's fault.
    for compiler in installed(&["gcc", "clang", "gcc -Wnon-virtual-dtor"]) {
        let is_asked =
            |row: &&(String, &str)| !(compiler.contains("-W") && key(&row.0) == "-Werror");
        bench.expect(
            compiler,
            &rows.iter().filter(is_asked).cloned().collect::<Vec<_>>(),
        );
    }
}

#[test]
fn the_first_library_that_has_a_function_is_named() {
    let search = |name, header| {
        let keys = format!("headers = '{header}', search_libs = ['absent', 'pthread', 'm', 'rt']");
        probe_with("function", name, &keys)
    };
    let bench = Bench::new();
    bench.write(
        "own.h",
        "#include <math.h>\nint nowhere(void);\n#define root(x) cbrt(x)\n",
    );
    let found = bench.expect(
        "gcc",
        &[
            (search("cos", "math.h"), "yes"),
            (search("root", "own.h"), "yes"),
            (search("fsync", "unistd.h"), "yes"),
            (search("nowhere", "own.h"), "no"),
        ],
    );
    assert_eq!(found["cos"]["libs"], json!(["m"]));
    assert_eq!(found["root"]["libs"], json!(["m"]));
    assert_eq!(found["fsync"]["libs"], Value::Null);
}

#[test]
fn a_probe_has_the_flags_libraries_and_macros_of_those_that_it_needs() {
    let code = "#if !HAVE_COS || SIZEOF_INT != 4 || OWN != 2\n#error\n#endif\n\
                int main(int count, char **words) { return (int)sin(count) + !words; }";
    let needs = "needs = ['cos', 'SIZEOF_INT', '-DOWN=2'], headers = 'math.h'";
    let found = Bench::new().expect(
        "gcc",
        &[
            (
                probe_with("condition", "last", &format!("code = {code:?}, {needs}")),
                "yes",
            ),
            (
                probe_with("function", "cos", "headers = 'math.h', search_libs = 'm'"),
                "yes",
            ),
            (probe("sizeof", "int", &[]), "4"),
            (probe("flag", "-DOWN=2", &[]), "yes"),
            (probe("header", "absent.h", &[]), "no"),
            (probe_with("header", "stdio.h", "needs = 'absent.h'"), "no"),
            (probe_with("header", "stdlib.h", "needs = 'stdio.h'"), "no"),
            (condition("apart", "#ifdef OWN\n#error\n#endif"), "yes"),
        ],
    );
    assert_eq!(found["last"]["flags"], json!(["-DOWN=2"]));
    assert!(reason(&found["stdio.h"]).contains("needs absent.h"));
}

#[test]
fn a_probe_may_skip_the_link_or_forbid_warnings() {
    let bench = Bench::new();
    bench.write(
        "own.h",
        "int nowhere(void);\nint getpid(void) __attribute__((deprecated));\nint getppid(void);\n",
    );
    let unlinkable = "code = 'int nowhere(void); int main(void) { return nowhere(); }'";
    let unused = "code = 'int main(void) { int unused; return 0; }', flags = '-Wall'";
    let rows = [
        (
            probe_with(
                "condition",
                "compiles",
                &format!("{unlinkable}, compile_only = true"),
            ),
            "yes",
        ),
        (probe_with("condition", "links", unlinkable), "no"),
        (
            probe_with(
                "function",
                "nowhere",
                "headers = 'own.h', compile_only = true",
            ),
            "yes",
        ),
        (probe_with("condition", "may_warn", unused), "yes"),
        (
            probe_with(
                "condition",
                "may_not",
                &format!("{unused}, must_not_warn = true"),
            ),
            "no",
        ),
        (
            probe_with(
                "condition",
                "quiet",
                "code = \"#define _GNU_SOURCE\\nint used;\", must_not_warn = true",
            ),
            "yes",
        ),
        (
            probe_with(
                "function",
                "getpid",
                "headers = 'own.h', must_not_warn = true",
            ),
            "no",
        ),
        (
            probe_with(
                "function",
                "getppid",
                "headers = 'own.h', must_not_warn = true",
            ),
            "yes",
        ),
        (
            probe_with(
                "function",
                "mktemp",
                "headers = 'stdlib.h', must_not_warn = true",
            ),
            "no",
        ),
    ];
    for compiler in installed(&["gcc", "clang"]) {
        bench.expect(compiler, &rows);
    }
}

#[test]
fn hiding_warnings_makes_no_flag_a_yes() {
    let rows = [
        ("-Wall", "yes"),
        ("-Wnonsense", "no"),
        ("-Wno-nonsense", "no"),
    ]
    .map(|(flag, expected)| (probe("flag", flag, &[]), expected));
    for compiler in installed(&["gcc -w", "clang -w", "clang -Wno-unknown-warning-option"]) {
        Bench::new().expect(compiler, &rows);
    }
}

#[test]
fn a_header_with_a_question_mark_is_included_in_its_place_if_it_exists() {
    let bench = Bench::new();
    bench.write(
        "needy.h",
        "FILE *fdopen(int, const char *);\n#define NEEDY 7\n",
    );
    bench.write("refusing.h", "#error not for you\n");
    let rows = [
        (
            probe("function", "fsync", &["absent.h?", "unistd.h?"]),
            "yes",
        ),
        (probe("function", "fdatasync", &["absent.h?"]), "no"),
        (
            probe("value", "NEEDY", &["stdio.h", "needy.h?", "absent.h?"]),
            "7",
        ),
        (probe("constant", "EOF", &["stdio.h", "refusing.h?"]), "no"),
        (
            probe("header", "needy.h", &["absent.h?", "stdio.h?"]),
            "yes",
        ),
        (probe("header", "absent.h", &[]), "no"),
    ];
    for compiler in installed(&["gcc", "clang", "clang -w -U__has_include"]) {
        bench.expect(compiler, &rows);
    }
}

#[test]
fn a_function_may_need_only_to_link() {
    let bench = Bench::new();
    let row = |name, more: &str, expected| {
        (
            probe_with("function", name, &format!("link_only = true{more}")),
            expected,
        )
    };
    let rows = [
        row("fsync", "", "yes"),
        row("strlen", "", "yes"),
        row("nowhere", "", "no"),
        row("revoke", "", "no"),
        row("cbrt", ", search_libs = ['absent', 'm']", "yes"),
        row("fdatasync", ", headers = 'stdio.h'", "yes"),
        row("getpid", ", headers = 'unistd.h'", "yes"),
        row("unchecked", ", flags = '-shared -fPIC'", "unknown"),
    ];
    for compiler in installed(&["gcc -O2 -flto", "clang"]) {
        let found = bench.expect(compiler, &rows);
        assert_eq!(facts(&found["fsync"]), json!(["yes", null, true]));
        assert_eq!(facts(&found["fdatasync"]), json!(["yes", false, true]));
        assert_eq!(facts(&found["getpid"]), json!(["yes", true, true]));
        assert_eq!(found["cbrt"]["libs"], json!(["m"]));
    }
    let header = stdout(&bench.run(&["--probes", "own.toml", "--format", "header"], &[]));
    assert!(header.contains("#define HAVE_FDATASYNC 1\n#define HAVE_DECL_FDATASYNC 0\n"));
    assert!(!header.contains("HAVE_DECL_FSYNC"));
}

#[test]
fn a_probe_may_apply_only_if_others_are_no() {
    let unless = |name, others: &str, expected| {
        (
            probe_with("header", name, &format!("unless = {others}")),
            expected,
        )
    };
    let rows = [
        unless("stdio.h", "'absent.h'", "yes"),
        unless("stdlib.h", "['absent.h', 'HAVE_STDIO_H']", "no"),
        unless("string.h", "'typo'", "unknown"),
        unless("time.h", "['typo', 'stdio.h']", "no"),
        unless("also_absent.h", "'absent.h'", "no"),
        (probe("header", "absent.h", &[]), "no"),
        (condition("typo", "int broken = ;"), "unknown"),
    ];
    let found = Bench::new().expect("gcc", &rows);
    assert!(reason(&found["stdlib.h"]).contains("since stdio.h is yes"));
}
