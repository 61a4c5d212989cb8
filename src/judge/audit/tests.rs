//! Platforms and versions that cannot be run here. tests/engines asks the real programs.

use super::*;
use crate::model::record::synthetic::Synthetic;

fn audit(os: &str, server: Server, version: &str, values: &[(&str, &str)]) -> Audit {
    let record = Synthetic::new(os).record;
    let values = values
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()));
    let config = Config {
        values: values.collect(),
        ..Config::default()
    };
    Auditor::new(server, version, &record, false)
        .unwrap()
        .judge(config)
}

fn lines(audit: &Audit) -> Vec<&str> {
    audit
        .risks
        .iter()
        .map(|risk| risk.remedy.line.as_str())
        .collect()
}

#[test]
fn a_method_is_judged_by_what_its_platform_promises() {
    for (os, value, expected) in [
        ("linux", "open_datasync", None),
        (
            "macos",
            "open_datasync",
            Some("wal_sync_method = fsync_writethrough"),
        ),
        (
            "macos",
            "fsync",
            Some("wal_sync_method = fsync_writethrough"),
        ),
        ("macos", "fsync_writethrough", None),
        ("windows", "open_datasync", Some("wal_sync_method = fsync")),
    ] {
        let found = audit(os, Server::Postgres, "15.1", &[("wal_sync_method", value)]);
        assert_eq!(lines(&found), Vec::from_iter(expected), "{value} on {os}");
        assert_eq!(found.can_lose_data, expected.is_some());
    }
}

#[test]
fn where_no_setting_is_durable_no_config_passes() {
    for (os, server, version) in [
        ("netbsd", Server::Postgres, "16.1"),
        ("macos", Server::Mysql, "8.4.2"),
    ] {
        let found = audit(os, server, version, &[]);
        assert!(found.can_lose_data && found.beyond_settings[0].contains("no setting makes"));
    }
}

#[test]
fn mariadb_is_judged_by_its_version() {
    let risks = |version, values| audit("linux", Server::Mariadb, version, values).risks.len();
    let nosync = [("innodb_flush_method", "nosync")];
    assert_eq!(
        [risks("10.11.2", &nosync), risks("11.4.2", &nosync)],
        [1, 0]
    );
    assert_eq!(risks("11.4.2", &[("innodb_doublewrite", "fast")]), 1);
    let binlog = [
        ("sync_binlog", "0"),
        ("log_bin", "ON"),
        ("binlog_storage_engine", "innodb"),
    ];
    assert_eq!(
        [risks("12.3.1", &binlog[..2]), risks("12.3.1", &binlog)],
        [1, 0]
    );
}

#[test]
fn a_known_bug_of_the_version_is_named() {
    let found = audit("linux", Server::Postgres, "14.2", &[]);
    assert!(found.notes[0].contains("14.4"));
    assert!(
        audit("linux", Server::Postgres, "14.4", &[])
            .notes
            .is_empty()
    );
}
