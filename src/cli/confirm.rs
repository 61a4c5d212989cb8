//! `syncprobe confirm`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{publish, run::Common};
use crate::cli::results::OutDir;
use crate::engines::postgres;
use crate::measure::runner::{self, Command};
use crate::model::record::{MAX_CLIENT_COUNTS, MAX_CLIENTS, Record};
use crate::report::conclusions::pgbench;
use crate::report::verdict;
use crate::servers::confirm::{self, Programs, TuningRequest};
use crate::support::failure::{Exit, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A directory on the filesystem that will hold the database
    dir: PathBuf,
    /// The directory of postgres, initdb, psql and pgbench [default: search for it]
    #[arg(long, value_name = "DIR")]
    bindir: Option<PathBuf>,
    /// Tune commit_delay for these numbers of clients, such as 4,32
    #[arg(long, value_name = "LIST", value_parser = client_counts)]
    clients: Option<BTreeSet<u32>>,
    #[command(flatten)]
    common: Common,
    /// Print the record in place of the summary
    #[arg(long)]
    json: bool,
}

fn client_counts(list: &str) -> Result<BTreeSet<u32>, String> {
    let count = |word: &str| match word.parse() {
        Ok(count @ 1..=MAX_CLIENTS) => Ok(count),
        _ => Err(format!(
            "give numbers from 1 to {MAX_CLIENTS} with commas between them, such as 4,32"
        )),
    };
    let words = list.trim().trim_end_matches(',').split(',').map(str::trim);
    let counts: BTreeSet<u32> = words.map(count).collect::<Result<_, _>>()?;
    if counts.len() > MAX_CLIENT_COUNTS {
        return Err(format!("the limit is {MAX_CLIENT_COUNTS} numbers"));
    }
    Ok(counts)
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let request = args.clients.map(|counts| TuningRequest {
        clients: counts.into_iter().collect(),
        method_for: |so_far| {
            let mut record = so_far.clone();
            verdict::judge(&mut record);
            postgres::method_to_tune(&record)
        },
    });
    let command = Command::Confirm {
        bindir: args.bindir.clone(),
        clients: request.iter().flat_map(|it| it.clients.clone()).collect(),
    };
    let job = (args.common).job(command, &args.dir, confirm::matrix(request.is_some()))?;
    let programs = Programs::find(&postgres::SERVER, args.bindir.as_deref())?;
    let out = OutDir::create(args.common.out.as_deref())?;
    let version = programs.version().to_owned();
    let judge = move |record: &mut Record| {
        verdict::judge(record);
        pgbench::conclude(record, &version);
    };
    let hooks = publish::hooks(out.path(), judge.clone());
    let mut record = confirm::measure(&job, &programs, request.as_ref(), hooks)?;
    judge(&mut record);
    publish::publish(&mut record, out.path(), args.json)?;
    runner::exit_status(&record)
}
