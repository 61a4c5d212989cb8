//! Advice for a directory that refuses a call.

use super::*;

fn refusing(method: Method) -> Record {
    let others = [Fdatasync, Fsync, OpenDatasync, OpenSync].into_iter();
    let others = others.filter(|&it| it != method).map(|it| (it, 100.0));
    let mut synthetic = Synthetic::new("linux").commits(&Vec::from_iter(others));
    let refusal = Trial::because(Answer::No, "EINVAL");
    (synthetic.record.host.methods).insert(method.to_string(), refusal);
    synthetic.judged()
}

fn with_feature(name: &str, answer: Answer) -> Record {
    let mut record = plain("linux").judged();
    let trial = Trial::because(answer, "synthetic");
    record.host.features.insert(name.into(), trial);
    record
}

fn warns(record: &Record, engine: &str, words: &str) -> bool {
    advise(record, engine).warnings.concat().contains(words)
}

#[test]
fn a_refused_call_gives_way_to_one_that_works() {
    let record = refusing(Fdatasync);
    assert_eq!(wal_sync_method(&record), "fsync");
    assert_eq!(value(&record, "mysql@8.4", "innodb_use_fdatasync"), "OFF");
    assert_eq!(value(&record, "rocksdb", "use_fsync"), "true");
    assert_eq!(value(&record, "generic", "sync_method"), "fsync");
    for engine in ["mysql", "mariadb", "sqlite", "rocksdb"] {
        assert!(warns(&record, engine, "fdatasync, which this"), "{engine}");
    }
    assert!(warns(&refusing(Fsync), "postgres", "will not open"));
}

#[test]
fn direct_io_is_advised_only_where_innodb_can_align_it() {
    for (sector, alignment, method, log_buffering) in [
        (4096, 4096, "O_DIRECT", ""),
        (512, 4096, "O_DIRECT", "ON"),
        (4096, 16_384, "fsync", "ON"),
    ] {
        let mut record = with_feature("direct", Answer::Yes);
        record.host.drives[0].sector_size = Some(sector);
        record.host.direct_alignment = Some(alignment);
        for engine in ["mysql@8.4", "mariadb@10.11", "mariadb@12"] {
            assert_eq!(value(&record, engine, "innodb_flush_method"), method);
        }
        let found = value(&record, "mariadb@10.11", "innodb_log_file_buffering");
        assert_eq!(found, log_buffering);
    }
}

#[test]
fn every_engine_is_warned_of_a_directory_that_cannot_be_synced() {
    let record = with_feature("sync_dir", Answer::No);
    for engine in ["mysql", "rocksdb"] {
        assert!(warns(&record, engine, "will not open"), "{engine}");
    }
    for engine in ["postgres", "mariadb", "sqlite"] {
        assert!(warns(&record, engine, "carries on"), "{engine}");
    }
}

#[test]
fn nothing_is_fitted_to_an_unsafe_directory() {
    let mut record = with_feature("direct", Answer::No);
    let refusal = Trial::because(Answer::No, "EINVAL");
    record.host.methods.insert(Fdatasync.to_string(), refusal);
    record.host.filesystem = "tmpfs".to_owned();
    crate::report::verdict::judge(&mut record);
    for target in crate::engines::advised() {
        let (advice, platforms) = (target.advise(&record), target.advise(&record.platform()));
        assert_eq!(advice.settings, platforms.settings);
        assert!(advice.warnings[0].starts_with("UNSAFE"));
    }
}
