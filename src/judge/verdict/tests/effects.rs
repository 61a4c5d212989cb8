//! Verdicts that rest on what the calls were seen to do.

use super::*;

#[test]
fn missing_flushes_condemn_only_a_counted_write_back_drive() {
    let with = |change: fn(&mut Record)| {
        linux(|record| {
            flushes_per_op(record, 0.01);
            change(record);
        })
    };
    assert!(has(&with(|_| ()), Code::NoFlush));
    assert_eq!(answer(&with(|_| ())), UNSAFE);
    assert_eq!(
        answer(&with(|record| record.host.idle_flushes_per_s = Some(100.0))),
        UNSAFE
    );
    assert_eq!(
        answer(&with(|record| record.host.drives[0].counts_flushes = false)),
        KEPT
    );
    assert_eq!(
        answer(&with(
            |record| record.host.drives[0].write_cache = Some(WriteCache::WriteThrough)
        )),
        KEPT
    );
    assert_eq!(answer(&with(|record| record.host.drives.clear())), DOUBTED);
}

#[test]
fn one_method_that_does_nothing_is_never_chosen_for_its_speed() {
    let record = Synthetic::new("linux")
        .commits(&[(Fdatasync, 100.0), (OpenDatasync, 9.0)])
        .edit(|record| {
            record.run.cache_protected = true;
            record
                .host
                .features
                .insert("direct".to_owned(), Trial::yes());
            let effect = Effect {
                commits: 16,
                flushes: Some(16),
                left_dirty: Some(16),
                ..Effect::default()
            };
            record.host.methods.insert(
                "open_datasync".to_owned(),
                Trial {
                    effect: Some(effect),
                    ..Trial::yes()
                },
            );
        })
        .judged();
    assert_eq!(answer(&record), DOUBTED);
    assert_eq!(durability(&record, OpenDatasync), Durability::NotDurable);
}

#[test]
fn a_neighbours_flushes_are_not_taken_for_ours() {
    let with_idle_flushes = |rate| {
        linux(|record| {
            record.host.idle_flushes_per_s = Some(rate);
            for cell in &mut record.cells {
                cell.flushes = Some(cell.ops);
            }
        })
    };
    // As on a `sync` mount, where a plain write flushes too.
    assert!(!has(&with_idle_flushes(0.0), Code::Busy));
    let record = with_idle_flushes(100.0);
    assert!(answer(&record) == KEPT && has(&record, Code::Busy));
    assert_eq!(durability(&record, Fdatasync), Durability::Documented);
    assert_eq!(durability(&record, None), Durability::NotDurable);
}

#[test]
fn only_a_physical_disk_can_be_too_fast_for_its_spindle() {
    let with = |is_virtual| {
        linux(|record| {
            record.host.drives[0].rotational = Some(true);
            record.host.drives[0].is_virtual = is_virtual;
        })
    };
    assert!(answer(&with(false)) == DOUBTED && has(&with(false), Code::FasterThanItTurns));
    assert_eq!(answer(&with(true)), KEPT);
}

#[test]
fn syncs_at_the_speed_of_memory_are_doubted_where_nothing_is_counted() {
    let record = Synthetic::new("linux")
        .commits(&[(Fdatasync, 3.0)])
        .edit(|record| record.host.drives[0].counts_flushes = false)
        .judged();
    assert!(answer(&record) == DOUBTED && has(&record, Code::TooFast));
}

#[test]
fn cells_that_each_have_too_few_commits_condemn_together() {
    let growing = |file| {
        Params::default()
            .with(METHOD, Fdatasync)
            .with(commit::FILE, file)
    };
    let with_commits = |each| {
        let machine =
            Synthetic::new("linux").cell(Workload::Commit, growing(FileState::Append), 100.0);
        let cells = |record: &mut Record| {
            record
                .cells
                .iter_mut()
                .for_each(|cell| (cell.ops, cell.flushes) = (each, Some(0)))
        };
        machine
            .cell(Workload::Commit, growing(FileState::Sparse), 100.0)
            .edit(cells)
            .judged()
    };
    assert_eq!(answer(&with_commits(7)), UNSAFE);
    assert_eq!(answer(&with_commits(3)), KEPT);
}

#[test]
fn pages_left_dirty_are_never_ok_unless_the_file_journals_its_data() {
    let with = |commits, direct: Option<Answer>| {
        linux(|record| {
            let effect = Effect {
                commits,
                left_dirty: Some(commits),
                // A neighbour's writes and flushes.
                bytes_sent: Some(commits * Effect::COMMIT_BYTES),
                flushes: Some(commits),
                ..Effect::default()
            };
            let trial = Trial {
                effect: Some(effect),
                ..Trial::yes()
            };
            record.host.methods.insert("fdatasync".to_owned(), trial);
            record.host.features = (direct.into_iter())
                .map(|answer| ("direct".to_owned(), Trial::because(answer, "tried")))
                .collect();
        })
    };
    assert_eq!(answer(&with(16, Some(Answer::Yes))), UNSAFE);
    assert_eq!(answer(&with(16, Some(Answer::No))), KEPT);
    for cut_short in [with(16, Option::None), with(3, Some(Answer::Yes))] {
        assert!(answer(&cut_short) == DOUBTED && has(&cut_short, Code::NotTried));
        assert_eq!(durability(&cut_short, Fdatasync), Durability::Unknown);
    }
}
