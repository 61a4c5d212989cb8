//! From probes to outcomes.
//!
//! One preprocessor run rules out missing headers. Then one program for each set of headers asks
//! what it declares, and one more links the functions. Conditions and flags get a program each.

mod batches;
mod calls;
mod conditions;
mod controls;
mod exports;
mod functions;
mod names;
pub(super) mod program;
mod task;
mod unused_code;

use std::collections::HashSet;
use std::fs;

use super::answer::Answer;
use super::catalogue::builtin;
use super::catalogue::order::Order;
use super::error::Error;
use super::outcome::Outcome;
use super::probe::{Kind, Probe};
use super::toolchain::Toolchain;
use super::toolchain::platform::{self, DECIDING_PROBES};
use batches::Verdict;
use functions::Function;
use names::Declaration;
use program::Question;
use task::Task;
use unused_code::KeepingFlags;

pub(super) struct Answers {
    pub(super) target: String,
    pub(super) default_method: &'static str,
    /// One for each probe, in order.
    pub(super) outcomes: Vec<Outcome>,
}

/// Answers `probes`, once the compiler is known to build for `target`, if one is given.
pub(super) fn answer(
    mut toolchain: Toolchain,
    target: Option<&str>,
    probes: &[Probe],
    mut order: Order,
) -> Result<Answers, Error> {
    let mut deciding = builtin::probes();
    deciding.retain(|probe| DECIDING_PROBES.contains(&&*probe.name));
    let all = [probes, &deciding, &controls::probes()].concat();
    order.needs.resize(all.len(), Vec::new());
    order.stages.resize(order.stages.len().max(1), Vec::new());
    order.stages[0].extend(probes.len()..all.len());

    let prologue = toolchain.directory.join(program::PROLOGUE_FILE);
    fs::write(&prologue, program::prologue()).map_err(Error::cannot_write(&prologue))?;
    let (platform, missing_headers) = controls::survey(&toolchain, &all)?;
    toolchain.platform = platform;
    let prober = Prober {
        toolchain: &toolchain,
        missing_headers,
        keeping: KeepingFlags::default(),
    };
    let found = toolchain
        .target(target)
        .and_then(|target| Ok((target, prober.in_stages(&all, &order)?)));
    // A compiler that cannot build anything is the better explanation of whatever went wrong.
    let (target, mut outcomes) =
        found.or_else(|error| controls::check_with_programs(&toolchain).and(Err(error)))?;
    controls::check(
        &toolchain,
        &outcomes.split_off(probes.len() + deciding.len()),
    )?;
    let decided = outcomes.split_off(probes.len());
    let default_method = platform::default_method(platform.os, |name| {
        let mut found = deciding.iter().zip(&decided);
        found.any(|(probe, outcome)| probe.name == name && outcome.is_yes())
    });
    Ok(Answers {
        target,
        default_method,
        outcomes,
    })
}

struct Prober<'a> {
    toolchain: &'a Toolchain,
    missing_headers: HashSet<String>,
    keeping: KeepingFlags,
}

/// A task or an outcome, after its probe's place in the list.
type Numbered<T> = Vec<(usize, T)>;

impl Prober<'_> {
    fn in_stages(&self, probes: &[Probe], order: &Order) -> Result<Vec<Outcome>, Error> {
        let mut outcomes = vec![Outcome::unknown("not yet asked"); probes.len()];
        for stage in &order.stages {
            let (mut tasks, mut settled) = (Vec::new(), Vec::new());
            for &number in stage {
                let needed = order.needs[number]
                    .iter()
                    .map(|&n| (&probes[n], &outcomes[n]));
                let needed: Vec<_> = needed.collect();
                match unmet_need(&needed) {
                    Some(outcome) => settled.push((number, outcome)),
                    None => tasks.push((number, Task::new(&probes[number], &needed)?)),
                }
            }
            settled.extend(self.stage(&tasks)?);
            for (number, outcome) in settled {
                outcomes[number] = self.unless_a_no_op(&probes[number], outcome);
            }
        }
        Ok(outcomes)
    }

    fn stage(&self, tasks: &[(usize, Task<'_>)]) -> Result<Numbered<Outcome>, Error> {
        let is_a_program = |(_, task): &&(usize, Task<'_>)| match task.probe.kind {
            Kind::Condition => !task.probe.is_builtin && !self.lacks_a_header(task),
            kind => kind == Kind::Flag,
        };
        let (programs, names): (Vec<_>, Vec<_>) = tasks.iter().partition(is_a_program);
        let (settled, functions) = self.declarations(&names)?;

        let build = |&&(number, ref task): &&(usize, Task<'_>)| {
            let outcome = match task.probe.kind {
                Kind::Flag => conditions::flag(self.toolchain, task)?,
                _ => conditions::condition(self.toolchain, &self.keeping, task)?,
            };
            Ok((number, outcome))
        };
        // Linking goes in steps that leave cores idle, so the programs are built meanwhile.
        let link_functions = || functions::link(self.toolchain, &functions);
        let build_programs = || self.toolchain.jobs.map(&programs, build);
        let (linked, built) = self.toolchain.jobs.both(&link_functions, &build_programs)?;
        Ok([settled, linked, built].concat())
    }

    /// The outcomes that the headers settle, and the functions that are still to be linked.
    fn declarations<'a>(
        &self,
        tasks: &[&'a (usize, Task<'a>)],
    ) -> Result<(Numbered<Outcome>, Vec<Function<'a>>), Error> {
        let is_linked =
            |task: &Task<'_>| task.probe.kind == Kind::Function && !task.probe.compile_only;
        let mut questions = Vec::new();
        let mut add = |question: Option<Question>| {
            question.map(|question| {
                questions.push(question);
                questions.len() - 1
            })
        };
        // This one costs nothing beside the control probes, which have no flags either.
        let has_controls = tasks
            .iter()
            .any(|(_, task)| task.probe.name == controls::MISSING);
        let unused_code = add(has_controls.then(|| unused_code::question(Vec::new())));
        let mut asked = Vec::new();
        for (_, task) in tasks {
            let has_a_symbol = is_linked(task) && !task.probe.names_a_builtin();
            let export = add(has_a_symbol.then(|| exports::question(task)));
            asked.push((
                export,
                add((!self.lacks_a_header(task)).then(|| names::question(task))),
            ));
        }
        let verdicts = batches::ask(self.toolchain, &questions)?;
        if let Some(index) = unused_code {
            self.keeping.learn(&verdicts[index]);
        }

        let (mut settled, mut functions) = (Vec::new(), Vec::new());
        for (&&(number, ref task), (export, name)) in tasks.iter().zip(asked) {
            let is_exported = export.map(|index| matches!(verdicts[index], Verdict::Holds));
            let declaration = match name {
                Some(index) => names::declaration(self.toolchain, task, verdicts[index].clone())?,
                None => Declaration::Settled(names::without_header(task)),
            };
            match declaration {
                Declaration::Settled(outcome) => {
                    settled.push((number, with_export(task, outcome, is_exported)))
                }
                _ if !is_linked(task) => settled.push((number, task.yes().with(Some(true), None))),
                _ => functions.push(Function {
                    number,
                    task,
                    has_address: matches!(declaration, Declaration::Function),
                    is_exported: is_exported == Some(true),
                    tried: 0,
                }),
            }
        }
        Ok((settled, functions))
    }

    /// A probe's own flags may add to where headers are sought.
    fn lacks_a_header(&self, task: &Task<'_>) -> bool {
        let mut headers = task::required_headers(task.probe).into_iter();
        task.context.options.flags.is_empty()
            && headers.any(|header| self.missing_headers.contains(header))
    }

    fn unless_a_no_op(&self, probe: &Probe, outcome: Outcome) -> Outcome {
        let os = self.toolchain.platform.os;
        if outcome.is_yes() && probe.no_op_on.iter().any(|system| system == os) {
            let why = format!("a no-op on {os}: it does nothing");
            return Outcome::no(&why).with(outcome.declared, outcome.links);
        }
        outcome
    }
}

/// A need that is no makes a no. One that is unknown leaves it unknown.
fn unmet_need(needed: &[(&Probe, &Outcome)]) -> Option<Outcome> {
    [Answer::No, Answer::Unknown]
        .into_iter()
        .find_map(|answer| {
            let (probe, _) = needed
                .iter()
                .find(|(_, outcome)| outcome.answer == answer)?;
            let why = format!(
                "it needs {}, whose answer is {}",
                probe.key(),
                answer.name()
            );
            Some(Outcome::new(answer, Some(&why)))
        })
}

/// Adds whether a function that no header declares links all the same.
fn with_export(task: &Task<'_>, mut outcome: Outcome, is_exported: Option<bool>) -> Outcome {
    if outcome.declared == Some(false) {
        // The libraries of `search_libs` were not tried.
        outcome.links = is_exported.filter(|&links| links || task.probe.search_libs.is_empty());
    }
    if outcome.declared == Some(false) && outcome.links == Some(true) {
        outcome.reason = outcome.reason.map(|why| format!("links, but {why}"));
    }
    outcome
}
