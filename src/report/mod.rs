//! Records, drawn for people.
//!
//! `content` decides what a report says, as a `Page`; each format only decides how a page looks.

pub(crate) mod audit;
mod chart;
mod check;
mod comparison;
pub(crate) mod conclusions;
mod content;
mod csv;
mod family;
mod html;
mod junit;
mod markdown;
mod metrics;
mod page;
pub(crate) mod power_cuts;
mod redact;
pub(crate) mod settings;
#[cfg(test)]
mod snapshots;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod text_table;
pub(crate) mod trace;
mod unfinished;
pub(crate) mod verdict;
mod wording;

use crate::model::record::Record;
use crate::support::failure::Result;
use crate::support::text::WIDTH;
use content::Need;

pub(crate) use check::{CheckFormat, CheckResult, UnfinishedCheck};
pub(crate) use comparison::comparison_json;
pub(crate) use redact::redact;
pub(crate) use unfinished::Unfinished;

/// Leaves room for a few levels of quoting in a reply.
const MAIL_WIDTH: usize = 72;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// One page that opens offline
    #[value(alias = "htm")]
    Html,
    /// 72 columns wide, for a mailing list
    #[value(alias = "txt")]
    Text,
    /// For a CI job's summary
    #[value(alias = "md")]
    Markdown,
    /// One row for each case that was measured, for a spreadsheet
    Csv,
}

/// One record's report. Of several, the platform matrix, or the page of the `compare` that made them.
pub(crate) fn draw(records: &[Record], format: Format) -> Result<String> {
    match format {
        Format::Html => html(records),
        Format::Text => Ok(text::page(&content::page(records)?, MAIL_WIDTH)),
        Format::Markdown => Ok(markdown::page(&content::page(records)?)),
        Format::Csv => csv::cells(records),
    }
}

/// One record's report. Of several, the platform matrix, or the page of the `compare` that made them.
pub(crate) fn html(records: &[Record]) -> Result<String> {
    html::page(&content::page(records)?, records)
}

/// As [`draw`], of records that have been judged again. The HTML embeds them as they were `stored`.
pub(crate) fn draw_stored(records: &[Record], stored: &[Record], format: Format) -> Result<String> {
    match format {
        Format::Html => html::page(&content::page(records)?, stored),
        _ => draw(records, format),
    }
}

/// What `compare` prints: 80 columns wide.
pub(crate) fn comparison_summary(records: &[Record]) -> String {
    text::blocks(&content::comparison_summary(records), WIDTH)
}

/// All that a measuring command can print: 80 columns wide.
pub(crate) fn summary(record: &Record) -> String {
    summary_within(record, usize::MAX)
}

/// As much of that as fits in `lines`, and whatever must never be left out.
pub(crate) fn summary_within(record: &Record, lines: usize) -> String {
    let parts = content::summary(record);
    let draw = |kept: &[bool]| {
        let kept = parts.iter().zip(kept).filter(|(_, is_kept)| **is_kept);
        text::blocks(kept.flat_map(|(part, _)| &part.blocks), WIDTH)
    };
    let mut kept = vec![true; parts.len()];
    let whole = draw(&kept);
    if whole.lines().count() <= lines {
        return whole;
    }
    let mut optional =
        Vec::from_iter((0..parts.len()).filter(|&it| parts[it].need != Need::Always));
    optional.iter().for_each(|&place| kept[place] = false);
    optional.sort_by_key(|&place| parts[place].need);
    for place in optional {
        kept[place] = true;
        kept[place] = draw(&kept).lines().count() <= lines;
    }
    draw(&kept)
}
