//! From probes to outcomes.
//!
//! One preprocessor run rules out missing headers. Then one program for each set of headers asks
//! what it declares, and one more links the functions. Conditions and flags get a program each.

mod batches;
mod c_text;
mod calls;
mod conditions;
mod constants;
mod controls;
mod definitions;
mod exports;
mod flags;
mod functions;
mod headers;
mod inputs;
mod names;
mod program;
mod task;
mod undeclared;
mod unused_code;

use std::fs;
use std::path::PathBuf;

use super::answer::Answer;
use super::catalogue::builtin;
use super::catalogue::order::Order;
use super::error::Error;
use super::features::Features;
use super::outcome::Outcome;
use super::probe::{Kind, Probe};
use super::toolchain::Toolchain;
use super::toolchain::platform::{self, DECIDING_PROBES};
use functions::Function;
use inputs::Inputs;
use names::Declaration;
use program::Question;
use task::{Survey, Task};
use unused_code::KeepingFlags;

pub(super) struct Answers {
    pub(super) target: String,
    pub(super) default_method: &'static str,
    pub(super) features: Features,
    /// The headers and other files that the compiler read, if they were wanted.
    pub(super) inputs: Vec<PathBuf>,
    /// One for each probe, in order.
    pub(super) outcomes: Vec<Outcome>,
}

/// Answers `probes`, once the compiler is known to build for `target`, if one is given.
pub(super) fn answer(
    mut toolchain: Toolchain,
    target: Option<&str>,
    probes: &[Probe],
    mut order: Order,
    wants_inputs: bool,
) -> Result<Answers, Error> {
    let mut all = probes.to_vec();
    for probe in builtin::probes() {
        if DECIDING_PROBES.contains(&probe.name.as_str()) {
            // A call that the user's macros hide is still the one that the platform needs.
            all.push(Probe {
                ignores_standards: true,
                ..probe
            });
        }
    }
    let first_control = all.len();
    all.extend_from_slice(&controls::probes());
    for number in probes.len()..all.len() {
        order.needs.push(Vec::new());
        order.unless.push(Vec::new());
        order.stages[0].push(number);
    }

    let prologue = toolchain.directory.join(program::PROLOGUE_FILE);
    fs::write(&prologue, program::prologue()).map_err(Error::cannot_write(&prologue))?;
    let survey = controls::survey(&toolchain, &all)?;
    let platform = survey.platform;
    toolchain.platform = platform;
    let prober = Prober {
        toolchain: &toolchain,
        survey,
        keeping: KeepingFlags::default(),
        inputs: wants_inputs.then(Inputs::default),
    };
    // A compiler that cannot build anything is the better explanation of whatever went wrong.
    let explained = |error| {
        controls::check_with_programs(&toolchain)
            .err()
            .unwrap_or(error)
    };
    let target = toolchain.target(target).map_err(explained)?;
    let mut outcomes = prober.in_stages(&all, &order).map_err(explained)?;
    controls::check(&toolchain, &outcomes[first_control..])?;
    let has = |name: &str| {
        (probes.len()..first_control).any(|n| all[n].name == name && outcomes[n].is_yes())
    };
    let default_method = platform::default_method(platform.os, has);
    outcomes.truncate(probes.len());
    Ok(Answers {
        target,
        default_method,
        features: prober.survey.features,
        inputs: prober.inputs.unwrap_or_default().into_files(),
        outcomes,
    })
}

struct Prober<'a> {
    toolchain: &'a Toolchain,
    survey: Survey,
    keeping: KeepingFlags,
    inputs: Option<Inputs>,
}

impl Prober<'_> {
    fn in_stages(&self, probes: &[Probe], order: &Order) -> Result<Vec<Outcome>, Error> {
        let mut outcomes = vec![Outcome::unknown(task::NOT_ASKED); probes.len()];
        for stage in &order.stages {
            let (mut numbers, mut tasks) = (Vec::new(), Vec::new());
            for &number in stage {
                let needs = &order.needs[number];
                if let Some(outcome) = if_not_asked(probes, &outcomes, needs, &order.unless[number])
                {
                    outcomes[number] = outcome;
                } else {
                    numbers.push(number);
                    tasks.push(Task::new(
                        &probes[number],
                        &self.survey,
                        needs,
                        probes,
                        &outcomes,
                    )?);
                }
            }
            self.settle(&tasks)?;
            if let Some(inputs) = &self.inputs {
                inputs.add(self.toolchain, &tasks)?;
            }
            for (index, task) in tasks.iter().enumerate() {
                outcomes[numbers[index]] = self.unless_a_no_op(task.probe, task.outcome());
            }
        }
        Ok(outcomes)
    }

    fn settle(&self, tasks: &[Task<'_>]) -> Result<(), Error> {
        let (mut programs, mut names) = (Vec::new(), Vec::new());
        for task in tasks {
            match task.probe.kind {
                Kind::Flag => programs.push(task),
                Kind::Condition if !task.probe.is_builtin && !self.lacks_a_header(task) => {
                    programs.push(task)
                }
                _ => names.push(task),
            }
        }
        let functions = self.declarations(&names)?;
        let build = |index: usize| {
            let task = programs[index];
            task.settle(match task.probe.kind {
                Kind::Flag => flags::outcome(self.toolchain, task)?,
                _ => conditions::outcome(self.toolchain, &self.keeping, task)?,
            });
            Ok(())
        };
        // Linking goes in steps that leave cores idle, so the programs are built meanwhile.
        self.toolchain.jobs.for_each(2, &|half| match half {
            0 => functions::link(self.toolchain, &functions),
            _ => self.toolchain.jobs.for_each(programs.len(), &build),
        })
    }

    /// Settles what the headers can, and gives the functions that are still to be linked.
    fn declarations<'a>(&self, tasks: &[&'a Task<'a>]) -> Result<Vec<Function<'a>>, Error> {
        let has_a_symbol = |task: &Task<'_>| {
            task.is_a_function() && !task.probe.compile_only && !task.probe.names_a_builtin()
        };
        // This one costs nothing beside the control probes, which have no flags either.
        let has_controls = tasks
            .iter()
            .any(|task| task.probe.name == controls::MISSING);
        let mut questions = Vec::new();
        if has_controls {
            questions.push(unused_code::question(Vec::new()));
        }
        for task in tasks {
            if has_a_symbol(task) {
                questions.push(exports::question(&task.context.options, &task.probe.name));
            }
            if !self.lacks_a_header(task) {
                questions.push(names::question(task));
            }
        }
        batches::ask(self.toolchain, &questions)?;

        let mut questions = questions.iter();
        let mut next_if = |was_asked: bool| if was_asked { questions.next() } else { None };
        if let Some(question) = next_if(has_controls) {
            self.keeping.learn(question);
        }
        let (mut functions, mut symbols, mut undeclared) = (Vec::new(), Vec::new(), Vec::new());
        for task in tasks {
            let is_exported = next_if(has_a_symbol(task)).map(Question::holds);
            let declaration = match next_if(!self.lacks_a_header(task)) {
                Some(question) => names::declaration(self.toolchain, task, question.verdict())?,
                None => Declaration::Settled(names::without_header(task)),
            };
            match declaration {
                Declaration::Settled(outcome)
                    if task.probe.link_only && outcome.declared == Some(false) =>
                {
                    undeclared.push(*task)
                }
                Declaration::Settled(outcome) => {
                    task.settle(with_export(task, outcome, is_exported))
                }
                _ if task.probe.compile_only => task.settle(task.yes().with(Some(true), None)),
                Declaration::Symbol => symbols.push(*task),
                _ => functions.push(Function {
                    task,
                    has_address: matches!(declaration, Declaration::Function),
                    is_exported: is_exported == Some(true),
                }),
            }
        }
        constants::link(self.toolchain, &symbols)?;
        undeclared::link(self.toolchain, &undeclared)?;
        Ok(functions)
    }

    /// A probe's own flags may add to where headers are sought.
    fn lacks_a_header(&self, task: &Task<'_>) -> bool {
        let headers = task::required_headers(task.probe);
        task.context.options.flags.is_empty()
            && headers
                .iter()
                .any(|header| self.survey.missing_headers.contains(header))
    }

    fn unless_a_no_op(&self, probe: &Probe, outcome: Outcome) -> Outcome {
        let os = self.toolchain.platform.os;
        if outcome.is_yes() && probe.no_op_on.contains(&os.to_owned()) {
            let why = format!("a no-op on {os}: it does nothing");
            return Outcome::no(&why).with(outcome.declared, outcome.links);
        }
        outcome
    }
}

/// The outcome of a probe whose `needs` are not all yes, or whose `unless` are not all no.
fn if_not_asked(
    probes: &[Probe],
    outcomes: &[Outcome],
    needs: &[usize],
    unless: &[usize],
) -> Option<Outcome> {
    let first = |others: &[usize], answer| {
        let other = others
            .iter()
            .find(|&&other| outcomes[other].answer == answer)?;
        Some(probes[*other].key())
    };
    if let Some(name) = first(needs, Answer::No) {
        return Some(Outcome::no(&format!("it needs {name}, whose answer is no")));
    }
    if let Some(name) = first(unless, Answer::Yes) {
        return Some(Outcome::no(&format!(
            "it does not apply, since {name} is yes"
        )));
    }
    let name = first(needs, Answer::Unknown).or(first(unless, Answer::Unknown))?;
    Some(Outcome::unknown(&format!(
        "it depends on {name}, whose answer is unknown"
    )))
}

/// Adds whether a function that no header declares links all the same.
fn with_export(task: &Task<'_>, mut outcome: Outcome, is_exported: Option<bool>) -> Outcome {
    match (outcome.declared, is_exported, &mut outcome.reason) {
        (Some(false), Some(true), Some(why)) => {
            why.insert_str(0, "links, but ");
            outcome.links = Some(true);
        }
        // The libraries of `search_libs` were not tried.
        (Some(false), Some(false), _) if task.probe.search_libs.is_empty() => {
            outcome.links = Some(false)
        }
        _ => {}
    }
    outcome
}
