//! The grid of what survived simulated power cuts.

use super::gathered;
use crate::model::record::{CutControl, CutMoment, CutOutcome, CutTrial, PowerCuts};
use crate::report::page::{Block, facts};
use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::wording::joined;
use crate::support::units;

/// There are five file states; only a damaged record has more than this.
const MOST_COLUMNS: usize = 16;

pub(super) fn blocks(cuts: &PowerCuts) -> Vec<Block> {
    let mounted = match cuts.mount_options.as_str() {
        "" => String::new(),
        options => format!(" (mounted {options})"),
    };
    let scope = format!(
        "This tested the kernel and {}{mounted} on a model drive. It says nothing of your drive.",
        cuts.filesystem
    );
    let mut table = grid(cuts, counted_outcome);
    table.key = "Each entry counts acknowledged records over two kinds of cut: right after an \
                 acknowledgement, and in the middle of a commit with a random part of the drive's \
                 cache surviving. Where nothing is promised, a loss is expected, and “lucky” \
                 means that this time there was none."
        .to_owned();
    vec![
        Block::Text(scope),
        Block::Table(table),
        controls(cuts),
        Block::appendix("Every cut", vec![Block::Table(every_cut(cuts))]),
    ]
}

/// The grid without its counts, which fits a terminal.
pub(super) fn brief(cuts: &PowerCuts) -> Vec<Block> {
    vec![Block::Table(grid(cuts, outcome)), controls(cuts)]
}

fn controls(cuts: &PowerCuts) -> Block {
    let line = |found: &CutControl| (format!("Control {}", found.name), control(found));
    Block::Facts(facts(cuts.controls.iter().map(line)))
}

fn control(control: &CutControl) -> String {
    let meaning = match control.lost {
        0 => "but it must lose some: the test is broken",
        _ => "as it must",
    };
    format!(
        "lost {}, {meaning}",
        share(control.lost, control.acknowledged)
    )
}

fn share(part: u64, whole: u64) -> String {
    format!("{}/{}", units::count(part), units::count(whole))
}

fn grid(cuts: &PowerCuts, entry: fn(&CutTrial) -> Entry) -> Table {
    let by_file = gathered(cuts.trials.iter().map(|trial| (&trial.file, ())));
    let files: Vec<&String> = by_file
        .into_iter()
        .map(|(file, _)| file)
        .take(MOST_COLUMNS)
        .collect();
    let columns = [Column::words("Method")]
        .into_iter()
        .chain(files.iter().map(Column::words));
    let mut table = Table::new("", columns).tiled();
    for (promised, title) in [
        (true, "Documented as durable"),
        (false, "Not promised to be durable"),
    ] {
        let trials = cuts
            .trials
            .iter()
            .filter(|trial| trial.promised == promised);
        let rows = gathered(trials.map(|trial| (trial.row(), trial)));
        if !rows.is_empty() {
            table.group(title, !promised);
        }
        for (name, trials) in rows {
            let mut row = vec![Entry::toned(Tone::Name, name)];
            for file in &files {
                let trial = trials.iter().find(|trial| trial.file == **file);
                row.push(trial.map_or_else(Entry::default, |trial| {
                    table.noted(entry(trial), &trial.reason)
                }));
            }
            table.row(row);
        }
    }
    table
}

fn outcome(trial: &CutTrial) -> Entry {
    match (trial.outcome, trial.promised) {
        (CutOutcome::Kept, true) => Entry::toned(Tone::Yes, "kept"),
        (CutOutcome::Kept, false) => Entry::toned(Tone::Apart, "lucky"),
        (CutOutcome::Lost, true) => Entry::toned(Tone::Danger, "LOST"),
        (CutOutcome::Lost, false) => Entry::toned(Tone::No, "lost"),
        (CutOutcome::Unsupported, _) => Entry::new("n/a"),
    }
}

fn counted_outcome(trial: &CutTrial) -> Entry {
    let mut entry = outcome(trial);
    let part = match trial.outcome {
        CutOutcome::Kept => trial.acknowledged(),
        CutOutcome::Lost => trial.lost(),
        CutOutcome::Unsupported => return entry,
    };
    entry.text += &format!(" {}", share(part, trial.acknowledged()));
    entry
}

fn every_cut(cuts: &PowerCuts) -> Table {
    let titles = [
        "Method",
        "File",
        "Lost after an acknowledgement",
        "Lost in mid-commit",
    ];
    let mut table = Table::new("", titles.map(Column::words));
    for trial in cuts.trials.iter().filter(|trial| !trial.cuts.is_empty()) {
        let at = |moment| {
            let cuts = trial.cuts.iter().filter(|cut| cut.moment == moment);
            Entry::new(joined(
                cuts.map(|cut| share(cut.lost, cut.acknowledged)),
                ", ",
            ))
        };
        table.row([
            Entry::toned(Tone::Name, trial.row()),
            Entry::new(&trial.file),
            at(CutMoment::AfterAck),
            at(CutMoment::MidOperation),
        ]);
    }
    table
}
