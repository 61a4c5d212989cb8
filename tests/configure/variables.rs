//! `CC`, `CFLAGS` and their kin count as they do for any configure script.

use super::*;

#[test]
fn any_one_variable_makes_it_ask_the_compiler() {
    let bench = Bench::new();
    let fdatasync = |name, value| {
        bench.json(&[], &[(name, value)])["capabilities"]["fdatasync"]["answer"].take()
    };
    let for_this_target = format!("CFLAGS_{}", env!("SYNCPROBE_TARGET").replace('-', "_"));
    for (name, value) in [
        ("CC", "gcc -D__stub_fdatasync"),
        ("CFLAGS", "-D__stub_fdatasync"),
        (&for_this_target, "-D__stub_fdatasync"),
        ("CPPFLAGS", "-D__stub_fdatasync"),
        ("LDFLAGS", "-Wl,--wrap=fdatasync"),
        ("LIBS", "-Wl,--wrap=fdatasync"),
    ] {
        assert_eq!(fdatasync(name, value), "no", "{name}");
    }
    assert_eq!(fdatasync("CC", " "), "yes");
}

#[test]
fn a_cross_compiler_in_cc_gives_its_targets_answers() {
    let (bench, compiler) = (Bench::new(), "x86_64-w64-mingw32-gcc");
    if has_tool(compiler) {
        let build = bench.json(&[], &[("CC", compiler)]);
        assert_eq!(build["default_method"], "fsync");
        assert_eq!(build, bench.json(&["--cc", compiler], &[]));
    }
}

#[test]
fn libs_are_linked_after_a_probes_own() {
    let bench = Bench::new();
    bench.write(
        "own.c",
        "#include <math.h>\ndouble root(double x) { return cbrt(x); }",
    );
    let mut archive = Command::new("sh");
    archive.args(["-c", "gcc -c own.c && ar rc libown.a own.o"]);
    assert_exit(&archive.current_dir(&bench.0).output().unwrap(), 0);
    let root = probe_with(
        "function",
        "root",
        "code = 'double root(double);', libs = 'own'",
    );
    bench.write("own.toml", format!("probe = [{root}]"));
    for (libs, expected) in [("", "no"), ("-lm", "yes")] {
        let variables = [("LDFLAGS", "-L. -Wl,--as-needed"), ("LIBS", libs)];
        let build = bench.json(&["--probes", "own.toml"], &variables);
        assert_eq!(build["capabilities"]["root"]["answer"], expected);
    }
}

#[test]
fn an_assignment_takes_the_place_of_the_environments_value() {
    let bench = Bench::new();
    bench.ask(
        "gcc",
        &[probe("value", "OLD", &[]), probe("value", "NEW", &[])],
    );
    let environment = [
        ("CC", "false"),
        ("CFLAGS", "-DOLD=1"),
        ("HOST_CFLAGS", "'-DOLD=(1 + 0)' -w"),
    ];
    for target in [&[][..], &["--target", env!("SYNCPROBE_TARGET")]] {
        let arguments = [
            &["--probes", "own.toml", "CC=gcc", "CFLAGS=-DNEW=2"],
            target,
        ]
        .concat();
        let found = &bench.json(&arguments, &environment)["capabilities"];
        assert_eq!(found["value(OLD)"]["answer"], "no");
        assert_eq!(found["value(NEW)"]["value"], 2);
    }
    bench.refuses(&["CFLAG=-O2"], 2, &["did you mean `CFLAGS`"]);
    bench.refuses(&["own.toml"], 2, &["--probes"]);
}
