//! The path of a commit. Each layer needs evidence of its own, or the directory is not `ok`.

mod assessment;
mod backing;
mod cache;
mod device;
mod ext4;
mod filesystem;
mod memory;
mod pool;
#[cfg(test)]
mod tests;
mod volume;
mod zfs;

use std::collections::BTreeMap;

pub(crate) use assessment::{OnASync, Support, Trust};
pub(crate) use cache::has_no_volatile_cache;

use super::found::{Found, OfLayer};
use crate::model::promise::{self, OnSync};
use crate::model::record::{Layer, LayerKind, Record, Severity};
use crate::model::systems::System;
use assessment::{Assessment, Flaw, Place};

pub(crate) struct Path {
    /// With an unseen layer wherever one is missing.
    pub stack: Layer,
    /// From the top down. Each is the worst flaw or else the support, with the layers that share it.
    pub entries: Vec<(Vec<Member>, Result<Support, Flaw>)>,
    /// With the names of the layers.
    pub trusted: BTreeMap<Trust, Vec<String>>,
    /// One for each code and impact.
    pub(super) flaws: Vec<Found<OfLayer>>,
}

#[derive(PartialEq)]
pub(crate) struct Member {
    /// `None` if it is not known.
    pub name: Option<String>,
    pub role: Option<String>,
}

pub(super) fn examine(record: &Record) -> Path {
    let mut stack = record.host.layers().into_owned();
    mark_what_is_missing(&mut stack, record.host.system());
    let mut path = Path {
        stack: Layer::default(),
        entries: Vec::new(),
        trusted: BTreeMap::new(),
        flaws: Vec::new(),
    };
    path.visit(record, &stack, &mut Vec::new());
    Path { stack, ..path }
}

/// Finding nothing under a layer is no evidence of safety, so an unseen layer is put there.
fn mark_what_is_missing(layer: &mut Layer, os: System) {
    let missing = match layer.kind {
        LayerKind::Drive | LayerKind::Unseen => None,
        LayerKind::Filesystem if layer.setting("remote").is_some() => None,
        LayerKind::Filesystem => {
            match promise::filesystem(os, &layer.name).map(|known| known.on_sync) {
                Some(OnSync::Flushes | OnSync::Writes | OnSync::Unreliable(_)) => Some("device"),
                Some(OnSync::PassesOn) => Some("storage"),
                _ => None,
            }
        }
        LayerKind::Image => Some("backing file"),
        _ => Some("members"),
    };
    if layer.below.is_empty() {
        layer.below.extend(missing.map(Layer::unseen));
    }
    for below in &mut layer.below {
        mark_what_is_missing(below, os);
    }
}

impl Path {
    fn visit<'a>(&mut self, record: &Record, layer: &'a Layer, above: &mut Vec<&'a Layer>) {
        let place = Place {
            record,
            layer,
            above,
        };
        let assessment = match layer.kind {
            LayerKind::Filesystem => filesystem::assess(place),
            LayerKind::Drive | LayerKind::Image | LayerKind::Multipath => device::assess(place),
            _ => volume::assess(place),
        };
        self.note(place, assessment);
        above.push(layer);
        for below in &layer.below {
            self.visit(record, below, above);
        }
        above.pop();
    }

    fn note(&mut self, place: Place<'_>, Assessment { flaws, support }: Assessment) {
        let layer = place.layer;
        if let Some(trust) = support.as_ref().and_then(Support::trust) {
            let name = match (layer.kind, &layer.device) {
                (LayerKind::Multipath, Some(head)) => &head.name,
                _ => &layer.name,
            };
            let names = self.trusted.entry(trust).or_default();
            names.extend((!names.contains(name)).then(|| name.clone()));
        }
        let serious = flaws
            .iter()
            .filter(|it| it.impact.severity() != Severity::Note);
        let worst = serious.min_by_key(|it| it.impact.severity()).cloned();
        let is_hidden = (place.above.last()).is_some_and(|parent| layer.is_hidden_part_of(parent));
        if let Some(entry) = worst.map(Err).or(support.filter(|_| !is_hidden).map(Ok)) {
            let [name, role] = [layer.known_name(), place.role()].map(|it| it.map(str::to_owned));
            self.add_entry(Member { name, role }, entry);
        }
        for flaw in flaws {
            if !(self.flaws.iter()).any(|it| it.impact == flaw.impact && it.code == flaw.code) {
                self.flaws.push(flaw);
            }
        }
    }

    fn add_entry(&mut self, member: Member, entry: Result<Support, Flaw>) {
        let is_listed = (self.entries.iter())
            .any(|(members, known)| members.contains(&member) && *known == entry);
        match self.entries.last_mut() {
            _ if is_listed => {}
            Some((members, last)) if *last == entry => members.push(member),
            _ => self.entries.push((vec![member], entry)),
        }
    }
}
