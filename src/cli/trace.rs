//! `syncprobe trace`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::gate;
use crate::judge::trace::judge;
use crate::model::systems::System;
use crate::report::trace::{TraceFormat, TraceOutput, for_terminal, matrix};
use crate::store::result_file::ResultFile;
use crate::store::{self, trace_dir::TraceDir};
use crate::support::failure::{Exit, Result};
use crate::support::file_kind::FileKind;
use crate::support::output;
use crate::trace::{self, Scope};

/// A server may be traced for as long as its owner likes.
const NO_TIME_LIMIT: Duration = Duration::from_secs(u32::MAX as u64);

#[derive(clap::Args)]
pub(super) struct Args {
    /// The directory that the program keeps its data in
    dir: PathBuf,
    /// The program, and its arguments. It keeps its own input and output
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
    /// Take each write to standard output as saying that all before it is durable
    #[arg(long)]
    acks: bool,
    /// Leave out files that need not survive, such as LOCK, '*.log' or tmp/cache. Can be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Write report.html with a timeline, trace.json, and a matrix.toml for `run --matrix` into DIR
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also write the result to FILE. Only an earlier result is replaced
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How to write FILE [default: what its name implies, or text]
    #[arg(long, value_enum, ignore_case = true, requires = "output")]
    format: Option<TraceFormat>,
}

impl Args {
    fn drawn_as(&self, format: TraceFormat) -> TraceOutput {
        let program = Path::new(&self.command[0])
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        // A whole command in quotes can hold a password.
        TraceOutput::new(
            format,
            program
                .split([' ', '='])
                .next()
                .unwrap_or_default()
                .to_owned(),
        )
    }

    fn asked_output(&self) -> TraceOutput {
        let implied = gate::format_implied_by(self.output.as_deref());
        self.drawn_as(self.format.or(implied).unwrap_or(TraceFormat::Text))
    }
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let out = args.out.as_deref().map(TraceDir::claim).transpose()?;
    let file = gate::file(args.output.as_deref());
    let mut wanted = Vec::new();
    if let Some(out) = &out {
        wanted.push((
            &*out.page,
            FileKind::Report,
            args.drawn_as(TraceFormat::Html),
        ));
        wanted.push((
            &*out.json,
            FileKind::TraceResult,
            args.drawn_as(TraceFormat::Json),
        ));
    }
    wanted.extend(file.map(|file| (file, FileKind::TraceResult, args.asked_output())));
    let claim = |(path, kind, output): &(&Path, FileKind, TraceOutput)| {
        ResultFile::claim(path, *kind, output.clone())
    };
    let files: Vec<ResultFile> = wanted.iter().map(claim).collect::<Result<_>>()?;
    for file in &files {
        file.begin(NO_TIME_LIMIT)?;
    }
    out.iter().try_for_each(|out| out.set_matrix(None))?;

    let traced = Scope::new(&args.dir, &args.exclude).and_then(|mut scope| {
        wanted
            .iter()
            .for_each(|(path, ..)| scope.exclude_file(path));
        trace::run(scope, &args.command, args.acks)
    });
    let judged = judge(traced.inspect_err(|failure| {
        files
            .iter()
            .for_each(|it| it.give_up(&failure.in_one_line()))
    })?);

    output::note(&format!("\n{}", for_terminal(&judged).trim_end()));
    let save = |(file, (.., output)): (&ResultFile, &(&Path, FileKind, TraceOutput))| {
        file.write(&output.draw(&judged)?)
    };
    // One that cannot be written is no reason to lose the others.
    let saved = Vec::from_iter(files.iter().zip(&wanted).map(save));
    if let Some(out) = &out {
        let matrix = matrix(&judged.trace);
        out.set_matrix(matrix.as_deref())?;
        output::note(&format!("The page is {}", out.page.display()));
        if matrix.is_some() {
            let [dir, matrix] = [&args.dir, &out.matrix].map(|path| System::current().quoted(path));
            output::note(&format!(
                "To try other methods on this pattern:\n  syncprobe run {dir} --matrix {matrix}"
            ));
        }
    }
    saved.into_iter().collect::<Result<()>>()?;
    if args.output.is_some() && file.is_none() {
        store::print(FileKind::TraceResult, &args.asked_output().draw(&judged)?)?;
    }
    Ok(judged.result.exit())
}
