//! What `check` prints: its criteria as a table, the path of a commit, and its notes.

use super::CheckResult;
use crate::model::gate::Grade;
use crate::model::record::Record;
use crate::report::{content, text};
use crate::support::text::{WIDTH, hang};

pub(super) fn table(check: &CheckResult, record: &Record) -> String {
    let word = |grade| match grade {
        Grade::Pass => "pass",
        Grade::CannotJudge => "cannot judge",
        Grade::Fail => "FAIL",
    };
    let row = |result: &str, name: &str, limit: &str, measured: &str| {
        hang(
            &format!("{result:12} {name:15} {limit:17} "),
            measured,
            WIDTH,
        )
    };
    let mut lines = vec![row("result", "criterion", "limit", "measured")];
    lines.extend(
        check
            .criteria
            .iter()
            .map(|each| row(word(each.result), &each.name, &each.limit, &each.measured)),
    );
    lines.push(String::new());
    if check.path.is_some() {
        lines.push(text::blocks(&content::brief_path(record), WIDTH));
    }
    lines.extend(
        check
            .notes
            .iter()
            .map(|note| hang("note: ", note, WIDTH) + "\n"),
    );
    lines.push(format!("Result: {}\n", word(check.result.grade())));
    lines.join("\n")
}
