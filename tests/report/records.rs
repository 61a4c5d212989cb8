//! Made-up records, as JSON. Their figures describe no machine.

use serde_json::{Value, json};

/// Tries to break out of HTML, SVG, Markdown, CSV and a terminal at once.
pub const HOSTILE: &str = "=1+1 </script></svg><script>console.error(1)</script><img src=x.png> \
    \"'|a|b|\n# h\n- [l](file:x) ![i](x.png) **b** `c \u{1b}[2J,;=2+2 &amp;";

const METHODS: [(&str, f64); 8] = [
    ("fdatasync", 1.0),
    ("open_datasync", 0.99),
    ("rwf_dsync", 1.02),
    ("msync", 1.2),
    ("fsync", 2.0),
    ("open_sync", 2.05),
    ("sync_file_range", 0.1),
    ("none", 0.004),
];

/// No more than the fields that every record has.
pub fn minimal() -> Value {
    json!({
        "format": 1, "label": "synthetic",
        "build": { "target": "x86_64-unknown-linux-gnu", "default_method": "fdatasync", "capabilities": {
            "fdatasync": { "answer": "yes", "declared": true, "links": true },
            "F_FULLFSYNC": { "answer": "no", "declared": false, "reason": "no header declares it" },
        } },
        "host": { "os": "linux", "filesystem": "ext4" },
        "cells": [{
            "workload": "commit", "params": { "method": "fdatasync" }, "status": "measured",
            "durability": "flush-observed", "ops": 500, "ops_per_s": 1234.5,
            "latency_ns": { "p50": 800_000, "p99": 950_000 },
        }],
        "verdict": { "safety": "ok", "method": "fdatasync", "tied": ["fsync"],
                     "findings": [{ "code": "drift", "message": "The speed drifted." }] },
    })
}

/// Eight methods in each of `families` patterns, and a few cells of the other workloads.
pub fn measured(families: u64, rounds: u64) -> Value {
    let (mut cells, mut comparisons) = (Vec::new(), Vec::new());
    for family in 0..families {
        let baseline = cells.len();
        for (method, cost) in METHODS {
            let mut params = json!({ "method": method });
            match family {
                0 => {}
                1..4 => {
                    params["file"] = json!(["append", "sparse", "fallocated"][family as usize - 1])
                }
                4..7 => params["writers"] = json!(4u64.pow(family as u32 - 3)),
                _ => params["size"] = json!(4096 * (family - 4)),
            }
            if cells.len() > baseline {
                let outcome = if cost > 1.1 {
                    "slower"
                } else if cost < 0.9 {
                    "faster"
                } else {
                    "tied"
                };
                comparisons.push(json!({
                    "cell": cells.len(), "baseline": baseline, "ratio": 1.0 / cost,
                    "interval": [0.98 / cost, 1.02 / cost], "rounds": rounds, "outcome": outcome,
                }));
            }
            let mut cell = cell(
                "commit",
                params,
                4e5 * cost * (1.0 + family as f64 / 4.0),
                rounds,
                &["write", "sync"],
            );
            cell["durability"] = json!(if cost < 0.5 {
                "not-durable"
            } else {
                "flush-observed"
            });
            cells.push(cell);
        }
    }
    for (prepare, ns) in [("zero-fill", 9e7), ("posix_fallocate", 7e7)] {
        cells.push(cell(
            "segment",
            json!({ "prepare": prepare }),
            ns,
            rounds,
            &["create", "first-write", "rewrite", "unlink"],
        ));
    }
    for (strategy, ns) in [("fsync-each", 5e9), ("deferred-sync-range", 6e7)] {
        cells.push(cell(
            "copy",
            json!({ "strategy": strategy }),
            ns,
            rounds,
            &["copy", "sync"],
        ));
    }
    for (call, ns) in [("pread", 900.0), ("lseek-read", 1100.0)] {
        cells.push(cell("read", json!({ "call": call }), ns, rounds, &[]));
    }
    let mut record = minimal();
    record["cells"] = json!(cells);
    record["comparisons"] = json!(comparisons);
    record
}

fn cell(workload: &str, params: Value, ns: f64, rounds: u64, phases: &[&str]) -> Value {
    let latency = |ns: f64| {
        let bucket = |step: i32| {
            [
                (ns * 1.09f64.powi(step - 3)) as u64,
                1 + (900 >> (step - 3).abs().min(12)),
            ]
        };
        json!({ "mean": ns as u64, "p50": ns as u64, "p99": (ns * 1.8) as u64, "max": (ns * 9.0) as u64,
                "histogram": (0..30).map(bucket).collect::<Vec<_>>() })
    };
    let sample = |round: u64| json!({ "round": round, "at_ms": 90 * round, "ops": 10, "ns": ns as u64 * (100 + round % 7) / 10 });
    let phase = |name: &&str| (name.to_string(), latency(ns / phases.len() as f64));
    json!({
        "workload": workload, "params": params, "status": "measured", "ops": 10 * rounds,
        "ops_per_s": 1e9 / ns, "latency_ns": latency(ns), "flushes": 10 * rounds,
        "phases_ns": phases.iter().map(phase).collect::<serde_json::Map<_, _>>(),
        "cpu_ns": { "user": 900, "system": 21_000 },
        "samples": (0..rounds).map(sample).collect::<Vec<_>>(),
    })
}

/// `text` in every place where a record takes free text.
pub fn saying(text: &str) -> Value {
    let mut record = measured(7, 8);
    record["label"] = json!(text);
    record["run"] =
        json!({ "dir": text, "arguments": ["run", text, "--label", text], "trouble": text });
    record["host"] = json!({
        "os": "linux", "filesystem": "ext4", "hostname": text, "mount_point": text, "mount_source": text,
        "mount_options": ["rw", format!("subvol={text}")], "drives": [{ "name": "sda", "model": text }],
        "methods": { "msync": { "answer": "no", "reason": text } },
    });
    record["build"]["capabilities"]["F_FULLFSYNC"]["reason"] = json!(text);
    record["cells"][1]["notes"] = json!([text]);
    record["cells"][1]["durability_reason"] = json!(text);
    record["cells"][9]["status"] = json!("failed");
    record["cells"][9]["reason"] = json!(text);
    record["verdict"]["summary"] = json!(text);
    record["verdict"]["conclusions"] =
        json!([{ "workload": "commit", "question": text, "answers": [text, text] }]);
    record["verdict"]["findings"] = json!([
        { "code": "drift", "severity": "warning", "message": text, "evidence": text, "remedy": text },
    ]);
    record
}

/// Hostile text in the names as well, which is how it reaches the charts.
pub fn hostile() -> Value {
    let mut record = saying(HOSTILE);
    for family in 0..7 {
        record["cells"][8 * family + 2]["params"]["method"] = json!(HOSTILE);
    }
    record["cells"][61]["workload"] = json!(HOSTILE);
    record["build"]["target"] = json!(HOSTILE);
    record["host"]["filesystem"] = json!(HOSTILE);
    record
}

pub fn sample(name: &str) -> Value {
    let samples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples");
    crate::common::read_json(&samples.join(name))
}

/// `record`, as if it had stopped after its first few cells.
fn stopped(record: &Value, status: &str, reason: &str) -> Value {
    let mut record = record.clone();
    for cell in record["cells"].as_array_mut().unwrap().iter_mut().skip(3) {
        *cell = json!({
            "workload": cell["workload"], "params": cell["params"], "status": status, "reason": reason,
        });
    }
    record["verdict"]["conclusions"] = json!([]);
    record
}

pub fn failed(record: &Value) -> Value {
    let trouble = "fdatasync: Input/output error (os error 5)";
    let mut record = stopped(record, "failed", trouble);
    record["run"]["ended"] = json!("failed");
    record["run"]["trouble"] = json!(trouble);
    record["verdict"] = json!({
        "safety": "unsafe", "method": null, "findings": [{
            "code": "io-failed", "severity": "unsafe", "evidence": trouble,
            "message": "The storage reported an error, and what was being written may be lost.",
        }],
    });
    record
}

pub fn interrupted(record: &Value) -> Value {
    let mut record = stopped(record, "skipped", "the run was interrupted first");
    record["run"]["ended"] = json!("interrupted");
    record["verdict"]["findings"] =
        json!([{ "code": "interrupted", "message": "The run was interrupted." }]);
    record
}

pub fn twenty_platforms() -> Vec<Value> {
    let platform = |number| {
        let mut record = measured(1, 8);
        record["label"] = json!(format!("synthetic-{number}"));
        record["build"]["target"] = json!(format!("arch{number}-unknown-linux-gnu"));
        record
    };
    (0..20).map(platform).collect()
}
