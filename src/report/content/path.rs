//! The layers that a commit passes through, each with its evidence.

use crate::model::record::{CommitPath, Record, Standing};
use crate::report::page::{Block, facts};
use crate::report::table::{Column, Entry, Table, Tone};

pub(super) fn blocks(record: &Record) -> Vec<Block> {
    let Some(path) = &record.verdict.path else {
        return Vec::new();
    };
    vec![
        Block::Text(path.summary.clone()),
        Block::Table(layers(path, true)),
        on_trust(path),
    ]
}

/// For a terminal: without the sources.
pub(in crate::report) fn brief(record: &Record) -> Vec<Block> {
    let Some(path) = &record.verdict.path else {
        return Vec::new();
    };
    let mut table = layers(path, false);
    table.caption = format!("Path of a commit: {}", path.summary);
    vec![Block::Table(table), on_trust(path)]
}

fn layers(path: &CommitPath, with_sources: bool) -> Table {
    let mut table = Table::new(
        "",
        ["Layer", "Status", "Evidence", "Source"].map(Column::words),
    )
    .stacking();
    for layer in &path.layers {
        let tone = match layer.standing.known() {
            Some(Standing::Observed | Standing::Stated | Standing::Documented) => Tone::Yes,
            Some(Standing::Doubtful) => Tone::Warning,
            Some(Standing::Unsafe) => Tone::Danger,
            _ => Tone::Plain,
        };
        table.row([
            Entry::toned(Tone::Name, &layer.layer),
            Entry::toned(tone, &layer.standing),
            Entry::new(&layer.evidence),
            Entry::new(if with_sources { &layer.source } else { "" }),
        ]);
    }
    table.without_blank_columns()
}

fn on_trust(path: &CommitPath) -> Block {
    Block::Facts(facts([("Taken on trust", path.on_trust.join(" "))]))
}
