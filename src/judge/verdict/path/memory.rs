//! What it means that a layer is made of memory.

use super::assessment::{Flaw, Place};
use crate::judge::verdict::found::{Impact, OfLayer};
use crate::model::findings::Code;
use crate::model::promise::{self, OnSync};
use crate::model::record::{Layer, LayerKind};

pub(super) fn flaw(place: Place<'_>) -> Flaw {
    let record = place.record;
    let is_memory = |layer: &&Layer| {
        let on_sync =
            promise::filesystem(record.host.system(), &layer.name).map(|known| known.on_sync);
        layer
            .device
            .as_ref()
            .map_or(on_sync == Some(OnSync::InMemory), |device| device.in_memory)
    };
    let may_have_a_copy = |&(set, member): &(&Layer, &Layer)| match set.kind {
        LayerKind::Raid => member.role.is_none() && !set.bottom().iter().all(is_memory),
        LayerKind::Cache => member.role.is_some() && set.setting("mode") != Some("writeback"),
        // Where bcachefs has not told, the member may also be only a cache.
        LayerKind::Filesystem => {
            set.setting("copies")
                .map_or(set.name == "bcachefs", |copies| copies == "yes")
                && !set.bottom().iter().all(is_memory)
        }
        _ => false,
    };
    if let Some((set, _)) = place.ancestors().find(may_have_a_copy) {
        let cause = OfLayer::MemberInMemory(set.name.clone(), place.subject());
        return Impact::Unknown.of(Code::MemberInMemory, cause);
    }
    let role = place.role().map(str::to_owned);
    Impact::NotDurable.of(Code::InMemory, OfLayer::InMemory(role, place.subject()))
}
