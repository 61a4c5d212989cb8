//! The gate on made-up records.

use super::*;
use crate::engines::profile;
use crate::model::axis::METHOD;
use crate::model::gate::Grade;
use crate::model::name::Name;
use crate::model::record::synthetic::Synthetic;
use crate::model::record::{Effect, Ending, Feature, Finding, Link, Severity, SlowCall, Trial};
use crate::model::workloads::{Workload, commit};
use crate::report::CheckResult;
use crate::stats::Latencies;
use crate::{Answer, Method};

fn etcd_pattern() -> Params {
    crate::support::testing::matrix("etcd")
        .cells
        .remove(0)
        .params
}

/// A record of the etcd cell whose sync calls took these times: (how many, milliseconds).
fn etcd_record(times: &[(u64, f64)]) -> Record {
    let mut latencies = Latencies::default();
    for &(count, ms) in times {
        (0..count).for_each(|_| latencies.add((ms * 1e6) as u64));
    }
    let params = etcd_pattern();
    let timed = |record: &mut Record| {
        for feature in [
            Feature::SyncDir,
            Feature::RenameDir,
            Feature::Mmap,
            Feature::Lock,
        ] {
            (record.host.features).insert(feature.to_string(), Trial::yes());
        }
        (record.host.methods).insert("fsync".to_owned(), Trial::yes());
        let cell = &mut record.cells[0];
        cell.ops = times.iter().map(|time| time.0).sum();
        cell.latency_ns = latencies.summary();
        cell.ops_per_s = cell
            .latency_ns
            .as_ref()
            .map(|latency| 1e9 / latency.mean as f64);
    };
    Synthetic::new("linux")
        .cell(Workload::Commit, params, 1000.0)
        .edit(timed)
        .judged()
}

fn usual(micros: f64) -> Synthetic {
    Synthetic::new("linux").commits(&[(Method::Fdatasync, micros)])
}

fn grade(record: &Record, demands: &Demands) -> Grade {
    check(record, demands).outcome().grade()
}

#[test]
fn a_clear_failure_needs_few_samples_and_a_pass_needs_enough() {
    let etcd = Demands {
        profile: Some(profile("etcd").unwrap()),
        pattern: Some(etcd_pattern()),
        ..Demands::default()
    };
    for (times, expected) in [
        (&[(1000, 4.0)][..], Grade::Pass),
        (&[(320, 8.0)], Grade::Pass),
        (&[(995, 4.0), (5, 50.0)], Grade::Pass),
        (&[(980, 4.0), (20, 50.0)], Grade::Fail),
        (&[(100, 4.0)], Grade::CannotJudge),
        (&[(99, 4.0), (1, 50.0)], Grade::CannotJudge),
        (&[(90, 4.0), (10, 50.0)], Grade::Fail),
        (&[(5, 40.0)], Grade::Fail),
        (&[(1, 40.0)], Grade::CannotJudge),
    ] {
        assert_eq!(grade(&etcd_record(times), &etcd), expected, "{times:?}");
    }
}

#[test]
fn a_record_without_the_profiles_cell_names_the_command() {
    let etcd = Demands {
        profile: Some(profile("ETCD").unwrap()),
        pattern: Some(etcd_pattern()),
        ..Demands::default()
    };
    let result = check(&usual(100.0).judged(), &etcd);
    assert_eq!(result.outcome().grade(), Grade::CannotJudge);
    let (_, text) = measured(&result, "sync p99");
    assert!(text.contains("syncprobe check DIR --profile etcd"));
}

#[test]
fn unknown_durability_passes_only_when_allowed_and_unsafe_never() {
    let on = |filesystem: &str| {
        usual(100.0)
            .edit(|record| record.host.filesystem = filesystem.to_owned())
            .judged()
    };
    let allowing = Demands {
        allow_unknown: true,
        ..Demands::default()
    };
    assert_eq!(grade(&on("ext4"), &Demands::default()), Grade::Pass);
    assert_eq!(grade(&on("nfs4"), &Demands::default()), Grade::CannotJudge);
    assert_eq!(grade(&on("nfs4"), &allowing), Grade::Pass);
    assert_eq!(grade(&on("tmpfs"), &allowing), Grade::Fail);
}

#[test]
fn a_baseline_forgives_noise_and_nothing_that_was_lost() {
    let direct =
        |trial| |record: &mut Record| drop(record.host.features.insert("direct".to_owned(), trial));
    let earlier = usual(100.0).edit(direct(Trial::yes())).judged();
    let demands = Demands {
        baseline: Some(Baseline {
            record: earlier,
            tolerance: USUAL_TOLERANCE,
            methods_of_engines: crate::engines::methods_relied_on,
        }),
        allow_unknown: true,
        ..Demands::default()
    };
    let as_before = usual(250.0).edit(direct(Trial::yes()));
    assert_eq!(grade(&as_before.judged(), &demands), Grade::Pass);
    assert_eq!(grade(&usual(250.0).judged(), &demands), Grade::CannotJudge);
    for worse in [
        usual(390.0),
        usual(100.0).edit(direct(Trial::because(Answer::No, "EINVAL"))),
        usual(100.0).edit(|record| drop(record.build.capabilities.remove("fallocate"))),
        usual(100.0).edit(|record| record.host.filesystem = "nfs4".to_owned()),
    ] {
        assert_eq!(grade(&worse.judged(), &demands), Grade::Fail);
    }
    assert_eq!(
        grade(&etcd_record(&[(1000, 0.1)]), &demands),
        Grade::CannotJudge
    );
}

/// Gives the cell at `index` these times: (how many, milliseconds).
fn retimed(machine: Synthetic, index: usize, times: &[(u64, f64)]) -> Record {
    let timed = etcd_record(times).cells.remove(0);
    let retime = |record: &mut Record| {
        let cell = &mut record.cells[index];
        (cell.ops, cell.ops_per_s, cell.latency_ns) =
            (timed.ops, timed.ops_per_s, timed.latency_ns);
    };
    machine.edit(retime).judged()
}

fn against(earlier: Record) -> Demands {
    Demands {
        baseline: Some(Baseline {
            record: earlier,
            tolerance: USUAL_TOLERANCE,
            methods_of_engines: crate::engines::methods_relied_on,
        }),
        ..Demands::default()
    }
}

fn measured(check: &Check, name: &str) -> (Grade, String) {
    let (record, demands) = (usual(100.0).record, Demands::default());
    let mut rows = CheckResult::of(check, &record, &demands)
        .criteria
        .into_iter();
    let row = rows.find(|row| row.name == name).unwrap();
    (row.result, row.measured)
}

#[test]
fn no_other_pattern_or_method_stands_in_for_the_one_asked_about() {
    let many_writers = Params::default()
        .with(METHOD, Method::Fdatasync)
        .with(commit::WRITERS, 32);
    let rate = Demands {
        min_rate: Some(50.0),
        ..Demands::default()
    };
    assert_eq!(
        grade(
            &Synthetic::new("linux")
                .cell(Workload::Commit, many_writers, 100.0)
                .judged(),
            &rate
        ),
        Grade::CannotJudge
    );

    let etcd = etcd_pattern();
    let record = Synthetic::new("linux")
        .commits(&[(Method::Fdatasync, 30_000.0), (Method::Fsync, 100.0)])
        .cell(
            Workload::Commit,
            etcd.clone().with(METHOD, Method::Fsync),
            100.0,
        )
        .cell(Workload::Commit, etcd, 30_000.0)
        .judged();
    assert_eq!(record.verdict.method.as_deref(), Some("fsync"));
    assert_eq!(grade(&record, &rate), Grade::Pass);
    assert_eq!(
        grade(
            &record,
            &Demands {
                profile: profile("etcd").ok(),
                pattern: Some(etcd_pattern()),
                ..rate
            }
        ),
        Grade::Fail
    );
}

#[test]
fn a_baseline_sees_a_collapse_in_rate_or_tail_and_in_any_method_relied_on() {
    let machine = || {
        Synthetic::new("linux").commits(&[
            (Method::Fdatasync, 5000.0),
            (Method::Fsync, 5000.0),
            (Method::Msync, 5000.0),
        ])
    };
    let demands = against(machine().judged());
    for (index, times, expected, words) in [
        (0, &[(990, 5.0), (10, 12.0)][..], Grade::Pass, "fdatasync"),
        (
            0,
            &[(75, 5.0), (25, 400.0)],
            Grade::Fail,
            "fdatasync's rate",
        ),
        (
            0,
            &[(980, 5.0), (20, 100.0)],
            Grade::Fail,
            "fdatasync's tail",
        ),
        (0, &[(90, 5.0), (10, 60.0)], Grade::Fail, "fdatasync's tail"),
        (1, &[(100, 50.0)], Grade::Fail, "(fsync: "),
        (2, &[(100, 50.0)], Grade::Pass, "×"),
    ] {
        let (grade, text) = measured(
            &check(&retimed(machine(), index, times), &demands),
            "slowdown",
        );
        assert!(
            grade == expected && (grade == Grade::Pass || text.contains(words)),
            "{times:?}: {text}"
        );
    }
}

#[test]
fn a_method_with_no_cell_is_compared_by_its_trial() {
    let with_fsync = |ms: u64| {
        let effect = Effect {
            commits: 2,
            range_ns: Some((ms * 1_000_000, ms * 1_500_000)),
            ..Effect::default()
        };
        let trial = Trial {
            effect: Some(effect),
            ..Trial::yes()
        };
        usual(1000.0)
            .edit(|record| drop(record.host.methods.insert("fsync".to_owned(), trial)))
            .judged()
    };
    let demands = against(with_fsync(2));
    assert_eq!(grade(&with_fsync(8), &demands), Grade::Pass);
    let (unsure, text) = measured(&check(&with_fsync(20), &demands), "slowdown");
    assert!(
        unsure == Grade::CannotJudge && text.contains("(fsync: "),
        "{text}"
    );
    assert_eq!(grade(&with_fsync(80), &demands), Grade::Fail);
}

#[test]
fn a_drive_too_slow_to_measure_fails_as_slow_and_keeps_its_durability() {
    let mut slow = etcd_record(&[(1, 1.0)]);
    slow.cells[0] = Cell::new(Workload::Commit, slow.cells[0].params.clone());
    (slow.run.ended, slow.host.first_sync_ns) = (Ending::Time, Some(4_000_000_000));
    crate::report::verdict::judge(&mut slow);
    let demands = Demands {
        profile: profile("etcd").ok(),
        pattern: Some(etcd_pattern()),
        ..against(usual(100.0).judged())
    };
    let result = check(&slow, &demands);
    for name in ["sync p99", "commit rate", "slowdown"] {
        let (grade, text) = measured(&result, name);
        assert!(
            grade == Grade::Fail && text.contains("4.00 s"),
            "{name}: {text}"
        );
    }
    assert_eq!(measured(&result, "durability kept").0, Grade::CannotJudge);
}

#[test]
fn the_notes_give_the_longest_sync_another_machine_and_unknown_findings() {
    let on =
        |hostname: &str| usual(100.0).edit(|record| record.host.hostname = hostname.to_owned());
    let notes = |record: &Record| {
        let demands = against(on("a").judged());
        CheckResult::of(&check(record, &demands), record, &demands)
            .notes
            .join(" ")
    };
    let steady = notes(&on("a").judged());
    assert!(steady.contains("longest sync took 200 µs"), "{steady}");
    assert!(!steady.contains("different"), "{steady}");

    let mut record = retimed(on("b"), 0, &[(999, 0.1), (1, 1500.0)]);
    record.verdict.findings.push(Finding::new(
        Severity::Note,
        Name::new("novel"),
        "Something new.",
        "",
        "",
    ));
    let told = notes(&record);
    for words in ["took 1.50 s", "the host was a and is b", "Something new."] {
        assert!(told.contains(words), "{told}");
    }
}

#[test]
fn a_stall_fails_a_profile_or_a_pace_and_a_hang_passes_nothing() {
    let with_a_stall_of = |ms| etcd_record(&[(2000, 1.0), (1, ms)]);
    let limited = |ms| Demands {
        max_stall: Some(Duration::from_millis(ms)),
        ..Demands::default()
    };
    let etcd = Demands {
        profile: profile("etcd").ok(),
        pattern: Some(etcd_pattern()),
        ..Demands::default()
    };
    let plain = Demands::default();
    for (ms, demands, expected) in [
        (900.0, &etcd, Grade::Pass),
        (1100.0, &etcd, Grade::Fail),
        (1100.0, &plain, Grade::Pass),
        (300.0, &limited(200), Grade::Fail),
        (6000.0, &plain, Grade::CannotJudge),
        (6000.0, &limited(10_000), Grade::Pass),
    ] {
        assert_eq!(
            grade(&with_a_stall_of(ms), demands),
            expected,
            "{ms} ms, {demands:?}"
        );
    }
    let mut paced = with_a_stall_of(1100.0);
    paced.run.pace = Some(10.0);
    assert_eq!(grade(&paced, &plain), Grade::Fail);
}

#[test]
fn what_was_not_seen_to_its_end_or_has_a_warning_is_no_pass() {
    let watching = Demands {
        max_stall: Some(Duration::from_secs(1)),
        ..Demands::default()
    };
    let changes: [fn(&mut Record); 6] = [
        |record| record.run.ended = Ending::Interrupted,
        |record| record.run.pauses = 1,
        |record| record.host.unread = vec!["a fact".to_owned()],
        |record| record.links = vec![Link::unfollowed("pg_wal", "it leads nowhere")],
        |record| {
            let (call, ns) = ("fallocate".to_owned(), 2_000_000_000);
            record.run.slow_call = Some(SlowCall { call, ns });
        },
        |record| {
            let refused = Trial::because(Answer::No, "EINVAL");
            record.host.features.insert("sync_dir".to_owned(), refused);
        },
    ];
    assert_eq!(grade(&usual(100.0).judged(), &watching), Grade::Pass);
    for (place, change) in changes.into_iter().enumerate() {
        let record = usual(100.0).edit(change).judged();
        assert_eq!(grade(&record, &watching), Grade::CannotJudge, "{place}");
    }
}

#[test]
fn a_limit_holds_on_each_linked_volume_and_the_slow_one_is_named() {
    let with_log_at = |micros| {
        let link = Link {
            record: Some(Box::new(usual(micros).record)),
            ..Link::to("pg_wal", "/wal".as_ref())
        };
        usual(100.0)
            .edit(|record| record.links = vec![link])
            .judged()
    };
    let rate = Demands {
        min_rate: Some(500.0),
        ..Demands::default()
    };
    assert_eq!(grade(&with_log_at(100.0), &rate), Grade::Pass);
    for (demands, name) in [
        (rate, "commit rate"),
        (against(usual(100.0).judged()), "slowdown"),
    ] {
        let (grade, text) = measured(&check(&with_log_at(9000.0), &demands), name);
        assert!(
            grade == Grade::Fail && text.starts_with("pg_wal: "),
            "{text}"
        );
    }
}
