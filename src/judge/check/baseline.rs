//! A record against an earlier one: what has been lost since.

use super::{Criterion, Grade, durability_of, own_method};
use crate::Answer;
use crate::model::findings::Code;
use crate::model::record::{Durability, Feature, Record};
use crate::support::text::listed;
use crate::support::units::counted;

pub(super) fn capabilities(now: &Record, earlier: &Record) -> Criterion {
    // Every run asks the built-in probes, but `configure` asks whichever it is given.
    let may_ask_others = now.platform_only || earlier.platform_only;
    let had = (earlier.build.capabilities.keys()).filter(|name| earlier.build.has(name));
    let (not_probed, mut lost): (Vec<&str>, Vec<&str>) = had
        .filter(|name| !now.build.has(name))
        .map(String::as_str)
        .partition(|name| may_ask_others && !now.build.capabilities.contains_key(*name));
    let mut not_tried = 0;
    for (before, after) in [
        (&earlier.host.methods, &now.host.methods),
        (&earlier.host.features, &now.host.features),
    ] {
        for (name, _) in before
            .iter()
            .filter(|(_, trial)| trial.answer == Answer::Yes)
        {
            match after.get(name).map(|trial| trial.answer) {
                Some(Answer::Yes) => {}
                Some(Answer::No) => lost.push(Feature::title_of(name)),
                Some(Answer::Unknown) => not_tried += 1,
                // It began its trials and did not get to these. An older record merely lacks some.
                None if after.is_empty() && now.host.first_sync_ns.is_some() => not_tried += 1,
                None => {}
            }
        }
    }
    lost.sort();
    lost.dedup();
    let (result, measured) = match (lost.as_slice(), not_probed.as_slice(), not_tried) {
        ([], [], 0) => (Grade::Pass, "none lost".to_owned()),
        ([], [], count) => (
            Grade::CannotJudge,
            format!("{} not tried; give a longer --time", counted(count, "call")),
        ),
        ([], names, _) => (
            Grade::CannotJudge,
            format!(
                "only the baseline probes for {}; make both with the same --probes and --builtin",
                listed(names)
            ),
        ),
        _ => (Grade::Fail, format!("lost {}", listed(&lost))),
    };
    Criterion {
        name: "capabilities",
        result,
        limit: "none lost".to_owned(),
        measured,
    }
}

pub(super) fn durability(now: &Record, earlier: &Record, relied_on: &[String]) -> Criterion {
    let both = |methods: [&str; 2]| {
        [
            durability_of(earlier, methods[0]),
            durability_of(now, methods[1]),
        ]
    };
    let is_lost = |[before, after]: [Durability; 2]| before.is_durable() && !after.is_durable();
    let own = both([own_method(earlier), own_method(now)]);
    let other = relied_on
        .iter()
        .find(|method| is_lost(both([method, method])));
    let ([before, after], subject) = match other.filter(|_| !is_lost(own)) {
        Some(method) => (both([method, method]), format!("{method} ")),
        None => (own, String::new()),
    };
    let was_cut_short =
        after == Durability::Unknown && now.verdict.finding(Code::NotTried).is_some();
    Criterion {
        name: "durability kept",
        result: match is_lost([before, after]) {
            true if was_cut_short => Grade::CannotJudge,
            lost => Grade::passing_if(!lost),
        },
        limit: "not lost".to_owned(),
        measured: format!("{subject}was {}, is {}", before.name(), after.name()),
    }
}
