//! `--out` and `-o` replace only what syncprobe wrote, and lose nothing.

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use common::{assert_exit, message, names_in, read_json, stdout, syncprobe};

/// A working directory with an empty `data` to measure.
struct Place(tempfile::TempDir);

impl Place {
    fn new() -> Self {
        let place = Place(common::temp_dir());
        fs::create_dir(place.path("data")).unwrap();
        place.write(
            "m.toml",
            "rounds = 2\n[[group]]\nmethod = 'fsync'\nlog_size = '64KiB'",
        );
        place
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = syncprobe();
        command.current_dir(&self.0).args(arguments.split(' '));
        command
    }

    fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    #[track_caller]
    fn assert_refused(&self, arguments: &str, cause: &str) {
        let output = self.run(arguments);
        assert_exit(&output, 2);
        let said = message(&output);
        assert!(said.contains(cause) && !said.contains("round 1"), "{said}");
    }
}

const RUN: &str = "run data --matrix m.toml --out o";

#[test]
fn a_file_that_is_not_ours_is_refused_before_measuring() {
    for name in [
        "o/result.json",
        "o/report.html",
        "o/settings/postgresql.conf",
    ] {
        let place = Place::new();
        place.write(name, "\"mine\"");
        place.assert_refused(RUN, "did not write it");
        assert_eq!(place.read(name), "\"mine\"");
        assert_eq!(names_in(&place.path("o")).len(), 1);
    }
}

#[test]
fn a_rerun_replaces_our_files_and_spares_others_but_not_once_ours_are_edited() {
    let place = Place::new();
    place.write("o/settings/notes.txt", "mine");
    assert_exit(&place.run(&format!("{RUN} --label first")), 0);
    // As git on Windows checks it out.
    place.write(
        "o/settings/mysql.cnf",
        &place.read("o/settings/mysql.cnf").replace('\n', "\r\n"),
    );
    assert_exit(&place.run(&format!("{RUN} --label second")), 0);
    assert!(place.read("o/settings/mysql.cnf").contains("(second)"));
    assert_eq!(place.read("o/settings/notes.txt"), "mine");

    let edited = place.read("o/settings/postgresql.conf") + "shared_buffers = 8GB\n";
    place.write("o/settings/postgresql.conf", &edited);
    place.assert_refused(RUN, "has been changed since");
    assert_eq!(place.read("o/settings/postgresql.conf"), edited);
}

#[test]
fn a_report_replaces_only_a_report() {
    let place = Place::new();
    assert_exit(&place.run(RUN), 0);
    place.write("other.json", &place.read("o/result.json"));
    place.write("notes.md", "# Mine");
    place.write("empty.html", "");
    place.assert_refused("report o -o other.json", "is a record");
    place.assert_refused("report o -o notes.md", "did not write it");
    for name in ["empty.html", "o/report.html", "r.csv", "r.csv"] {
        assert_exit(&place.run(&format!("report o -o {name}")), 0);
    }
    assert_eq!(place.read("notes.md"), "# Mine");
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link_but_a_stream_is_written_to() {
    let place = Place::new();
    assert_exit(&place.run(RUN), 0);
    let before = place.read("o/report.html");
    for (link, target) in [
        ("a/report.html", "o/report.html"),
        ("b/settings", "o/settings"),
        ("c/result.json", "absent"),
    ] {
        fs::create_dir(place.path(&link[..1])).unwrap();
        std::os::unix::fs::symlink(place.path(target), place.path(link)).unwrap();
        place.assert_refused(
            &format!("run data --matrix m.toml --out {}", &link[..1]),
            "is a link",
        );
    }
    place.assert_refused("report o --format text -o a/report.html", "is a link");
    assert!(place.read("o/report.html") == before && !place.path("absent").exists());
    assert!(stdout(&place.run("report o --format text -o /dev/stdout")).starts_with("syncprobe: "));
    assert_exit(&place.run("report o -o /dev/null"), 0);
}

#[test]
fn runs_that_share_a_directory_leave_the_files_of_one() {
    let place = Place::new();
    let start = |number| {
        let mut command = place.command(&format!("{RUN} --label run-{number}"));
        command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let runs: Vec<_> = (0..6).map(start).collect();
    for run in runs {
        assert_exit(&run.wait_with_output().unwrap(), 0);
    }
    let record = read_json(&place.path("o/result.json"));
    let label = record["label"].as_str().unwrap();
    assert_eq!(
        names_in(&place.path("o")),
        ["report.html", "result.json", "settings"]
    );
    let settings = names_in(&place.path("o/settings"))
        .into_iter()
        .map(|name| format!("settings/{name}"));
    for name in settings.chain(["report.html".to_owned()]) {
        assert!(place.read(&format!("o/{name}")).contains(label), "{name}");
    }
}

#[test]
fn results_whose_place_is_taken_during_the_run_are_saved_elsewhere() {
    let place = Place::new();
    place.write(
        "long.toml",
        "rounds = 400\n[[group]]\nmethod = 'fsync'\nlog_size = '64KiB'",
    );
    let mut command = place.command("run data --matrix long.toml --time 5s --out o");
    let run = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    while names_in(&place.path("data")).is_empty() {
        std::thread::yield_now();
    }
    place.write("o/report.html", "mine");
    let output = run.wait_with_output().unwrap();
    assert_exit(&output, 2);
    let spare = names_in(place.0.path())
        .into_iter()
        .find(|name| name.starts_with("syncprobe-20"))
        .unwrap();
    assert!(message(&output).contains(&spare));
    assert_eq!(
        read_json(&place.path(&spare).join("result.json"))["cells"][0]["status"],
        "measured"
    );
    assert_eq!(
        (
            place.read("o/report.html"),
            names_in(&place.path("o")).len()
        ),
        ("mine".to_owned(), 1)
    );
}

#[test]
fn check_measures_a_directory_that_holds_a_record_when_asked_and_ignores_no_flag() {
    let place = Place::new();
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/record-1.json");
    fs::copy(sample, place.path("data/result.json")).unwrap();
    let said = |arguments| {
        stdout(&place.run(arguments))
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert!(message(&place.run("check data")).contains("nothing is measured now. It is of"));
    assert!(said("check data --time 1s --out fresh").contains("measured afresh"));
    assert!(place.path("fresh/result.json").exists());
    place.assert_refused("check fresh --time 1s", "cannot tell what to check");
    let told = said("check data/result.json --time 1s --out unused --p99 10m");
    for words in [
        "--time has no effect",
        "--out has no effect",
        "Did you mean 10ms?",
    ] {
        assert!(told.contains(words), "{told}");
    }
}
