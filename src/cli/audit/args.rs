//! The options of `audit`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::cli::gate;
use crate::report::audit::AuditFormat;
use crate::support::units;

#[derive(clap::Args)]
#[command(
    override_usage = "syncprobe audit [OPTIONS] -- <CLIENT>...\n       syncprobe audit [OPTIONS] <CONFIG>"
)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
pub(in crate::cli) struct Args {
    /// A postgresql.conf or my.cnf
    #[arg(group = "subject")]
    pub(super) config: Option<PathBuf>,
    /// The command that gives you a prompt on a running server, such as psql -h db1, mysql,
    /// redis-cli or kubectl exec -i db-0 -- psql
    #[arg(last = true, group = "subject")]
    pub(super) client: Vec<OsString>,
    /// postgres, mysql, mariadb, redis or valkey [default: told from the client or the file]
    #[arg(long = "for", value_name = "ENGINE[@VERSION]")]
    pub(super) engine: Option<String>,
    /// Print JSON instead of text
    #[arg(long)]
    pub(super) json: bool,

    /// Also try each of the server's volumes briefly
    #[arg(long, conflicts_with = "config", help_heading = OF_A_SERVER)]
    pub(super) measure: bool,
    /// Waive a risk that was taken on purpose. It stays in the output
    #[arg(long, value_name = "NAME", conflicts_with = "config", help_heading = OF_A_SERVER)]
    pub(super) accept: Vec<String>,
    /// How long each run of the client may take
    #[arg(long, value_name = "TIME", default_value = "15s", value_parser = units::parse_duration)]
    #[arg(conflicts_with = "config", help_heading = OF_A_SERVER)]
    pub(super) timeout: Duration,
    /// How to write the result [default: what the name of FILE implies, or text]
    #[arg(long, value_enum, ignore_case = true, conflicts_with_all = ["config", "json"], help_heading = OF_A_SERVER)]
    format: Option<AuditFormat>,
    /// Write the result to FILE in one step, and print it as text. Only an earlier result is replaced
    #[arg(short, long, value_name = "FILE", conflicts_with = "config", help_heading = OF_A_SERVER)]
    output: Option<PathBuf>,

    /// The directory of postgres, mysqld or mariadbd [default: search for it]
    #[arg(long, value_name = "DIR", conflicts_with = "client", help_heading = OF_A_FILE)]
    pub(super) bindir: Option<PathBuf>,
    /// Judge the storage too, and add what these measurements would change: a result.json, or its
    /// directory. Give one for each volume of the server
    #[arg(long, value_name = "RESULT", conflicts_with = "client", help_heading = OF_A_FILE)]
    pub(super) record: Vec<PathBuf>,
}

const OF_A_SERVER: &str = "For a running server";
const OF_A_FILE: &str = "For a config file";

impl Args {
    pub(super) fn file(&self) -> Option<&Path> {
        gate::file(self.output.as_deref())
    }

    pub(super) fn format(&self) -> AuditFormat {
        let implied = || gate::format_implied_by(self.file());
        let chosen = self.format.or(self.json.then_some(AuditFormat::Json));
        chosen.or_else(implied).unwrap_or(AuditFormat::Text)
    }
}
