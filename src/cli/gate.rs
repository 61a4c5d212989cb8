//! How `check` and `audit` give their result: on the terminal, and in the file of `-o`.

use std::path::Path;
use std::time::Duration;

use clap::ValueEnum;

use crate::report::Unfinished;
use crate::store::{self, result_file::ResultFile};
use crate::support::failure::Result;
use crate::support::file_kind::FileKind;
use crate::support::output;

pub(super) struct Delivery<'a> {
    pub kind: FileKind,
    pub file: Option<&'a Path>,
    /// Whether the format that was asked for is text.
    pub is_text: bool,
    /// How long the work may take before its file says that it is stuck.
    pub time: Duration,
}

/// `-` stands for standard output.
pub(super) fn file(output: Option<&Path>) -> Option<&Path> {
    output.filter(|file| *file != Path::new("-"))
}

pub(super) fn format_implied_by<Format: ValueEnum>(file: Option<&Path>) -> Option<Format> {
    Format::from_str(file?.extension()?.to_str()?, true).ok()
}

impl Delivery<'_> {
    /// Runs `judge`, and gives out its result. Until then the file says what `unfinished` does.
    pub fn of<Judged, Placeholder: Unfinished + 'static>(
        &self,
        unfinished: impl FnOnce() -> Placeholder,
        judge: impl FnOnce() -> Result<Judged>,
        as_text: impl Fn(&Judged) -> Result<String>,
        as_asked: impl Fn(&Judged) -> Result<String>,
    ) -> Result<Judged> {
        let Some(path) = self.file else {
            let judged = judge()?;
            match self.is_text {
                true => output::print(&as_text(&judged)?)?,
                false => store::print(self.kind, &as_asked(&judged)?)?,
            }
            return Ok(judged);
        };
        let file = ResultFile::claim(path, self.kind, unfinished())?;
        let watch = file.begin(self.time)?;
        let judged = judge();
        drop(watch);
        let shown = judged.and_then(|judged| {
            output::print(&as_text(&judged)?)?;
            Ok((as_asked(&judged)?, judged))
        });
        let (drawn, judged) = shown.inspect_err(|failure| file.give_up(&failure.in_one_line()))?;
        file.write(&drawn).map(|()| judged)
    }
}
