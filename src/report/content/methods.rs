//! The matrix of commits: the methods at the usual pattern, and then at every other.

use super::{tiles, workload};
use crate::Method;
use crate::judge::comparisons::Comparisons;
use crate::judge::patterns::{self, Upset};
use crate::model::axis::METHOD;
use crate::model::record::Record;
use crate::model::workloads::commit;
use crate::report::family::{Family, Member, Standing};
use crate::report::page::Block;
use crate::stats::{NOISE_BAND, Outcome, gap_in_words};
use crate::support::text::listed;
use crate::support::units::counted;

/// Only a very large matrix has more, and its table still shows them.
const MOST_SENTENCES: usize = 24;

pub(super) fn at_the_usual_pattern(record: &Record, family: &Family) -> Vec<Block> {
    let mut blocks = workload::speeds(record, family);
    let chosen = workload::chosen(record, family).and_then(|name| family.member(name));
    let Some(rate) = chosen.and_then(|it| it.cell.rate()) else {
        return blocks;
    };
    let looks_faster = |it: &&Member| {
        it.standing() != Standing::NotDurable && it.cell.rate() > Some(rate * NOISE_BAND)
    };
    let reasons = family.members.iter().filter(looks_faster).map(|member| {
        let why = why_passed_over(record, member);
        Block::Text(format!("{} has the higher rate, but {why}.", member.name))
    });
    blocks.splice(1..1, reasons);
    blocks
}

fn why_passed_over(record: &Record, member: &Member) -> &'static str {
    let method = member.cell.params.method();
    let is_faster = member.speed.is_some_and(|it| it.outcome == Outcome::Faster);
    match method {
        Some(method) if method.uses_mapping() => NEVER_CHOSEN,
        _ if member.standing() != Standing::Durable => "it is not shown to be durable",
        _ if member.pace().is_none() => "its rounds were too few to tell",
        _ if record.is_noisy() => "the run was too noisy to name a winner",
        Some(method) if is_faster && method.syncs_each_write() => {
            "it waits on every write, and is not shown to keep up at several writes a commit"
        }
        _ => "the gap may be noise",
    }
}

const NEVER_CHOSEN: &str =
    "it is never chosen, since a program must write through a mapping to use it";

pub(super) fn by_pattern(record: &Record, families: &[Family]) -> Vec<Block> {
    let Some(table) = tiles::by_pattern(record, families) else {
        return Vec::new();
    };
    let upsets = patterns::upsets(&Comparisons::of(record));
    let mut sentences = Vec::from_iter(upsets.iter().take(MOST_SENTENCES).map(sentence));
    if let Some(more) = (upsets.len().checked_sub(MOST_SENTENCES)).filter(|&more| more > 0) {
        sentences.push(format!(
            "The table has {}.",
            counted(more, "more such pattern")
        ));
    }
    let list = (!sentences.is_empty()).then_some(Block::List(sentences));
    list.into_iter().chain([Block::Table(table)]).collect()
}

/// The pattern at which another method has the greatest lead, to follow the verdict.
pub(super) fn greatest_upset(record: &Record) -> Option<String> {
    let upsets = patterns::upsets(&Comparisons::of(record));
    let more = match upsets.len().checked_sub(1)? {
        0 => String::new(),
        more => format!(
            " Another method also wins {}.",
            counted(more, "more pattern")
        ),
    };
    Some(lead(&upsets[0]) + &more)
}

fn lead(upset: &Upset) -> String {
    let (winner, beaten) = (&upset.winners[0].params, &upset.beaten.params);
    let caveat = match winner.method().is_some_and(Method::uses_mapping) {
        true => format!(", but {NEVER_CHOSEN}"),
        false => String::new(),
    };
    let pattern = match commit::DESCRIPTOR.unusual(&winner.clone().without(commit::LOG_SIZE)) {
        usual if usual.is_empty() => "another size of log".to_owned(),
        unusual => unusual,
    };
    format!(
        "{} is {} than {} ({pattern}){caveat}.",
        winner.text(METHOD),
        gap_in_words(upset.lead),
        beaten.text(METHOD)
    )
}

fn sentence(upset: &Upset) -> String {
    let others = Vec::from_iter(upset.winners[1..].iter().map(|it| it.params.text(METHOD)));
    match others.as_slice() {
        [] => lead(upset),
        _ => format!(
            "{} Also clearly faster there: {}.",
            lead(upset),
            listed(&others)
        ),
    }
}
