//! What the `replace` cells say.

use super::{Answer, nearest, relation, typical, varied};
use crate::judge::comparisons::Comparisons;
use crate::model::params::Params;
use crate::model::record::Durability;
use crate::model::workloads::Workload;
use crate::model::workloads::replace::{self, Strategy};
use crate::support::units;

pub(super) fn answers(comparisons: &Comparisons) -> Vec<Option<Answer>> {
    let record = comparisons.record;
    let wanted = Params::default().with(replace::STRATEGY, Strategy::Atomic);
    let Some(atomic) = nearest(record, Workload::Replace, &wanted) else {
        return Vec::new();
    };
    let caveat = match atomic.durability {
        Some(Durability::NotDurable) => ", but is not durable here",
        Some(Durability::Unknown) => ", and may not be durable here",
        _ => "",
    };
    let headline = format!(
        "Replacing a file of {} atomically (write, sync, rename, sync the directory) takes {}{caveat}.",
        units::size(atomic.params.number(replace::SIZE)),
        typical(atomic),
    );
    let short_cut = |strategy: Strategy, subject: &str| {
        let cell = varied(record, atomic, replace::STRATEGY, strategy)?;
        let relation = relation(comparisons, cell, atomic)?;
        relation.stated_in(format!(
            "{subject} takes {}, and is {relation} the atomic way. But {}.",
            typical(cell),
            strategy.risk()?
        ))
    };
    vec![
        Some(headline.into()),
        short_cut(
            Strategy::NoDirectorySync,
            "Leaving out the directory's sync",
        ),
        short_cut(Strategy::NoFileSync, "Leaving out the file's sync"),
        short_cut(Strategy::InPlace, "Overwriting in place"),
    ]
}
