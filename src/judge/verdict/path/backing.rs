//! Whether a drive's word can be taken: that it writes through, or that a flush is done.

use super::assessment::Flaw;
use crate::judge::verdict::found::{Impact, OfDrive, OfLayer};
use crate::model::findings::Code;
use crate::model::promise::{self, Product};
use crate::model::record::{Drive, Record, Server, WriteCache};
use crate::model::systems::System;

/// `None` if it can.
pub(super) fn doubt(record: &Record, drive: &Drive) -> Option<Flaw> {
    let flaw = |code, doubt| Some(about(drive, Impact::Unknown, code, doubt));
    let decided_elsewhere = |doubt| flaw(Code::DecidedElsewhere, doubt);
    let cache_unknown =
        |doubt| flaw(Code::CacheUnknown, doubt).filter(|_| !record.run.cache_protected);
    match (promise::product(&drive.name, &drive.model), drive.server) {
        (Some(Product::WritesThrough(_)), _) => None,
        (_, Some(Server::HypervisorWithoutFlush)) => decided_elsewhere(OfDrive::TakesNoFlush),
        (Some(Product::DecidedBy(decider)), _) => decided_elsewhere(OfDrive::DecidedBy(decider)),
        (Some(Product::StorageSpace), _) => decided_elsewhere(OfDrive::StorageSpace),
        (_, Some(Server::Software)) => decided_elsewhere(OfDrive::Software),
        (None, Some(Server::Network)) => decided_elsewhere(OfDrive::UnknownServer),
        (_, Some(_)) if drive.write_cache == Some(WriteCache::WriteThrough) => {
            cache_unknown(OfDrive::WordOfASan)
        }
        // Source: Windows-driver-samples, storage/class/disk/src/pnp.c and disk.c.
        _ if record.host.system() == System::Windows && drive.write_cache.is_none() => {
            cache_unknown(OfDrive::CacheUnread)
        }
        _ => cache_unknown(OfDrive::CacheAssumed(drive.cache_assumed.clone()?)),
    }
}

pub(super) fn about(drive: &Drive, impact: Impact, code: Code, cause: OfDrive) -> Flaw {
    let (name, model) = (drive.name.clone(), drive.model.clone());
    impact.of(code, OfLayer::Drive(name, model, cause))
}
