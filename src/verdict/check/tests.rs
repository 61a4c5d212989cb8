//! The gate on made-up records.

use super::*;
use crate::record::synthetic::Synthetic;
use crate::record::{Answer, Trial};
use crate::stats::Latencies;

/// A record of the etcd cell whose sync calls took these times: (how many, milliseconds).
fn etcd_record(times: &[(u64, f64)]) -> Record {
    let mut latencies = Latencies::default();
    for &(count, ms) in times {
        (0..count).for_each(|_| latencies.add((ms * 1e6) as u64));
    }
    let params = matrix::load("etcd").unwrap().cells.remove(0).params;
    let timed = |record: &mut Record| {
        let cell = &mut record.cells[0];
        cell.ops = times.iter().map(|time| time.0).sum();
        cell.latency_ns = latencies.summary();
        cell.ops_per_s = cell
            .latency_ns
            .as_ref()
            .map(|latency| 1e9 / latency.mean as f64);
    };
    Synthetic::new("linux")
        .cell("commit", params, 1000.0)
        .edit(timed)
        .judged()
}

fn usual(micros: f64) -> Synthetic {
    Synthetic::new("linux").commits(&[(Method::Fdatasync, micros)])
}

fn grade(record: &Record, demands: &Demands) -> Grade {
    check(record, demands).unwrap().result
}

#[test]
fn a_clear_failure_needs_few_samples_and_a_pass_needs_enough() {
    let etcd = Demands {
        profile: Some(profile("etcd").unwrap()),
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
        ..Demands::default()
    };
    let result = check(&usual(100.0).judged(), &etcd).unwrap();
    assert_eq!(result.result, Grade::CannotJudge);
    assert!(
        result.criteria[1]
            .measured
            .contains("syncprobe check DIR --profile etcd")
    );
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
        baseline: Some((earlier, USUAL_TOLERANCE)),
        allow_unknown: true,
        ..Demands::default()
    };
    assert_eq!(grade(&usual(250.0).judged(), &demands), Grade::Pass);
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
