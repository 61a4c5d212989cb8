//! The settings under which a ZFS dataset or a zvol ignores syncs.

use super::assessment::Flaw;
use super::cache::tunable_that_is_set;
use crate::judge::verdict::found::Impact::{NotDurable, Unknown};
use crate::judge::verdict::found::OfLayer;
use crate::model::findings::Code;
use crate::model::record::Layer;

pub(super) fn sync_property(layer: &Layer) -> Option<Flaw> {
    if let Some(tunable) = tunable_that_is_set(layer, &["replay_disable"]).cloned() {
        return Some(NotDurable.of(Code::SyncDisabled, OfLayer::ZfsDiscardsItsLog(tunable)));
    }
    match layer.setting("sync") {
        Some("disabled") => Some(NotDurable.of(Code::ZfsSyncDisabled, OfLayer::ZfsIgnoresSyncs)),
        Some(_) => None,
        None => Some(Unknown.of(Code::ZfsSyncUnknown, OfLayer::ZfsSyncUnread)),
    }
}
