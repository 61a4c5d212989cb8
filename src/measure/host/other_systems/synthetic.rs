//! Records of the systems that cannot be run here, made as far as possible by the code that would
//! make them there. `ci/cross` keeps the files in `tests/samples/platforms` up to date.
//!
//! That of Windows is from a real run under Wine. The others have the real answers of `configure`,
//! the cases of a real matrix and made-up timings. On each, the walk down to the drives is the real
//! one, and only what the OS and its tools tell it is made up.

use std::path::Path;

use crate::Answer;
use crate::Method::{self, *};
use crate::model::promise::Reach;
use crate::model::record::synthetic::Synthetic;
use crate::model::record::{Build, Cell, Effect, Feature, Kind, Record, Status, Trial};
use crate::sys::{self, Disk, Volume};

pub(crate) const SYSTEMS: [&str; 6] = [
    "macos", "windows", "freebsd", "netbsd", "openbsd", "illumos",
];

const ZFS_POOL: &str = "pool: tank\nconfig:\n\ttank ONLINE\n\t  /dev/ada0p3 ONLINE";
const APPLE_DRIVE: &str =
    "   Protocol:   Apple Fabric\n   Solid State:  Yes\n   APFS Physical Store:  disk0s2";

/// What the OS and its tools say.
pub(crate) struct Machine {
    os: &'static str,
    /// The first holds the directory. Another path is on the first whose mount point starts it.
    pub volumes: Vec<Volume>,
    /// The first words of a command, and its output. The first that matches holds.
    pub answers: Vec<(&'static str, &'static str)>,
    pub is_guest: Option<bool>,
}

pub(crate) fn mount(point: &str, filesystem: &str, source: &str) -> Volume {
    Volume {
        mount_point: point.to_owned(),
        filesystem: filesystem.to_owned(),
        mount_source: source.to_owned(),
        ..Volume::default()
    }
}

pub(crate) fn plain_disk() -> Disk {
    Disk {
        name: "PhysicalDrive0".to_owned(),
        model: "Made-up SSD".to_owned(),
        caches_writes: Some(true),
        rotational: Some(false),
        sector_size: Some(512),
        ..Disk::default()
    }
}

impl Machine {
    /// The OS's usual filesystem, on a drive of its own with a write-back cache.
    pub fn plain(os: &'static str) -> Self {
        let on_zfs = vec![("zfs get", "standard"), ("zpool status", ZFS_POOL)];
        let (volume, answers) = match os {
            "macos" => (
                mount("/data", "apfs", "/dev/disk3s1"),
                vec![("hdiutil info", ""), ("diskutil info", APPLE_DRIVE)],
            ),
            "windows" => {
                let host = stored(os).host;
                let volume = Volume {
                    disks: vec![plain_disk()],
                    ..mount(&host.mount_point, &host.filesystem, &host.mount_source)
                };
                (volume, Vec::new())
            }
            "freebsd" | "illumos" => (mount("/data", "zfs", "tank"), on_zfs),
            _ => (mount("/data", "ffs", "/dev/wd0a"), Vec::new()),
        };
        Machine {
            os,
            volumes: vec![volume],
            answers,
            is_guest: Option::None,
        }
    }

    pub fn edit(mut self, change: impl FnOnce(&mut Machine)) -> Self {
        change(&mut self);
        self
    }

    pub fn answering(self, command: &'static str, output: &'static str) -> Self {
        self.edit(|machine| machine.answers.insert(0, (command, output)))
    }

    /// The record of a run of the matrix `sqlite`, not yet judged.
    pub fn measured(&self) -> Synthetic {
        let describe_volume = |path: &Path| {
            let holds = |it: &&Volume| path.to_string_lossy().starts_with(&it.mount_point);
            self.volumes.iter().find(holds).cloned().unwrap_or_default()
        };
        let run_tool = |tool: &str, arguments: &[&str]| {
            let command = format!("{tool} {} ", arguments.join(" "));
            let mut answers = self.answers.iter();
            let answer = answers.find(|(start, _)| command.starts_with(&format!("{start} ")));
            answer.map(|(_, output)| (*output).to_owned())
        };
        let mut run = Synthetic::new(self.os);
        run.record = stored(self.os);
        run.record.label = format!("made-up {}", self.os);
        let host = &mut run.record.host;
        (host.emulator, host.virtual_machine) = (Option::None, self.is_guest);
        let dir = Path::new(&self.volumes[0].mount_point);
        super::describe(&describe_volume, &run_tool, dir, host);
        match run.record.kind == Kind::Platform {
            true => with_made_up_run(run),
            false => run,
        }
    }
}

fn stored(os: &str) -> Record {
    macro_rules! of {
        ($($name:literal),*) => {
            match os {
                $($name => include_str!(concat!("../../../../tests/samples/platforms/", $name, ".json")),)*
                other => panic!("there is no sample of {other}"),
            }
        };
    }
    let text = of!(
        "macos", "windows", "freebsd", "netbsd", "openbsd", "illumos"
    );
    Record::parse(text, os).unwrap()
}

/// As the `cfg`s in `sys/unix` have it.
fn has_method(build: &Build, method: Method) -> bool {
    let needs: &[&str] = match method {
        Fsync | None => &[],
        Fdatasync => &["fdatasync"],
        OpenDatasync => &["O_DSYNC"],
        OpenSync => &["O_SYNC"],
        FsyncWritethrough => &["F_FULLFSYNC"],
        FsyncRange => &["fsync_range", "FDISKSYNC"],
        BarrierFsync => &["F_BARRIERFSYNC"],
        RwfDsync => &["pwritev2", "RWF_DSYNC"],
        Msync => &["msync"],
        SyncFileRange => &["sync_file_range"],
        IoUring => return false,
    };
    needs.iter().all(|name| build.has(name))
}

fn has_feature(build: &Build, feature: Feature) -> bool {
    let needs_one_of: &[&str] = match feature {
        Feature::SyncDir | Feature::RenameDir | Feature::Mmap | Feature::Lock => return true,
        Feature::Direct => &["O_DIRECT", "F_NOCACHE"],
        Feature::Fallocate => &["fallocate", "F_PREALLOCATE"],
        Feature::WritebackHint => &["sync_file_range"],
        Feature::Clone => return build.target.contains("apple"),
        other => &[other.name()],
    };
    needs_one_of.iter().any(|name| build.has(name))
}

fn with_made_up_run(mut run: Synthetic) -> Synthetic {
    let trial = |works: bool, name: &str| match works {
        true => Trial::yes(),
        false => Trial::because(Answer::No, sys::absent(name)),
    };
    run.add_a_directory();
    let record = &mut run.record;
    record.run.started = "2026-01-01T00:00:00Z".to_owned();
    record.run.dir.clone_from(&record.host.mount_point);
    record.run.matrix = "sqlite".to_owned();
    for &feature in Feature::ALL {
        let tried = trial(has_feature(&record.build, feature), feature.name());
        record.host.features.insert(feature.to_string(), tried);
    }
    for &method in Method::ALL {
        let mut tried = trial(has_method(&record.build, method), method.name());
        tried.effect = (tried.answer == Answer::Yes).then(|| Effect {
            commits: 2,
            ..Effect::default()
        });
        record.host.methods.insert(method.to_string(), tried);
    }
    for case in crate::support::testing::matrix("sqlite").cells {
        let (method, host) = (case.params.method().unwrap(), &run.record.host);
        if let Some(reason) = host.methods[method.name()].reason.clone() {
            run.record.cells.push(Cell {
                status: Status::Unsupported,
                reason: Some(reason),
                ..case
            });
            continue;
        }
        let micros = match host.promise(method).reach {
            Reach::Flushed | Reach::Unstated => 5000.0,
            Reach::Ordered => 400.0,
            Reach::DriveCache => 300.0,
            Reach::Nothing => 5.0,
        };
        run = run.cell(case.workload.known().unwrap(), case.params, micros);
    }
    run
}

#[test]
fn a_made_up_record_has_every_trial_and_case_that_a_real_one_has() {
    let shape = |record: &Record| {
        let host = &record.host;
        let names = host.methods.keys().chain(host.features.keys());
        let cases = record.cells.iter().map(|cell| cell.params.clone());
        (
            Vec::from_iter(names.chain(record.build.capabilities.keys()).cloned()),
            Vec::from_iter(cases),
            host.stack.is_some(),
        )
    };
    for os in SYSTEMS {
        let made_up = Machine::plain(os).measured().record;
        assert_eq!(shape(&made_up), shape(&stored("windows")), "{os}");
    }
}

#[test]
fn a_made_up_unix_has_the_methods_that_a_build_for_it_would_have() {
    let build = Build::current();
    let is_probed = |&&method: &&Method| method != IoUring && build.has("fsync");
    for &method in Method::ALL.iter().filter(is_probed) {
        assert_eq!(
            has_method(&build, method),
            method.facts().is_built,
            "{method}"
        );
    }
}
