//! Notes on the conditions of a run, which bear on its figures and not on safety.

use super::effect;
use crate::model::findings::Code;
use crate::model::record::{Ending, Finding, Host, Record, Sample, Severity, Status};
use crate::model::workloads::Workload;
use crate::stats::median;
use crate::support::units::{self, MIB};

const BUSY_BYTES_PER_S: f64 = 10.0 * MIB as f64;
/// A share of the run.
const BUSY_CPU_WAIT: f64 = 0.2;
/// A share of the processor time that the machine wanted.
const NOISY_STEAL: f64 = 0.1;
/// Stretches of a run that differ by this factor are drift.
const DRIFT: f64 = 1.5;
const BURST: f64 = 3.0;
const LEAST_WINDOW: usize = 4;

pub(super) fn findings(record: &Record) -> Vec<Finding> {
    let mut findings = neighbours(&record.host);
    findings.extend(busy_processors(record));
    findings.extend(noisy_host(record));
    findings.extend(cut_short(record));
    findings.extend(drift(record));
    findings.extend(paused(record));
    findings
}

/// What is known before measuring about others who use the same storage, or who limit our use.
pub(crate) fn neighbours(host: &Host) -> Vec<Finding> {
    let bytes = host.idle_bytes_per_s.unwrap_or(0.0);
    let already_busy = (effect::was_busy(host) || bytes >= BUSY_BYTES_PER_S).then(|| {
        Finding::new(
            Severity::Note,
            Code::Busy,
            "The drive is busy with other work, which these measurements compete with.",
            format!(
                "While syncprobe was idle it received {} flushes and {} a second.",
                units::count(host.idle_flushes_per_s.unwrap_or(0.0) as u64),
                units::size(bytes as u64)
            ),
            "Run when it is quiet, for truer figures and so that our flushes can be told from the others'.",
        )
    });
    let inside = host.inside_engine.as_ref().map(|engine| {
        Finding::new(
            Severity::Note,
            Code::InsideDataDirectory,
            format!("The directory is inside a data directory of {engine}."),
            "The engine's own files are in it or above it. None was touched.",
            "Nothing is needed: the scratch files lie beside the data directory, or where the engine and its backups pass them over.",
        )
    });
    let limited = host.write_limit.map(|limit| {
        Finding::new(
            Severity::Note,
            Code::WriteLimit,
            format!(
                "A cgroup limits writing to {} a second, so the figures may describe that and not the drive.",
                units::size(limit)
            ),
            "The limit is in io.max, or in blkio.throttle.write_bps_device.",
            "Measure under the limit that the database will have. Less is measured within --time.",
        )
    });
    already_busy
        .into_iter()
        .chain(inside)
        .chain(limited)
        .collect()
}

fn paused(record: &Record) -> Option<Finding> {
    (record.run.pauses > 0).then(|| {
        Finding::new(
            Severity::Note,
            Code::Paused,
            "syncprobe was stopped or frozen for a while, and what it was timing then is left out.",
            format!(
                "That happened {} time(s), as it does with Ctrl-Z, `docker pause` or a suspended machine.",
                record.run.pauses
            ),
            "Nothing is needed, unless nobody paused it: a database would have stalled too.",
        )
    })
}

fn busy_processors(record: &Record) -> Option<Finding> {
    let share = record.run.cpu_wait_share?;
    (share >= BUSY_CPU_WAIT).then(|| {
        Finding::new(
            Severity::Note,
            Code::BusyCpu,
            "The processors are busy with other work, which slows every method and can make different ones tie.",
            format!("syncprobe spent up to {:.0}% of its time waiting for a processor.", share.min(1.0) * 100.0),
            "Run when the machine is quiet.",
        )
    })
}

fn noisy_host(record: &Record) -> Option<Finding> {
    let share = record.run.steal_share?;
    (share >= NOISY_STEAL).then(|| {
        Finding::new(
            Severity::Note,
            Code::NoisyHost,
            "The host is noisy: other guests took this machine's processors, so the figures are less certain and another run may differ.",
            format!(
                "Steal time was {:.0}% of the processor time that the machine wanted.",
                share.min(1.0) * 100.0
            ),
            "Run again at another time, or on a machine with processors of its own.",
        )
    })
}

fn cut_short(record: &Record) -> Option<Finding> {
    let skipped = record
        .cells
        .iter()
        .filter(|cell| cell.status == Status::Skipped)
        .count();
    let (code, message, remedy) = match record.run.ended {
        Ending::Time if skipped > 0 => (
            Code::OutOfTime,
            "The time ran out before everything was measured.",
            "Give it a longer --time.",
        ),
        Ending::MaxWrite => (
            Code::MaxWrite,
            "The limit on writing cut the run short.",
            "Raise --max-write.",
        ),
        Ending::Interrupted => (
            Code::Interrupted,
            "The run was interrupted.",
            "Run it again to the end.",
        ),
        Ending::NoSpace => (
            Code::NoSpace,
            "Space ran out during the run.",
            "Free some space, or raise the quota.",
        ),
        Ending::Failed if !record.run.storage_failed => (
            Code::Stopped,
            "The run could not go on.",
            "Remove that cause and run again.",
        ),
        Ending::Complete | Ending::Time | Ending::Failed | Ending::Newer(_) => return None,
    };
    let trouble = record
        .run
        .trouble
        .as_ref()
        .map(|trouble| format!(" The cause: {trouble}."));
    let evidence = format!(
        "After {} and {} written, {skipped} of {} cases had not been measured.{}",
        units::nanos(record.run.elapsed_ms as f64 * 1e6),
        units::size(record.run.bytes_written),
        record.cells.len(),
        trouble.unwrap_or_default()
    );
    Some(Finding::new(
        Severity::Note,
        code,
        message,
        evidence,
        remedy,
    ))
}

/// Follows the default method's best-sampled cell through the run.
fn drift(record: &Record) -> Vec<Finding> {
    let of_default = record
        .measured(Workload::Commit)
        .filter(|cell| cell.params.method() == Some(record.default_method()));
    let Some(cell) = of_default.max_by_key(|cell| cell.samples.len()) else {
        return Vec::new();
    };
    let window = (cell.samples.len() / 8).max(LEAST_WINDOW);
    let rate = |samples: &[Sample]| median(samples.iter().map(Sample::ops_per_s));
    let rates: Vec<f64> = cell.samples.chunks_exact(window).filter_map(rate).collect();
    let most = |rates: &[f64]| rates.iter().copied().fold(0.0, f64::max);
    let (fastest, slowest) = (
        most(&rates),
        rates.iter().copied().fold(f64::INFINITY, f64::min),
    );
    let [high, low] = [fastest, slowest].map(units::three_figures);
    let mut findings = Vec::new();
    if rates.len() >= 3 && fastest >= DRIFT * slowest {
        findings.push(Finding::new(
            Severity::Note,
            Code::Drift,
            "The storage's speed drifted during the run. Comparisons between methods still hold, but the rates themselves vary.",
            format!("{} ranged from {low} to {high} commits a second.", record.default_method()),
            "Plan capacity on the slower figure.",
        ));
    }
    let (opening, later) = (
        rate(&cell.samples[..LEAST_WINDOW.min(cell.samples.len())]),
        most(&rates[rates.len() / 2..]),
    );
    if let Some(opening) = opening.filter(|&opening| rates.len() >= 3 && opening >= BURST * later) {
        findings.push(Finding::new(
            Severity::Note,
            Code::BurstCredit,
            "The storage started fast, slowed down and stayed slow, as when burst credit runs out.",
            format!(
                "It began at {} commits a second, and in the second half never passed {}.",
                units::three_figures(opening),
                units::three_figures(later)
            ),
            "Plan on the later figure, and check the volume's provisioned rate.",
        ));
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::record::synthetic::Synthetic;

    fn has(code: Code, change: impl FnOnce(&mut Record)) -> bool {
        let machine = Synthetic::new("linux").commits(&[(crate::Method::Fdatasync, 100.0)]);
        let findings = machine.edit(change).judged().verdict.findings;
        findings.iter().any(|finding| finding.code == code)
    }

    #[test]
    fn a_run_that_waited_for_a_processor_says_so() {
        let waited = |share| {
            has(Code::BusyCpu, |record| {
                record.run.cpu_wait_share = Some(share)
            })
        };
        assert!(waited(0.5) && !waited(0.05));
    }

    #[test]
    fn a_host_that_steals_a_tenth_of_the_time_is_noisy() {
        let stolen = |share| has(Code::NoisyHost, |record| record.run.steal_share = share);
        assert!(stolen(Some(0.14)) && !stolen(Some(0.02)) && !stolen(None));
    }

    #[test]
    fn a_limit_on_writing_is_named() {
        let limited = |limit| has(Code::WriteLimit, |record| record.host.write_limit = limit);
        assert!(limited(Some(MIB)) && !limited(None));
    }
}
