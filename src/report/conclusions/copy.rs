//! What the `copy` cells say.

use super::{Answer, contrast, nearest, relation, typical, typical_ns, varied};
use crate::judge::comparisons::Comparisons;
use crate::judge::winner::{self, Challenge};
use crate::model::params::Params;
use crate::model::record::Cell;
use crate::model::workloads::Workload;
use crate::model::workloads::copy::{self, Strategy, Via};

pub(super) fn answers(comparisons: &Comparisons) -> Vec<Option<Answer>> {
    let record = comparisons.record;
    let Some(each) = nearest(
        record,
        Workload::Copy,
        &Params::default().with(copy::STRATEGY, Strategy::FsyncEach),
    ) else {
        return Vec::new();
    };
    let strategy = |strategy: Strategy, subject: &str| {
        contrast(
            comparisons,
            each,
            (copy::STRATEGY, strategy),
            subject,
            "a sync per file",
        )
    };
    vec![
        hinted(comparisons, each),
        strategy(Strategy::Deferred, "Deferring syncs without a hint"),
        strategy(
            Strategy::Syncfs,
            "One syncfs, which also waits for everyone else's writes,",
        ),
        other_way(comparisons, each, Via::CopyFileRange, "copy_file_range"),
        other_way(comparisons, each, Via::Clone, "Cloning"),
        strategy(
            Strategy::NoSync,
            "Not syncing at all, which is not durable,",
        ),
    ]
}

fn hinted(comparisons: &Comparisons, each: &Cell) -> Option<Answer> {
    let record = comparisons.record;
    let hints = [
        (Strategy::DeferredFadvise, "posix_fadvise"),
        (Strategy::DeferredSyncRange, "sync_file_range"),
    ];
    let mut measured = hints.into_iter().filter_map(|(strategy, call)| {
        Some((varied(record, each, copy::STRATEGY, strategy)?, call))
    });
    let challenges: Vec<Challenge> = measured
        .clone()
        .filter_map(|(cell, _)| Challenge::new(comparisons, cell, each))
        .collect();
    // The one that the settings would take, or if neither wins, the quicker.
    let (best, call) = match winner::best(comparisons, &challenges) {
        Some(winner) => measured.find(|(cell, _)| cell.params == winner.rival.params)?,
        None => measured.min_by(|a, b| typical_ns(a.0).total_cmp(&typical_ns(b.0)))?,
    };
    let relation = relation(comparisons, best, each)?;
    relation.stated_in(format!(
        "Deferring syncs with a hint ({call}) is {relation} a sync per file, which takes {} for {} files.",
        typical(each),
        each.params.number(copy::FILES)
    ))
}

fn other_way(comparisons: &Comparisons, each: &Cell, via: Via, subject: &str) -> Option<Answer> {
    let record = comparisons.record;
    let wanted = Params::default()
        .with(copy::VIA, via)
        .with(copy::FILES, each.params.number(copy::FILES));
    let other = nearest(record, Workload::Copy, &wanted)?;
    let plain = varied(record, other, copy::VIA, Via::ReadWrite)?;
    let (relation, strategy) = (
        relation(comparisons, other, plain)?,
        other.params.text(copy::STRATEGY),
    );
    relation.stated_in(format!(
        "{subject} is {relation} reading and writing ({strategy})."
    ))
}
