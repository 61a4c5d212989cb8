//! `syncprobe audit -- CLIENT`.

use std::time::Duration;

use super::args::Args;
use super::volumes;
use crate::cli::gate::Delivery;
use crate::engines::live::{self, Request, ServerAudit, Storage};
use crate::engines::{self, Target};
use crate::measure::host::server_process::{self, ServerProcess, Whereabouts};
use crate::model::live::Snapshot;
use crate::report::audit::{self, AuditFormat, AuditOutput};
use crate::servers::client::{self, ClientCommand};
use crate::servers::config;
use crate::support::failure::{Exit, Result};
use crate::support::file_kind::FileKind;
use crate::support::{interrupt, pauses};

/// After this, and the client's own limit, the result's file says that the audit is stuck.
const TIME_ENOUGH: Duration = Duration::from_secs(300);

pub(super) fn run(args: &Args) -> Result<Exit> {
    // Before any thread is started.
    pauses::watch();
    interrupt::catch();
    let name = args.file().and_then(|file| file.file_stem());
    let name = name.map_or("server".into(), |name| name.to_string_lossy());
    let written = AuditOutput::new(args.format(), name.into_owned());
    let delivery = Delivery {
        kind: FileKind::AuditResult,
        file: args.file(),
        is_text: args.format() == AuditFormat::Text,
        time: TIME_ENOUGH + args.timeout,
    };
    let judged = delivery.of(
        || written.clone(),
        || judge(args),
        |judged| Ok(audit::for_terminal(judged)),
        |judged| written.draw(judged),
    )?;
    Ok(judged.result.exit())
}

fn judge(args: &Args) -> Result<ServerAudit> {
    let named = args.engine.as_deref().map(Target::parse).transpose()?;
    let mut client = ClientCommand::find(&args.client, args.timeout)?;
    let rules = engines::for_client(&client::program_names(&args.client), named)?;
    let names = Vec::from_iter(rules.names());
    let mut snapshot = (rules.of_server.ask)(&mut client, &names)?;
    let target = Target::parse(snapshot.engine)?;
    let whereabouts = snapshot.identity.as_ref().map(server_process::find);
    let storage = match whereabouts.unwrap_or(Whereabouts::NotShown) {
        Whereabouts::NotShown => Storage::Elsewhere,
        Whereabouts::InDoubt(why) => Storage::InDoubt(why),
        Whereabouts::Here(process) => {
            read_next_start(&target, &process, &names, &mut snapshot);
            volumes::examine(&process, &snapshot.directories, args.measure)?
        }
    };
    let request = Request {
        accepted: &args.accept,
        wants_measuring: args.measure,
    };
    live::judge(target, snapshot, &storage, &request)
}

/// For an engine that cannot be asked for it.
fn read_next_start(
    target: &Target,
    process: &ServerProcess,
    names: &[&str],
    snapshot: &mut Snapshot,
) {
    let own_reader = (target.engine.audit.as_ref()).and_then(|rules| rules.of_server.read_config);
    match (own_reader, target.engine.server()) {
        (Some(read), _) => read(&process.files, process.started, snapshot),
        (None, Some(server)) => config::read_next_start(server, process, names, snapshot),
        (None, None) => {}
    }
}
