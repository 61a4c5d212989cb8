//! A record against an earlier one: what has been lost since.

use super::claim::{Claim, Criterion, Seen};
use super::durability::of_method as durability_of;
use super::{main_cell, own_method, slowdown};
use crate::model::axis::METHOD;
use crate::model::findings::Code;
use crate::model::gate::Evidence;
use crate::model::record::{Durability, Feature, Kind, Record};
use crate::{Answer, Method};

/// An earlier record to be compared with.
#[derive(Debug)]
pub(crate) struct Baseline {
    pub record: Record,
    /// How many times slower than it is still a pass.
    pub tolerance: f64,
    /// The calls that end a commit under a record's settings, for any engine.
    pub methods_of_engines: fn(&Record) -> Vec<Method>,
}

impl Baseline {
    /// What a volume is compared with: the baseline's link of the same name, or else its
    /// directory, where that data lay then.
    pub(super) fn volume(&self, link: Option<&str>) -> &Record {
        let same = self.record.volumes().find(|(name, _)| *name == link);
        same.map_or(&self.record, |(_, same)| same)
    }

    /// Of one of its volumes, whose own method comes first. Every engine syncs whole files too,
    /// whatever its log uses.
    pub(super) fn methods_relied_on(&self, volume: &Record) -> Vec<String> {
        let default = volume.default_method();
        let own = main_cell(volume).map(|cell| cell.params.text(METHOD).to_owned());
        let mut methods = Vec::from_iter(own);
        let others = [default, default.for_whole_files()].into_iter();
        for method in others
            .chain((self.methods_of_engines)(volume))
            .map(|it| it.to_string())
        {
            methods.extend((!methods.contains(&method)).then_some(method));
        }
        methods
    }
}

pub(super) fn claims(now: &Record, earlier: &Record, baseline: &Baseline) -> Vec<Claim> {
    let mut claims = vec![capabilities(now, earlier)];
    if earlier.kind != Kind::Platform {
        let methods = baseline.methods_relied_on(earlier);
        claims.push(durability(now, earlier, &methods));
        claims.extend(slowdown::claims(now, earlier, &methods, baseline.tolerance));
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
    let owned = |names: Vec<&str>| Vec::from_iter(names.into_iter().map(str::to_owned));
    Criterion::Capabilities.given(match (lost.len(), not_probed.len(), not_tried) {
        (0, 0, 0) => Evidence::For(Seen::NoneLost),
        (0, 0, count) => Evidence::Lacking(Seen::CallsNotTried(count)),
        (0, ..) => Evidence::Lacking(Seen::NotProbed(owned(not_probed))),
        _ => Evidence::Against(Seen::Lost(owned(lost))),
    })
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
    let other = other.filter(|_| !is_lost(own));
    let [before, after] = other.map_or(own, |method| both([method, method]));
    let was_cut_short =
        after == Durability::Unknown && now.verdict.finding(Code::NotTried).is_some();
    let seen = Seen::Durabilities(other.cloned(), [before, after]);
    let evidence = match is_lost([before, after]) {
        true if was_cut_short => Evidence::Lacking(seen),
        is_lost => Evidence::settling(!is_lost, seen),
    };
    Criterion::DurabilityKept.given(evidence)
}
