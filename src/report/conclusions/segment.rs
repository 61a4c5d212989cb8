//! What the `segment` cells say.

use super::{Answer, contrast, nearest, relation, typical_ns, varied};
use crate::judge::comparisons::Comparisons;
use crate::model::axis::METHOD;
use crate::model::params::Params;
use crate::model::record::{Cell, Safety, Trial};
use crate::model::workloads::Workload;
use crate::model::workloads::commit::{self, FileState};
use crate::model::workloads::segment::{self, Preparation};
use crate::stats::Outcome;
use crate::support::units;

pub(super) fn answers(comparisons: &Comparisons) -> Vec<Option<Answer>> {
    let record = comparisons.record;
    let Some(zeroed) = nearest(
        record,
        Workload::Segment,
        &Params::default().with(segment::PREPARE, Preparation::ZeroFill),
    ) else {
        return Vec::new();
    };
    let preallocated = [Preparation::PosixFallocate, Preparation::Fallocate]
        .into_iter()
        .find_map(|call| varied(record, zeroed, segment::PREPARE, call));
    let mut answers = Vec::new();
    if let Some(preallocated) = preallocated {
        let unmeasured = "Which is better for a log was not measured: that takes commits into both \
                          kinds of file, as in `--matrix default`.";
        let advice = for_a_log(comparisons, preallocated, zeroed);
        answers.extend([
            // No log should be kept in an unsafe directory.
            (advice.or_else(|| Some(unmeasured.to_owned().into())))
                .filter(|_| record.verdict.safety != Safety::Unsafe),
            whole_life(comparisons, preallocated, zeroed),
            phases(preallocated, zeroed).map(Answer::from),
        ]);
    }
    answers.push(contrast(
        comparisons,
        zeroed,
        (segment::PREPARE, Preparation::Sparse),
        "Written in bulk, a sparse file",
        "zero-fill",
    ));
    answers.push(contrast(
        comparisons,
        zeroed,
        (segment::PREPARE, Preparation::Recycle),
        "Recycling an old segment",
        "zero-filling a new one",
    ));
    answers
}

fn phase_ns(cell: &Cell, phase: &str) -> Option<f64> {
    cell.phases_ns.get(phase).map(|latency| latency.p50 as f64)
}

fn whole_life(comparisons: &Comparisons, preallocated: &Cell, zeroed: &Cell) -> Option<Answer> {
    let call = preallocated.params.text(segment::PREPARE);
    let trial = comparisons.record.host.features.get(call);
    let emulated = trial
        .and_then(Trial::caveat)
        .map_or("", |_| " (emulated here, by writing)");
    let relation = relation(comparisons, preallocated, zeroed)?;
    relation.stated_in(format!(
        "For a {} file that is written in bulk, with no commits, {call}{emulated} is {relation} zero-fill.",
        units::size(zeroed.params.number(segment::SIZE)),
    ))
}

fn phases(preallocated: &Cell, zeroed: &Cell) -> Option<String> {
    let both = |phase: &str| {
        let (ours, theirs) = (phase_ns(preallocated, phase)?, phase_ns(zeroed, phase)?);
        Some(format!(
            "{} against {}",
            units::nanos(ours),
            units::nanos(theirs)
        ))
    };
    Some(format!(
        "Preallocated against zero-filled, creating the file takes {}, and writing it once {}.",
        both(segment::CREATE_PHASE)?,
        both(segment::FIRST_WRITE_PHASE)?
    ))
}

/// A log is filled by commits, each of which may pay for converting its blocks.
fn for_a_log(comparisons: &Comparisons, preallocated: &Cell, zeroed: &Cell) -> Option<Answer> {
    let record = comparisons.record;
    let wanted = Params::default()
        .with(METHOD, record.default_method())
        .with(commit::FILE, FileState::Fallocated);
    let first = nearest(record, Workload::Commit, &wanted)?;
    let over = varied(record, first, commit::FILE, FileState::ZeroFilled)?;
    let saving =
        phase_ns(zeroed, segment::CREATE_PHASE)? - phase_ns(preallocated, segment::CREATE_PHASE)?;
    let size = first.params.number(commit::SIZE);
    let commits = zeroed.params.number(segment::SIZE)
        / size
            .saturating_mul(first.params.number(commit::WRITES))
            .max(1);
    let relation = relation(comparisons, first, over)?;
    let speed = relation.speed;
    let extra = typical_ns(over) * (1.0 / speed.ratio - 1.0) * commits as f64;
    let size = units::size(size);
    let choice = match speed.outcome {
        _ if saving <= 0.0 => {
            return relation
                .stated_in("For a log, zero-fill: preallocating saves no time here.".to_owned());
        }
        Outcome::Slower if extra > saving => "For a log, zero-fill",
        Outcome::Unsettled => "For a log, keep to zero-fill, since the run could not tell",
        Outcome::Slower | Outcome::Tied | Outcome::Faster => "For a log, preallocate",
    };
    let sum = (speed.outcome == Outcome::Slower)
        .then(|| format!(", which adds {} over the segment", units::nanos(extra)));
    relation.stated_in(format!(
        "{choice}. Preallocating saves {} at creation, and each {size} commit into that space is \
         then {relation} one into zeros{}.",
        units::nanos(saving),
        sum.unwrap_or_default()
    ))
}
