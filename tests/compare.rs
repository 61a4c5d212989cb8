//! `compare` as a user meets it, on any OS. Nothing here assumes that the disk is safe.

use std::fs;
use std::path::Path;
use std::process::Output;

use crate::common::{assert_exit, message, names_in, read_json, stdout, syncprobe};

fn place(dirs: &[&str]) -> tempfile::TempDir {
    let place = crate::common::temp_dir();
    for dir in dirs {
        fs::create_dir(place.path().join(dir)).unwrap();
    }
    place
}

fn run_in(place: &Path, arguments: &[&str]) -> Output {
    syncprobe()
        .current_dir(place)
        .args(arguments)
        .output()
        .unwrap()
}

#[test]
fn each_directory_keeps_its_own_results_under_the_name_that_was_typed() {
    let typed = ["./wal/", "=a & 'b'"];
    let place = place(&typed);
    let compare = |flags: &[&str]| {
        let usual = [
            "compare", typed[0], typed[1], "--time", "3s", "--out", "out",
        ];
        let output = run_in(place.path(), &[&usual, flags].concat());
        assert_exit(&output, 0);
        stdout(&output)
    };
    let answer: serde_json::Value = serde_json::from_str(&compare(&["--json"])).unwrap();
    let out = place.path().join("out");
    assert_eq!(names_in(&out), ["1-wal", "2-ab", "report.html"]);
    for (index, folder) in ["1-wal", "2-ab"].into_iter().enumerate() {
        let (entry, record) = (
            &answer["directories"][index],
            read_json(&out.join(folder).join("result.json")),
        );
        assert_eq!(entry["dir"], typed[index]);
        assert_eq!(entry["safety"], record["verdict"]["safety"]);
        assert_eq!(entry["method"], record["verdict"]["method"]);
        assert!(out.join(folder).join("settings/postgresql.conf").exists());
        assert!(names_in(&place.path().join(typed[index])).is_empty());
    }
    assert_eq!(
        answer["shared_storage"][0]["dirs"],
        serde_json::json!(typed)
    );
    let page = fs::read_to_string(out.join("report.html")).unwrap();
    assert!(page.contains("=a &amp; &#x27;b&#x27;"));

    let drawn_again = run_in(
        place.path(),
        &["report", "out/1-wal", "out/2-ab", "--format", "html"],
    );
    assert_eq!(stdout(&drawn_again), page);
    // A second run replaces the first one's files.
    let text = compare(&[]);
    assert!(
        text.contains(" share the ") && text.lines().all(|line| line.chars().count() <= 80),
        "{text}"
    );
}

#[test]
fn what_cannot_be_compared_is_refused_before_anything_is_written() {
    let place = place(&["a", "b", "taken"]);
    fs::write(place.path().join("taken/report.html"), "mine").unwrap();
    let seventeen = [&["compare"][..], &["a"; 17]].concat();
    for (arguments, cause) in [
        (&["compare", "a"][..], "2 values required"),
        (&["compare", "a", "./a"], "the same directory"),
        (&["compare", "a", "missing"], "does not exist"),
        (&["compare", "a", "b", "--out", "taken"], "did not write it"),
        (&seventeen, "the limit is 16"),
    ] {
        let output = run_in(place.path(), arguments);
        assert_exit(&output, 2);
        assert!(message(&output).contains(cause), "{}", message(&output));
        assert_eq!(names_in(place.path()), ["a", "b", "taken"]);
    }
}
