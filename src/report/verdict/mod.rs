//! Has a record judged, and enters the result in it, in words.

mod drives;
mod findings;
mod layers;
mod path;
mod said;
mod summary;

pub(crate) use findings::{finding, reason};

use super::conclusions;
use crate::Method;
use crate::judge::verdict::{self, Judgement, Review};
use crate::model::record::{Record, Safety, Verdict};

/// Fills in each cell's durability, the comparisons and the verdict.
pub(crate) fn judge(record: &mut Record) {
    if record.kind.has_a_directory() {
        for linked in record.links.iter_mut().filter_map(|it| it.record.as_mut()) {
            linked.run.cache_protected = record.run.cache_protected;
            judge(linked);
        }
        let judgement = verdict::judge(record);
        enter(record, &judgement);
    }
}

/// Brings the verdict of a record that was read from a file up to date, in memory.
pub(crate) fn review(record: &mut Record, is_cache_protected: bool) {
    if record.kind.has_a_directory() {
        conclusions::bring_figures_up_to_date(record);
        let begun = Review::begin(record);
        for linked in record.links.iter_mut().filter_map(|it| it.record.as_mut()) {
            review(linked, is_cache_protected);
        }
        let judgement = begun.finish(record, is_cache_protected);
        enter(record, &judgement);
    }
}

fn enter(record: &mut Record, judgement: &Judgement) {
    for (place, because) in judgement.reasons.iter().enumerate() {
        if let Some((durability, because)) = record.cells[place].durability.zip(because.as_ref()) {
            record.cells[place].durability_reason = Some(reason(record, durability, because));
        }
    }
    if let Some(ruling) = &judgement.ruling {
        let (choice, safety) = (&ruling.choice, ruling.safety);
        let findings = Vec::from_iter(ruling.findings.iter().map(|it| finding(record, it)));
        let worst = findings.first().filter(|_| safety != Safety::Ok);
        let names = |methods: &[Method]| methods.iter().map(Method::to_string).collect();
        record.verdict = Verdict {
            safety,
            method: choice.method.map(|method| method.to_string()),
            durability: Some(choice.durability),
            tied: names(&choice.tied),
            unsettled: names(&choice.unsettled),
            summary: summary::of(record, choice, worst.map_or("", |it| &it.message)),
            findings,
            path: Some(path::of(record, ruling)),
            conclusions: Vec::new(),
        };
        record.verdict.conclusions = conclusions::of(record);
    }
    let added = Vec::from_iter(judgement.added.iter().map(|it| finding(record, it)));
    record.verdict.findings.extend(added);
    record.verdict.findings.sort_by_key(|it| it.severity);
}
