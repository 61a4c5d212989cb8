//! Each engine is judged by the calls that it makes on the record's OS.

use std::collections::BTreeMap;

use super::*;
use crate::engines::common::advice::{Storage, calls::Flaw};
use crate::judge::verdict::DurabilityRule;
use crate::measure::host::other_systems::synthetic::{self, Machine};
use crate::model::promise::Reach;

/// As on real Windows: Wine lacks the data-only flush.
fn windows() -> Synthetic {
    let mut run = Machine::plain("windows").measured();
    run.record
        .host
        .methods
        .insert("fdatasync".into(), Trial::yes());
    run.record
        .cells
        .retain(|cell| cell.params.method() != Some(Fdatasync));
    run
}

fn on_smb(refused: &[Method]) -> Record {
    let share = Machine::plain("macos").edit(|machine| {
        machine.volumes[0].filesystem = "smbfs".into();
        machine.volumes[0].remote = true;
    });
    let mut run = share.measured();
    let refusal = Trial::because(Answer::No, "not supported");
    for method in refused {
        run.record
            .host
            .methods
            .insert(method.to_string(), refusal.clone());
    }
    run.record.host.features.insert("sync_dir".into(), refusal);
    run.judged()
}

/// Every OS, measured and not, with and without a protected cache. Writing through is made to look
/// fastest, so that advice which may choose it does.
fn every_record() -> Vec<Record> {
    let mut records = Vec::new();
    for is_protected in [false, true] {
        let others = synthetic::SYSTEMS.map(|os| Machine::plain(os).measured());
        for mut run in others.into_iter().chain([windows(), plain("linux")]) {
            run.record.run.cache_protected = is_protected;
            run.record
                .cells
                .retain(|cell| cell.params.method() != Some(OpenDatasync));
            for case in crate::support::testing::matrix("mariadb").cells {
                let method = case.params.method().unwrap();
                if run.record.find(Workload::Commit, &case.params).is_none()
                    && !run.record.host.refuses(method)
                {
                    let micros = if method == OpenDatasync { 60.0 } else { 5000.0 };
                    run = run.cell(Workload::Commit, case.params, micros);
                }
            }
            records.push(run.record.platform());
            records.push(run.judged());
        }
    }
    records
}

/// The calls that a commit depends on, written from the engines' sources a second time. `None`
/// stands for a step that nothing syncs, or that only some builds do.
fn steps(os: &str, engine: &str, advice: &Advice, has_data_only_flush: bool) -> Vec<Method> {
    let value = |name: &str| {
        let found = advice
            .details
            .iter()
            .find(|it| it.name == name && it.recommended);
        found.map_or("", |it| it.value.as_str())
    };
    let usual = match os {
        "macos" | "windows" => Fsync,
        _ => Fdatasync,
    };
    match (engine, os) {
        ("generic", _) => vec![value("sync_method").parse().unwrap()],
        ("postgres", _) => match value("wal_sync_method").parse().unwrap_or(OpenDatasync) {
            FsyncWritethrough => vec![FsyncWritethrough],
            method => vec![method, Fsync],
        },
        ("mysql", _) => vec![usual, Fsync],
        ("mariadb", _) => {
            let is_through = value("innodb_flush_method") == "O_DSYNC"
                || value("innodb_log_file_write_through") == "ON";
            let flush = if has_data_only_flush {
                Fdatasync
            } else {
                usual
            };
            vec![if is_through { OpenDatasync } else { flush }, flush]
        }
        ("sqlite", "macos") => vec![FsyncWritethrough, BarrierFsync],
        ("sqlite", _) => match (value("journal_mode"), value("synchronous")) {
            ("WAL" | "TRUNCATE", "FULL") => vec![usual],
            ("DELETE", "EXTRA") if os != "windows" => vec![usual],
            _ => vec![None],
        },
        ("rocksdb", "windows") => vec![Fsync, None],
        ("rocksdb", _) => vec![usual, Fsync],
        ("redis", "linux") => vec![Fdatasync, Fsync],
        ("redis", "macos") => vec![FsyncWritethrough],
        ("redis", "windows") => vec![None],
        ("redis", _) => vec![Fsync],
        _ => panic!("the steps of {engine} on {os} are not listed"),
    }
}

#[test]
fn no_settings_are_called_durable_unless_each_step_of_their_commit_is() {
    let versions = [
        "postgres@15",
        "postgres@18",
        "mysql@8.0",
        "mysql@8.4",
        "mariadb@10.11",
        "mariadb@11.8",
    ];
    let mut durable = BTreeMap::<String, std::collections::BTreeSet<&str>>::new();
    for record in every_record() {
        let host = &record.host;
        let has_data_only_flush = host.os == "windows" && !host.refuses(Fdatasync);
        let stores = |step: Method| match host.promise(step).reach {
            Reach::Flushed => true,
            Reach::DriveCache | Reach::Unstated => record.run.cache_protected,
            Reach::Ordered | Reach::Nothing => false,
        };
        for engine in engine_names().into_iter().chain(versions) {
            let advice = advise(&record, engine);
            let steps = steps(&host.os, advice.engine, &advice, has_data_only_flush);
            assert_eq!(
                advice.durability.is_durable(),
                steps.iter().all(|&step| stores(step)),
                "{engine} on {} makes {steps:?}: {advice:#?}",
                record.label
            );
            if advice.durability.is_durable() && !record.run.cache_protected {
                durable
                    .entry(host.os.clone())
                    .or_default()
                    .insert(advice.engine);
            }
        }
    }
    let on = |os: &str| Vec::from_iter(durable[os].iter().copied()).join(" ");
    assert_eq!(
        on("linux"),
        "generic mariadb mysql postgres redis rocksdb sqlite"
    );
    assert_eq!(on("windows"), "generic mariadb mysql postgres sqlite");
    assert_eq!(on("macos"), "generic postgres redis");
    assert_eq!(on("netbsd"), "generic");
}

#[test]
fn an_engine_that_was_not_traced_on_an_os_is_unknown_there() {
    let android = plain("linux").edit(|record| record.host.os = "android".into());
    let record = android.judged();
    for engine in engine_names() {
        let advice = advise(&record, engine);
        assert_eq!(
            advice.durability.is_durable(),
            engine == "generic",
            "{engine}"
        );
        assert_eq!(
            advice.warnings.concat().contains("not been traced"),
            engine != "generic"
        );
    }
}

#[test]
fn a_doubt_of_the_engines_own_is_in_its_summary() {
    for (os, engine) in [("windows", "rocksdb"), ("macos", "sqlite")] {
        let record = Machine::plain(os).measured().judged();
        assert!(
            advise(&record, engine)
                .summary
                .contains("not shown to be durable")
        );
        assert!(!advise(&record, "postgres").summary.contains("not shown"));
    }
}

#[test]
fn sqlite_deletes_its_journal_only_where_that_is_flushed() {
    for (os, mode, level) in [
        ("windows", "TRUNCATE", "FULL"),
        ("macos", "TRUNCATE", "FULL"),
        ("freebsd", "DELETE", "EXTRA"),
    ] {
        let platform = Machine::plain(os).measured().record.platform();
        let settings = advise(&platform, "sqlite").settings;
        assert_eq!(
            [&settings["journal_mode"], &settings["synchronous"]],
            [mode, level]
        );

        let old_advice = [
            ("journal_mode", "DELETE"),
            ("synchronous", "EXTRA"),
            ("fullfsync", "ON"),
        ];
        let values = BTreeMap::from(old_advice.map(|(name, value)| (name.into(), value.into())));
        let calls = Target::parse("sqlite")
            .unwrap()
            .calls(&platform, &values)
            .unwrap();
        let (record, rule) = (&platform, &DurabilityRule::as_recorded(&platform));
        let flaws = calls.flaws(Storage { record, rule }, "SQLite");
        let loses = flaws.iter().any(|it| matches!(it, Flaw::NotDurable(_)));
        assert_eq!(loses, mode == "TRUNCATE", "{os}");
    }
}

#[test]
fn sqlite_gets_its_write_ahead_log_on_windows_which_has_no_msync() {
    let record = Machine::plain("windows").measured().judged();
    assert!(record.host.refuses(Msync));
    assert_eq!(value(&record, "sqlite", "journal_mode"), "WAL");
    assert!(text(&record, "sqlite", Format::Json).contains("journal makes three"));
}

#[test]
fn mariadb_on_windows_is_priced_by_the_data_only_flush_and_never_writes_through() {
    let block = commit(Fdatasync)
        .with(commit::SIZE, 4096)
        .with(commit::ADVANCE, Advance::Tail);
    let record = windows()
        .cell(Workload::Commit, block.with(commit::DIRECT, true), 777.0)
        .judged();
    let advice = advise(&record, "mariadb@11.8");
    assert_eq!(advice.commits_with(), Some(Fdatasync));
    let price = advice.details[0].price.as_ref().unwrap();
    let time = crate::support::units::nanos(record.cells.last().unwrap().time_ns().unwrap());
    assert!(price.contains(&time), "{price}");
    assert_eq!(advice.settings["innodb_flush_method"], "unbuffered");
    assert_eq!(advice.settings["innodb_log_file_write_through"], "OFF");
    assert_eq!(advice.settings["innodb_data_file_write_through"], "OFF");
    assert_eq!(
        value(&record, "mariadb@10.11", "innodb_flush_method"),
        "unbuffered"
    );
    assert_eq!(value(&record, "mysql", "innodb_flush_method"), "");

    let without_it = Machine::plain("windows").measured().judged();
    assert_eq!(advise(&without_it, "mariadb").commits_with(), Some(Fsync));
}

#[test]
fn a_share_that_refuses_a_full_sync_of_a_directory_stops_only_engines_that_ask_for_one() {
    let record = on_smb(&[]);
    for (engine, stops) in [("mysql", false), ("sqlite", false), ("postgres", true)] {
        let warnings = advise(&record, engine).warnings.concat();
        assert_eq!(warnings.contains("will not open"), stops, "{engine}");
    }
    let falls_back = advise(&on_smb(&[FsyncWritethrough]), "sqlite");
    assert_eq!(falls_back.commits_with(), Some(Fsync));
    assert!(!falls_back.durability.is_durable());
}
