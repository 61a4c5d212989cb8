//! The CMake module, used as the manual shows.

use std::time::{Duration, SystemTime};

use super::*;

/// A project that runs `before`, and then the manual's block of CMake.
fn project(before: &str, probes: &[String]) -> Option<Bench> {
    let manual = fs::read_to_string(format!("{ROOT}/docs/configure.md")).unwrap();
    let (_, rest) = manual.split_once("```cmake\n").unwrap();
    let (block, _) = rest.split_once("```").unwrap();
    let bench = Bench::new();
    bench.write(
        "the source/CMakeLists.txt",
        format!("cmake_minimum_required(VERSION 3.19)\nproject(p C)\n{before}\nadd_executable(server main.c)\n{block}"),
    );
    bench.write(
        "the source/main.c",
        "#include \"config.h\"\nint main(void) { return 0; }\n",
    );
    bench.write(
        "the source/probes.toml",
        format!("probe = [{}]", probes.join(",")),
    );
    has_tool("cmake").then_some(bench)
}

fn cmake(bench: &Bench, arguments: &[&str]) -> Output {
    let ours = Path::new(common::SYNCPROBE).parent().unwrap().display();
    let mut command = Command::new("cmake");
    command.args(arguments).current_dir(&bench.0);
    command.env("PATH", format!("{ours}:{}", std::env::var("PATH").unwrap()));
    // CMake does not read these, so they must not reach the probes either.
    command
        .env("CPPFLAGS", "--nonsense")
        .env("HOST_CFLAGS", "--nonsense");
    command.output().unwrap()
}

fn generate(bench: &Bench, settings: &[&str]) -> Output {
    cmake(
        bench,
        &[&["-S", "the source", "-B", "build"], settings].concat(),
    )
}

#[track_caller]
fn assert_sets(bench: &Bench, settings: &[&str]) {
    let answers = fs::read_to_string(bench.0.path().join("build/probes.cmake")).unwrap();
    for setting in settings {
        assert!(
            answers.contains(&format!("\nset({setting})\n")),
            "no {setting} in {answers}"
        );
    }
}

#[test]
fn it_follows_the_target() {
    let Some(bench) = project("", &[probe("sizeof", "long", &[])]) else {
        return;
    };
    if has_tool("clang") && has_tool("i686-linux-gnu-gcc") {
        let target = [
            "-DCMAKE_SYSTEM_NAME=Linux",
            "-DCMAKE_C_COMPILER=clang",
            "-DCMAKE_C_COMPILER_TARGET=i686-linux-gnu",
        ];
        assert_exit(&generate(&bench, &target), 0);
        assert_sets(&bench, &["SIZEOF_LONG 4"]);
    }
}

#[test]
fn it_follows_the_sysroot() {
    let Some(bench) = project("", &[probe("header", "only_there.h", &[])]) else {
        return;
    };
    bench.write("the root/usr/local/include/only_there.h", "");
    let root = bench.0.path().join("the root");
    for directory in ["lib", "lib64", "usr/include", "usr/lib"] {
        std::os::unix::fs::symlink(Path::new("/").join(directory), root.join(directory)).unwrap();
    }
    assert_exit(
        &generate(&bench, &[&format!("-DCMAKE_SYSROOT={}", root.display())]),
        0,
    );
    assert_sets(&bench, &["HAVE_ONLY_THERE_H 1"]);
}

#[test]
fn it_follows_the_builds_flags_and_libraries() {
    let before = r#"
        set(CMAKE_C_STANDARD 99)
        add_compile_definitions(_XOPEN_SOURCE=600 "LETTER='a'")
        add_compile_options("$<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:C>>:-DONE=1;-DTWO=2>"
            $<$<NOT:$<PLATFORM_ID:Linux>>:--nonsense>
            -DTHREE=$<IF:$<VERSION_LESS:$<C_COMPILER_VERSION>,1>,0,3>)
        add_library(maths INTERFACE IMPORTED)
        set_target_properties(maths PROPERTIES INTERFACE_LINK_LIBRARIES m INTERFACE_COMPILE_DEFINITIONS FOUR=4)
        set(CMAKE_REQUIRED_LIBRARIES maths)"#;
    let values = [
        "NDEBUG",
        "__STDC_VERSION__",
        "LETTER",
        "TWO",
        "THREE",
        "FOUR",
    ];
    let mut probes = values.map(|name| probe("value", name, &[])).to_vec();
    probes.push(probe("function", "cbrt", &["math.h"]));
    probes.push(probe("function", "syncfs", &["unistd.h"]));
    let Some(bench) = project(before, &probes) else {
        return;
    };
    assert_exit(&generate(&bench, &["-DCMAKE_BUILD_TYPE=Release"]), 0);
    assert_sets(
        &bench,
        &[
            "VALUE_NDEBUG 1",
            "VALUE___STDC_VERSION__ 199901",
            "VALUE_LETTER 97",
            "VALUE_TWO 2",
            "VALUE_THREE 3",
            "VALUE_FOUR 4",
            "HAVE_CBRT 1",
            "HAVE_SYNCFS 0",
        ],
    );
}

#[test]
fn a_build_asks_again_when_an_input_changes_and_only_then() {
    let probes = [
        probe("value", "OWN", &["own.h"]),
        probe_with("condition", "code", "source = 'code.c'"),
    ];
    let Some(bench) = project("include_directories(in\u{e9})", &probes) else {
        return;
    };
    bench.write("the source/in\u{e9}/own.h", "#error not yet\n");
    bench.write("the source/code.c", "#error not yet\n");
    assert_exit(&generate(&bench, &[]), 0);
    let asks_again = || {
        let output = cmake(&bench, &["--build", "build"]);
        assert_exit(&output, 0);
        stdout(&output).contains("Configuring done")
    };
    assert!(!asks_again());
    let catalogue = format!("probe = [{}]", probe("sizeof", "short", &[]));
    for (name, text, setting) in [
        ("in\u{e9}/own.h", "#define OWN 5\n", "VALUE_OWN 5"),
        ("code.c", "int mended;\n", "HAVE_CODE 1"),
        ("probes.toml", &catalogue, "SIZEOF_SHORT 2"),
    ] {
        let path = bench.write(&format!("the source/{name}"), text);
        let set_age = |time| fs::File::open(&path).unwrap().set_modified(time).unwrap();
        // Newer than the build's files, however coarse the clock, and afterwards older.
        set_age(SystemTime::now() + Duration::from_secs(1));
        assert!(asks_again(), "{name}");
        set_age(SystemTime::UNIX_EPOCH + Duration::from_secs(1));
        assert_sets(&bench, &[setting]);
    }
    assert!(!asks_again());
    let header = fs::read_to_string(bench.0.path().join("build/config.h")).unwrap();
    assert!(header.contains("#define SIZEOF_SHORT 2"));
}

#[test]
fn a_mistake_stops_cmake_with_its_cause() {
    for (before, probe, cause) in [
        ("", probe("funtion", "f", &[]), "did you mean `function`"),
        (
            "add_compile_options($<TARGET_PROPERTY:NAME>)",
            probe("sizeof", "int", &[]),
            "$<TARGET_PROPERTY:NAME>",
        ),
    ] {
        let Some(bench) = project(before, &[probe]) else {
            return;
        };
        let output = generate(&bench, &[]);
        assert_exit(&output, 1);
        assert!(message(&output).contains(cause), "{}", message(&output));
    }
}
