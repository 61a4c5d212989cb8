//! Trying the calls other than the sync methods. Their refusal is no failure of the disk.

use std::fs::File;
use std::io;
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

/// The calls without which some engines cannot start. They are tried however short the time.
pub(super) fn try_essentials(
    host: &mut Host,
    work_dir: &mut WorkDir<'_>,
    log: &Path,
) -> Result<(), Fault> {
    let mut note = |feature: Feature, outcome: Result<(), Fault>| {
        let trial = answer(outcome.map(|()| Trial::yes()))?;
        host.features.insert(feature.to_string(), trial);
        Ok::<(), Fault>(())
    };
    work_dir.check_for_stop()?;
    note(Feature::SyncDir, files::sync_dir(&work_dir.path))?;
    let file = watched("open", || sys::open(log, sys::Open::default()))?;
    note(
        Feature::Mmap,
        optional("mmap", || sys::map_for_reading(&file, LENGTH)),
    )?;
    note(
        Feature::Lock,
        optional("locking", || sys::lock_in_every_way(&file)),
    )?;
    let [old, new] = [(); 2].map(|()| work_dir.new_path("trial"));
    watched("mkdir", || std::fs::create_dir(&old))?;
    note(
        Feature::RenameDir,
        optional("renaming", || std::fs::rename(&old, &new)),
    )
}

fn optional(call: &'static str, work: impl FnOnce() -> io::Result<()>) -> Result<(), Fault> {
    watched(call, || {
        work().map_err(fault::refusal_unless_storage_failed)
    })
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
    let mut note = |feature: Feature, outcome: Result<Trial, Fault>| {
        host.features.insert(feature.to_string(), answer(outcome)?);
        Ok::<(), Fault>(())
    };
    (work_dir.ask_to_write)(3 * LENGTH)?;
    note(Feature::Pread, read_back(&empty_file(work_dir)?))?;
    let file = empty_file(work_dir)?;
    let allocated = watched(sys::ALLOCATE_CALL, || sys::allocate(&file, LENGTH, false));
    note(Feature::Fallocate, allocated.map(|()| space_taken(&file)))?;
    let file = empty_file(work_dir)?;
    let allocated = watched(fault::POSIX_FALLOCATE, || {
        sys::posix_fallocate(&file, LENGTH)
    });
    note(
        Feature::PosixFallocate,
        allocated.map(|()| space_taken(&file)),
    )?;
    note(Feature::PosixFadvise, drop_from_cache(log))?;
    let hint = watched(WRITEBACK_HINT, || sys::sync_file_range(&file, 0..0, false));
    let on_zfs = Fault::unsupported("on ZFS, sync_file_range succeeds but starts no writing");
    note(
        Feature::WritebackHint,
        hint.and(if is_on_zfs {
            Err(on_zfs)
        } else {
            Ok(Trial::yes())
        }),
    )?;
    let file = empty_file(work_dir)?;
    note(
        Feature::CopyFileRange,
        watched(fault::COPY_RANGE, || {
            sys::copy_range(&source, &file, BLOCK as usize)
        })
        .map(|_| Trial::yes()),
    )?;
    let clone = work_dir.new_path("trial");
    note(
        Feature::Clone,
        watched(fault::CLONE, || sys::clone_file(&source, &clone)).map(|_| Trial::yes()),
    )?;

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

fn read_back(file: &File) -> Result<Trial, Fault> {
    const WRITTEN: &[u8] = b"syncprobe";
    watched(sys::PWRITE_CALL, || write_all_at(file, WRITTEN, BLOCK))?;
    let mut read = [0; WRITTEN.len()];
    watched("pread", || files::pread_all(file, &mut read, BLOCK))?;
    match read == WRITTEN {
        true => Ok(Trial::seen_to(Some("read back what was written"))),
        false => Err(Fault::Io("pread gave the wrong data".to_owned())),
    }
}

fn space_taken(file: &File) -> Trial {
    Trial::seen_to(
        sys::allocated_bytes(file).map(|bytes| match bytes >= LENGTH {
            true => "reserved the space",
            false => "the file shows no space reserved",
        }),
    )
}

fn drop_from_cache(log: &Path) -> Result<Trial, Fault> {
    let log = &watched("open", || sys::open(log, sys::Open::default()))?;
    let mut contents = vec![0; LENGTH as usize];
    watched("pread", || files::pread_all(log, &mut contents, 0))?;
    let is_cached = || sys::cached_share(log, LENGTH).ok().map(|share| share > 0.5);
    let was_cached = is_cached() == Some(true);
    watched(sys::ADVISE_CALL, || {
        sys::advise(log, 0..0, sys::Advice::DontNeed)
    })?;
    let seen = is_cached().filter(|_| was_cached);
    Ok(Trial::seen_to(seen.map(|is_cached| match is_cached {
        true => "none: the file stayed in memory",
        false => "dropped the file from memory",
    })))
}
