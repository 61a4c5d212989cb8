//! Whether the libraries have a symbol of some name, whatever the headers say.

use super::batches::{self, Verdict};
use super::program::{Context, Question};
use super::task::Task;
use crate::configure::error::Error;
use crate::configure::toolchain::Toolchain;
use crate::configure::toolchain::compiler::Options;

/// Holds if the libraries export the function's name.
pub(super) fn question(task: &Task<'_>) -> Question {
    let name = &task.probe.name;
    let statements = format!("extern char {name}(void); SYNCPROBE_KEEP({name});");
    without_headers(&task.context.options, name, statements)
}

pub(super) fn without_headers(options: &Options, name: &str, statements: String) -> Question {
    let context = Context {
        prelude: String::new(),
        options: Options {
            flags: options.flags.clone(),
            libs: options.libs.clone(),
            ..Options::default()
        },
    };
    Question {
        holds_unless_named: true,
        ..Question::linking(&context, name, statements)
    }
}

/// For each function, how many of its `search_libs` must be tried to find one that exports it.
pub(super) fn search(
    toolchain: &Toolchain,
    tasks: &[&Task<'_>],
) -> Result<Vec<Option<usize>>, Error> {
    let mut found = vec![None; tasks.len()];
    for tried in 1.. {
        let goes_on = |&n: &usize| found[n].is_none() && tried <= tasks[n].probe.search_libs.len();
        let waiting: Vec<usize> = (0..tasks.len()).filter(goes_on).collect();
        if waiting.is_empty() {
            break;
        }
        let questions: Vec<_> = waiting
            .iter()
            .map(|&n| question(&tasks[n].with_library(tried)))
            .collect();
        for (number, verdict) in waiting
            .into_iter()
            .zip(batches::ask(toolchain, &questions)?)
        {
            found[number] = matches!(verdict, Verdict::Holds).then_some(tried);
        }
    }
    Ok(found)
}
