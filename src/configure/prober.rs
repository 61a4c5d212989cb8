//! From compiler replies to answers.
//!
//! Probes with the same headers form a batch. One preprocessor run rules out the names that those
//! headers never mention; the rest are linked in one program, which is halved only if it fails.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::catalogue::{Kind, Probe, is_identifier_char};
use super::platform::Platform;
use super::program::{self, Numbered};
use super::session::{Reply, Session, Step};
use super::{Answer, Batching, Error, ProbeResult};

const UNDECLARED: &str = "not in the headers";

/// Checks that the compiler can say both yes and no, and finds what it builds for.
pub(super) fn controls(session: &Session) -> Result<Platform, Error> {
    let programs = [
        (Step::Link(&[]), program::MUST_BUILD.to_owned()),
        (
            Step::Link(&[]),
            program::bare_reference("syncprobe_no_such_function"),
        ),
        (Step::Preprocess, Platform::question()),
    ];
    let runs = in_parallel(&programs, |(step, source)| session.run(*step, source))?;
    let Ok([present, absent, macros]) = <[_; 3]>::try_from(runs) else {
        unreachable!("each program has one run");
    };
    if !matches!(present.reply, Some(Reply::Built(_))) {
        return Err(session.broken("cannot build the simplest program", present));
    }
    if absent.reply != Some(Reply::Unlinked) {
        return Err(session.broken("does not report a function that is missing", absent));
    }
    match &macros.reply {
        Some(Reply::Built(text)) => Ok(Platform::read(text)),
        _ => Err(session.broken("cannot preprocess a file", macros)),
    }
}

/// What is left to do after a batch's preprocessor run.
enum Task<'a> {
    Build(Vec<Numbered<'a>>),
    Undeclared(Numbered<'a>, String),
    Stub(Numbered<'a>),
}

/// The outcome of each probe, in order.
pub(super) fn answer(
    session: &Session,
    os: &str,
    probes: &[Probe],
    batching: Batching,
) -> Result<Vec<ProbeResult>, Error> {
    let batches = batches(probes, batching);
    let tasks = in_parallel(&batches, |batch| scan(session, batch, batching))?;
    let tasks: Vec<_> = tasks.into_iter().flatten().collect();
    let mut outcomes = in_parallel(&tasks, |task| match task {
        Task::Build(batch) => build(session, os, batch),
        Task::Undeclared((number, probe), why) => {
            Ok(vec![(*number, undeclared(session, probe, why)?)])
        }
        Task::Stub((number, _)) => {
            let why = "the C library has only a stub that always fails";
            Ok(vec![(*number, no(true, None, why))])
        }
    })?
    .concat();
    outcomes.sort_by_key(|(number, _)| *number);
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

fn batches(probes: &[Probe], batching: Batching) -> Vec<Vec<Numbered<'_>>> {
    let mut batches: Vec<Vec<Numbered<'_>>> = Vec::new();
    for (number, probe) in probes.iter().enumerate() {
        let shared = batches.iter_mut().find(|batch| {
            let first = batch[0].1;
            batching == Batching::ByHeaders
                && first.libs == probe.libs
                && program::directives(first) == program::directives(probe)
        });
        match shared {
            Some(batch) => batch.push((number, probe)),
            None => batches.push(vec![(number, probe)]),
        }
    }
    batches
}

fn scan<'a>(
    session: &Session,
    batch: &[Numbered<'a>],
    batching: Batching,
) -> Result<Vec<Task<'a>>, Error> {
    let code = match batching {
        Batching::ByHeaders => program::directives(batch[0].1),
        Batching::OneByOne => batch[0].1.code.clone(),
    };
    let text = match session.ask(Step::Preprocess, &program::scan(&code, batch))? {
        Reply::Built(text) => text,
        Reply::Rejected(_) | Reply::Unlinked => {
            let why = "its header is not available";
            let tasks = batch.iter().map(|&p| Task::Undeclared(p, why.to_owned()));
            return Ok(tasks.collect());
        }
    };
    let words: HashSet<_> = text.split(|c| !is_identifier_char(c)).collect();
    let (mut tasks, mut candidates) = (Vec::new(), Vec::new());
    for &(number, probe) in batch {
        let mentioned =
            words.contains(&*probe.name) || words.contains(&*program::macro_marker(number));
        if words.contains(&*program::stub_marker(number)) {
            tasks.push(Task::Stub((number, probe)));
        } else if mentioned || probe.kind == Kind::Condition || batching == Batching::OneByOne {
            candidates.push((number, probe));
        } else {
            tasks.push(Task::Undeclared((number, probe), UNDECLARED.to_owned()));
        }
    }
    if !candidates.is_empty() {
        tasks.push(Task::Build(candidates));
    }
    Ok(tasks)
}

fn build(
    session: &Session,
    os: &str,
    batch: &[Numbered<'_>],
) -> Result<Vec<(usize, ProbeResult)>, Error> {
    let reply = session.ask(Step::Link(&batch[0].1.libs), &program::combined(batch))?;
    match (reply, batch) {
        (Reply::Built(_), _) => Ok(batch.iter().map(|&(n, p)| (n, found(p, os))).collect()),
        (Reply::Unlinked, &[(number, _)]) => {
            let why = "declared, but does not link";
            Ok(vec![(number, no(true, Some(false), why))])
        }
        (Reply::Rejected(complaint), &[(number, probe)]) => {
            Ok(vec![(number, rejected(session, probe, &complaint)?)])
        }
        _ => {
            let (front, back) = batch.split_at(batch.len() / 2);
            Ok([build(session, os, front)?, build(session, os, back)?].concat())
        }
    }
}

fn found(probe: &Probe, os: &str) -> ProbeResult {
    let links = (probe.kind == Kind::Function).then_some(true);
    if probe.no_op_on.iter().any(|system| system == os) {
        return no(true, links, &format!("a no-op on {os}: it does nothing"));
    }
    ProbeResult {
        answer: Answer::Yes,
        declared: Some(true),
        links,
        reason: None,
    }
}

/// A program that does not compile says "no" only when the name itself is what is missing.
fn rejected(session: &Session, probe: &Probe, complaint: &str) -> Result<ProbeResult, Error> {
    let name_is_missing = match probe.kind {
        Kind::Condition => true,
        Kind::Function | Kind::Constant => {
            let mut words = complaint.split(|c| !is_identifier_char(c));
            complaint.contains("declar") && words.any(|word| word == probe.name)
        }
    };
    if name_is_missing {
        return undeclared(session, probe, UNDECLARED);
    }
    Ok(ProbeResult {
        answer: Answer::Unknown,
        declared: None,
        links: None,
        reason: Some(format!("the probe does not compile: {complaint}")),
    })
}

fn undeclared(session: &Session, probe: &Probe, why: &str) -> Result<ProbeResult, Error> {
    Ok(match probe.kind {
        Kind::Constant => no(false, None, why),
        Kind::Condition => {
            let otherwise = probe.otherwise.as_deref();
            no(
                false,
                None,
                otherwise.unwrap_or("its source does not compile"),
            )
        }
        Kind::Function => {
            let source = program::bare_reference(&probe.name);
            match session.ask(Step::Link(&probe.libs), &source)? {
                Reply::Built(_) => no(false, Some(true), &format!("links, but {why}")),
                Reply::Unlinked | Reply::Rejected(_) => no(false, Some(false), why),
            }
        }
    })
}

fn no(declared: bool, links: Option<bool>, why: &str) -> ProbeResult {
    ProbeResult {
        answer: Answer::No,
        declared: Some(declared),
        links,
        reason: Some(why.to_owned()),
    }
}

/// `work` on each item, a core each at a time; the results in order, or the first error.
fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R, Error> + Sync,
) -> Result<Vec<R>, Error> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let turns = turns.map_while(|index| Some((index, work(items.get(index)?))));
        turns.collect::<Vec<_>>()
    };
    let mut results: Vec<_> = thread::scope(|scope| {
        let workers = (0..cores.min(items.len())).map(|_| scope.spawn(take_turns));
        let workers: Vec<_> = workers.collect();
        let finished = workers.into_iter().map(|worker| worker.join());
        finished
            .flat_map(|results| results.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
