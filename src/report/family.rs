//! A workload's measured cells, gathered into families that differ only in the main axis.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::wording::joined;
use crate::model::axis::{METHOD, Value};
use crate::model::families;
use crate::model::name::Name;
use crate::model::params::Params;
use crate::model::promise::{Reach, promise};
use crate::model::record::{Cell, Durability, Record, Status};
use crate::model::systems::System;
use crate::model::workloads::{Workload, commit};
use crate::stats::{Outcome, Ratio, TOO_FEW, in_words};
use crate::support::units::counted;

/// By workload. No list is empty.
pub(super) type Families<'a> = BTreeMap<&'a Name<Workload>, Vec<Family<'a>>>;

pub(super) struct Family<'a> {
    pub workload: &'a Name<Workload>,
    /// Without the main axis.
    pub params: Params,
    /// Whether these are the cells that the verdict rests on.
    pub decides_verdict: bool,
    /// By standing, then the fastest first.
    pub members: Vec<Member<'a>>,
    /// The name of the member that the others are compared with.
    pub baseline: String,
    /// The baseline's own speed against a cell of another family.
    pub across: Option<(&'a Cell, Ratio)>,
}

pub(super) struct Member<'a> {
    pub cell: &'a Cell,
    /// Its value on the main axis.
    pub name: String,
    pub is_baseline: bool,
    /// The stored comparison with the baseline, unless it had too few rounds.
    pub speed: Option<Ratio>,
}

/// Only cells of the same standing may be ranked against each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Durable,
    /// Reads, for example.
    Unjudged,
    Unknown,
    NotDurable,
}

impl Standing {
    pub fn of(cell: &Cell) -> Self {
        match cell.durability {
            Some(Durability::FlushObserved | Durability::Documented) => Standing::Durable,
            Some(Durability::Unknown) => Standing::Unknown,
            Some(Durability::NotDurable) => Standing::NotDurable,
            None => Standing::Unjudged,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Standing::Durable => "Durable",
            Standing::Unjudged => "",
            Standing::Unknown => "Durability unknown",
            Standing::NotDurable => "Not durable: a power cut can lose data",
        }
    }
}

pub(super) fn positive(value: f64) -> Option<f64> {
    (value.is_finite() && value > 0.0).then_some(value)
}

pub(super) fn main_value(cell: &Cell) -> String {
    let axis = cell.workload.descriptor().main_axis();
    let value = cell.params.value(axis);
    value.map_or_else(|| cell.workload.to_string(), |value| value.show(axis))
}

/// The workloads that have cells, in the record's order.
pub(super) fn workloads(record: &Record) -> Vec<&Name<Workload>> {
    let mut seen = BTreeSet::new();
    let names = record.cells.iter().map(|cell| &cell.workload);
    names.filter(|name| seen.insert(*name)).collect()
}

/// The measured cells of each workload. The most usual family comes first, then the record's order.
pub(super) fn families(record: &Record) -> Families<'_> {
    let measured = |place: usize| record.cells[place].status == Status::Measured;
    let contenders = families::contenders(&record.cells, record.default_method(), measured);
    let comparisons = record.comparisons.iter();
    let against: HashMap<_, _> = comparisons
        .map(|pair| (pair.cell, (pair.baseline, pair.speed)))
        .collect();
    let mut found = Families::new();
    for places in families::families(&record.cells, measured) {
        let mut family = Family::new(record, &places, &against);
        family.decides_verdict = contenders
            .first()
            .is_some_and(|place| places.contains(place));
        found.entry(family.workload).or_default().push(family);
    }
    for families in found.values_mut() {
        let rank = |family: &Family| (!family.decides_verdict, family.unusual_count());
        let lead = (0..families.len()).min_by_key(|&place| rank(&families[place]));
        families[..=lead.unwrap_or(0)].rotate_right(1);
    }
    found
}

impl<'a> Family<'a> {
    fn new(record: &'a Record, places: &[usize], against: &HashMap<usize, (usize, Ratio)>) -> Self {
        let is_default =
            |place: &usize| record.cells[*place].params.text(METHOD) == record.build.default_method;
        // A baseline's own comparison is with a cell of another family.
        let others = places
            .iter()
            .filter_map(|place| Some(against.get(place)?.0));
        let stored = { others }.find(|other| places.binary_search(other).is_ok());
        let baseline = stored
            .or_else(|| places.iter().copied().find(is_default))
            .unwrap_or(places[0]);
        let member = |&place: &usize| {
            let cell = &record.cells[place];
            let speed = against
                .get(&place)
                .filter(|(other, _)| *other == baseline && place != baseline)
                .map(|(_, speed)| *speed)
                .filter(|speed| {
                    (1e-12..1e12).contains(&speed.ratio) && !speed.has_too_few_rounds()
                });
            Member {
                cell,
                name: main_value(cell),
                is_baseline: place == baseline,
                speed,
            }
        };
        let mut members: Vec<Member> = places.iter().map(member).collect();
        members.sort_by(|a, b| {
            let faster = b.pace().unwrap_or(0.0).total_cmp(&a.pace().unwrap_or(0.0));
            (a.standing(), a.tier())
                .cmp(&(b.standing(), b.tier()))
                .then(faster)
        });
        let Cell {
            workload, params, ..
        } = &record.cells[places[0]];
        Family {
            workload,
            params: params
                .clone()
                .without_value(workload.descriptor().main_axis()),
            decides_verdict: false,
            members,
            baseline: main_value(&record.cells[baseline]),
            across: against
                .get(&baseline)
                .map(|&(other, speed)| (&record.cells[other], speed)),
        }
    }

    /// How many parameters differ from the usual.
    fn unusual_count(&self) -> usize {
        let usual = self.workload.descriptor().usual();
        let odd = |(axis, value): &(&str, &Value)| {
            *axis != commit::LOG_SIZE.name()
                && usual.value(axis).is_some_and(|usual| usual != *value)
        };
        self.params.iter().filter(odd).count()
    }

    /// What sets it apart from the usual. Empty if nothing does.
    pub fn unusual(&self) -> String {
        self.workload
            .descriptor()
            .unusual(&self.params.clone().without(commit::LOG_SIZE))
    }

    /// What sets it apart from `lead`. Empty for `lead` itself.
    pub fn unlike(&self, lead: &Family) -> String {
        let differs = |(axis, value): &(&str, &Value)| lead.params.value(axis) != Some(*value);
        self.in_words(self.parameters().filter(differs))
    }

    /// Every parameter, the usual ones too.
    pub fn described(&self) -> String {
        self.in_words(self.parameters())
    }

    fn in_words<'p>(&self, parameters: impl Iterator<Item = (&'p str, &'p Value)>) -> String {
        let workload = self.workload.descriptor();
        joined(
            parameters.map(|(axis, value)| workload.phrase(axis, value)),
            ", ",
        )
    }

    /// In the order of the workload's axes.
    fn parameters(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.workload.descriptor().in_order(&self.params)
    }

    /// How many rounds its comparisons rest on: `40 rounds`, `12 to 40 rounds`.
    pub fn rounds(&self) -> Option<String> {
        let counts = self
            .members
            .iter()
            .filter_map(|member| Some(member.speed?.rounds));
        let (fewest, most) = (counts.clone().min()?, counts.max()?);
        let from = if fewest < most {
            format!("{fewest} to ")
        } else {
            String::new()
        };
        Some(from + &counted(most as usize, "round"))
    }

    /// Whether any member had rounds enough beside the baseline.
    pub fn has_speeds(&self) -> bool {
        self.members.iter().any(|member| member.speed.is_some())
    }

    pub fn member(&self, name: &str) -> Option<&Member<'a>> {
        self.members.iter().find(|member| member.name == name)
    }

    pub fn by_standing(&self) -> impl Iterator<Item = (Standing, &[Member<'a>])> {
        let groups = self.members.chunk_by(|a, b| a.standing() == b.standing());
        groups.map(|members| (members[0].standing(), members))
    }

    /// The members of the best standing that any has.
    pub fn contenders(&self) -> &[Member<'a>] {
        self.by_standing().next().map_or(&[], |group| group.1)
    }

    /// The families that differ from this one in `axis` alone, itself included, one for each value.
    pub fn along<'f>(&self, axis: &str, all: &'f [Family<'a>]) -> Vec<(&'f Value, &'f Family<'a>)> {
        let rest = |family: &Family| {
            family
                .params
                .clone()
                .without_value(axis)
                .without(commit::LOG_SIZE)
        };
        let own = rest(self);
        let mut seen = BTreeSet::new();
        all.iter()
            .filter(|family| rest(family) == own)
            .filter_map(|family| Some((family.params.value(axis)?, family)))
            .filter(|(value, _)| seen.insert(*value))
            .collect()
    }
}

impl Member<'_> {
    /// Only what is known to be faster comes before the baseline, so that noise never puts a method
    /// at the top.
    fn tier(&self) -> u8 {
        match self.speed.map(|speed| speed.outcome) {
            _ if self.is_baseline => 1,
            Some(Outcome::Faster) => 0,
            Some(Outcome::Tied) => 2,
            Some(Outcome::Unsettled) => 3,
            Some(Outcome::Slower) => 4,
            None => 5,
        }
    }

    /// Its speed as a multiple of the baseline's.
    pub fn pace(&self) -> Option<f64> {
        (self.speed.map(|speed| speed.ratio)).or(self.is_baseline.then_some(1.0))
    }

    /// How it compares with its baseline, in words.
    pub fn outcome(&self) -> String {
        match &self.speed {
            Some(speed) => in_words(speed),
            None if self.is_baseline => "baseline".to_owned(),
            None => TOO_FEW.to_owned(),
        }
    }

    /// Whether it makes no attempt at durability, on any OS or storage.
    pub fn promises_nothing(&self) -> bool {
        let reach = self
            .name
            .parse()
            .map(|method| promise(System::Other, "", method).reach);
        matches!(reach, Ok(Reach::Nothing | Reach::Ordered))
    }

    pub fn standing(&self) -> Standing {
        Standing::of(self.cell)
    }
}

/// The family that the verdict rests on, if it was measured.
pub(super) fn deciding<'f, 'a>(families: &'f Families<'a>) -> Option<&'f Family<'a>> {
    families
        .get(&Name::Known(Workload::Commit))?
        .first()
        .filter(|family| family.decides_verdict)
}
