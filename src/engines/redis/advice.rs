//! The settings under which Redis and Valkey keep every acknowledged write, and their price.

use crate::Method::{self, Fdatasync, Fsync, FsyncWritethrough};
use crate::engines::common::advice::{
    Adviser, Applies, Calls, DirectorySync, NameChange, Pattern, Setting, Sheet, Storage, Syntax,
    Then, Values, Versions,
};
use crate::judge::clients;
use crate::model::systems::System::{self, *};
use crate::model::workloads::commit::{self, FileState, Log};
use crate::support::units;

/// As in matrix.toml.
const MANY_CLIENTS: u64 = 32;

pub(super) const fn adviser(file_name: &'static str, supported: &'static [Versions]) -> Adviser {
    Adviser {
        file_name,
        supported,
        known_bugs: &[],
        conf: Syntax::hash(include_str!("settings.conf")),
        sql: None,
        advise,
        calls,
        traced_on: &[Linux, Macos, FreeBsd, NetBsd, OpenBsd, Illumos],
    }
}

/// Source: `valkey_fsync` in src/config.h.
fn sync_on(system: System) -> Method {
    match system {
        Linux => Fdatasync,
        Macos => FsyncWritethrough,
        _ => Fsync,
    }
}

/// A rewritten log gets only `fsync`, but counts only once the manifest has had the log's own sync.
fn calls(storage: Storage, _: Versions, _: Values) -> Option<Calls> {
    let log = sync_on(storage.system());
    let new_manifest = NameChange {
        what: "the renaming of the manifest, which lists the files of its log,",
        directory: DirectorySync::Tried(log),
        then: Then::SyncsAnotherFile,
    };
    Some(Calls {
        names: vec![new_manifest],
        ..Calls::only(log)
    })
}

fn advise(sheet: &mut Sheet) {
    sheet.note(
        "On a server that already holds data, first run `CONFIG SET appendonly yes`, and wait \
         until `INFO persistence` shows no rewrite. If it is restarted with appendonly yes and no \
         log, it ignores its snapshot and starts empty.",
    );
    sheet.sum_up_effect("If it holds data, use CONFIG SET before any restart.");
    let setting = |name, default| Setting::new(name, default, Applies::ByConfigSet);
    sheet.set(
        setting("appendonly", "no")
            .to("yes")
            .because("Without the log, any crash loses all writes since the last snapshot."),
    );
    let price = price_of_always(sheet);
    let always = setting("appendfsync", "everysec").to("always");
    let evidence = "Under everysec, a power cut loses the last second or two of writes.";
    sheet.set(always.because(evidence).costing(price));
    let evidence = "yes would leave syncs out during every background save, even under always.";
    sheet.set(setting("no-appendfsync-on-rewrite", "no").because(evidence));
}

fn price_of_always(sheet: &mut Sheet) -> String {
    let method = sync_on(sheet.storage.system());
    let appends = (Pattern::commit("writes").of_any_size())
        .with(commit::FILE, FileState::Append)
        .with(commit::LOG, Log::Shared);
    let alone = (sheet.cost_of(&appends, method)).or_else(|| sheet.cost_to_append(method));
    let alone = alone.map(|ns| 1e9 / ns);
    // How many clients share a sync depends on neither the kind of log nor the call.
    let shared = clients::shared_log(sheet.storage.record);
    let rate = |clients| {
        let mut cells = shared.iter();
        cells
            .find(|cell| cell.params.has(commit::WRITERS, clients))?
            .rate()
    };
    let gain = rate(MANY_CLIENTS)
        .zip(rate(1))
        .map(|(many, one)| many / one);
    if alone.is_none() || gain.is_none() {
        sheet.lacks_cells();
    }
    let Some(alone) = alone else {
        return "Each write waits for a sync of a growing file, which was not timed.".to_owned();
    };
    let together = gain.map_or(String::new(), |gain| {
        let rate = units::three_figures(gain * alone);
        format!(", and {MANY_CLIENTS} clients {rate} between them")
    });
    format!(
        "Each write waits for a sync, which takes {} here, so one client gets at most {} writes a \
         second{together}. Reads wait for that sync too.",
        units::nanos(1e9 / alone),
        units::three_figures(alone)
    )
}
