//! A device that takes flushes: they were observed, it needs none, or they cannot be counted.

use super::assessment::{Assessment, Flaw, Place, Support};
use super::cache::{self, cache_of};
use super::{backing, memory, pool};
use crate::Method;
use crate::judge::verdict::counts::{flushes_in, is_far_too_few, keeps_up, was_busy, was_flushed};
use crate::judge::verdict::found::{Cache, Impact, OfCommits, OfDrive, OfLayer};
use crate::model::findings::Code;
use crate::model::promise::{self, OnSync, Product};
use crate::model::record::{Drive, Effect, Layer, LayerKind, Record};
use crate::model::systems::System;

/// Amazon's, Google's (SCSI and NVMe) and Azure's. Windows cuts an NVMe model to 16 letters.
const INSTANCE_STORAGE: &[&str] = &[
    "instance storage",
    "amazon ec2 nvme",
    "ephemeraldisk",
    "nvme_card",
    "nvme direct disk",
    "microsoft nvme d",
];

pub(super) fn assess(place: Place<'_>) -> Assessment {
    let unknown = Drive::named(&place.layer.name);
    let drive = place.layer.device.as_ref().unwrap_or(&unknown);
    if drive.in_memory || promise::product(&drive.name, &drive.model) == Some(Product::InMemory) {
        return Assessment::of(Err(memory::flaw(place)));
    }
    let is_drive = place.layer.kind == LayerKind::Drive;
    let host = &place.record.host;
    // Linux tells this of each drive, so that a guest's own drive is not taken for virtual.
    let is_in_a_guest =
        host.virtual_machine == Some(true) && !host.system().facts().has_linux_kernel;
    let doubt = backing::doubt(place.record, drive).filter(|_| is_drive);
    let mut assessment = Assessment::of(flushes(place, drive));
    let note = match doubt {
        Some(_) => {
            assessment.support = None;
            doubt
        }
        None => (is_drive && (drive.is_virtual || is_in_a_guest)).then(|| virtual_disk(drive)),
    };
    assessment.and([cache::dropped_flushes(place), note, instance_storage(drive)])
}

fn flushes(place: Place<'_>, drive: &Drive) -> Result<Support, Flaw> {
    let Place {
        record,
        layer,
        above,
    } = place;
    let cache = cache_of(layer);
    if above
        .last()
        .is_some_and(|head| head.kind == LayerKind::Multipath)
    {
        return Ok(Support::AnotherPath);
    }
    let is_an_image = layer.kind == LayerKind::Image;
    if is_an_image && record.host.system() == System::Macos {
        return Err(Impact::Unknown.of(Code::NotPromised, OfLayer::DiskImage));
    }
    if cache == Cache::None {
        return Ok(match promise::product(&drive.name, &drive.model) {
            Some(Product::WritesThrough(source)) => Support::AnswersWhenStored(source),
            _ => Support::SaysItWritesThrough,
        });
    }
    let trials = trials(record);
    let shortest = (trials.iter())
        .filter(|trial| fell_short(place, &drive.name, trial))
        .max_by_key(|trial| is_far_too_few(flushes_in(trial, &drive.name), trial.commits));
    let flushed = (trials.iter()).find(|trial| has_its_flushes(place, &drive.name, trial));
    if let (None, Some(trial)) = (shortest, flushed.filter(|_| !was_busy(&record.host))) {
        let flushes = counted(trial, &drive.name);
        return Ok(Support::FlushesSeen {
            flushes,
            is_an_image,
        });
    }
    if record.run.cache_protected && !matches!(cache, Cache::InMemory(_)) {
        return Ok(Support::OperatorsWord);
    }
    // That layer's own finding says what this means.
    let source = above.iter().rposition(|it| cache::syncs_each_write(it));
    let mut on_the_way = above[source.unwrap_or(0)..].iter().chain([&layer]);
    if on_the_way.any(|layer| cache::flushes_off(layer).is_some()) {
        return Ok(Support::SentNoFlushes);
    }
    if let Some(trial) = shortest {
        return missing_flushes(place, drive, trial);
    }
    Ok(match flushed {
        _ if !drive.counts_flushes => Support::HasNoCounter,
        _ if !trials.iter().any(|it| it.devices.contains_key(&drive.name)) => Support::NotCounted,
        Some(_) => Support::Busy,
        None => Support::SentNoCommits,
    })
}

/// The trials of the calls that every engine relies on.
fn trials(record: &Record) -> Vec<&Effect> {
    let host = &record.host;
    let methods = [Method::Fdatasync, Method::Fsync].into_iter();
    methods
        .filter_map(|method| host.effect(method.name()))
        .chain(&host.growing_log)
        .collect()
}

fn has_its_flushes(place: Place<'_>, device: &str, trial: &Effect) -> bool {
    keeps_up(
        flushes_in(trial, device),
        pool::commits_due(place, device, trial),
    )
}

/// Whether the device was sent the commits' data, and not a flush for each. A journal takes part
/// in only some commits, so it falls short only with no flush at all.
fn fell_short(place: Place<'_>, device: &str, trial: &Effect) -> bool {
    let due = Effect {
        commits: pool::commits_due(place, device, trial),
        ..Effect::default()
    };
    let lacks_flushes = match place.role() {
        Some("journal" | "log") => flushes_in(trial, device) == 0,
        _ => !keeps_up(flushes_in(trial, device), due.commits),
    };
    let counts = trial.devices.get(device);
    due.commits > 0 && lacks_flushes && counts.is_some_and(|counts| due.is_fair_share(counts.bytes))
}

fn counted(trial: &Effect, device: &str) -> OfCommits {
    let (count, commits) = (flushes_in(trial, device), trial.commits);
    OfCommits { count, commits }
}

fn missing_flushes(place: Place<'_>, drive: &Drive, trial: &Effect) -> Result<Support, Flaw> {
    let name = &drive.name;
    let is_served = |layer: &&Layer| match layer.counted_device() {
        Some(device) => cache_of(layer) == Cache::None || was_flushed(trial, &device.name),
        None => true,
    };
    let has_a_served_member = |set: &Layer| {
        let members = set.first_on_each_branch(&|layer| layer.counted_device().is_some());
        members.iter().any(is_served)
    };
    let has_fua = drive.fua == Some(true);

    let set_with_a_log = place
        .ancestors()
        .find(|(set, member)| commits_without(set, member) && has_a_served_member(set));
    if let Some((set_with_a_log, _)) = set_with_a_log {
        return Ok(Support::OtherMembersCommit(set_with_a_log.name.clone()));
    }
    let integrity = place
        .above
        .iter()
        .find(|layer| layer.kind == LayerKind::Integrity);
    if let Some(integrity) = integrity.filter(|_| has_fua) {
        return Ok(Support::UsesFua(integrity.name.clone()));
    }
    let flushes = flushes_in(trial, name);
    // A layer whose ways are not known may use FUA, or keep the commits on another member.
    let is_of_unknown_kind = |layer: &Layer| match layer.kind {
        LayerKind::Filesystem => promise::filesystem(place.record.host.system(), &layer.name)
            .is_none_or(|known| matches!(known.on_sync, OnSync::DecidedBy(_))),
        kind => kind == LayerKind::Mapped,
    };
    let may_be_harmless = (place.above.iter())
        .any(|set| is_of_unknown_kind(set) && (has_fua || has_a_served_member(set)));
    let cause = OfLayer::FewFlushes(name.clone(), counted(trial, name));
    match may_be_harmless || !is_far_too_few(flushes, pool::commits_due(place, name, trial)) {
        true => Err(Impact::Unknown.of(Code::FlushUnseen, cause)),
        false => Err(Impact::NotDurable.of(Code::NoFlush, cause)),
    }
}

/// Whether `set` can make a commit durable without flushing `member`.
fn commits_without(set: &Layer, member: &Layer) -> bool {
    let has_a_log = set.option(&["data=journal"]).is_some()
        || set.setting("consistency_policy") == Some("journal");
    match (set.kind, &member.role) {
        (LayerKind::Cache, Some(_)) => set.setting("mode") != Some("writeback"),
        (LayerKind::Cache | LayerKind::Thin, None) => true,
        (_, role) => role.is_none() && has_a_log,
    }
}

fn instance_storage(drive: &Drive) -> Option<Flaw> {
    let model = drive.model.to_lowercase();
    // Google's persistent disks are `nvme_card-pd`.
    let is_local =
        INSTANCE_STORAGE.iter().any(|mark| model.contains(mark)) && !model.ends_with("-pd");
    let is_temporary = drive.is_temporary;
    let cause = OfDrive::InstanceStorage { is_temporary };
    (is_local || is_temporary)
        .then(|| backing::about(drive, Impact::Warning, Code::InstanceStorage, cause))
}

fn virtual_disk(drive: &Drive) -> Flaw {
    let cause = OfDrive::Virtual(drive.write_cache);
    backing::about(drive, Impact::Note, Code::VirtualDisk, cause)
}
