//! A record against an earlier one: what has been lost since.

use super::limits::ENOUGH_TO_FAIL;
use super::{Criterion, Grade, durability_of, main_cell};
use crate::record::{Answer, Cell, Durability, Record};
use crate::units;
use crate::verdict::listed;

const ENOUGH_FOR_A_MEDIAN: u64 = 20;

pub(super) fn criteria(now: &Record, earlier: &Record, tolerance: f64) -> [Criterion; 3] {
    [
        capabilities(now, earlier),
        durability(now, earlier),
        slowdown(now, earlier, tolerance),
    ]
}

fn capabilities(now: &Record, earlier: &Record) -> Criterion {
    let built = earlier
        .build
        .capabilities
        .keys()
        .filter(|name| earlier.build.has(name));
    let mut lost: Vec<&String> = built.filter(|name| !now.build.has(name)).collect();
    for (before, after) in [
        (&earlier.host.methods, &now.host.methods),
        (&earlier.host.features, &now.host.features),
    ] {
        let worked = before
            .iter()
            .filter(|(_, trial)| trial.answer == Answer::Yes)
            .map(|(name, _)| name);
        lost.extend(worked.filter(|name| {
            after
                .get(*name)
                .is_some_and(|trial| trial.answer == Answer::No)
        }));
    }
    lost.sort();
    lost.dedup();
    Criterion {
        name: "capabilities",
        result: Grade::passing_if(lost.is_empty()),
        limit: "none lost".to_owned(),
        measured: if lost.is_empty() {
            "none lost".to_owned()
        } else {
            format!("lost {}", listed(&lost))
        },
    }
}

fn durability(now: &Record, earlier: &Record) -> Criterion {
    let [before, after] =
        [earlier, now].map(|record| durability_of(record).unwrap_or(Durability::Unknown));
    Criterion {
        name: "durability kept",
        result: Grade::passing_if(after.is_durable() || !before.is_durable()),
        limit: "not lost".to_owned(),
        measured: format!("was {}, is {}", before.name(), after.name()),
    }
}

/// By medians, which a few stalls in either run do not move.
fn slowdown(now: &Record, earlier: &Record, tolerance: f64) -> Criterion {
    let median = |cell: &Cell| {
        cell.latency_ns
            .as_ref()
            .map(|latency| latency.p50 as f64)
            .filter(|&ns| ns > 0.0)
    };
    let judged = main_cell(earlier).and_then(|before| {
        let after = now.find("commit", &before.params.clone().without("log_size"))?;
        let (was, is) = (median(before)?, median(after)?);
        let (factor, commits) = (is / was, before.ops.min(after.ops));
        let measured = format!(
            "{factor:.2}× ({}: was {}, is {})",
            before.params.name("method"),
            units::nanos(was),
            units::nanos(is)
        );
        Some(match factor <= tolerance {
            false if commits >= ENOUGH_TO_FAIL => (Grade::Fail, measured),
            true if commits >= ENOUGH_FOR_A_MEDIAN => (Grade::Pass, measured),
            _ => (
                Grade::CannotJudge,
                format!(
                    "{measured}, but {commits} commits are too few: it takes {ENOUGH_FOR_A_MEDIAN}"
                ),
            ),
        })
    });
    let lacking = "the records share no commit cell; make both with `syncprobe check DIR` or `syncprobe run DIR`";
    let (result, measured) = judged.unwrap_or((Grade::CannotJudge, lacking.to_owned()));
    Criterion {
        name: "slowdown",
        result,
        limit: format!("at most {tolerance}×"),
        measured,
    }
}
