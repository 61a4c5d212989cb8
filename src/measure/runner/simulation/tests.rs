//! What the made-up runs must show.

use super::*;
use crate::measure::matrix::Until;
use crate::model::record::{Ending, Status};
use crate::stats::Outcome;

/// The share of `runs` seeded runs of which `holds` is true.
fn share_of(what: &str, runs: u64, holds: impl Fn(Drive) -> bool) -> f64 {
    let share = (0..runs).filter(|&seed| holds(Drive::new(seed))).count() as f64 / runs as f64;
    println!("{what}: {:.2}% of {runs} runs", share * 100.0);
    share
}

fn names(record: &Record, method: Method) -> bool {
    record.verdict.method.as_deref() == Some(method.name())
}

/// Time for five cells to warm up and run this many rounds, all on their first files.
fn few_rounds(rounds: u32) -> Usage {
    Usage {
        time: SLICE * 5 * (rounds + 1) + SLICE / 2,
        ..FORTY_ROUNDS
    }
}

#[test]
fn identical_cells_yield_a_winner_in_under_one_run_in_a_thousand() {
    let has_winner = |drive| !names(&simulate(drive, [1.0; 5], FORTY_ROUNDS), Method::Fdatasync);
    assert!(share_of("a false winner", 10_000, has_winner) < 0.001);
}

#[test]
fn neither_do_they_in_a_few_very_noisy_rounds() {
    let has_winner = |drive: Drive| {
        let limit = few_rounds(drive.random.borrow_mut().u32(3..=6));
        let record = simulate(
            Drive {
                noise: 0.2,
                ..drive
            },
            [1.0; 5],
            limit,
        );
        !names(&record, Method::Fdatasync)
    };
    assert!(share_of("a false winner in 3 to 6 rounds", 10_000, has_winner) < 0.001);
}

#[test]
fn a_tenfold_gap_is_settled_by_the_sixth_round_nine_times_in_ten() {
    let is_found = |drive| {
        let record = simulate(drive, [1.0, 0.1, 1.0, 1.0, 1.0], few_rounds(6));
        assert!(record.cells.iter().all(|cell| cell.samples.len() <= 6));
        names(&record, Method::Fsync)
    };
    assert!(share_of("a tenfold gap found in six rounds", 10_000, is_found) >= 0.9);
}

#[test]
fn where_a_file_landed_is_not_taken_for_merit() {
    let has_winner = |drive| {
        let drive = Drive {
            placement: 0.04,
            ..drive
        };
        !names(&simulate(drive, [1.0; 5], FORTY_ROUNDS), Method::Fdatasync)
    };
    assert!(share_of("a winner by where its file lay", 400, has_winner) < 0.01);
}

#[test]
fn a_true_gap_of_15_percent_is_found_in_over_95_runs_in_a_hundred() {
    let costs = [1.15, 1.0, 1.15, 1.15, 1.15];
    let is_found = |drive| names(&simulate(drive, costs, FORTY_ROUNDS), Method::Fsync);
    assert!(share_of("a gap of 15% found", 400, is_found) > 0.95);
}

#[test]
fn on_a_drifting_drive_methods_that_cost_double_are_neither_chosen_nor_tied() {
    let only_names_the_quick = |drive| {
        let verdict = simulate(drive, [1.0, 2.0, 1.0, 2.0, 1.0], FORTY_ROUNDS).verdict;
        let mut named = verdict.method.iter().chain(&verdict.tied);
        verdict.method.is_some() && named.all(|it| it.ends_with("datasync"))
    };
    assert_eq!(share_of("the quick alone", 200, only_names_the_quick), 1.0);
}

#[test]
fn spare_rounds_go_to_what_a_setting_rests_on_and_a_settled_cell_gets_no_more() {
    let text = "rounds = 10\nuntil = 'settled'\n\
        [[group]]\nmethod = ['fdatasync', 'fsync']\nfile = ['zero-filled', 'append']\n\
        [[group]]\nmethod = ['fdatasync', 'fsync']\nsize = '1MiB'\n\
        [[group]]\nmethod = 'none'\nfile = 'append'";
    let matrix = crate::measure::matrix::parse(text, "test").unwrap();
    let limit = Usage {
        time: Duration::from_secs(600),
        ..FORTY_ROUNDS
    };
    let run = |matrix: &Matrix| {
        // Each is 1.0 but for `none`, so that nothing else is settled in ten rounds.
        let costs = [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.01, 1.0];
        simulate_matrix(Drive::new(1), matrix, &costs, limit)
    };
    let rounds = |record: &Record| Vec::from_iter(record.cells.iter().map(|it| it.samples.len()));

    let record = run(&matrix);
    let [_, _, appending, _, large, large_fsync, none] = rounds(&record)[..] else {
        panic!("the matrix has seven cells");
    };
    // `file_preparation` rests on appending, and no setting on large commits.
    assert!(appending > 10);
    let on_appending = record.comparisons.iter().find(|it| it.cell == 2).unwrap();
    assert_eq!(on_appending.speed.outcome, Outcome::Tied);
    assert_eq!((large, large_fsync, none), (10, 10, 8));
    assert_eq!(record.run.ended, Ending::Complete);

    let until = Until::Precise;
    assert_eq!(rounds(&run(&Matrix { until, ..matrix }))[2], 10);
}

#[test]
fn a_small_gap_that_a_setting_rests_on_is_seen_on_many_sets_of_files() {
    let text = "rounds = 20\nuntil = 'settled'\n\
        [[group]]\nmethod = 'fdatasync'\nfile = ['zero-filled', 'append']";
    let matrix = crate::measure::matrix::parse(text, "test").unwrap();
    let limit = Usage {
        time: Duration::from_secs(600),
        ..FORTY_ROUNDS
    };
    let rounds_at = |cost| {
        let record = simulate_matrix(Drive::new(1), &matrix, &[1.0, cost, 1.0], limit);
        record.comparisons[0].speed.rounds
    };
    assert_eq!([rounds_at(1.2), rounds_at(3.0)], [56, 20]);
}

#[test]
fn a_method_that_is_plainly_slower_still_has_commits_enough_for_a_baseline() {
    let record = simulate(Drive::new(1), [1.0, 9.0, 1.0, 1.0, 1.0], FORTY_ROUNDS);
    assert_eq!(record.cells[1].ops, 24);
}

#[test]
fn a_write_that_a_cgroup_would_hold_up_past_the_limit_is_not_begun() {
    let drive = Drive::new(1);
    let limit = Usage {
        time: Duration::from_secs(10),
        ..FORTY_ROUNDS
    };
    let writing = |mebibytes: u64| Usage {
        time: Duration::ZERO,
        bytes: mebibytes * MIB,
    };
    let unlimited = Budget::new(&drive, limit);
    let limited = unlimited.for_directory(&drive, Some(MIB));
    assert!(unlimited.afford(writing(16)).is_ok());
    assert!(limited.afford(writing(9)).is_ok() && limited.afford(writing(16)).is_err());

    // A limit that cannot be read shows in the first file.
    let time = Duration::from_secs(4);
    unlimited.has_prepared(Usage { time, ..writing(4) });
    assert!(unlimited.afford(writing(9)).is_ok() && unlimited.afford(writing(16)).is_err());
}

#[test]
fn twins_that_differ_keep_the_default() {
    let record = simulate(Drive::new(1), [2.0, 1.0, 2.0, 2.0, 3.0], FORTY_ROUNDS);
    assert_eq!(record.verdict.method.as_deref(), Some("fdatasync"));
    assert!(record.is_noisy());
}

#[test]
fn a_run_stops_once_it_is_settled_and_never_passes_its_limits() {
    let ample = Usage {
        time: Duration::from_secs(600),
        ..FORTY_ROUNDS
    };
    let settled = simulate(Drive::new(1), [1.0, 2.0, 2.0, 2.0, 1.0], ample);
    assert_eq!(settled.run.ended, Ending::Complete);
    assert!(settled.cells[0].samples.len() < 200 && settled.verdict.unsettled.is_empty());

    let timed = simulate(
        Drive::new(1),
        [1.0; 5],
        Usage {
            time: Duration::from_millis(777),
            ..ample
        },
    );
    assert_eq!(timed.run.ended, Ending::Time);
    assert!(
        (690..=777).contains(&timed.run.elapsed_ms),
        "{}",
        timed.run.elapsed_ms
    );

    let capped = simulate(
        Drive::new(1),
        [1.0; 5],
        Usage {
            bytes: 42 * MIB,
            ..ample
        },
    );
    assert_eq!(capped.run.ended, Ending::MaxWrite);
    assert!((30 * MIB..=42 * MIB).contains(&capped.run.bytes_written));
}

#[test]
fn each_round_has_an_order_of_its_own_which_the_seed_repeats() {
    let times = |seed| -> Vec<u64> {
        let record = simulate(Drive::new(seed), [1.0; 5], FORTY_ROUNDS);
        record.cells[0]
            .samples
            .iter()
            .map(|sample| sample.at_ms)
            .collect()
    };
    let places: std::collections::BTreeSet<u64> = times(1).iter().map(|at| at % 50).collect();
    assert_eq!(places.len(), 5);
    assert_eq!(times(1), times(1));
    assert_ne!(times(1), times(2));
}

#[test]
fn what_was_measured_outlives_an_interrupt_a_full_disk_and_a_failure() {
    let at = Duration::from_millis(500);
    for (drive, ending, failed) in [
        (
            Drive {
                interrupt_at: at,
                ..Drive::new(1)
            },
            Ending::Interrupted,
            0,
        ),
        (
            Drive {
                full_at: at,
                ..Drive::new(1)
            },
            Ending::NoSpace,
            0,
        ),
        (
            Drive {
                fails_at: at,
                ..Drive::new(1)
            },
            Ending::Failed,
            1,
        ),
    ] {
        let record = simulate(drive, [1.0; 5], FORTY_ROUNDS);
        assert_eq!(record.run.ended, ending);
        assert!(record.run.elapsed_ms <= 520);
        let all = record
            .cells
            .iter()
            .chain(record.control.iter().map(|control| &control.cell));
        let (broken, whole): (Vec<&Cell>, Vec<&Cell>) =
            all.partition(|cell| cell.status == Status::Failed);
        assert_eq!(broken.len(), failed);
        assert!(broken.iter().all(|cell| cell.ops_per_s.is_none()));
        assert!(whole.iter().all(|cell| cell.samples.len() >= 7));
        assert_eq!(record.verdict.method.is_none(), failed == 1);
    }
}
