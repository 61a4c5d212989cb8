//! Trying each call in the directory: whether it works there, and what it is seen to do.

mod features;

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use super::Counter;
use crate::durable::commit::Committer;
use crate::measure::fault::{self, Fault, watched};
use crate::measure::files::{self, call_of};
use crate::measure::work_dir::WorkDir;
use crate::model::promise::Reach;
use crate::model::record::{Effect, Host, Trial};
use crate::model::workloads::commit::FileState;
use crate::support::pauses;
use crate::{Answer, DEFAULT_METHOD, Method, sys};

const BLOCK: u64 = Effect::COMMIT_BYTES;
const MOST_COMMITS: u64 = 16;
const LENGTH: u64 = BLOCK * MOST_COMMITS;
/// What a verdict needs before it blames a method.
const COMMITS_IF_SUSPECT: u64 = 8;
/// On a slow drive, two commits will do once each has been seen to flush. On a very slow one, one.
const SLOW: Duration = Duration::from_millis(10);
const VERY_SLOW: Duration = Duration::from_millis(100);

/// What the trials and the run's budget tell each other.
pub(crate) struct Schedule<'a> {
    /// Whether there is time for this method, or with `None` for the other trials.
    pub has_time_for: &'a dyn Fn(Option<Method>) -> bool,
    /// Told how long a whole-file sync is likely to take.
    pub expect_syncs_of: &'a dyn Fn(Duration),
}

/// A trial that broke, as opposed to one that was refused.
pub(crate) struct Broken {
    /// The method that was being tried.
    pub method: Option<Method>,
    pub fault: Fault,
}

impl Broken {
    fn by(method: Method, fault: Fault) -> Self {
        Broken {
            method: Some(method),
            fault,
        }
    }
}

impl From<Fault> for Broken {
    fn from(fault: Fault) -> Self {
        Broken {
            method: None,
            fault,
        }
    }
}

/// Fills in what each call does in the directory. What a verdict needs most comes first, in case
/// the time runs out.
pub(crate) fn try_all(
    host: &mut Host,
    work_dir: &mut WorkDir<'_>,
    counter: &Counter,
    schedule: &Schedule<'_>,
) -> Result<(), Broken> {
    let log = work_dir.new_path("trial");
    let file = files::create(&log)?;
    FileState::ZeroFilled.apply(&file, LENGTH, work_dir.ask_to_write)?;
    let (settling_sync, first_sync) = timed(|| files::first_working_sync(&file));
    work_dir.settling_sync = settling_sync.map_err(|(method, fault)| Broken::by(method, fault))?;
    host.first_sync_ns = first_sync.map(|time| time.as_nanos() as u64);
    let first_sync = first_sync.unwrap_or_default();
    (schedule.expect_syncs_of)(first_sync / 2);

    let mut methods = Method::ALL.to_vec();
    methods.sort_by_key(|&method| (method != DEFAULT_METHOD, !is_essential(method)));
    for method in methods {
        let is_optional = method.facts().is_built && !is_essential(method);
        let trial = if !is_optional || (schedule.has_time_for)(Some(method)) {
            try_method(host, &log, method, work_dir, counter)?
        } else {
            Trial::because(
                Answer::Unknown,
                "not tried, since the drive is too slow for the time allowed",
            )
        };
        let range_ns = trial
            .effect
            .as_ref()
            .map(|effect| effect.range_ns.unwrap_or_default());
        host.methods.insert(method.to_string(), trial);
        if let Some((shortest_ns, _)) = range_ns.filter(|_| method == DEFAULT_METHOD) {
            // A whole-file sync takes two flushes where an overwrite takes one.
            (schedule.expect_syncs_of)(first_sync.min(2 * Duration::from_nanos(shortest_ns)));
            if counter.devices() > 1 {
                let growing = work_dir.new_path("trial");
                files::create(&growing)?;
                host.growing_log = try_method(host, &growing, method, work_dir, counter)?.effect;
            }
        }
    }
    features::try_essentials(host, work_dir, &log)?;
    let has_time = (schedule.has_time_for)(None);
    // The verdict needs this trial to tell a sync that does nothing from journalled data.
    let left_dirty = |&method: &Method| host.left_pages_dirty(method).is_some();
    if has_time || Method::ALL.iter().any(left_dirty) {
        features::try_direct(host, work_dir, &log)?;
    }
    if has_time {
        features::try_others(host, work_dir, &log)?;
    }
    Ok(())
}

fn answer(outcome: Result<Trial, Fault>) -> Result<Trial, Fault> {
    match outcome {
        Err(Fault::Unsupported(reason)) => Ok(Trial::because(Answer::No, reason)),
        other => other,
    }
}

/// The time is `None` if the process was paused meanwhile.
fn timed<T>(work: impl FnOnce() -> T) -> (T, Option<Duration>) {
    let ((result, time), was_paused) = pauses::during(|| {
        let start = Instant::now();
        (work(), start.elapsed())
    });
    (result, Some(time).filter(|_| !was_paused))
}

/// Every engine relies on these. Of any other method, an odd error at its first use is a refusal.
fn is_essential(method: Method) -> bool {
    method.facts().is_built && [DEFAULT_METHOD, Method::Fsync, Method::Fdatasync].contains(&method)
}

fn try_method(
    host: &Host,
    log: &Path,
    method: Method,
    work_dir: &mut WorkDir<'_>,
    counter: &Counter,
) -> Result<Trial, Broken> {
    let leaves_work = host.promise(method).reach != Reach::Flushed;
    let mut trial = || {
        let open = || Committer::open(log, method, sys::Open::default());
        let mut committer = match is_essential(method) {
            true => watched("open", open),
            false => watched(call_of(method), || {
                open().map_err(fault::refusal_unless_storage_failed)
            }),
        }?;
        let effect = commit_a_few(&mut committer, method, work_dir, counter)?;
        if leaves_work {
            work_dir
                .settle_file(committer.file())
                .map_err(Fault::after_success)?;
        }
        Ok(Trial {
            effect: Some(effect),
            ..Trial::yes()
        })
    };
    answer(trial()).map_err(|fault| Broken::by(method, fault))
}

fn commit_a_few(
    committer: &mut Committer,
    method: Method,
    work_dir: &mut WorkDir<'_>,
    counter: &Counter,
) -> Result<Effect, Fault> {
    let write_call = if method.waits_in_write() {
        call_of(method)
    } else {
        "pwrite"
    };
    let mut effect = Effect {
        flushes: Some(0),
        bytes_sent: Some(0),
        left_dirty: Some(0),
        waited: Some(0),
        ..Effect::default()
    };
    let add = |total: Option<u64>, more: Option<u64>| Some(total? + more?);
    let thread = File::open("/proc/thread-self/status").ok();
    let start = pauses::Stopwatch::start();
    while effect.commits < MOST_COMMITS {
        match (work_dir.ask_to_write)(BLOCK) {
            // Out of time. Commits that were seen to reach the drives are evidence all the same.
            Err(Fault::Stopped)
                if effect.commits > 0
                    && effect
                        .bytes_sent
                        .is_some_and(|bytes| effect.is_fair_share(bytes)) =>
            {
                break;
            }
            outcome => outcome?,
        }
        let data = work_dir.payloads(1, BLOCK as usize)[0].next(BLOCK as usize);
        let is_optional = effect.commits == 0 && !is_essential(method);
        let explain = |error| {
            if is_optional {
                fault::refusal_unless_storage_failed(error)
            } else {
                error
            }
        };
        let switches_before = thread.as_ref().and_then(switches);
        let ((outcome, time), traffic) = counter.during(|| {
            timed(|| {
                watched(write_call, || {
                    committer
                        .write_last(data, effect.commits * BLOCK)
                        .map_err(explain)
                })?;
                watched(call_of(method), || committer.sync().map_err(explain))
            })
        });
        let switches = switches_before.zip(thread.as_ref().and_then(switches));
        outcome.map_err(|fault| {
            if effect.commits > 0 {
                fault.after_success()
            } else {
                fault
            }
        })?;

        effect.commits += 1;
        effect.flushes = add(effect.flushes, traffic.total.map(|total| total.flushes));
        effect.bytes_sent = add(effect.bytes_sent, traffic.total.map(|total| total.bytes));
        effect.left_dirty = add(effect.left_dirty, is_dirty(committer.file()));
        effect.waited = add(
            effect.waited,
            switches.map(|(before, after)| u64::from(after > before)),
        );
        for (name, counts) in traffic.devices {
            *effect.devices.entry(name).or_default() += counts;
        }
        if let Some(ns) = time.map(|time| time.as_nanos() as u64) {
            let (shortest, longest) = effect.range_ns.unwrap_or((ns, ns));
            effect.range_ns = Some((shortest.min(ns), longest.max(ns)));
        }
        let enough = match start.elapsed() {
            elapsed if elapsed < SLOW => MOST_COMMITS,
            _ if is_suspect(&effect, counter) => COMMITS_IF_SUSPECT,
            elapsed if elapsed < VERY_SLOW => 2,
            _ => 1,
        };
        if effect.commits >= enough {
            break;
        }
    }
    Ok(effect)
}

/// How often the thread with this `status` file has given up the processor.
fn switches(status: &File) -> Option<u64> {
    let mut text = [0; 16 << 10];
    let length = sys::pread(status, &mut text, 0).ok()?;
    let text = String::from_utf8_lossy(&text[..length]);
    let count = |kind| {
        text.split_once(kind)?
            .1
            .split_whitespace()
            .next()?
            .parse::<u64>()
            .ok()
    };
    Some(count("\nvoluntary_ctxt_switches:")? + count("\nnonvoluntary_ctxt_switches:")?)
}

/// 1 or 0, where the OS tells.
fn is_dirty(file: &File) -> Option<u64> {
    sys::dirty_pages(file).ok().map(|pages| pages.min(1))
}

/// Whether anything so far suggests that the commits are not being stored.
fn is_suspect(effect: &Effect, counter: &Counter) -> bool {
    let sent_too_little = effect
        .bytes_sent
        .is_some_and(|bytes| !effect.is_fair_share(bytes));
    let lacks_flushes = effect.devices.iter().any(|(name, counts)| {
        counter.needs_flushes(name) && counts.bytes > 0 && counts.flushes < effect.commits
    });
    let is_dirty = effect.left_dirty.is_some_and(|commits| commits > 0);
    sent_too_little || lacks_flushes || is_dirty || effect.waited == Some(0)
}
