//! What depends on the engine's version.

use super::*;

#[test]
fn a_version_newer_than_we_know_gets_the_newest_advice_and_a_note() {
    let record = plain("linux").judged();
    for (known, newer) in [
        ("postgres@18.9", "postgres@19"),
        ("mysql@26.7", "mysql@27.1"),
        ("mariadb@12.3", "mariadb@13.0.1"),
    ] {
        let (known, newer) = (advise(&record, known), advise(&record, newer));
        assert_eq!(known.settings, newer.settings);
        assert!(newer.notes.concat().contains("newer than any"));
        assert!(!known.notes.concat().contains("newer than any"));
    }
}

#[test]
fn a_known_bug_is_a_warning_where_it_is_certain_and_a_note_where_it_is_possible() {
    let record = plain("linux").judged();
    for (engine, expected) in [
        ("sqlite@3.51.2", (true, false)),
        ("sqlite@3.40", (true, false)),
        ("sqlite@3.51", (false, true)),
        ("sqlite", (false, true)),
        ("sqlite@3.51.3", (false, false)),
        ("sqlite@3.50.7", (false, false)),
    ] {
        let advice = advise(&record, engine);
        let names_it = |texts: &[String]| texts.concat().contains("WAL-reset");
        let found = (names_it(&advice.warnings), names_it(&advice.notes));
        assert_eq!(found, expected, "{engine}");
    }
}

#[test]
fn a_setting_is_written_only_for_versions_that_have_it() {
    let btrfs = plain("linux").edit(|record| {
        record.host.filesystem = "btrfs".into();
        record.host.mount_options = vec!["compress=zstd:3".into()];
    });
    let record = btrfs.judged();
    let has_it = |engine: &&str| !value(&record, engine, "file_extend_method").is_empty();
    assert!(
        ["pg@16.12", "pg@17.8", "pg@18.2", "PostgreSQL@v18.10"]
            .iter()
            .all(has_it)
    );
    assert!(
        !["pg", "pg@15.20", "pg@16", "pg@16.11", "pg@17.7", "pg@18.1"]
            .iter()
            .any(has_it)
    );

    let redo = |method| {
        commit(method)
            .with(commit::SIZE, 512)
            .with(commit::ADVANCE, Advance::Tail)
    };
    let record = plain("linux")
        .cell(Workload::Commit, redo(Fdatasync), 100.0)
        .cell(Workload::Commit, redo(Fsync), 200.0)
        .judged();
    assert!(!text(&record, "mysql@8.0.25", Format::Conf).contains("use_fdatasync"));
    assert_eq!(value(&record, "mysql@8.0.26", "innodb_use_fdatasync"), "ON");
    assert_eq!(value(&record, "mysql", "loose_innodb_use_fdatasync"), "ON");
    assert!(text(&record, "mysql", Format::Sql).contains("-- SET PERSIST innodb_use_fdatasync"));
}

#[test]
fn mariadb_writes_through_by_the_name_that_its_version_knows() {
    let mut synthetic = plain("linux");
    for (method, micros) in [(Fdatasync, 100.0), (OpenDatasync, 50.0)] {
        let direct = commit(method).with(commit::DIRECT, true);
        let redo = direct
            .clone()
            .with(commit::SIZE, 4096)
            .with(commit::ADVANCE, Advance::Tail);
        synthetic = synthetic.cell(Workload::Commit, redo, micros).cell(
            Workload::Commit,
            direct.with(commit::WRITES, 4),
            200.0,
        );
    }
    let record = synthetic.judged();
    assert_eq!(
        value(&record, "mariadb@11.4", "innodb_log_file_write_through"),
        "ON"
    );
    assert_eq!(
        value(&record, "mariadb@11.4", "innodb_flush_method"),
        "O_DIRECT"
    );
    assert_eq!(
        value(&record, "mariadb@10.11", "innodb_flush_method"),
        "O_DSYNC"
    );
    // These buffer their log, and nothing here says that it wins buffered.
    assert_eq!(
        value(&record, "mariadb@10.6", "innodb_flush_method"),
        "O_DIRECT"
    );
    assert_eq!(value(&record, "mariadb", "innodb_flush_method"), "O_DIRECT");
}
