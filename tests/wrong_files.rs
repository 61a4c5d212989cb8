//! A file of the wrong kind is named as what it is.

use std::fs;

use crate::common::*;

const RECORD: &str = include_str!("samples/record-1.json");

#[test]
fn each_command_names_the_kind_of_file_that_it_was_given() {
    let dir = temp_dir();
    let run = |words: &str| {
        let mut command = syncprobe();
        command.current_dir(dir.path()).args(words.split(' '));
        command.output().unwrap()
    };
    fs::write(dir.path().join("record"), RECORD).unwrap();
    let printed_by = |words: &str| stdout(&run(words));
    let files = [
        (
            "# Mine\nmax_connections = 100\n".to_owned(),
            "a config file",
        ),
        ("[mysqld]\nskip-networking\n".to_owned(), "a config file"),
        (
            r#"{"fio version": "fio-3.33", "jobs": []}"#.to_owned(),
            "output of fio",
        ),
        (
            "note: a warning\n{\"fio version\": \"fio-3.33\"}".to_owned(),
            "output of fio",
        ),
        (
            "5 seconds per test\n\nCompare file sync methods".to_owned(),
            "pg_test_fsync",
        ),
        (printed_by("report record"), "a report"),
        (printed_by("check record --json"), "`syncprobe check`"),
        (
            printed_by("recommend record --for postgres --format json"),
            "settings",
        ),
        (printed_by("configure --format header"), "capability config"),
        (printed_by("configure --format toml"), "capability config"),
        (printed_by("matrix quick"), "a matrix file"),
        (
            include_str!("samples/probes-v1/catalogue.toml").to_owned(),
            "probe catalogue",
        ),
        (RECORD.to_owned(), "the record of a run"),
    ];
    for (text, kind) in files {
        fs::write(dir.path().join("given"), text).unwrap();
        for (command, wanted) in [
            ("report given", "the record of a run"),
            ("check record --baseline given", "the record of a run"),
            ("run . --matrix ./given", "a matrix file"),
            ("configure --probes given", "probe catalogue"),
            ("audit given", "a config file"),
        ] {
            if kind == wanted {
                continue;
            }
            let output = run(command);
            assert_exit(&output, 2);
            let message = message(&output);
            let may_be_a_config = kind == "settings" && command.starts_with("audit");
            assert!(
                message.contains(kind) || may_be_a_config,
                "{command}: {message}"
            );
            assert!(!message.contains("damaged"), "{command}: {message}");
        }
    }
    for json in [r#"{"name": "a package"}"#, "[1, 2]"] {
        fs::write(dir.path().join("given"), json).unwrap();
        assert!(message(&run("report given")).contains("it is JSON, but not syncprobe's"));
    }
}
