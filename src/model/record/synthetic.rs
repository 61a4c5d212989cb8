//! Made-up records for tests. Their label says so.

use super::*;
use crate::Answer;
use crate::model::axis::METHOD;
use crate::model::params::Params;
use crate::model::workloads::Workload;
use crate::stats::Latency;

const ROUNDS: u32 = 30;

pub(crate) struct Synthetic {
    pub record: Record,
    noise: fastrand::Rng,
}

impl Synthetic {
    /// An idle machine with the OS's usual filesystem and capabilities, and a write-back drive.
    pub fn new(os: &str) -> Self {
        let posix = "pread pwrite fsync msync O_SYNC O_DSYNC";
        let modern = "fdatasync posix_fadvise posix_fallocate O_DIRECT O_DSYNC!=O_SYNC";
        let (target, filesystem, default, names) = match os {
            "linux" => (
                "x86_64-unknown-linux-gnu",
                "ext4",
                "fdatasync",
                [
                    posix,
                    modern,
                    "sync_file_range syncfs fallocate copy_file_range pwritev2 RWF_DSYNC",
                ],
            ),
            "macos" => (
                "aarch64-apple-darwin",
                "apfs",
                "fsync_writethrough",
                [
                    posix,
                    "F_FULLFSYNC F_BARRIERFSYNC F_NOCACHE",
                    "F_PREALLOCATE F_RDADVISE O_DSYNC!=O_SYNC",
                ],
            ),
            "windows" => ("x86_64-pc-windows-msvc", "NTFS", "fsync", [""; 3]),
            "freebsd" => (
                "x86_64-unknown-freebsd",
                "zfs",
                "fdatasync",
                [posix, modern, "copy_file_range"],
            ),
            "netbsd" => (
                "x86_64-unknown-netbsd",
                "ffs",
                "fsync_range",
                [posix, modern, "fsync_range FDISKSYNC"],
            ),
            "openbsd" => (
                "x86_64-unknown-openbsd",
                "ffs",
                "fdatasync",
                [posix, "fdatasync", ""],
            ),
            "illumos" => (
                "x86_64-unknown-illumos",
                "zfs",
                "open_datasync",
                [posix, "fdatasync posix_fallocate", "O_DSYNC!=O_SYNC"],
            ),
            other => panic!("no synthetic {other}"),
        };
        let host = Host {
            os: os.to_owned(),
            arch: target.split('-').next().unwrap().to_owned(),
            kernel: "6.12.0".to_owned(),
            filesystem: filesystem.to_owned(),
            zfs_sync: (filesystem == "zfs").then(|| "standard".to_owned()),
            drives: vec![Drive {
                name: "disk0".to_owned(),
                write_cache: Some(WriteCache::WriteBack),
                counts_flushes: os == "linux",
                ..Drive::default()
            }],
            idle_flushes_per_s: (os == "linux").then_some(0.0),
            ..Host::default()
        };
        let present: Vec<&str> = names
            .iter()
            .flat_map(|list| list.split_whitespace())
            .collect();
        let mut record = Record::new(format!("synthetic {os}"), host);
        record.run.started = "2026-01-01T00:00:00Z".to_owned();
        record.build.target = target.to_owned();
        record.build.default_method = default.to_owned();
        for (name, capability) in &mut record.build.capabilities {
            let has = present.contains(&name.as_str());
            capability.answer = if has { Answer::Yes } else { Answer::No };
            capability.declared = Some(has);
            capability.links = capability.links.map(|_| has);
            capability.reason = (!has).then(|| "no header declares it".to_owned());
        }
        Synthetic {
            record,
            noise: fastrand::Rng::with_seed(7),
        }
    }

    /// Adds a measured cell whose operations take `micros`, give or take 1%.
    pub fn cell(mut self, workload: Workload, params: Params, micros: f64) -> Self {
        let ns = (micros * 1000.0) as u64;
        let samples: Vec<Sample> = (0..ROUNDS)
            .map(|round| Sample {
                round,
                at_ms: u64::from(round) * 100,
                ops: 20,
                ns: (20.0 * ns as f64 * (0.99 + 0.02 * self.noise.f64())) as u64,
            })
            .collect();
        let ops = 20 * u64::from(ROUNDS);
        self.record.cells.push(Cell {
            workload: workload.into(),
            params: workload.descriptor().completed(&params),
            status: Status::Measured,
            ops,
            ops_per_s: Some(1e6 / micros),
            latency_ns: Some(Latency {
                mean: ns,
                p50: ns,
                p90: Some(ns * 11 / 10),
                p99: Some(ns * 3 / 2),
                p999: None,
                max: ns * 2,
                histogram: vec![(ns, ops - 70), (ns * 11 / 10, 62), (ns * 2, 8)],
            }),
            samples,
            ..Cell::default()
        });
        self
    }

    /// Adds the usual commit cell of each method.
    pub fn commits(self, micros: &[(Method, f64)]) -> Self {
        micros.iter().fold(self, |record, &(method, micros)| {
            record.cell(
                Workload::Commit,
                Params::default().with(METHOD, method),
                micros,
            )
        })
    }

    pub fn edit(mut self, change: impl FnOnce(&mut Record)) -> Self {
        change(&mut self.record);
        self
    }

    /// For one that began as a platform's record.
    pub fn add_a_directory(&mut self) {
        (self.record.kind, self.record.platform_only) = (Kind::Run, false);
    }

    pub fn judged(mut self) -> Record {
        crate::report::verdict::judge(&mut self.record);
        self.record
    }
}
