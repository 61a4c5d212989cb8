//! What `compare --json` prints.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::content;
use crate::judge::clients;
use crate::judge::directories::{Entry, Ranking};
use crate::model::record::{self, Cell, Record};
use crate::model::workloads::commit;

const FORMAT: u32 = 1;

/// Each record's label is its directory as it was typed, and `results` has where each is kept.
pub(crate) fn comparison_json(records: &[Record], results: &[PathBuf]) -> String {
    let ranking = Ranking::of(records);
    let dirs = |places: &[usize]| Vec::from_iter(places.iter().map(|&it| &records[it].label));
    let margin = ranking.runner_up().map(|(place, speed)| {
        json!({
            "dir": records[ranking.reference].label,
            "over": records[place].label,
            "ratio": speed.ratio,
            "interval": speed.interval,
            "outcome": speed.outcome,
        })
    });
    let shared = ranking.shared_storage.iter();
    let shared = shared.map(|shared| json!({ "what": super::wording::storage(&shared.what), "dirs": dirs(&shared.places) }));
    let directories = ranking.entries.iter().zip(results).map(directory);
    record::to_json(&json!({
        "format": FORMAT,
        "best": ranking.best().map(|best| &best.record.label),
        "tied": dirs(&ranking.tied()),
        "summary": content::comparison_sentence(&ranking, &content::names(records)),
        "margin": margin,
        "shared_storage": shared.collect::<Vec<_>>(),
        "directories": directories.collect::<Vec<_>>(),
    }))
}

fn directory((entry, results): (&Entry, &PathBuf)) -> Value {
    let latency = entry.cell.and_then(|cell| cell.latency_ns.as_ref());
    let by_clients = clients::shared_log(entry.record).into_iter().map(|cell: &Cell| {
        json!({ "clients": cell.params.number(commit::WRITERS), "ops_per_s": cell.ops_per_s })
    });
    json!({
        "dir": entry.record.label,
        "safety": entry.record.verdict.safety,
        "method": entry.record.verdict.method,
        "typical_ns": entry.rate().map(|rate| 1e9 / rate),
        "ops_per_s": entry.cell.and_then(|cell| cell.ops_per_s),
        "p50_ns": latency.map(|latency| latency.p50),
        "p99_ns": latency.and_then(|latency| latency.p99),
        "speed": entry.speed.filter(|speed| !speed.has_too_few_rounds()),
        "shared_log": by_clients.collect::<Vec<_>>(),
        "results": results.display().to_string(),
    })
}
