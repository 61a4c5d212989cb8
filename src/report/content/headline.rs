//! What the platform matrix opens with: which machines are unsafe, and which is the fastest.

use super::platforms::Named;
use super::verdict;
use crate::model::record::Safety;
use crate::report::family;
use crate::report::page::{Banner, Block};
use crate::report::wording::{self, joined};
use crate::support::text::listed;
use crate::support::units::{self, counted};

const MOST_NAMES: usize = 6;
/// Runs that were not timed side by side can differ by this factor on one machine.
const LEVEL: f64 = 1.25;

pub(super) fn banner(records: &[Named]) -> Block {
    let with = |safety: Option<Safety>| {
        let matching = records
            .iter()
            .filter(|it| wording::safety_of(it.1) == safety);
        Vec::from_iter(matching.map(|it| it.0))
    };
    let grades = [
        Some(Safety::Unsafe),
        Some(Safety::Warning),
        Some(Safety::Ok),
    ];
    let [unsafe_, doubtful, ok] = grades.map(with);
    let state = |names: &[&str], of_one: &str, of_several: &str| match names {
        [] => String::new(),
        [name] => format!("{name} {of_one}."),
        _ => format!("{} {of_several}.", some_of(names)),
    };
    let lead = match (unsafe_.len() + doubtful.len(), ok.len()) {
        (0, 0) => "No directory was measured, so nothing here says that a disk is safe.",
        (0, _) => "No machine that was measured is unsafe.",
        _ => "",
    };
    let sentences = [
        lead.to_owned(),
        state(&unsafe_, "is unsafe", "are unsafe"),
        state(&doubtful, "has a warning", "have a warning"),
        fastest(records).unwrap_or_default(),
    ];
    let tally = [
        (unsafe_.len(), "unsafe"),
        (doubtful.len(), "with a warning"),
        (ok.len(), "ok"),
        (with(None).len(), "with no directory measured"),
    ];
    let tally =
        (tally.iter().filter(|it| it.0 > 0)).map(|(count, words)| format!("{count} {words}"));
    Block::Verdict(Banner {
        safety: grades
            .into_iter()
            .find(|&it| !with(it).is_empty())
            .flatten(),
        sentence: joined(sentences, " "),
        more: format!(
            "Of {}: {}.",
            counted(records.len(), "record"),
            joined(tally, ", ")
        ),
        tiles: Vec::new(),
    })
}

fn some_of(names: &[&str]) -> String {
    match names.split_at_checked(MOST_NAMES) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => listed(names),
    }
}

/// Among the safest. A sync that does nothing is very fast, and an emulator's figures are its own.
fn fastest(records: &[Named]) -> Option<String> {
    let rates = |safety: Safety| {
        let real = (records.iter())
            .filter(|it| it.1.verdict.safety == safety && it.1.host.emulator.is_none());
        Vec::from_iter(real.filter_map(|&(name, record)| {
            let method = record.verdict.method.as_deref()?;
            let rate = verdict::usual_commit(&family::families(record), method)?.rate()?;
            Some((name, method, rate))
        }))
    };
    let (mut field, among) = match rates(Safety::Ok) {
        none if none.is_empty() => (rates(Safety::Warning), "one that is not unsafe"),
        safe => (safe, "safe one"),
    };
    field.sort_by(|a, b| b.2.total_cmp(&a.2));
    let (&(name, method, rate), others) = field.split_first()?;
    let level = Vec::from_iter(
        others
            .iter()
            .filter(|it| it.2 * LEVEL > rate)
            .map(|it| it.0),
    );
    let close = match level.as_slice() {
        [] => String::new(),
        _ => format!(
            ", but separate runs cannot tell it from {}",
            some_of(&level)
        ),
    };
    Some(format!(
        "The fastest {among} is {name}, at {} commits a second with {method}{close}.",
        units::three_figures(rate)
    ))
}
