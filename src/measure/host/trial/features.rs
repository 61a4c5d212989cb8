//! Trying the calls that an engine can do without. An error from one never counts as a failure of
//! the disk.

use std::fs::File;
use std::path::Path;

use super::{BLOCK, LENGTH, answer};
use crate::durable::commit::write_all_at;
use crate::measure::fault::{self, Fault, WRITEBACK_HINT, watched};
use crate::measure::files;
use crate::measure::work_dir::WorkDir;
use crate::model::record::{Feature, Host, Trial};
use crate::{Answer, sys};

/// Fills in `host.direct_alignment`, and whether direct I/O works.
pub(super) fn try_direct(
    host: &mut Host,
    work_dir: &mut WorkDir<'_>,
    log: &Path,
) -> Result<(), Fault> {
    // btrfs takes less than a block, by writing through the cache and then dropping the page.
    let least = if host.storing_filesystem() == "btrfs" {
        4096
    } else {
        0
    };
    let direct = answer(direct_alignment(log, work_dir, least).map(|alignment| {
        host.direct_alignment = Some(alignment);
        Trial::yes()
    }))?;
    host.features.insert(Feature::Direct.to_string(), direct);
    Ok(())
}

/// The smallest direct write that is taken and really goes round the cache.
///
/// Success alone proves nothing: tmpfs takes any direct write, and keeps it in memory.
fn direct_alignment(log: &Path, work_dir: &mut WorkDir<'_>, least: u64) -> Result<u64, Fault> {
    let how = sys::Open {
        direct: true,
        ..sys::Open::default()
    };
    let file = watched(fault::OPEN_DIRECT, || sys::open(log, how))?;
    let mut refusal = Fault::unsupported(
        "direct I/O is accepted here, but the data still stays in the page cache",
    );
    for size in (9..=16)
        .map(|power| 1u64 << power)
        .filter(|&size| size >= least)
    {
        (work_dir.ask_to_write)(size)?;
        let _ = sys::evict(log);
        let data = work_dir.payloads(1, size as usize)[0].next(size as usize);
        match watched("a direct write", || {
            write_all_at(&file, data, size).map_err(fault::refusal_unless_storage_failed)
        }) {
            Ok(()) => {
                let buffered = sys::cached_share(&file, LENGTH).is_ok_and(|share| share > 0.0);
                work_dir.settle_file(&file)?;
                if !buffered {
                    return Ok(size);
                }
            }
            Err(fault @ Fault::Unsupported(_)) => refusal = fault,
            Err(fault) => return Err(fault),
        }
    }
    Err(refusal)
}

/// Fills in the rest of `host.features`.
pub(super) fn try_others(
    host: &mut Host,
    work_dir: &mut WorkDir<'_>,
    log: &Path,
) -> Result<(), Fault> {
    let source = watched("open", || File::open(log))?;
    let empty_file = |work_dir: &mut WorkDir<'_>| files::create(&work_dir.new_path("trial"));
    let is_on_zfs = host.storing_filesystem() == "zfs";
    let mut note = |feature: Feature, outcome: Result<(), Fault>| {
        let trial = answer(outcome.map(|()| Trial::yes()))?;
        host.features.insert(feature.to_string(), trial);
        Ok::<(), Fault>(())
    };
    (work_dir.ask_to_write)(3 * LENGTH)?;
    let file = empty_file(work_dir)?;
    note(
        Feature::Fallocate,
        watched(sys::ALLOCATE_CALL, || sys::allocate(&file, LENGTH, false)),
    )?;
    let file = empty_file(work_dir)?;
    note(
        Feature::PosixFallocate,
        watched(fault::POSIX_FALLOCATE, || {
            sys::posix_fallocate(&file, LENGTH)
        }),
    )?;
    note(
        Feature::PosixFadvise,
        watched(sys::ADVISE_CALL, || {
            sys::advise(&file, 0..0, sys::Advice::DontNeed)
        }),
    )?;
    let hint = watched(WRITEBACK_HINT, || sys::sync_file_range(&file, 0..0, false));
    let on_zfs = Fault::unsupported("on ZFS, sync_file_range succeeds but starts no writing");
    note(
        Feature::WritebackHint,
        hint.and(if is_on_zfs { Err(on_zfs) } else { Ok(()) }),
    )?;
    let file = empty_file(work_dir)?;
    note(
        Feature::CopyFileRange,
        watched(fault::COPY_RANGE, || {
            sys::copy_range(&source, &file, BLOCK as usize)
        })
        .map(drop),
    )?;
    let clone = work_dir.new_path("trial");
    note(
        Feature::Clone,
        watched(fault::CLONE, || sys::clone_file(&source, &clone)).map(drop),
    )?;
    work_dir.check_for_stop()?;
    note(Feature::SyncDir, files::sync_dir(&work_dir.path))?;

    let emulated = sys::EMULATES_POSIX_FALLOCATE && host.feature(Feature::Fallocate) == Answer::No;
    if let Some(trial) = host
        .features
        .get_mut(Feature::PosixFallocate.name())
        .filter(|trial| emulated && trial.answer == Answer::Yes)
    {
        trial.reason = Some(
            "emulated: this filesystem has no fallocate, so the C library writes to every block"
                .to_owned(),
        );
    }
    Ok(())
}
