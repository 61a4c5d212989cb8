//! A record against an earlier one: what has been lost since.

use super::durability::of_method as durability_of;
use super::{own_method, slowdown};
use crate::Answer;
use crate::model::findings::Code;
use crate::model::gate::{Claim, Evidence};
use crate::model::record::{Durability, Feature, Kind, Record};
use crate::support::text::listed;
use crate::support::units::counted;

pub(super) fn claims(now: &Record, earlier: &Record, tolerance: f64) -> Vec<Claim> {
    let mut claims = vec![capabilities(now, earlier)];
    if earlier.kind != Kind::Platform {
        let methods = slowdown::methods_relied_on(earlier);
        claims.push(durability(now, earlier, &methods));
        claims.push(slowdown::claim(now, earlier, &methods, tolerance));
    }
    claims
}

pub(super) fn capabilities(now: &Record, earlier: &Record) -> Claim {
    // Every run asks the built-in probes, but `configure` asks whichever it is given.
    let may_ask_others = now.kind == Kind::Platform || earlier.kind == Kind::Platform;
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
                // The answers of `configure` are compared by their probes alone.
                None if now.kind == Kind::Platform => {}
                None => not_tried += 1,
            }
        }
    }
    lost.sort();
    lost.dedup();
    let evidence = match (lost.as_slice(), not_probed.as_slice(), not_tried) {
        ([], [], 0) => Evidence::For("none lost".to_owned()),
        ([], [], count) => Evidence::Lacking(format!(
            "{} not tried; measure again, with a longer --time",
            counted(count, "call")
        )),
        ([], names, _) => Evidence::Lacking(format!(
            "only the baseline probes for {}; make both with the same --probes and --builtin",
            listed(names)
        )),
        _ => Evidence::Against(format!("lost {}", listed(&lost))),
    };
    Claim::new("capabilities", "none lost", evidence)
}

fn durability(now: &Record, earlier: &Record, relied_on: &[String]) -> Claim {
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
    let seen = format!("{subject}was {}, is {}", before.name(), after.name());
    let evidence = match is_lost([before, after]) {
        true if was_cut_short => Evidence::Lacking(seen),
        is_lost => Evidence::settling(!is_lost, seen),
    };
    Claim::new("durability kept", "not lost", evidence)
}
