//! `syncprobe confirm`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::guide::Judging;
use super::publish;
use super::run::{Common, judged};
use crate::engines::postgres;
use crate::measure::runner::{self, Command};
use crate::model::record::{MAX_CLIENT_COUNTS, MAX_CLIENTS};
use crate::report::conclusions::pgbench;
use crate::servers::confirm::{self, Programs};
use crate::store::{self, OutDir};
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
    let clients = Vec::from_iter(args.clients.unwrap_or_default());
    let command = Command::Confirm {
        bindir: args.bindir.clone(),
        clients: clients.clone(),
    };
    let job = (args.common).job(command, &args.dir, confirm::matrix(!clients.is_empty()))?;
    let programs = Programs::find(&postgres::SERVER, args.bindir.as_deref())?;
    let out = OutDir::create(args.common.out.as_deref())?;
    let version = programs.version().to_owned();
    let concluded = move |record| {
        let mut record = judged(record);
        pgbench::conclude(&mut record, &version);
        record
    };
    let guide = Judging::new(out.path(), {
        let concluded = concluded.clone();
        move |mut records, out| store::save(&mut concluded(records.remove(0)), out)
    });
    let mut record = concluded(confirm::measure(job, programs, &clients, Arc::new(guide))?);
    publish::publish(
        &mut record,
        out.path(),
        publish::Printed::Summary.unless_json(args.json),
    )?;
    runner::exit_status(&record)
}
