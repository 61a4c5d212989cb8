//! `run` and `check` as a user meets them, on any OS. Nothing here assumes that the disk is safe.

use std::path::Path;
use std::process::{Output, Stdio};

use crate::common::{assert_exit, message, names_in, read_json, stdout, syncprobe};

/// Every workload, twice round, with no question for the verdict to dwell on.
const SMALL: &str = r#"
rounds = 2
[[group]]
workload = "commit"
size = "4KiB"
file = ["zero-filled", "append"]
log_size = "256KiB"
[[group]]
workload = "commit"
method = "fsync"
size = "4KiB"
writers = 3
advance = "tail"
call = "lseek-write"
reopen = true
log_size = "256KiB"
[[group]]
method = "default"
log = "shared"
writers = [1, 3]
log_size = "256KiB"
[[group]]
workload = "replace"
[[group]]
workload = "segment"
size = "256KiB"
[[group]]
workload = "copy"
strategy = ["fsync-each", "deferred", "none"]
files = 5
[[group]]
workload = "read"
readers = [1, 2]
order = "random"
"#;

/// A place with an empty `data` directory to measure.
fn place() -> tempfile::TempDir {
    let place = crate::common::temp_dir();
    std::fs::create_dir(place.path().join("data")).unwrap();
    std::fs::write(place.path().join("small.toml"), SMALL).unwrap();
    place
}

fn run_in(place: &Path, arguments: &str) -> Output {
    syncprobe()
        .current_dir(place)
        .args(arguments.split(' '))
        .output()
        .unwrap()
}

/// The name of the directory that a command without `--out` made.
fn dated_results(place: &Path) -> String {
    let mut names = names_in(place).into_iter();
    names.find(|name| name.starts_with("syncprobe-20")).unwrap()
}

#[test]
fn every_cell_has_figures_or_a_reason_and_the_directory_is_left_as_it_was() {
    let place = place();
    let precious = place.path().join("data/precious");
    std::fs::write(&precious, "mine").unwrap();
    let output = run_in(
        place.path(),
        "run data --matrix small.toml --out out --label db-7 --seed 5",
    );
    assert_exit(&output, 0);
    assert_eq!(names_in(&place.path().join("data")), ["precious"]);
    assert_eq!(std::fs::read(&precious).unwrap(), b"mine");
    assert_eq!(
        names_in(&place.path().join("out")),
        ["report.html", "result.json", "settings"]
    );

    let record = read_json(&place.path().join("out/result.json"));
    assert_eq!(
        (record["label"].as_str(), record["run"]["seed"].as_u64()),
        (Some("db-7"), Some(5))
    );
    assert!(stdout(&output).contains(record["build"]["default_method"].as_str().unwrap()));
    let cells = record["cells"].as_array().unwrap();
    assert_eq!(cells.len(), 24 + 1 + 2 + 4 + 5 + 3 + 6);
    for cell in cells {
        let works_anywhere = cell["workload"] == "read"
            || cell["workload"] == "copy"
            || cell["params"]["method"] == "fsync";
        if cell["status"] == "measured" {
            assert!(
                cell["ops_per_s"].as_f64().unwrap() > 0.0
                    && cell["latency_ns"]["p50"].as_u64().unwrap() > 0
            );
            assert_eq!(cell["samples"].as_array().unwrap().len(), 2, "{cell}");
        } else {
            assert!(
                cell["status"] == "unsupported" && cell["reason"].is_string() && !works_anywhere,
                "{cell}"
            );
        }
    }
}

#[test]
fn max_write_holds_and_the_record_says_so() {
    let place = place();
    let output = run_in(
        place.path(),
        "run data --matrix quick --max-write 24MiB --json",
    );
    assert_exit(&output, 0);
    let record: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!((12 << 20..=24 << 20).contains(&record["run"]["bytes_written"].as_u64().unwrap()));
    assert_eq!(record["run"]["ended"], "max-write");
    let saved = place.path().join(dated_results(place.path()));
    assert_eq!(read_json(&saved.join("result.json")), record);
}

#[test]
fn a_dry_run_lists_the_cases_and_writes_nothing() {
    let place = place();
    let output = run_in(place.path(), "run data --matrix small.toml --dry-run");
    assert_exit(&output, 0);
    let text = stdout(&output);
    assert!(
        ["fsync, growing log", "Cases:    45", "Space:", "Written:"]
            .iter()
            .all(|part| text.contains(part)),
        "{text}"
    );
    assert_eq!(names_in(place.path()), ["data", "small.toml"]);
    assert!(names_in(&place.path().join("data")).is_empty());
}

#[test]
fn bad_input_is_refused_with_its_cause_and_leaves_nothing() {
    let place = place();
    std::fs::write(
        place.path().join("typo.toml"),
        "[[group]]\n\nfile = 'sparce'",
    )
    .unwrap();
    std::fs::write(
        place.path().join("vast.toml"),
        "[[group]]\nlog_size = '64GiB'\nwrites = [1, 2]\nsize = [1, 2, 3, 4, 5, 6, 7]\n#"
            .to_owned()
            + &"x".repeat(1 << 20),
    )
    .unwrap();
    let before = names_in(place.path());
    for (arguments, cause) in [
        ("run missing", "does not exist"),
        ("check missing", "does not exist"),
        ("run small.toml", "is a file"),
        ("run data --matrix quik", "did you mean `quick`"),
        ("run data --matrix typo.toml", "typo.toml, line 3"),
        ("run data --matrix vast.toml", "limit of 1 MiB"),
        (
            "run data --matrix absent.toml",
            "cannot read the matrix file",
        ),
        ("run data --time 10", "with its unit"),
        ("run data --out small.toml", "cannot keep results"),
        ("check data --profile ectd", "Valid: etcd"),
        ("check small.toml", "it is a matrix file"),
        ("check data --min-rate 0", "above 0"),
    ] {
        let output = run_in(place.path(), arguments);
        assert_exit(&output, 2);
        assert!(
            message(&output).contains(cause),
            "{arguments}: {}",
            message(&output)
        );
    }
    assert_eq!(names_in(place.path()), before);
}

#[test]
fn a_matrix_from_powershell_reads_as_a_clean_one() {
    let place = place();
    let saved = format!("\u{feff}{}", SMALL.replace('\n', "\r\n"));
    let bytes: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(place.path().join("utf16.toml"), bytes).unwrap();
    let [clean, windows] = ["small", "utf16"].map(|name| {
        run_in(
            place.path(),
            &format!("run data --dry-run --matrix {name}.toml"),
        )
    });
    assert_exit(&windows, 0);
    assert_eq!(stdout(&windows), stdout(&clean));
}

#[test]
fn a_printed_matrix_is_the_built_in_one() {
    let place = place();
    std::fs::write(
        place.path().join("copy.toml"),
        run_in(place.path(), "matrix full").stdout,
    )
    .unwrap();
    let [copy, built_in] = ["copy.toml", "full"].map(|name| {
        run_in(
            place.path(),
            &format!("run data --dry-run --json --matrix {name}"),
        )
    });
    assert!(stdout(&copy).contains("\"writers\":64"));
    assert_eq!(stdout(&copy), stdout(&built_in));
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let place = place();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = syncprobe();
    command.current_dir(place.path()).args([
        "run",
        "data",
        "--matrix",
        "small.toml",
        "--out",
        "out",
    ]);
    let output = command
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_exit(&output, 0);
    assert!(!message(&output).contains("error"));
    assert!(place.path().join("out/result.json").exists());
}

#[test]
fn check_judges_a_saved_record_as_it_judged_the_directory() {
    let place = place();
    // Without `--out` it ends after a count of commits, however slow the machine is.
    let live = run_in(place.path(), "check data --time 5m --json");
    let out = dated_results(place.path());
    let saved = run_in(place.path(), &format!("check {out} --json"));
    assert!(stdout(&live).contains("\"durability\""));
    assert_eq!(
        (live.status.code(), stdout(&live)),
        (saved.status.code(), stdout(&saved))
    );
    let too_slow = run_in(place.path(), &format!("check {out} --min-rate 1e12"));
    assert_exit(&too_slow, 1);
}

/// Files in `tests/samples` were written by a release, and are never changed.
#[test]
fn the_first_formats_still_open_whole() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples");
    let cells = run_in(&samples, "run . --dry-run --json --matrix matrix-1.toml");
    let cells: serde_json::Value = serde_json::from_slice(&cells.stdout).unwrap();
    let record = read_json(&samples.join("record-1.json"));
    let pairs = std::iter::zip(
        cells["cells"].as_array().unwrap(),
        record["cells"].as_array().unwrap(),
    );
    assert_eq!(pairs.len(), 14);
    for (now, then) in pairs {
        assert!(
            then["params"]
                .as_object()
                .unwrap()
                .iter()
                .all(|(axis, value)| now["params"][axis] == *value)
        );
    }
    let table = run_in(&samples, "report record-1.json --format csv");
    assert_exit(&table, 0);
    assert_eq!(stdout(&table).lines().count(), 1 + 14);
    assert_exit(
        &run_in(&samples, "check record-1.json --baseline record-1.json"),
        0,
    );
}
