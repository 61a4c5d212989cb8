//! `syncprobe run`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::guide::Judging;
use super::publish::{self, Printed};
use crate::engines;
use crate::measure::runner::{self, Command, Job, Plan, Workloads};
use crate::measure::{host, matrix};
use crate::model::record::{self, Record};
use crate::report::verdict;
use crate::store::{self, OutDir};
use crate::support::failure::{Exit, Result};
use crate::support::{output, text, units};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A directory on the filesystem that will hold the database
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// What to measure: a built-in matrix (`syncprobe matrix` lists them) or a matrix file
    #[arg(long, default_value = "default", value_name = "NAME|FILE")]
    matrix: String,
    #[command(flatten)]
    common: Common,
    /// The most to write, preparing files included
    #[arg(long, default_value = "8GiB", value_name = "SIZE", value_parser = max_write)]
    max_write: u64,
    /// A name for the record [default: the host's name]
    #[arg(long, value_name = "NAME")]
    label: Option<String>,
    /// Repeat the order of an earlier run's rounds
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Also print each workload's conclusion, the clients, every note and the path of a commit
    #[arg(short, long)]
    verbose: bool,
    /// Print the record in place of the summary
    #[arg(long)]
    json: bool,
    /// List what would be measured, the space and the bytes to be written, and stop
    #[arg(long)]
    dry_run: bool,
}

/// What `run` and `check` share.
#[derive(clap::Args)]
pub(super) struct Common {
    /// The most time to take, set-up and clean-up included [default: the matrix's, usually 60s]
    #[arg(long, value_parser = units::parse_duration)]
    pub time: Option<Duration>,
    /// State that the drive's cache survives power loss, which excuses missing flushes
    #[arg(long)]
    pub cache: Option<Cache>,
    /// Where to write result.json, report.html and settings/
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Cache {
    Protected,
}

impl Common {
    pub fn job(&self, command: Command, dir: &Path, mut matrix: matrix::Matrix) -> Result<Job> {
        matrix.time = self.time.unwrap_or(matrix.time);
        let mut job = Job::new(command, dir, matrix)?;
        job.cache_protected = self.cache.is_some();
        Ok(job)
    }
}

fn max_write(text: &str) -> Result<u64, String> {
    let too_little = || "it takes at least 4MiB to try the calls and measure anything".to_owned();
    Some(units::parse_size(text)?)
        .filter(|&bytes| bytes >= 4 * units::MIB)
        .ok_or_else(too_little)
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let matrix = matrix::load(&args.matrix, &engines::matrices())?;
    let command = Command::Run {
        matrix: args.matrix,
    };
    let mut job = args.common.job(command, &args.dir, matrix)?;
    job.max_write = args.max_write;
    job.label = args.label;
    job.seed = args.seed.unwrap_or(job.seed);
    if args.dry_run {
        return dry_run(&job, args.json);
    }
    let out = OutDir::create(args.common.out.as_deref())?;
    let guide = Judging::new(out.path(), |mut records, out| {
        store::save(&mut judged(records.remove(0)), out)
    });
    let mut record = judged(runner::measure(&[job], Workloads, Arc::new(guide))?.remove(0));
    let printed = if args.verbose {
        Printed::Summary
    } else {
        Printed::Brief
    };
    publish::publish(&mut record, out.path(), printed.unless_json(args.json))?;
    runner::exit_status(&record)
}

pub(super) fn judged(mut record: Record) -> Record {
    verdict::judge(&mut record);
    record
}

fn dry_run(job: &Job, json: bool) -> Result<Exit> {
    let plan = Plan::new(&job.matrix, &host::describe(&job.dir), &Workloads);
    let (space, written) = (
        plan.space(),
        plan.most_written(&job.matrix).min(job.max_write),
    );
    let cells = job.matrix.cells.iter().zip(&plan.cells);
    let text = if json {
        let cells = cells.map(|(cell, planned)| {
            let reason = planned.as_ref().err().map(ToString::to_string);
            serde_json::json!({ "workload": cell.workload, "params": cell.params, "reason": reason })
        });
        record::to_json(&serde_json::json!({
            "cells": cells.collect::<Vec<_>>(),
            "space": space,
            "most_bytes_written": written,
            "time_limit_ms": job.matrix.time.as_millis() as u64,
        }))
    } else {
        let mut text = String::new();
        for (cell, planned) in cells {
            let mut line = cell.workload.descriptor().describe(&cell.params);
            if let Err(fault) = planned {
                line += &format!(" (unsupported: {fault})");
            }
            let _ = writeln!(
                text,
                "{}",
                text::hang(&format!("{:9}", cell.workload), &line, text::WIDTH)
            );
        }
        let runnable = plan.cells.iter().flatten().count();
        format!(
            "{text}\nCases:    {}, of which {runnable} can run on this platform\nSpace:    {} at most\n\
             Written:  {} at most\nTime:     {} s at most\n",
            plan.cells.len(),
            units::size(space),
            units::size(written),
            job.matrix.time.as_secs_f64(),
        )
    };
    output::print(&text)?;
    runner::check_space(&job.dir, space).map(|()| Exit::Done)
}
