//! `check --pace` on a made-up clock, so that hours take a moment.

use super::*;
use crate::model::record::{Ending, MAX_ROUNDS};

const HOUR: Duration = Duration::from_secs(3600);

fn paced(drive: Drive, pace: f64, time: Duration) -> Record {
    paced_with_commits_of(1.0, drive, pace, time)
}

fn paced_with_commits_of(commit_ms: f64, drive: Drive, pace: f64, time: Duration) -> Record {
    let params = commit::DESCRIPTOR.usual().with(METHOD, Method::Fdatasync);
    let mut matrix = Matrix::of(vec![Cell::new(Workload::Commit, params)]);
    matrix.time = time;
    let drive = Drive {
        unbroken: Some(Unbroken::Paced(pace)),
        ..drive
    };
    simulate_matrix(
        drive,
        &matrix,
        &[commit_ms],
        Usage {
            time,
            ..FORTY_ROUNDS
        },
    )
}

#[test]
fn the_pace_is_kept_for_the_whole_time_and_the_record_does_not_grow() {
    for (pace, time) in [(10.0, HOUR / 60), (10.0, HOUR), (0.1, 24 * HOUR)] {
        let record = paced(Drive::new(1), pace, time);
        let (run, cell) = (&record.run, &record.cells[0]);
        assert_eq!((run.ended, run.missed_commits), (Ending::Complete, 0));
        assert!(run.elapsed_ms.abs_diff(time.as_millis() as u64) <= 1);
        assert_eq!(cell.ops, (pace * time.as_secs_f64()) as u64);
        assert_eq!(cell.samples.iter().map(|it| it.ops).sum::<u64>(), cell.ops);
        assert!(cell.samples.len() <= MAX_ROUNDS as usize);
    }
}

#[test]
fn a_late_stall_is_seen_and_is_not_followed_by_a_burst() {
    let drive = Drive::new(1);
    drive.stalls_at.set(HOUR / 2);
    let record = paced(drive, 10.0, HOUR);
    let cell = &record.cells[0];
    let longest = cell.latency_ns.as_ref().unwrap().max;
    assert_eq!(Duration::from_nanos(longest), LONG_STALL);
    assert_eq!(record.run.missed_commits, 29);
    assert_eq!(cell.ops + record.run.missed_commits, 36_000);
    let from_due = &cell.from_due_ns.as_ref().unwrap().histogram;
    let count = |over: u64| {
        from_due
            .iter()
            .filter(|it| it.0 > over)
            .map(|it| it.1)
            .sum::<u64>()
    };
    assert_eq!(count(0), 36_000);
    // Each commit that fell due in the stall's first two seconds waited for more than one.
    assert!((20..=24).contains(&count(1_000_000_000)), "{from_due:?}");
}

#[test]
fn a_drive_that_cannot_keep_up_has_the_rest_counted_as_missed() {
    let record = paced_with_commits_of(10.0, Drive::new(1), 400.0, HOUR / 60);
    let (made, missed) = (record.cells[0].ops, record.run.missed_commits);
    assert!(
        made.abs_diff(6000) < 5 && missed.abs_diff(18_000) < 60,
        "{made}, {missed}"
    );
    // A single client would have fallen ever further behind.
    let longest = record.cells[0].from_due_ns.as_ref().unwrap().max;
    assert!(Duration::from_nanos(longest) > HOUR / 30, "{longest}");
}

#[test]
fn an_interrupt_ends_a_long_wait_at_once() {
    let drive = Drive {
        interrupt_at: Duration::from_secs(30),
        ..Drive::new(1)
    };
    let run = paced(drive, 0.001, HOUR).run;
    assert_eq!(run.ended, Ending::Interrupted);
    assert!(run.elapsed_ms <= 30_100);
}
