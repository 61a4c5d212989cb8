//! Synthetic Linux records that between them reach each branch of the advice.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

/// If this escaped from its comment, every engine would refuse the file or misread it.
const LABEL: &str = "synthetic '\";\n*/ \\q\r\nsync_binlog=0\nfsync = off\u{2028}[x]\\";

/// A record whose commits take `micros(method, file, direct)`.
fn record(micros: impl Fn(&str, &str, bool) -> u64) -> Value {
    let mut cells = Vec::new();
    let shapes = [
        (8192, "next", 1, "zero-filled", false),
        (8192, "next", 1, "sparse", false),
        (8192, "next", 4, "zero-filled", false),
        (8192, "next", 4, "zero-filled", true),
        (512, "tail", 1, "zero-filled", false),
        (4096, "tail", 1, "zero-filled", false),
        (4096, "tail", 1, "zero-filled", true),
        (4120, "next", 1, "append", false),
    ];
    for (size, advance, writes, file, direct) in shapes {
        for method in ["fdatasync", "fsync", "open_datasync", "open_sync"] {
            let ns = 1000 * micros(method, file, direct);
            let samples: Vec<Value> = (0..12)
                .map(|round| json!({"round": round, "at_ms": round, "ops": 1, "ns": ns}))
                .collect();
            cells.push(json!({
                "workload": "commit", "status": "measured", "durability": "documented",
                "params": {"method": method, "file": file, "direct": direct,
                           "size": size, "advance": advance, "writes": writes},
                "latency_ns": {"mean": ns, "p50": ns}, "samples": samples,
            }));
        }
    }
    let yes = json!({"answer": "yes"});
    json!({
        "format": 1, "label": LABEL,
        "build": {"target": "x86_64-unknown-linux-gnu", "default_method": "fdatasync",
                  "capabilities": {}},
        "host": {"os": "linux", "filesystem": "ext4", "drives": [{"name": "sda", "write_cache": "write-back"}],
                 "features": {"direct": yes, "fallocate": yes, "writeback_hint": yes}},
        "cells": cells,
        "verdict": {"safety": "ok", "method": "fdatasync"},
    })
}

/// Writes the records into `dir`, and gives their paths.
pub fn varied(dir: &Path) -> Vec<PathBuf> {
    let plain = record(|_, _, _| 100);
    let slow = record(|method, _, _| match method {
        "fsync" | "open_sync" => 16_000,
        _ => 8000,
    });
    let fua = record(|method, _, _| if method == "open_datasync" { 50 } else { 100 });
    let buffered_wins = record(|_, _, direct| if direct { 200 } else { 100 });

    let mut btrfs = record(|_, file, _| if file == "sparse" { 100 } else { 200 });
    btrfs["host"]["filesystem"] = "btrfs".into();
    btrfs["host"]["mount_options"] = json!(["rw", "compress=zstd:3"]);
    btrfs["host"]["features"]["clone"] = json!({"answer": "yes"});

    let without = |feature: &str| {
        let mut record = slow.clone();
        record["host"]["features"][feature] = json!({"answer": "no"});
        record
    };
    let (no_direct, no_hint) = (without("direct"), without("writeback_hint"));

    let mut in_memory = fua.clone();
    in_memory["verdict"] = json!({"safety": "unsafe", "method": null,
        "findings": [{"code": "in-memory", "severity": "unsafe", "message": LABEL}]});

    [
        plain,
        slow,
        fua,
        buffered_wins,
        btrfs,
        no_direct,
        no_hint,
        in_memory,
    ]
    .iter()
    .enumerate()
    .map(|(index, record)| {
        let path = dir.join(format!("{index}.json"));
        std::fs::write(&path, record.to_string()).unwrap();
        path
    })
    .collect()
}
