//! Putting many questions in few programs, with the verdicts that each would get alone.
//!
//! Questions share a program only if their context is the same. An error is put down to the question
//! at whose line it is. Where that is in doubt, the program is split until it is not.

use super::program::{self, Context, END_MARK, Question, Verdict};
use crate::configure::error::Error;
use crate::configure::toolchain::compiler::Step;
use crate::configure::toolchain::complaint::{Complaint, Place};
use crate::configure::toolchain::{Reply, Toolchain};

/// For each error gcc searches all names for one that is spelt alike, so large programs are slow.
pub(super) const MOST_QUESTIONS: usize = 200;
/// After naming this many, lld gives up.
const MOST_MISSING_SYMBOLS: usize = 20;

/// Gives each question its verdict.
pub(super) fn ask(toolchain: &Toolchain, questions: &[Question]) -> Result<(), Error> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (number, question) in questions.iter().enumerate() {
        let has_room = |group: &&mut Vec<usize>| {
            let first = &questions[group[0]];
            group.len() < MOST_QUESTIONS
                && first.step == question.step
                && first.context == question.context
        };
        match groups.iter_mut().rfind(has_room) {
            Some(group) => group.push(number),
            None => groups.push(vec![number]),
        }
    }
    toolchain.jobs.for_each(groups.len(), &|index| {
        let first = &questions[groups[index][0]];
        let mut batch = Batch {
            toolchain,
            questions,
            context: &first.context,
            step: first.step,
            waiting: vec![groups[index].clone()],
            ignored: Vec::new(),
            context_is_sound: false,
        };
        batch.settle()
    })
}

/// The questions of one context. They are known by their places in `questions`.
struct Batch<'a> {
    toolchain: &'a Toolchain,
    questions: &'a [Question],
    context: &'a Context,
    step: Step,
    /// Each of these is to be one program.
    waiting: Vec<Vec<usize>>,
    /// Warnings that the user's flags make errors, and that our own C has drawn.
    ignored: Vec<String>,
    /// Whether a program with no questions is known to build.
    context_is_sound: bool,
}

impl Batch<'_> {
    fn settle(&mut self) -> Result<(), Error> {
        while let Some(numbers) = self.waiting.pop() {
            if numbers.is_empty() {
                continue;
            }
            match self.compile(&numbers)? {
                (Reply::Built(_), _) => self.settle_all(&numbers, &Verdict::Holds),
                (Reply::Rejected(complaints), read_all)
                    if numbers.len() > 1 && are_placed(&complaints) =>
                {
                    self.rejected(&numbers, &complaints, read_all);
                }
                (Reply::Unlinked(missing), _) => self.unlinked(&numbers, missing)?,
                (reply, _) => self.split(&numbers, reply)?,
            }
        }
        Ok(())
    }

    /// The reply as if there were no end mark, and whether the compiler read as far as that.
    fn compile(&mut self, numbers: &[usize]) -> Result<(Reply, bool), Error> {
        let options = &self.context.options;
        // Some warnings come only while code is generated.
        let end_mark = self.step != Step::Link && !options.must_not_warn;
        loop {
            let source = program::asking(
                self.context,
                self.questions,
                numbers,
                &self.ignored,
                end_mark,
            );
            let mut complaints = match self.toolchain.ask(self.step, options, &source)? {
                Reply::Rejected(complaints) => complaints,
                reply => return Ok((reply, false)),
            };
            if self.ignore_more(&complaints) {
                continue;
            }
            let count = complaints.len();
            complaints.retain(|c| question_of(c) != Some(END_MARK) || c.is_about_syntax());
            return Ok(match complaints.len() {
                0 => (Reply::Built(String::new()), true),
                left => (Reply::Rejected(complaints), left < count),
            });
        }
    }

    /// Turns off the warnings that are only about how we wrote our C. False if there are no new ones.
    fn ignore_more(&mut self, complaints: &[Complaint]) -> bool {
        let before = self.ignored.len();
        for complaint in complaints {
            let (Some(number), Some(warning)) = (question_of(complaint), &complaint.warning) else {
                continue;
            };
            let is_honoured = number < END_MARK && self.questions[number].honours(warning);
            if !is_honoured && !self.ignored.contains(warning) {
                self.ignored.push(warning.clone());
            }
        }
        self.ignored.len() > before
    }

    fn rejected(&mut self, numbers: &[usize], complaints: &[Complaint], read_all: bool) {
        // A syntax error may be another question's doing, and may hide the errors after it.
        let is_reliable = !complaints.iter().any(Complaint::is_about_syntax);
        let mut others = Vec::new();
        for &number in numbers {
            let mut own = Vec::new();
            for complaint in complaints {
                if question_of(complaint) == Some(number) {
                    own.push(complaint.clone());
                }
            }
            if own.iter().any(Complaint::is_about_syntax) {
                self.waiting.push(vec![number]);
            } else if is_reliable && !own.is_empty() {
                self.settle_all(&[number], &Verdict::Fails(Reply::Rejected(own)));
            } else if is_reliable && read_all {
                self.settle_all(&[number], &Verdict::Holds);
            } else {
                others.push(number);
            }
        }
        self.waiting.push(others);
    }

    fn unlinked(&mut self, numbers: &[usize], missing: Vec<String>) -> Result<(), Error> {
        let is_asked = |name: &str| numbers.iter().any(|&n| self.questions[n].symbol == name);
        let mut meant: Vec<&str> = Vec::new();
        for spelt in &missing {
            // Some systems put an underscore before every name, so `_exit` could be either of two.
            match (
                is_asked(spelt),
                spelt.strip_prefix('_').filter(|bare| is_asked(bare)),
            ) {
                (true, None) => meant.push(spelt),
                (false, Some(bare)) => meant.push(bare),
                _ => {}
            }
        }
        if meant.is_empty() {
            return self.split(numbers, Reply::Unlinked(missing));
        }
        let names_all = meant.len() == missing.len() && missing.len() < MOST_MISSING_SYMBOLS;
        let mut others = Vec::new();
        for &number in numbers {
            let question = &self.questions[number];
            if meant.contains(&question.symbol.as_str()) {
                self.settle_all(&[number], &Verdict::Fails(Reply::Unlinked(Vec::new())));
            } else if names_all && question.holds_unless_named {
                self.settle_all(&[number], &Verdict::Holds);
            } else {
                others.push(number);
            }
        }
        self.waiting.push(others);
        Ok(())
    }

    /// For a failure that names no question: it is the only one's, or the context's, or in one half.
    fn split(&mut self, numbers: &[usize], reply: Reply) -> Result<(), Error> {
        if numbers.len() == 1 {
            self.settle_all(numbers, &Verdict::Fails(reply));
            return Ok(());
        }
        if !self.context_is_sound {
            let (reply, _) = self.compile(&[])?;
            if !matches!(reply, Reply::Built(_)) {
                self.settle_all(numbers, &Verdict::Fails(reply));
                return Ok(());
            }
            self.context_is_sound = true;
        }
        let (front, back) = numbers.split_at(numbers.len() / 2);
        self.waiting.push(front.to_vec());
        self.waiting.push(back.to_vec());
        Ok(())
    }

    fn settle_all(&self, numbers: &[usize], verdict: &Verdict) {
        for &number in numbers {
            self.questions[number].settle(verdict.clone());
        }
    }
}

fn question_of(complaint: &Complaint) -> Option<usize> {
    match complaint.place {
        Place::Question { number, .. } => Some(number),
        _ => None,
    }
}

/// Whether each complaint is at a line of some question.
fn are_placed(complaints: &[Complaint]) -> bool {
    complaints
        .iter()
        .all(|c| matches!(question_of(c), Some(..END_MARK)))
}
