//! Platforms and versions that cannot be run here. tests/engines asks the real programs.

use crate::engines::{Audit, Auditor, Target};
use crate::model::config::{Config, View};
use crate::model::record::Record;
use crate::model::record::synthetic::Synthetic;

const ABSENT: &str = "absent";

fn audit(os: &str, server: &str, version: &str, values: &[(&str, &str)]) -> Audit {
    audit_with(Synthetic::new(os).record, server, version, values)
}

fn audit_with(record: Record, server: &str, version: &str, values: &[(&str, &str)]) -> Audit {
    let usual: &[(&str, &str)] = match server {
        "postgres" => &[
            ("fsync", "on"),
            ("synchronous_commit", "on"),
            ("full_page_writes", "on"),
            ("data_sync_retry", "off"),
            ("zero_damaged_pages", "off"),
            ("ignore_checksum_failure", "off"),
            ("wal_sync_method", "fdatasync"),
        ],
        _ => &[
            ("innodb_flush_log_at_trx_commit", "1"),
            ("sync_binlog", "1"),
            ("innodb_doublewrite", "ON"),
            ("innodb_force_recovery", "0"),
            ("default_storage_engine", "InnoDB"),
        ],
    };
    let values = usual.iter().chain(values);
    let mut view = View::default();
    (view.values).extend(values.map(|(name, value)| (name.to_string(), value.to_string())));
    view.values.retain(|_, value| value != ABSENT);
    let config = Config {
        views: vec![view],
        ..Config::default()
    };
    let target = Target::parse(server).unwrap().at_version(version).unwrap();
    let auditor = Auditor::new(target, std::slice::from_ref(&record), false);
    auditor.unwrap().judge(config, &[])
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
        let found = audit(os, "postgres", "15.1", &[("wal_sync_method", value)]);
        assert_eq!(lines(&found), Vec::from_iter(expected), "{value} on {os}");
        assert_eq!(found.can_lose_data, Some(expected.is_some()));
    }
}

#[test]
fn mariadb_may_write_through_only_where_that_is_durable() {
    for (version, name, value, line) in [
        (
            "10.11.2",
            "innodb_flush_method",
            "O_DSYNC",
            "innodb_flush_method = fsync",
        ),
        (
            "11.4.2",
            "innodb_flush_method",
            "O_DSYNC",
            "innodb_flush_method = fsync",
        ),
        (
            "11.4.2",
            "innodb_log_file_write_through",
            "ON",
            "innodb_log_file_write_through = OFF",
        ),
        (
            "11.4.2",
            "innodb_data_file_write_through",
            "ON",
            "innodb_data_file_write_through = OFF",
        ),
    ] {
        let on = |os, value| audit(os, "mariadb", version, &[(name, value)]);
        let found = on("windows", value);
        assert_eq!(lines(&found), [line]);
        assert!(found.risks[0].can_lose.contains("FILE_FLAG_WRITE_THROUGH"));
        assert!(
            found.risks[0]
                .remedy
                .steps
                .concat()
                .contains("Write-VolumeCache")
        );
        assert_eq!(on("linux", value).can_lose_data, Some(false));
        let safe_value = line.rsplit(' ').next().unwrap();
        assert_eq!(on("windows", safe_value).can_lose_data, Some(false));
    }
}

#[test]
fn a_data_only_flush_on_windows_passes_only_on_ntfs() {
    let method = [("wal_sync_method", "fdatasync")];
    let on = |filesystem: &str| {
        let run = Synthetic::new("windows").edit(|it| it.host.filesystem = filesystem.to_owned());
        audit_with(run.judged(), "postgres", "17.1", &method).can_lose_data
    };
    assert_eq!([on("ntfs"), on("refs")], [Some(false), None]);
}

#[test]
fn where_no_setting_is_durable_no_config_passes() {
    for (os, server, version) in [("netbsd", "postgres", "16.1"), ("macos", "mysql", "8.4.2")] {
        let found = audit(os, server, version, &[]);
        assert_eq!(found.can_lose_data, Some(true));
        assert!(found.beyond_settings[0].contains("no setting makes"));
    }
}

#[test]
fn mariadb_is_judged_by_its_version() {
    let risks = |version, values| audit("linux", "mariadb", version, values).risks.len();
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
    let found = audit("linux", "postgres", "14.2", &[]);
    assert!(found.notes[0].contains("14.4"));
    assert!(audit("linux", "postgres", "14.4", &[]).notes.is_empty());
}

#[test]
fn only_a_value_that_is_known_to_be_safe_passes() {
    for (version, name, value, expected) in [
        (
            "10.11.2",
            "innodb_flush_log_at_trx_commit",
            "3",
            Some(false),
        ),
        ("10.11.2", "innodb_flush_log_at_trx_commit", "4", None),
        ("10.11.2", "innodb_flush_log_at_trx_commit", ABSENT, None),
        ("10.11.2", "default_storage_engine", "RocksDB", None),
        ("10.11.2", "default_storage_engine", "InnoDB hunter2", None),
        ("10.11.2", "innodb_flush_method", "novel", None),
        ("10.11.2", "innodb_force_recovery", "2", None),
        ("99.1.0", "sync_binlog", "1", None),
    ] {
        let found = audit("linux", "mariadb", version, &[(name, value)]);
        assert_eq!(found.can_lose_data, expected, "{name} = {value}");
        assert_eq!(found.unseen.len(), usize::from(expected.is_none()));
        assert!(!format!("{found:?}").contains("hunter2"));
    }
}

#[test]
fn the_loss_and_the_remedy_follow_from_the_other_values() {
    let values = [
        ("synchronous_commit", "off"),
        ("wal_writer_delay", "10000"),
        ("synchronous_standby_names", "*"),
    ];
    let found = audit("linux", "postgres", "17.1", &values);
    assert!(found.risks[0].can_lose.contains("up to 30 s"));
    assert_eq!(lines(&found), ["synchronous_commit = local"]);
    let values = [
        ("innodb_flush_log_at_trx_commit", "0"),
        ("innodb_flush_log_at_timeout", "2700"),
        ("sync_binlog", "100"),
    ];
    let risks = audit("linux", "mysql", "8.4.2", &values).risks;
    assert!(
        risks[0]
            .can_lose
            .contains("(45 minutes) of commits in any crash")
    );
    assert!(risks[1].can_lose.contains("up to 99 groups"));
}
