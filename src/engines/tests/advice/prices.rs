//! What a file pins, and what it says that costs.

use super::*;
use crate::model::workloads::commit::FileState;

/// An overwrite takes 4 ms, and an append 8.
fn slow_drive() -> Record {
    let append = commit(Fdatasync).with(commit::FILE, FileState::Append);
    Synthetic::new("linux")
        .commits(&[(Fdatasync, 4000.0), (Fsync, 8000.0)])
        .cell(Workload::Commit, append, 8000.0)
        .judged()
}

fn price(record: &Record, engine: &str, name: &str) -> String {
    let mut details = advise(record, engine).details.into_iter();
    let setting = details.find(|setting| setting.name == name).unwrap();
    setting.price.unwrap()
}

#[test]
fn what_durability_depends_on_is_pinned_on_every_system() {
    for os in SYSTEMS {
        let record = plain(os).judged();
        for (engine, name, expected) in [
            ("postgres", "fsync", "on"),
            ("postgres", "full_page_writes", "on"),
            ("mysql", "sync_binlog", "1"),
            ("mysql", "innodb_doublewrite", "ON"),
            ("mariadb", "innodb_flush_log_at_trx_commit", "1"),
            ("mariadb", "innodb_doublewrite", "ON"),
        ] {
            assert_eq!(value(&record, engine, name), expected, "{name} on {os}");
        }
        assert_ne!(value(&record, "sqlite", "journal_mode"), "");
        assert_ne!(value(&record, "sqlite", "synchronous"), "");
    }
}

#[test]
fn a_price_is_worked_out_from_the_record() {
    let record = slow_drive();
    for (engine, name, figures) in [
        ("postgres", "fsync", "at most 250 commits"),
        (
            "mariadb",
            "sync_binlog",
            "83.3 commits a second in place of 250",
        ),
        ("mysql@8.4", "sync_binlog", "83.3 commits"),
        ("sqlite", "journal_mode", "up to 8.00 ms"),
    ] {
        let price = price(&record, engine, name);
        assert!(price.contains(figures), "{name}: {price}");
        assert!(text(&record, engine, Format::Conf).contains("Price: "));
    }
    assert!(advise(&record, "mariadb").summary.contains("about 33%"));
}

#[test]
fn a_price_that_was_not_measured_is_not_made_up() {
    let price = price(&plain("linux").judged(), "mariadb", "sync_binlog");
    assert!(price.contains("not timed") && !price.contains(char::is_numeric));
}

#[test]
fn no_commit_delay_is_guessed() {
    let file = text(&slow_drive(), "postgres", Format::Conf);
    assert!(!file.contains("commit_delay =") && file.contains("--clients"));
}

#[test]
fn redis_is_priced_on_a_growing_log_for_one_client_and_for_many() {
    use crate::model::workloads::Workload::Commit;
    use crate::model::workloads::commit::{self, FileState, Log};
    let cell = |file, log, writers| {
        let usual = commit::DESCRIPTOR
            .usual()
            .with(commit::METHOD, crate::Method::Fdatasync);
        (usual.with(commit::FILE, file).with(commit::LOG, log)).with(commit::WRITERS, writers)
    };
    let run = crate::model::record::synthetic::Synthetic::new("linux")
        .cell(Commit, cell(FileState::ZeroFilled, Log::Own, 1), 4000.0)
        .cell(Commit, cell(FileState::Append, Log::Own, 1), 8000.0)
        .cell(Commit, cell(FileState::ZeroFilled, Log::Shared, 1), 4000.0)
        .cell(Commit, cell(FileState::ZeroFilled, Log::Shared, 32), 250.0);
    let advice = advise(&run.judged(), "valkey");
    let price = advice.details[1].price.as_ref().unwrap();
    let (alone, together) = price.split_once(", and 32 clients ").unwrap();
    assert!(alone.ends_with("at most 125 writes a second"), "{price}");
    let together: f64 = together[..5].replace(',', "").parse().unwrap();
    assert!((together / 2000.0 - 1.0).abs() < 0.02, "{price}");
}
