//! Notes on the conditions of a run, which bear on its figures and not on safety.

use super::counts::was_busy;
use super::found::Impact::Note;
use super::found::{Cause, Found};
use crate::model::findings::Code;
use crate::model::record::{Ending, Host, Record, Sample, Status};
use crate::model::workloads::Workload;
use crate::stats::median;
use crate::support::units::MIB;

const BUSY_BYTES_PER_S: f64 = 10.0 * MIB as f64;
/// A share of the run.
const BUSY_CPU_WAIT: f64 = 0.2;
/// A share of the processor time that the machine wanted.
const NOISY_STEAL: f64 = 0.1;
/// Stretches of a run that differ by this factor are drift.
const DRIFT: f64 = 1.5;
const BURST: f64 = 3.0;
const LEAST_WINDOW: usize = 4;

pub(super) fn findings(record: &Record) -> Vec<Found> {
    let run = &record.run;
    let waited = run.cpu_wait_share.filter(|&share| share >= BUSY_CPU_WAIT);
    let stolen = run.steal_share.filter(|&share| share >= NOISY_STEAL);
    let mut findings = neighbours(&record.host);
    findings.extend(waited.map(|share| Note.of(Code::BusyCpu, Cause::BusyCpu { share })));
    findings.extend(stolen.map(|share| Note.of(Code::NoisyHost, Cause::NoisyHost { share })));
    findings.extend(cut_short(record));
    findings.extend(drift(record));
    findings.extend((run.pauses > 0).then(|| Note.of(Code::Paused, Cause::Paused)));
    findings
}

/// What is known before measuring about others who use the same storage, or who limit our use.
pub(crate) fn neighbours(host: &Host) -> Vec<Found> {
    let is_busy = was_busy(host) || host.idle_bytes_per_s >= Some(BUSY_BYTES_PER_S);
    let inside = host.inside_engine.clone().map(Cause::InsideDataDirectory);
    let limit = (host.write_limit).map(|bytes_per_s| Cause::WriteLimit { bytes_per_s });
    let found = [
        is_busy.then(|| Note.of(Code::Busy, Cause::Busy)),
        inside.map(|cause| Note.of(Code::InsideDataDirectory, cause)),
        limit.map(|cause| Note.of(Code::WriteLimit, cause)),
    ];
    found.into_iter().flatten().collect()
}

fn cut_short(record: &Record) -> Option<Found> {
    let skipped = record
        .cells
        .iter()
        .filter(|cell| cell.status == Status::Skipped)
        .count();
    let code = match record.run.ended {
        Ending::Time if skipped > 0 => Code::OutOfTime,
        Ending::MaxWrite => Code::MaxWrite,
        Ending::Interrupted => Code::Interrupted,
        Ending::NoSpace => Code::NoSpace,
        Ending::Failed if !record.run.storage_failed => Code::Stopped,
        Ending::Complete | Ending::Time | Ending::Failed | Ending::Newer(_) => return None,
    };
    Some(Note.of(code, Cause::CutShort { skipped }))
}

/// Follows the default method's best-sampled cell through the run.
fn drift(record: &Record) -> Vec<Found> {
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
    let high = most(&rates);
    let low = rates.iter().copied().fold(f64::INFINITY, f64::min);
    let mut findings = Vec::new();
    if rates.len() >= 3 && high >= DRIFT * low {
        findings.push(Note.of(Code::Drift, Cause::Drift { low, high }));
    }
    let (opening, later) = (
        rate(&cell.samples[..LEAST_WINDOW.min(cell.samples.len())]),
        most(&rates[rates.len() / 2..]),
    );
    if let Some(opening) = opening.filter(|&opening| rates.len() >= 3 && opening >= BURST * later) {
        findings.push(Note.of(Code::BurstCredit, Cause::Burst { opening, later }));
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
