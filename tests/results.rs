//! `--out` and `-o` replace only what syncprobe wrote, and lose nothing.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::common::{assert_exit, message, names_in, read_json, stdout, syncprobe};

/// A working directory with an empty `data` to measure.
struct Place(tempfile::TempDir);

impl Place {
    fn new() -> Self {
        let place = Place(crate::common::temp_dir());
        fs::create_dir(place.path("data")).unwrap();
        place.write(
            "m.toml",
            "rounds = 2\n[[group]]\nmethod = 'fsync'\nlog_size = '64KiB'",
        );
        place.write("p.toml", "[[probe]]\nname = 'stdio.h'\nkind = 'header'");
        place
    }

    fn measure(&self) {
        assert_exit(&self.run(RUN), 0);
    }

    /// The outputs of the last release whose files had no checksums.
    fn copy_from_earlier_release(&self) {
        let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/without-checksums");
        for folder in [".", "o", "o/settings", "s"] {
            for name in names_in(&sample.join(folder)) {
                let name = format!("{folder}/{name}");
                if let Ok(text) = fs::read_to_string(sample.join(&name)) {
                    self.write(&name, &text);
                }
            }
        }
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

/// Each command that writes one file, with the endings of its formats.
const WRITERS: [(&str, &str, &[&str]); 3] = [
    ("report o", "report", &["html", "md", "txt", "csv"]),
    (
        "check o --only capabilities --baseline o",
        "check",
        &["json", "xml", "prom", "txt"],
    ),
    (
        "configure --probes p.toml",
        "configure",
        &["json", "toml", "h", "cmake", "txt"],
    ),
];

fn each_output() -> impl Iterator<Item = (String, String)> {
    WRITERS.into_iter().flat_map(|(command, stem, endings)| {
        let output = move |ending| {
            (
                format!("{command} -o {stem}.{ending}"),
                format!("{stem}.{ending}"),
            )
        };
        endings.iter().map(output)
    })
}

#[test]
fn every_kind_of_file_is_replaced_until_it_is_edited() {
    let place = Place::new();
    assert_exit(&place.run(RUN), 0);
    let others = [
        (RUN, "o/result.json"),
        (RUN, "o/report.html"),
        (RUN, "o/settings/sqlite.sql"),
        (
            "recommend o --for postgres --format json --out s",
            "s/postgres.json",
        ),
        (
            "recommend o --for postgres --format header --out s",
            "s/postgres.h",
        ),
    ];
    let others = others.map(|(command, file)| (command.to_owned(), file.to_owned()));
    for (command, file) in each_output().chain(others) {
        assert_exit(&place.run(&command), 0);
        let ours = place.read(&file);
        let edited = ours.replacen('a', "A", 1);
        place.write(&file, &edited);
        place.assert_refused(&command, "has been changed since");
        assert_eq!(place.read(&file), edited);
        // As an editor on Windows saves it, unchanged.
        place.write(&file, &format!("\u{feff}{}", ours.replace('\n', "\r\n")));
        assert_exit(&place.run(&command), 0);
    }
    assert_eq!(names_in(&place.path("s")), ["postgres.h", "postgres.json"]);

    for format in ["html", "markdown", "csv"] {
        let printed = stdout(&place.run(&format!("report o --format {format}")));
        place.write("printed", &printed.replacen("fsync", "mine", 1));
        place.assert_refused("report o -o printed", "has been changed since");
    }
}

#[test]
fn edited_settings_are_noticed_after_the_record_has_been_moved_away() {
    let place = Place::new();
    for first in [Place::measure, Place::copy_from_earlier_release] {
        first(&place);
        fs::remove_file(place.path("o/result.json")).unwrap();
        let ours = place.read("o/settings/postgresql.conf");
        place.write("o/settings/postgresql.conf", &format!("{ours}port = 1\n"));
        place.assert_refused(RUN, "has been changed since");
        place.write("o/settings/postgresql.conf", &ours);
        place.measure();
        fs::remove_dir_all(place.path("o")).unwrap();
    }
}

#[test]
fn what_the_release_without_checksums_wrote_is_replaced_unless_it_has_been_added_to() {
    let place = Place::new();
    place.copy_from_earlier_release();
    place.measure();
    for (command, file) in each_output().filter(|(_, file)| file != "report.html") {
        let theirs = place.read(&file);
        place.write(&file, &format!("{theirs}\nmine\n"));
        assert_exit(&place.run(&command), 2);
        place.write(&file, &theirs);
        assert_exit(&place.run(&command), 0);
        assert!(place.read(&file).contains("checksum"), "{file}");
    }
    let recommend = "recommend o --for postgres --format header --out s";
    let theirs = place.read("s/postgres.h");
    place.write("s/postgres.h", &theirs.replacen('a', "A", 1));
    place.assert_refused(recommend, "has been changed since");
    place.write("s/postgres.h", &theirs);
    assert_exit(&place.run(recommend), 0);
    assert_eq!(names_in(&place.path("s")), ["postgres.h"]);
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let place = Place::new();
    let modes = [
        ("o/result.json", 0o600),
        ("o/settings/mysql.cnf", 0o440),
        ("r.csv", 0o666),
        ("s/postgres.h", 0o640),
    ];
    let write_all = || {
        for command in [
            RUN,
            "report o -o r.csv",
            "recommend o --for postgres --format h --out s",
        ] {
            assert_exit(&place.run(command), 0);
        }
    };
    write_all();
    for (name, mode) in modes {
        fs::set_permissions(place.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }
    write_all();
    let mode_of = |name| place.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(modes.map(|(name, _)| (name, mode_of(name))), modes);
}

#[test]
fn a_second_comparison_removes_the_folders_of_the_first_but_nothing_of_the_users() {
    let place = Place::new();
    for name in ["a", "b"] {
        fs::create_dir(place.path(name)).unwrap();
    }
    assert_exit(&place.run("compare a b data --time 2s --out o"), 0);
    let again = "compare b a --time 2s --out o";
    place.write("o/3-data/notes.txt", "mine");
    place.assert_refused(again, "did not write");
    fs::rename(place.path("o/3-data"), place.path("o/3-kept")).unwrap();
    assert_exit(&place.run(again), 0);
    assert_eq!(
        names_in(&place.path("o")),
        ["1-b", "2-a", "3-kept", "report.html"]
    );
    assert_eq!(place.read("o/3-kept/notes.txt"), "mine");
}

#[test]
fn a_password_reaches_no_record_no_page_and_no_error() {
    let place = Place::new();
    let address = "ftp://alice:Hunter2@files.example/";
    let measured = place.run(&format!("{RUN} --label {address}"));
    assert!(!place.read("o/result.json").contains("Hunter2"));
    // As an earlier release stored it.
    let mut record = read_json(&place.path("o/result.json"));
    record["host"]["mount_source"] = format!("curlftpfs#{address}").into();
    record["host"]["mount_options"] = serde_json::json!(["password=Hunter2"]);
    record["verdict"]["summary"] = format!("It is on {address}.").into();
    place.write("old.json", &record.to_string());
    let others = [
        "report old.json",
        "report old.json --redact",
        &format!("run {address}"),
        &format!("schema {address}"),
    ];
    for output in others
        .map(|command| place.run(command))
        .iter()
        .chain([&measured])
    {
        assert!(
            !(stdout(output) + &message(output)).contains("Hunter2"),
            "{output:?}"
        );
    }
}

#[test]
fn a_report_replaces_only_a_report() {
    let place = Place::new();
    assert_exit(&place.run(RUN), 0);
    place.write("other.json", &place.read("o/result.json"));
    let notes = "# syncprobe: my notes\n\n```\nsyncprobe run /data\n```\n";
    place.write("notes.md", notes);
    place.write("empty.html", "");
    place.assert_refused("report o -o other.json", "is a record");
    place.assert_refused("report o -o notes.md", "did not write it");
    for name in ["empty.html", "o/report.html", "r.csv", "r.csv"] {
        assert_exit(&place.run(&format!("report o -o {name}")), 0);
    }
    assert_eq!(place.read("notes.md"), notes);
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
