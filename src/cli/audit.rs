//! `syncprobe audit`.

use std::path::PathBuf;

use crate::confirm::config::{self, ConfigFile, Named};
use crate::judge::advice::{self, Target};
use crate::judge::audit::Auditor;
use crate::measure::host;
use crate::model::config::Server;
use crate::model::record::{self, Record};
use crate::report;
use crate::support::failure::{Exit, Failure, Result};
use crate::support::output;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The server's postgresql.conf or my.cnf
    config: PathBuf,
    /// postgres, mysql or mariadb [default: told from the file, and from what is installed]
    #[arg(long = "for", value_name = "ENGINE[@VERSION]")]
    engine: Option<String>,
    /// The directory of postgres, mysqld or mariadbd [default: search for it]
    #[arg(long, value_name = "DIR")]
    bindir: Option<PathBuf>,
    /// Add what these measurements would change: a result.json, or its directory
    #[arg(long, value_name = "RESULT")]
    record: Option<PathBuf>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let target = args.engine.as_deref().map(Target::parse).transpose()?;
    let named = target.as_ref().map(server_of).transpose()?;
    let file = ConfigFile::open(&args.config)?;
    let record = match &args.record {
        Some(path) => Record::load(path)?,
        None => Record::new(String::new(), host::machine()),
    };
    advice::check_fit_for_advice(&record)?;
    let program = config::find_program(&file, named, args.bindir.as_deref())?;
    let auditor = Auditor::new(
        program.server,
        &program.version,
        &record,
        args.record.is_some() && !record.platform_only,
    )?;
    let audit = auditor.judge(config::read(&file, &program, &auditor.names())?);
    output::print(&match args.json {
        true => record::to_json(&audit),
        false => report::audit(&audit),
    })?;
    Ok(audit.exit())
}

fn server_of(target: &Target) -> Result<Named<'_>> {
    let name = target.engine_name();
    let server = Server::ALL.iter().find(|server| server.name() == name);
    server
        .map(|&server| (server, target.version()))
        .ok_or_else(|| {
            Failure::input(format!("cannot audit a config for {name}"))
            .why("only postgres, mysql and mariadb have a program that says what a file comes to")
            .remedy(format!("compare it with `syncprobe recommend RESULT --for {name}`"))
        })
}
