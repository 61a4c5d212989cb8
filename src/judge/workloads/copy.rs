//! What the `copy` cells say.

use super::{contrast, median_ns, nearest, relation, typical, varied};
use crate::model::record::{Cell, Params, Record};

pub(super) fn answers(record: &Record) -> Vec<Option<String>> {
    let Some(each) = nearest(
        record,
        "copy",
        &Params::default().with("strategy", "fsync-each"),
    ) else {
        return Vec::new();
    };
    let strategy = |name: &str, subject: &str| {
        contrast(record, each, ("strategy", name), subject, "a sync per file")
    };
    vec![
        hinted(record, each),
        strategy("deferred", "Deferring syncs without a hint"),
        strategy(
            "syncfs",
            "One syncfs, which also waits for everyone else's writes,",
        ),
        other_way(record, each, "copy_file_range", "copy_file_range"),
        other_way(record, each, "clone", "Cloning"),
        strategy("none", "Not syncing at all, which is not durable,"),
    ]
}

fn hinted(record: &Record, each: &Cell) -> Option<String> {
    let hints = [
        ("deferred-sync-range", "sync_file_range"),
        ("deferred-fadvise", "posix_fadvise"),
    ];
    let measured = hints
        .into_iter()
        .filter_map(|(strategy, call)| Some((varied(record, each, "strategy", strategy)?, call)));
    let (best, call) = measured.min_by(|a, b| median_ns(a.0).total_cmp(&median_ns(b.0)))?;
    Some(format!(
        "Deferring syncs with a hint ({call}) is {} a sync per file: {} against {} for {} files.",
        relation(best, each)?,
        typical(best),
        typical(each),
        each.params.number("files")
    ))
}

fn other_way(record: &Record, each: &Cell, via: &str, subject: &str) -> Option<String> {
    let wanted = Params::default()
        .with("via", via)
        .with("files", each.params.number("files"));
    let other = nearest(record, "copy", &wanted)?;
    let plain = varied(record, other, "via", "read-write")?;
    Some(format!(
        "{subject} is {} reading and writing ({}).",
        relation(other, plain)?,
        other.params.name("strategy")
    ))
}
