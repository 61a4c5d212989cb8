//! `-o`: each format, and what a file says when the audit has come to no result.

use std::process::Command;

use super::redis::SAFE;
use super::*;
use crate::common::{has_tool, installed_tool, read_json, temp_dir};
use crate::engines::servers::{Redis, installed, run};

#[test]
fn a_pass_does_not_outlive_its_server_in_any_format() {
    let Some(bin) = installed("valkey-9") else {
        return;
    };
    let (server, dir) = (Redis::start(&bin, SAFE), temp_dir());
    let client = server.client();
    let write = |ending: &str, exit| {
        let file = dir.path().join(format!("db1.{ending}"));
        let output = audit(
            &client,
            &[&ANY_VOLUME[..], &["-o", file.to_str().unwrap()]].concat(),
        );
        assert_exit(&output, exit);
        assert!(
            exit == 3
                || stdout(&output)
                    .lines()
                    .last()
                    .unwrap()
                    .starts_with("Covered: settings")
        );
        fs::read_to_string(file).unwrap()
    };
    let passes = [
        ("json", "\n  \"result\": \"pass\""),
        ("xml", "failures=\"0\" errors=\"0\""),
        ("prom", "syncprobe_audit_passed{server=\"db1\"} 1"),
        ("html", "<div class=\"verdict ok\">"),
        ("md", "Nothing that was covered"),
        ("txt", "Result: pass"),
    ];
    for (ending, pass) in passes {
        assert!(write(ending, 0).contains(pass), "{ending}");
    }
    server.query("CONFIG SET appendfsync no");
    for (ending, pass) in passes {
        let failing = write(ending, 1);
        assert!(
            !failing.contains(pass) && failing.contains("appendfsync"),
            "{ending}"
        );
    }
    if let Some(schema) = installed_tool("junit/junit-10.xsd").filter(|_| has_tool("xmllint")) {
        run(Command::new("xmllint")
            .args(["--noout", "--schema"])
            .arg(schema)
            .arg(dir.path().join("db1.xml")));
    }
    if let Some(promtool) = installed_tool("prometheus/usr/bin/promtool") {
        let metrics = fs::File::open(dir.path().join("db1.prom")).unwrap();
        run(Command::new(promtool)
            .args(["check", "metrics"])
            .stdin(metrics));
    }
    server.query("CONFIG SET appendfsync always");
    passes.iter().for_each(|(ending, _)| drop(write(ending, 0)));
    drop(server);
    for (ending, pass) in passes {
        assert!(!write(ending, 3).contains(pass), "{ending}");
    }
    assert!(write("prom", 3).contains("syncprobe_audit_passed{server=\"db1\"} 0"));
    assert_eq!(
        read_json(&dir.path().join("db1.json"))["result"],
        "cannot-judge"
    );
}

#[test]
fn only_an_earlier_audit_is_replaced() {
    let dir = temp_dir();
    let file = dir.path().join("notes.json");
    fs::write(&file, "mine").unwrap();
    assert_exit(
        &audit(
            &words(&["true"]),
            &["--for=redis", "-o", file.to_str().unwrap()],
        ),
        2,
    );
    assert_eq!(fs::read_to_string(file).unwrap(), "mine");
}
