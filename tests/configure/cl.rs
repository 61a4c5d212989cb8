//! Microsoft's `cl`, by way of a stand-in that gives its documented codes in no known language.

use super::*;

fn bench_with_cl() -> Option<(Bench, String)> {
    let bench = Bench::new();
    let compiler = bench.wrapper("cl", "");
    bench.write("cl", include_str!("cl.sh"));
    bench.write("sdk/features.h", "");
    bench.write("sdk/stdio.h", "int puts(const char *);\n");
    bench.write(
        "sdk/unistd.h",
        "int nowhere(int);\nint isatty(int);\nint getpid(void) __attribute__((deprecated));\n\
         #define is_terminal(fd) isatty(fd)\n#define calls_nowhere(a, b) nowhere(a + b)\n",
    );
    has_tool("clang").then_some((bench, compiler))
}

#[test]
fn names_are_found_in_any_language() {
    let Some((bench, cl)) = bench_with_cl() else {
        return;
    };
    let rows = [
        (probe("function", "isatty", &["unistd.h"]), "yes"),
        (probe("function", "is_terminal", &["unistd.h"]), "yes"),
        (probe("function", "calls_nowhere", &["unistd.h"]), "no"),
        (probe("function", "nowhere", &["unistd.h"]), "no"),
        (probe("function", "absent", &["unistd.h"]), "no"),
        (probe("sizeof", "short", &["unistd.h"]), "2"),
        (probe_with("header", "absent.h", "flags = '-DOWN'"), "no"),
        (
            probe_with("function", "puts", "headers = 'stdio.h', libs = 'absent'"),
            "no",
        ),
    ];
    let found = bench.expect(&cl, &rows);
    assert_eq!(reason(&found["absent"]), "not in the headers");
    assert_eq!(reason(&found["absent.h"]), "its header is not available");
    let builtin = bench.answers(&cl);
    assert!(
        builtin
            .as_object()
            .unwrap()
            .values()
            .all(|found| found["answer"] == "no"),
        "{builtin}"
    );
    assert!(
        fs::read_to_string(bench.0.path().join("commands"))
            .unwrap()
            .contains(" -Oi- ")
    );
}

#[test]
fn conditions_get_the_answers_that_gcc_would_give() {
    let Some((bench, cl)) = bench_with_cl() else {
        return;
    };
    let quiet = |name, code: &str| {
        probe_with(
            "condition",
            name,
            &format!("code = {code:?}, headers = 'unistd.h', must_not_warn = true"),
        )
    };
    let rows = [
        (
            condition(
                "unused",
                "int nowhere(void); static int f(void) { return nowhere(); }",
            ),
            "no",
        ),
        (
            condition("parameter", "int probe(ssize_t n) { return 0; }"),
            "no",
        ),
        (
            condition("pointer", "struct s { const ssize_t *n; };"),
            "no",
        ),
        (
            condition(
                "typo",
                "typedef int own; int f(void) { own a b; return 0; }",
            ),
            "unknown",
        ),
        (
            condition(
                "no_main",
                "#if 0\nint main(void) { return 0; }\n#endif\nint x;",
            ),
            "yes",
        ),
        (condition("twice", "void _start(void) {}"), "no"),
        (quiet("clean", "int f(void) { return isatty(0); }"), "yes"),
        (
            quiet("deprecated", "int f(void) { return getpid(); }"),
            "no",
        ),
        (
            quiet("undeclared", "int f(void) { return getppid(); }"),
            "no",
        ),
    ];
    let found = bench.expect(&cl, &rows);
    assert!(reason(&found["parameter"]).contains("unknown type name 'ssize_t'"));
}
