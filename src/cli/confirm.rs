//! `syncprobe confirm`.

use std::path::PathBuf;

use super::{publish, run::Common};
use crate::cli::results::OutDir;
use crate::confirm::{self, Programs};
use crate::judge::verdict;
use crate::judge::workloads::pgbench;
use crate::measure::runner;
use crate::model::record::Record;
use crate::support::failure::{Exit, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A directory on the filesystem that will hold the database
    dir: PathBuf,
    /// The directory of postgres, initdb, psql and pgbench [default: search for it]
    #[arg(long, value_name = "DIR")]
    bindir: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    /// Print the record in place of the summary
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let mut job = args
        .common
        .job("confirm", &args.dir, "confirm", confirm::matrix())?;
    let programs = Programs::find(args.bindir.as_deref())?;
    if let Some(dir) = &args.bindir {
        job.arguments
            .extend(["--bindir".to_owned(), dir.display().to_string()]);
    }
    let out = OutDir::create(args.common.out.as_deref())?;
    let version = programs.version.clone();
    let judge = move |record: &mut Record| {
        verdict::judge(record);
        pgbench::conclude(record, &version);
    };
    let mut record = confirm::measure(&job, &programs, publish::hooks(out.path(), judge.clone()))?;
    judge(&mut record);
    publish::publish(&mut record, out.path(), args.json)?;
    runner::exit_status(&record)
}
