//! The verdict, the conclusions, the settings and `check` give one answer to each question.

use proptest::prelude::*;
use serde_json::Value;

use crate::Answer;
use crate::Method::{self, *};
use crate::engines::{self, Target};
use crate::judge::comparisons::Comparisons;
use crate::model::axis::METHOD;
use crate::model::params::Params;
use crate::model::record::synthetic::Synthetic;
use crate::model::record::{Durability, Effect, Record, Safety, Trial, WriteCache};
use crate::model::workloads::commit::{self, Advance, FileState};
use crate::model::workloads::{Workload, copy};
use crate::report::settings::{self, Format};

fn commit(method: Method) -> Params {
    Params::default().with(METHOD, method)
}

fn in_bulk(machine: Synthetic, writes: u64, micros: &[(Method, f64)]) -> Synthetic {
    micros.iter().fold(machine, |machine, &(method, micros)| {
        machine.cell(
            Workload::Commit,
            commit(method).with(commit::WRITES, writes),
            micros,
        )
    })
}

fn advice(record: &Record, engine: &str) -> Value {
    let json = settings::recommend(record, &Target::parse(engine).unwrap(), Format::Json);
    serde_json::from_str(&json.unwrap()).unwrap()
}

/// The method in the headline, in `generic.toml` and in `postgresql.conf`.
fn methods(record: &Record) -> [String; 3] {
    let setting = |engine, name: &str| {
        advice(record, engine)["settings"][name]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    };
    [
        record.verdict.method.clone().unwrap_or_default(),
        setting("generic", "sync_method"),
        setting("postgres", "wal_sync_method"),
    ]
}

#[test]
fn a_method_that_waits_on_every_write_must_keep_up_in_bulk() {
    let faster_alone =
        || Synthetic::new("linux").commits(&[(Fdatasync, 100.0), (OpenDatasync, 50.0)]);
    let with = |writes, micros| {
        in_bulk(
            faster_alone(),
            writes,
            &[(Fdatasync, 100.0), (OpenDatasync, micros)],
        )
    };
    for (machine, method, words) in [
        (with(4, 200.0), "fdatasync", "is 2.0× slower at 4."),
        (with(8, 200.0), "fdatasync", "is 2.0× slower at 8."),
        (with(4, 105.0), "fdatasync", "could not rule out"),
        (faster_alone(), "fdatasync", "was not measured at several"),
        (
            with(4, 100.0),
            "open_datasync",
            "2.0× faster than fdatasync",
        ),
        (
            with(8, 100.0),
            "open_datasync",
            "2.0× faster than fdatasync",
        ),
    ] {
        let record = machine.judged();
        assert_eq!(methods(&record), [method; 3]);
        assert!(
            record.verdict.summary.contains(words),
            "{}",
            record.verdict.summary
        );
        assert!(record.verdict.unsettled.is_empty());
    }
}

#[test]
fn io_uring_is_never_set_for_an_engine_that_lacks_it() {
    let micros = [(Fdatasync, 100.0), (IoUring, 50.0)];
    let record = in_bulk(Synthetic::new("linux").commits(&micros), 4, &micros).judged();
    assert_eq!(methods(&record), ["io_uring", "io_uring", "fdatasync"]);
    for engine in Vec::from_iter(engines::advised().map(|it| it.engine.name))
        .into_iter()
        .filter(|&name| name != "generic")
    {
        let settings = advice(&record, engine)["settings"].to_string();
        assert!(!settings.contains("uring"), "{engine}: {settings}");
    }
}

#[test]
fn a_default_that_waits_on_every_write_gives_way_to_a_tie_that_wins_in_bulk() {
    let tied = Synthetic::new("illumos").commits(&[(OpenDatasync, 100.0), (Fdatasync, 100.0)]);
    let record = in_bulk(tied, 4, &[(OpenDatasync, 400.0), (Fdatasync, 100.0)]).judged();
    assert_eq!(methods(&record), ["fdatasync"; 3]);
    assert!(record.verdict.summary.contains("4.0× faster at 4"));
}

#[test]
fn the_summary_says_why_an_engine_uses_another_method() {
    let machine = |usual, tail| {
        let rewrite = |method| commit(method).with(commit::ADVANCE, Advance::Tail);
        let machine = Synthetic::new("linux")
            .commits(&[(Fdatasync, 100.0), (OpenDatasync, usual)])
            .cell(Workload::Commit, rewrite(Fdatasync), 100.0)
            .cell(Workload::Commit, rewrite(OpenDatasync), tail);
        in_bulk(machine, 4, &[(Fdatasync, 100.0), (OpenDatasync, 100.0)]).judged()
    };
    for (record, engine, words) in [
        (
            machine(50.0, 100.0),
            "postgres",
            "use open_datasync, which is not clearly faster on its buffered rewrites",
        ),
        (
            machine(100.0, 50.0),
            "postgres",
            "use fdatasync, which loses to open_datasync on its buffered rewrites",
        ),
        (
            machine(50.0, 50.0),
            "sqlite",
            "use open_datasync, for which it has no setting",
        ),
    ] {
        let summary = advice(&record, engine)["summary"].to_string();
        assert!(summary.contains(words), "{summary}");
    }
    assert_eq!(
        advice(&machine(100.0, 100.0), "postgres")["summary"],
        "Keep the defaults."
    );
}

#[test]
fn a_stored_verdict_that_had_no_veto_is_kept_and_explained() {
    let stored = include_str!("../../../tests/samples/made-up/slower-in-bulk.json");
    let record = Record::parse(stored, "sample").unwrap();
    assert_eq!(
        methods(&record),
        ["open_datasync", "fdatasync", "fdatasync"]
    );
    for engine in ["generic", "postgres"] {
        assert!(
            advice(&record, engine)["summary"]
                .to_string()
                .contains("open_datasync, which waits on every write")
        );
    }
}

#[test]
fn a_share_that_refuses_the_default_has_one_method_and_one_durability() {
    let record = Synthetic::new("macos")
        .commits(&[(Fsync, 300.0)])
        .edit(|record| {
            record.host.filesystem = "smbfs".to_owned();
            let methods = &mut record.host.methods;
            methods.insert("fsync".to_owned(), Trial::yes());
            methods.insert(
                "fsync_writethrough".to_owned(),
                Trial::because(Answer::No, "ENOTSUP"),
            );
        })
        .judged();
    assert_eq!(methods(&record)[..2], ["fsync"; 2]);
    assert_eq!(record.verdict.safety, Safety::Warning);
    assert_eq!(record.cells[0].durability, Some(Durability::Unknown));
    for engine in ["generic", "mysql"] {
        assert_eq!(advice(&record, engine)["durability"], "unknown");
    }
}

#[test]
fn a_method_with_no_cell_is_as_durable_as_it_would_be_with_one() {
    let sends_no_flush = |record: &mut Record| {
        let effect = Effect {
            commits: 16,
            flushes: Some(0),
            ..Effect::default()
        };
        record.host.methods.insert(
            "open_datasync".to_owned(),
            Trial {
                effect: Some(effect),
                ..Trial::yes()
            },
        );
    };
    let has_no_cache =
        |record: &mut Record| record.host.drives[0].write_cache = Some(WriteCache::WriteThrough);
    let cases = [
        ("linux", sends_no_flush as fn(&mut Record), "not-durable"),
        ("openbsd", has_no_cache, "documented"),
    ];
    for (os, change, expected) in cases {
        for measured in [
            &[(Fdatasync, 100.0)][..],
            &[(Fdatasync, 100.0), (OpenDatasync, 100.0)],
        ] {
            let record = Synthetic::new(os).commits(measured).edit(change).judged();
            let rule = crate::judge::verdict::DurabilityRule::as_recorded(&record);
            assert_eq!(
                rule.of_commits(&record, "open_datasync").name(),
                expected,
                "{os}"
            );
        }
    }
}

#[test]
fn a_comparison_is_settled_everywhere_or_nowhere() {
    let mut seen = Vec::new();
    for rounds in 2..12 {
        let log = |state| commit(Fdatasync).with(commit::FILE, state);
        let record = Synthetic::new("linux")
            .commits(&[(Fdatasync, 100.0)])
            .cell(Workload::Commit, log(FileState::Append), 200.0)
            .edit(|record| record.cells[1].samples.truncate(rounds))
            .judged();
        let in_conclusion =
            (record.verdict.conclusions[0].answers.join(" ")).contains("log is 2.0× slower");
        let in_settings = advice(&record, "generic")["details"]
            .to_string()
            .contains("a growing log is 2.0× slower");
        let in_record = record.comparisons[0].speed.outcome == crate::stats::Outcome::Slower;
        assert_eq!(
            [in_conclusion, in_settings],
            [in_record; 2],
            "{rounds} rounds"
        );
        seen.push(in_record);
    }
    assert!(seen.contains(&true) && seen.contains(&false));
}

#[test]
fn of_several_winners_the_first_is_taken_only_if_it_is_level_with_the_fastest() {
    use copy::Strategy::*;
    for (fadvise_micros, strategy, call) in [
        (101.0, "deferred-fadvise", "(posix_fadvise)"),
        (130.0, "deferred-sync-range", "(sync_file_range)"),
    ] {
        let times = [
            (FsyncEach, 900.0),
            (Deferred, 200.0),
            (DeferredFadvise, fadvise_micros),
            (DeferredSyncRange, 100.0),
        ];
        let machine =
            times
                .into_iter()
                .fold(Synthetic::new("linux"), |machine, (strategy, micros)| {
                    machine.cell(
                        Workload::Copy,
                        Params::default().with(copy::STRATEGY, strategy),
                        micros,
                    )
                });
        // Stalls leave it unsettled how the winners compare with each other.
        let record = machine
            .edit(|record| {
                record.cells[3].samples[..10]
                    .iter_mut()
                    .for_each(|sample| sample.ns *= 3)
            })
            .judged();
        assert_eq!(
            advice(&record, "generic")["settings"]["copy_strategy"],
            strategy
        );
        assert!(record.verdict.conclusions[0].answers[0].contains(call));
    }
}

proptest! {
    #![proptest_config(crate::support::testing::seeded())]

    #[test]
    fn the_headline_and_generic_toml_always_name_one_method(
        os in prop::sample::select(&["linux", "macos", "windows", "freebsd", "netbsd", "openbsd", "illumos"][..]),
        cells in prop::collection::vec(prop::option::weighted(0.8, (90.0..130.0f64, 80.0..160.0f64, 4..30usize)), Method::ALL.len()),
    ) {
        let mut machine = Synthetic::new(os);
        for (&method, cell) in Method::ALL.iter().zip(cells) {
            if let Some((alone, bulk, rounds)) = cell {
                machine = in_bulk(machine, 4, &[(method, bulk)]).commits(&[(method, alone)]);
                machine.record.cells.last_mut().unwrap().samples.truncate(rounds);
            }
        }
        let record = machine.judged();
        let [headline, generic, _] = methods(&record);
        prop_assert_eq!(headline, generic);

        let comparisons = Comparisons::of(&record);
        for stored in &record.comparisons {
            let [cell, baseline] = [stored.cell, stored.baseline].map(|index| &record.cells[index]);
            let backwards = comparisons.between(baseline, cell).unwrap();
            let is_settled = |outcome| outcome != crate::stats::Outcome::Unsettled;
            prop_assert_eq!(is_settled(backwards.outcome), is_settled(stored.speed.outcome));
        }
    }
}
