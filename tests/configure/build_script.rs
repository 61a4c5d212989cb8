//! `syncprobe::configure`, from the build script of a crate that Cargo really builds.

use super::*;

const SCRIPT: &str = r#"
use syncprobe::configure::{Build, Error, Kind, Probe};

fn main() -> Result<(), Error> {
    let config = Build::new()
        .builtin()
        .catalogue("checks/probes.toml")
        .probe(Probe::new(Kind::Value, "FROM_A_FLAG").macro_name("chosen"))
        .probe(Probe::new(Kind::Function, "cbrt").headers(["math.h"]).search_libs(["m"]))
        .flag("-DFROM_A_FLAG=-5")
        .prefix("MY_")
        .run()?;
    assert!(config.has("fdatasync") && config.has("HAVE_FDATASYNC") && config.get("absent").is_none());
    assert_eq!(config.value("value(FROM_A_FLAG)"), Some(-5));
    assert_eq!(config.default_method().parse(), Ok(syncprobe::Method::Fdatasync));
    let header = std::fs::read_to_string(config.write_header("config.h")?).unwrap();
    assert!(header.contains("define MY_HAVE_CBRT 1"));
    config.emit_cfgs();
    config.emit_libs();
    config.write_rust("config.rs").map(drop)
}
"#;
const MAIN: &str = r#"
#![deny(warnings)]
include!(concat!(env!("OUT_DIR"), "/config.rs"));

fn main() {
    assert!(cfg!(have_fdatasync) && !cfg!(have_f_fullfsync) && cfg!(chosen = "-5"));
    assert_eq!((CHOSEN, DEFAULT_SYNC_METHOD), (Some(-5), "fdatasync"));
    assert!(REASONS.contains(&("F_FULLFSYNC", "not in the headers")));
    assert_eq!(HAVE_OWN, cfg!(have_own));
    print!("{HAVE_OWN}");
}
"#;
const CATALOGUE: &str = "[[probe]]\nname = 'own'\nkind = 'condition'\nsource = 'own.c'\n";

#[test]
fn a_build_script_gets_answers_that_follow_its_files_and_its_compiler() {
    if !crate::common::may_use("time to build a second crate") {
        return;
    }
    let bench = Bench::new();
    bench.write(
        "Cargo.toml",
        format!(
            "[package]\nname = 'user'\nedition = '2024'\n[workspace]\n[build-dependencies]\n\
             syncprobe = {{ path = {ROOT:?}, default-features = false, features = ['configure'] }}\n"
        ),
    );
    bench.write(
        "Cargo.lock",
        fs::read(Path::new(ROOT).join("Cargo.lock")).unwrap(),
    );
    bench.write("build.rs", SCRIPT);
    bench.write("src/main.rs", MAIN);
    let utf_16 = format!("\u{feff}{}", CATALOGUE.replace('\n', "\r\n"));
    bench.write(
        "checks/probes.toml",
        utf_16
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    bench.write("checks/own.c", "#include \"own.h\"\n");
    bench.write("checks/own.h", "#ifdef REFUSE\n#error\n#endif\n");
    // It notes each of its runs, and any that starts while another is under way.
    let (runs, busy) = (bench.0.path().join("runs"), bench.0.path().join("busy"));
    let compiler = bench.wrapper(
        "cc",
        &format!(
            "if mkdir {busy:?} 2>/dev/null; then echo alone; else echo overlapping; fi >>{runs:?}\n\
             gcc \"$@\"; status=$?; rmdir {busy:?} 2>/dev/null; exit $status"
        ),
    );
    let cargo = |flags: &str| {
        let _ = fs::remove_file(&runs);
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["run", "--offline", "--jobs", "1"])
            .current_dir(bench.0.path());
        cargo.env(
            "CARGO_TARGET_DIR",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("build-script"),
        );
        cargo
            .env("CC", &compiler)
            .env("CFLAGS", flags)
            .output()
            .unwrap()
    };
    let expect = |flags: &str, printed: &str| {
        let output = cargo(flags);
        assert_exit(&output, 0);
        assert_eq!(stdout(&output), printed);
        message(&output)
    };

    expect("", "true");
    let log = fs::read_to_string(&runs).unwrap();
    assert!(log.contains("alone") && !log.contains("overlapping"));
    bench.write("unrelated.txt", "");
    expect("", "true");
    assert!(!runs.exists(), "nothing changed, yet the probes ran");
    expect("-DREFUSE", "false");
    bench.write("checks/own.h", "");
    expect("-DREFUSE", "true");

    bench.write("checks/own.c", "\nint typo = ;\n");
    let warnings = expect("-DREFUSE", "false");
    assert!(
        warnings.contains("no answer for `own`") && warnings.contains("own.c:2"),
        "{warnings}"
    );
    bench.write("checks/probes.toml", CATALOGUE.replace("source", "sourse"));
    let refusal = message(&cargo("-DREFUSE"));
    assert!(
        refusal.contains(
            "checks/probes.toml, line 4 why: `sourse` is not a key try: did you mean `source`"
        ),
        "{refusal}"
    );
}
