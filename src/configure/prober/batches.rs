//! Putting many questions in few programs, with the verdicts that each would get alone.
//!
//! Questions share a program only if their context is the same. An error is put down to the question
//! at whose line it is. Where that is in doubt, the program is split until it is not.

use std::collections::HashMap;

use super::program::{self, Context, END_MARK, Question};
use crate::configure::error::Error;
use crate::configure::toolchain::compiler::Step;
use crate::configure::toolchain::diagnostics::{Complaint, Place};
use crate::configure::toolchain::{Reply, Toolchain};

/// For each error gcc searches all names for one that is spelt alike, so large programs are slow.
pub(super) const MOST_QUESTIONS: usize = 200;
/// After naming this many, lld gives up.
const MOST_MISSING_SYMBOLS: usize = 20;

#[derive(Clone, Debug)]
pub(super) enum Verdict {
    Holds,
    /// Any reply but [`Reply::Built`], with only the complaints that concern this question.
    Fails(Reply),
}

type Numbered<'a> = (usize, &'a Question);

/// The verdict on each question, in order.
pub(super) fn ask(toolchain: &Toolchain, questions: &[Question]) -> Result<Vec<Verdict>, Error> {
    let mut batches: Vec<Vec<Numbered<'_>>> = Vec::new();
    let mut open = HashMap::new();
    for (number, question) in questions.iter().enumerate() {
        let key = (&question.context, question.step == Step::Link);
        let index = open.entry(key).or_insert(batches.len());
        if batches
            .get(*index)
            .is_none_or(|batch| batch.len() == MOST_QUESTIONS)
        {
            *index = batches.len();
            batches.push(Vec::new());
        }
        batches[*index].push((number, question));
    }
    let settled = toolchain.jobs.map(&batches, |questions| {
        let batch = Batch {
            toolchain,
            context: &questions[0].1.context,
            step: questions[0].1.step,
            waiting: vec![questions.clone()],
            settled: Vec::new(),
            ignored: Vec::new(),
            context_is_sound: false,
        };
        batch.settle()
    })?;
    let mut verdicts = vec![Verdict::Holds; questions.len()];
    for (number, verdict) in settled.into_iter().flatten() {
        verdicts[number] = verdict;
    }
    Ok(verdicts)
}

struct Batch<'a> {
    toolchain: &'a Toolchain,
    context: &'a Context,
    step: Step,
    /// Each of these is to be one program.
    waiting: Vec<Vec<Numbered<'a>>>,
    settled: Vec<(usize, Verdict)>,
    /// Warnings that the user's flags make errors, and that our own C has drawn.
    ignored: Vec<String>,
    /// Whether a program with no questions is known to build.
    context_is_sound: bool,
}

impl<'a> Batch<'a> {
    fn settle(mut self) -> Result<Vec<(usize, Verdict)>, Error> {
        while let Some(questions) = self.waiting.pop() {
            if questions.is_empty() {
                continue;
            }
            match self.compile(&questions)? {
                Reply::Built(_) => self.settle_all(&questions, &Verdict::Holds),
                Reply::Rejected(complaints) => self.rejected(questions, complaints)?,
                Reply::Unlinked(missing) => self.unlinked(questions, missing)?,
                reply => self.split(questions, reply)?,
            }
        }
        Ok(self.settled)
    }

    fn compile(&mut self, questions: &[Numbered<'a>]) -> Result<Reply, Error> {
        let options = &self.context.options;
        // Some warnings come only while code is generated.
        let needs_code = self.step == Step::Link || options.must_not_warn;
        loop {
            let source = program::asking(self.context, questions, &self.ignored, !needs_code);
            let reply = self.toolchain.ask(self.step, options, &source)?;
            match &reply {
                Reply::Rejected(complaints) if self.ignore_more(questions, complaints) => {}
                Reply::Rejected(complaints) if complaints.iter().all(is_end_mark) => {
                    return Ok(Reply::Built(Vec::new()));
                }
                _ => return Ok(reply),
            }
        }
    }

    /// Turns off the warnings that are only about how we wrote our C. False if there are no new ones.
    fn ignore_more(&mut self, questions: &[Numbered<'a>], complaints: &[Complaint]) -> bool {
        let before = self.ignored.len();
        for complaint in complaints {
            let (Some(number), Some(warning)) = (question_of(complaint), &complaint.warning) else {
                continue;
            };
            let is_honoured = |asked: &Numbered<'_>| asked.0 == number && asked.1.honours(warning);
            if !questions.iter().any(is_honoured) && !self.ignored.contains(warning) {
                self.ignored.push(warning.clone());
            }
        }
        self.ignored.len() > before
    }

    fn rejected(
        &mut self,
        questions: Vec<Numbered<'a>>,
        mut complaints: Vec<Complaint>,
    ) -> Result<(), Error> {
        let read_to_the_end = complaints.iter().any(is_end_mark);
        complaints.retain(|complaint| !is_end_mark(complaint));
        let is_placed =
            |complaint: &Complaint| question_of(complaint).is_some_and(|n| n < END_MARK);
        if questions.len() == 1 || !complaints.iter().all(is_placed) {
            return self.split(questions, Reply::Rejected(complaints));
        }
        // A syntax error may be another question's doing, and may hide the errors after it.
        let is_reliable = !complaints.iter().any(Complaint::is_about_syntax);
        let mut others = Vec::new();
        for asked in questions {
            let own = complaints
                .iter()
                .filter(|c| question_of(c) == Some(asked.0));
            let own: Vec<Complaint> = own.cloned().collect();
            if own.iter().any(Complaint::is_about_syntax) {
                self.waiting.push(vec![asked]);
            } else if is_reliable && !own.is_empty() {
                self.settled
                    .push((asked.0, Verdict::Fails(Reply::Rejected(own))));
            } else if is_reliable && read_to_the_end {
                self.settled.push((asked.0, Verdict::Holds));
            } else {
                others.push(asked);
            }
        }
        self.waiting.push(others);
        Ok(())
    }

    fn unlinked(
        &mut self,
        questions: Vec<Numbered<'a>>,
        missing: Vec<String>,
    ) -> Result<(), Error> {
        let symbols = questions
            .iter()
            .filter_map(|asked| asked.1.symbol.as_deref());
        let symbols: Vec<&str> = symbols.collect();
        // Some systems put an underscore before every name, so `_exit` could be either of two.
        let meant = missing.iter().filter_map(|spelt| {
            let spellings = [Some(spelt.as_str()), spelt.strip_prefix('_')];
            let mut known = spellings
                .into_iter()
                .flatten()
                .filter(|name| symbols.contains(name));
            known.next().filter(|_| known.next().is_none())
        });
        let meant: Vec<&str> = meant.collect();
        if meant.is_empty() {
            return self.split(questions, Reply::Unlinked(missing));
        }
        let is_meant = |asked: &Numbered<'_>| {
            asked
                .1
                .symbol
                .as_deref()
                .is_some_and(|s| meant.contains(&s))
        };
        let (unlinked, others): (Vec<_>, Vec<_>) = questions.into_iter().partition(is_meant);
        self.settle_all(&unlinked, &Verdict::Fails(Reply::Unlinked(Vec::new())));
        let names_all = meant.len() == missing.len() && missing.len() < MOST_MISSING_SYMBOLS;
        if names_all && others.iter().all(|asked| asked.1.holds_unless_named) {
            self.settle_all(&others, &Verdict::Holds);
        } else {
            self.waiting.push(others);
        }
        Ok(())
    }

    /// For a failure that names no question: it is the only one's, or the context's, or in one half.
    fn split(&mut self, mut questions: Vec<Numbered<'a>>, reply: Reply) -> Result<(), Error> {
        if questions.len() == 1 {
            self.settle_all(&questions, &Verdict::Fails(reply));
            return Ok(());
        }
        if !self.context_is_sound {
            let mut reply = self.compile(&[])?;
            if let Reply::Rejected(complaints) = &mut reply {
                complaints.retain(|complaint| !is_end_mark(complaint));
            }
            if !matches!(reply, Reply::Built(_)) {
                self.settle_all(&questions, &Verdict::Fails(reply));
                return Ok(());
            }
            self.context_is_sound = true;
        }
        let second_half = questions.split_off(questions.len() / 2);
        self.waiting.extend([questions, second_half]);
        Ok(())
    }

    fn settle_all(&mut self, questions: &[Numbered<'a>], verdict: &Verdict) {
        let verdicts = questions.iter().map(|asked| (asked.0, verdict.clone()));
        self.settled.extend(verdicts);
    }
}

fn question_of(complaint: &Complaint) -> Option<usize> {
    match complaint.place {
        Place::Question { number, .. } => Some(number),
        _ => None,
    }
}

fn is_end_mark(complaint: &Complaint) -> bool {
    question_of(complaint) == Some(END_MARK) && !complaint.is_about_syntax()
}
