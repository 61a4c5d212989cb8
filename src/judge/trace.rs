//! What a trace shows of a program, and what it leaves open.

use crate::model::gate::{Evidence, Outcome};
use crate::model::trace::{Doubt, Ending, Finding, Trace};
use crate::support::failure::Exit;

pub(crate) struct Judged {
    /// With only the findings that stand.
    pub trace: Trace,
    pub gaps: Vec<Gap>,
    /// Changes that Ctrl-C may have kept from their sync.
    pub cut_short: Vec<Finding>,
    pub result: Outcome,
}

/// Why there can be no pass, short of a finding.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Gap {
    Doubt(Doubt),
    /// This many findings may be false, since a sync could have gone unseen.
    Unproven(usize),
    NothingWritten,
    NoAcks,
    /// Nothing says whether the program relied on what was cut short.
    CutShort,
}

pub(crate) fn judge(mut trace: Trace) -> Judged {
    let mut gaps = Vec::from_iter(trace.doubts.iter().cloned().map(Gap::Doubt));
    // Having used a ring says more than having set one up.
    if trace
        .doubts
        .iter()
        .any(|doubt| matches!(doubt, Doubt::Asynchronous(_)))
    {
        gaps.retain(|gap| *gap != Gap::Doubt(Doubt::RingSetUp));
    }
    let may_hide_a_sync = |doubt: &Doubt| {
        matches!(
            doubt,
            Doubt::Asynchronous(_) | Doubt::Unreadable(_) | Doubt::Incomplete
        )
    };
    if trace.doubts.iter().any(may_hide_a_sync) && !trace.findings.is_empty() {
        gaps.push(Gap::Unproven(std::mem::take(&mut trace.findings).len()));
    }
    let cut_short = Vec::from_iter(trace.findings.extract_if(.., |it| it.was_cut_short));
    let has_written = trace.changed_files > 0 || !trace.findings.is_empty();
    gaps.extend((!has_written && gaps.is_empty()).then_some(Gap::NothingWritten));
    gaps.extend((trace.watches_acks && trace.acks == 0).then_some(Gap::NoAcks));
    gaps.extend((!cut_short.is_empty() && !trace.watches_acks).then_some(Gap::CutShort));

    let all_was_seen = if gaps.is_empty() {
        Evidence::For(())
    } else {
        Evidence::Lacking(())
    };
    let result = Outcome::of(&[
        all_was_seen,
        Evidence::settling(trace.findings.is_empty(), ()),
    ]);
    let exit = if failure(&trace).is_some() {
        Exit::Broken
    } else {
        Exit::Done
    };
    Judged {
        trace,
        gaps,
        cut_short,
        result: result.stopped_with(exit),
    }
}

/// How the command ended, if it failed. Ctrl-C is the usual way to end a server, and no failure.
pub(crate) fn failure(trace: &Trace) -> Option<&Ending> {
    let is_its_own = !trace.was_interrupted || trace.ended_before_signal;
    (trace.ending.as_ref()).filter(|ending| **ending != Ending::Exited(0) && is_its_own)
}
