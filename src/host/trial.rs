//! Trying each call in the directory: whether it works there, and what it is seen to do.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use super::Counter;
use crate::commit::{Committer, write_all_at};
use crate::record::{Answer, Effect, Host, Trial};
use crate::workload::Site;
use crate::workload::fault::{Fault, watched};
use crate::workload::files::{self, FULL_SYNC, FileState, call_of};
use crate::{Method, sys};

const BLOCK: u64 = 8192;
const MOST_COMMITS: u64 = 16;
const LENGTH: u64 = BLOCK * MOST_COMMITS;
/// On a slow drive, fewer commits will do once each has been seen to flush.
const LONG_ENOUGH: Duration = Duration::from_millis(10);

/// A trial that broke, as opposed to one that was refused.
pub(crate) struct Broken {
    /// The method that was being tried.
    pub method: Option<Method>,
    pub fault: Fault,
}

impl From<Fault> for Broken {
    fn from(fault: Fault) -> Self {
        Broken {
            method: None,
            fault,
        }
    }
}

/// Notes how busy the drives are without us.
pub(crate) fn listen(host: &mut Host, counter: &Counter, time: Duration) {
    if !counter.is_available() {
        return;
    }
    let start = Instant::now();
    if let (_, Some(counts)) = counter.during(|| std::thread::sleep(time)) {
        let seconds = start.elapsed().as_secs_f64();
        // One journal commit makes two flushes, and happens on the quietest machine.
        let flushes = if counts.flushes > 2 {
            counts.flushes
        } else {
            0
        };
        host.idle_flushes_per_s = Some((flushes as f64 / seconds).round());
        host.idle_bytes_per_s = Some((counts.bytes as f64 / seconds).round());
    }
}

/// Fills in `host.methods`, `host.features` and `host.direct_alignment`.
pub(crate) fn try_all(
    host: &mut Host,
    site: &mut Site<'_>,
    counter: &Counter,
) -> Result<(), Broken> {
    let log = site.new_path("trial");
    let file = files::create(&log)?;
    FileState::ZeroFilled.apply(&file, LENGTH, site.go_on)?;
    site.settling_sync = first_working_sync(&file)?;
    for &method in Method::ALL {
        let trial = answer(try_method(&log, method, site, counter));
        let trial = trial.map_err(|fault| Broken {
            method: Some(method),
            fault,
        })?;
        host.methods.insert(method.to_string(), trial);
    }
    // btrfs takes less than a block, by writing through the cache and then dropping the page.
    let least = if host.filesystem == "btrfs" { 4096 } else { 0 };
    let direct = answer(direct_alignment(&log, site, least).map(|alignment| {
        host.direct_alignment = Some(alignment);
        Trial::yes()
    }))?;
    host.features.insert("direct".to_owned(), direct);
    Ok(try_features(host, site, &log)?)
}

fn answer(outcome: Result<Trial, Fault>) -> Result<Trial, Fault> {
    match outcome {
        Err(Fault::Unsupported(reason)) => Ok(Trial::because(Answer::No, reason)),
        other => other,
    }
}

fn first_working_sync(file: &File) -> Result<Method, Broken> {
    for method in [FULL_SYNC, Method::Fsync, Method::Fdatasync] {
        match files::sync(file, method) {
            Ok(()) => return Ok(method),
            Err(Fault::Unsupported(_)) => {}
            Err(fault) => {
                return Err(Broken {
                    method: Some(method),
                    fault,
                });
            }
        }
    }
    Ok(Method::None)
}

fn try_method(
    log: &Path,
    method: Method,
    site: &mut Site<'_>,
    counter: &Counter,
) -> Result<Trial, Fault> {
    let mut committer = watched(call_of(method), || {
        Committer::open(log, method, sys::Open::default())
    })?;
    let (start, mut effect) = (Instant::now(), Effect::default());
    let (mut flushes, mut bytes, mut dirty) = (Some(0), Some(0), Some(0));
    let add = |total: Option<u64>, more: Option<u64>| Some(total? + more?);
    while effect.commits < MOST_COMMITS {
        (site.go_on)(BLOCK)?;
        let data = site.payloads(1, BLOCK as usize)[0].next(BLOCK as usize);
        let write = if method.syncs_each_write() {
            call_of(method)
        } else {
            "pwrite"
        };
        let (outcome, counts) = counter.during(|| {
            watched(write, || committer.write_at(data, effect.commits * BLOCK))?;
            watched(call_of(method), || committer.sync())
        });
        outcome?;
        effect.commits += 1;
        flushes = add(flushes, counts.map(|counts| counts.flushes));
        bytes = add(bytes, counts.map(|counts| counts.bytes));
        dirty = add(
            dirty,
            sys::dirty_pages(committer.file())
                .ok()
                .map(|pages| pages.min(1)),
        );
        let suspect = flushes.is_some_and(|flushes| flushes < effect.commits) || dirty > Some(0);
        if start.elapsed() >= LONG_ENOUGH && effect.commits >= if suspect { 8 } else { 2 } {
            break;
        }
    }
    site.settle_file(committer.file())?;
    let effect = Effect {
        flushes,
        bytes_sent: bytes,
        left_dirty: dirty,
        ..effect
    };
    Ok(Trial {
        effect: Some(effect),
        ..Trial::yes()
    })
}

/// The smallest direct write that is taken and really goes round the cache.
///
/// Success alone proves nothing: tmpfs takes any direct write, and keeps it in memory.
fn direct_alignment(log: &Path, site: &mut Site<'_>, least: u64) -> Result<u64, Fault> {
    let how = sys::Open {
        direct: true,
        ..sys::Open::default()
    };
    let file = watched("opening for direct I/O", || sys::open(log, how))?;
    let mut refusal = Fault::unsupported(
        "direct I/O is accepted here, but the data still stays in the page cache",
    );
    for size in (9..=16)
        .map(|power| 1u64 << power)
        .filter(|&size| size >= least)
    {
        (site.go_on)(size)?;
        let _ = sys::evict(log);
        let data = site.payloads(1, size as usize)[0].next(size as usize);
        match watched("a direct write", || write_all_at(&file, data, size)) {
            Ok(()) => {
                let buffered = sys::cached_share(&file, LENGTH).is_ok_and(|share| share > 0.0);
                site.settle_file(&file)?;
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

fn try_features(host: &mut Host, site: &mut Site<'_>, log: &Path) -> Result<(), Fault> {
    let source = watched("open", || File::open(log))?;
    let empty_file = |site: &mut Site<'_>| files::create(&site.new_path("trial"));
    let mut note = |name: &str, outcome: Result<(), Fault>| {
        let trial = answer(outcome.map(|()| Trial::yes()))?;
        host.features.insert(name.to_owned(), trial);
        Ok::<(), Fault>(())
    };
    (site.go_on)(3 * LENGTH)?;
    let file = empty_file(site)?;
    note(
        "fallocate",
        watched(sys::ALLOCATE_CALL, || sys::allocate(&file, LENGTH, false)),
    )?;
    let file = empty_file(site)?;
    note(
        "posix_fallocate",
        watched("posix_fallocate", || sys::posix_fallocate(&file, LENGTH)),
    )?;
    note(
        "posix_fadvise",
        watched(sys::ADVISE_CALL, || {
            sys::advise(&file, 0..0, sys::Advice::DontNeed)
        }),
    )?;
    let hint = watched("sync_file_range", || {
        sys::sync_file_range(&file, 0..0, false)
    });
    let on_zfs = Fault::unsupported("on ZFS, sync_file_range succeeds but starts no writing");
    note(
        "writeback_hint",
        hint.and_then(|()| {
            if host.filesystem == "zfs" {
                Err(on_zfs)
            } else {
                Ok(())
            }
        }),
    )?;
    let file = empty_file(site)?;
    note(
        "copy_file_range",
        watched("copy_file_range", || {
            sys::copy_range(&source, &file, BLOCK as usize)
        })
        .map(drop),
    )?;
    let clone = site.new_path("trial");
    note(
        "clone",
        watched("cloning", || sys::clone_file(&source, &clone)).map(drop),
    )?;

    let emulated = sys::EMULATES_POSIX_FALLOCATE && host.feature("fallocate") == Answer::No;
    if let Some(trial) = host
        .features
        .get_mut("posix_fallocate")
        .filter(|trial| emulated && trial.answer == Answer::Yes)
    {
        trial.reason = Some(
            "emulated: this filesystem has no fallocate, so the C library writes to every block"
                .to_owned(),
        );
    }
    Ok(())
}
