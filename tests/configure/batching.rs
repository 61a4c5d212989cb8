//! Sharing a program changes no answer.

use super::*;

#[test]
fn batched_answers_equal_those_found_one_by_one() {
    let bench = Bench::new();
    // Named on the command line, each C file is a program of its own.
    let catalogue = format!("{ROOT}/probes/catalogue.toml");
    // The second makes batches fail, so that they have to be split.
    let awkward = "gcc -Wl,--wrap=fdatasync,--wrap=fallocate64 -U__linux__";
    for compiler in installed(&["gcc", awkward, "musl-gcc"]) {
        let one_by_one = bench.json(&["--cc", compiler, "--probes", &catalogue], &[]);
        assert_eq!(
            bench.answers(compiler),
            one_by_one["capabilities"],
            "{compiler}"
        );
    }
    assert_eq!(
        facts(&bench.answers(awkward)["fallocate"]),
        json!(["no", true, false])
    );
}

const ODD: &str = "#include <stddef.h>\n\
    #define OPEN_BRACE {\n#define INITIALISER { 0, 1 }\n#define BROKEN (MISSING + 1)\n\
    #define begin_block(x) do { (void)(x);\nenum { RED = 3 };\n\
    struct known { int field; };\nint nowhere(void);\nint getpid(void);\n";

#[test]
fn a_probe_gets_the_same_answer_among_odd_ones_as_alone() {
    let bench = Bench::new();
    bench.write("odd.h", ODD);
    let probes = [
        ("value", "OPEN_BRACE"),
        ("value", "RED"),
        ("constant", "INITIALISER"),
        ("constant", "BROKEN"),
        ("function", "begin_block"),
        ("function", "nowhere"),
        ("function", "getpid"),
        ("function", "strlen"),
        ("function", "size_t"),
        ("type", "struct known"),
        ("sizeof", "struct absent"),
        ("member", "struct known.feild"),
    ]
    .map(|(kind, name)| probe(kind, name, &["odd.h"]));
    for compiler in installed(&["gcc", "clang", "gcc -Wfatal-errors -fmax-errors=1"]) {
        let together = bench.ask(compiler, &probes);
        assert_eq!(together["value(RED)"]["value"], 3);
        for probe in &probes {
            let alone = bench.ask(compiler, std::slice::from_ref(probe));
            assert_eq!(
                alone[key(probe)],
                together[key(probe)],
                "{compiler}: {probe}"
            );
        }
    }
}

#[test]
fn no_probe_gains_from_anothers_header_code_or_library() {
    let bench = Bench::new();
    bench.write("needy.h", "FILE *needs_stdio(void);\n");
    bench.write(
        "defines.h",
        "int helper(void) { return 0; }\nint other(void) { return 0; }\n",
    );
    bench.write("declares.h", "int helper(void);\n");
    bench.write("renames.h", "#define getppid cbrt\nint getppid(void);\n");
    let rows = [
        (probe("function", "fsync", &["unistd.h"]), "yes"),
        (probe("function", "fdatasync", &["stddef.h"]), "no"),
        (probe("function", "strndup", &["stddef.h"]), "no"),
        (probe("constant", "SEEK_SET", &["stddef.h"]), "no"),
        (probe("type", "ssize_t", &["stddef.h"]), "no"),
        (probe("header", "stdio.h", &[]), "yes"),
        (probe("header", "needy.h", &[]), "no"),
        (probe("function", "other", &["defines.h"]), "yes"),
        (probe("function", "helper", &["declares.h"]), "no"),
        (
            condition("defines", "int shared(void) { return 0; }"),
            "yes",
        ),
        (
            condition(
                "calls",
                "int shared(void); int main(void) { return shared(); }",
            ),
            "no",
        ),
        (
            probe_with("function", "cos", "headers = 'math.h', libs = 'm'"),
            "yes",
        ),
        (probe("function", "sin", &["math.h"]), "no"),
        (probe("function", "getppid", &["renames.h"]), "no"),
    ];
    for compiler in installed(&["gcc", "clang"]) {
        bench.expect(compiler, &rows);
    }
}

#[test]
fn headers_that_cannot_be_included_together_each_keep_their_answers() {
    let bench = Bench::new();
    bench.write("one.h", "typedef int clash;\nint getpid(void);\n");
    bench.write("two.h", "typedef long clash;\nint getppid(void);\n");
    let rows = [
        (probe("function", "getpid", &["one.h"]), "yes"),
        (probe("function", "getppid", &["two.h"]), "yes"),
    ];
    bench.expect("gcc", &rows);
}

#[test]
fn a_thousand_probes_take_few_runs_of_the_compiler() {
    let bench = Bench::new();
    let (mut header, mut rows) = (String::new(), Vec::new());
    for number in 0..200 {
        header += &format!(
            "#define VALUE{number} 7\nstatic int inline{number}(void) {{ return 0; }}\n\
             int unlinked{number}(void);\n"
        );
        for (kind, name, expected) in [
            ("value", "VALUE", "7"),
            ("constant", "ABSENT", "no"),
            ("function", "inline", "yes"),
            ("function", "unlinked", "no"),
            ("function", "undeclared", "no"),
        ] {
            rows.push((
                probe(kind, &format!("{name}{number}"), &["many.h"]),
                expected,
            ));
        }
    }
    bench.write("many.h", header);
    bench.expect(&bench.wrapper("counting", "echo >>runs"), &rows);
    let runs = fs::read(bench.0.path().join("runs")).unwrap().len();
    assert!(runs < 30, "{runs} runs");
}
