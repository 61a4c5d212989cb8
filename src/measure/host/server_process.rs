//! Showing that a server runs on this machine, by finding its process in Linux's `/proc`.
//!
//! A path shows nothing: most machines with that engine have the same one.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use super::FileView;
use crate::model::live::{Files, Identity, ProcessId};
use crate::sys;

/// `USER_HZ`, in which `/proc` gives times.
const TICKS_PER_S: f64 = 100.0;
/// Some servers give their start in whole seconds, and each takes a moment to note it.
const SLACK_S: f64 = 3.0;

pub(crate) struct ServerProcess {
    /// In `/proc`.
    pub dir: PathBuf,
    pub files: FileView,
    /// In Unix time, to a hundredth of a second.
    pub started: f64,
}

pub(crate) enum Whereabouts {
    Here(ServerProcess),
    /// A process here may be the server, and this is why that could not be shown.
    InDoubt(String),
    NotShown,
}

struct Process {
    id: u32,
    parent: u32,
    name: String,
    /// In Unix time.
    started: f64,
}

impl ServerProcess {
    /// Whether `dir`, in which it works, now leads to another filesystem than when it went there.
    pub fn has_lost(&self, dir: &Path) -> bool {
        let now = self.files.locate(dir).and_then(|dir| sys::device_of(&dir));
        let then = sys::device_of(&self.dir.join("cwd"));
        matches!((now, then), (Ok(now), Ok(then)) if now != then)
    }
}

pub(crate) fn find(identity: &Identity) -> Whereabouts {
    let all = processes(identity.programs);
    let (mut found, mut doubt) = (Vec::new(), None);
    for process in all.values() {
        match evidence(identity, process, all.get(&process.parent)) {
            Ok(files) => found.extend(files.map(|files| (process.id, files))),
            Err(error) => doubt = Some(error),
        }
    }
    let Some((id, files)) = found.pop() else {
        return doubt.map_or(Whereabouts::NotShown, |error| {
            Whereabouts::InDoubt(format!("its pid file could not be read: {error}"))
        });
    };
    if found
        .iter()
        .any(|(_, other)| !other.has_the_mounts_of(&files))
    {
        return Whereabouts::InDoubt("several containers have such a process".to_owned());
    }
    let dir = dir_of(id);
    Whereabouts::Here(ServerProcess {
        dir,
        files,
        started: all[&id].started,
    })
}

/// Its files, if it has the id, the start and the host's name that the server gave.
fn evidence(
    identity: &Identity,
    process: &Process,
    parent: Option<&Process>,
) -> io::Result<Option<FileView>> {
    let is_near = |process: &Process| (identity.started - process.started).abs() <= SLACK_S;
    let (own_id, files) = (id_within(process.id), || FileView::of_process(process.id));
    let files = match &identity.id {
        ProcessId::OneOf(ids) => {
            let has_id = own_id.is_some_and(|id| ids.contains(&id));
            (has_id && (is_near(process) || parent.is_some_and(is_near))).then(files)
        }
        ProcessId::InFile(_) if identity.started < process.started - SLACK_S => None,
        ProcessId::InFile(file) => {
            let files = files();
            let is_ours = match files.text_of(file) {
                Err(error)
                    if error.kind() == io::ErrorKind::PermissionDenied && is_near(process) =>
                {
                    return Err(error);
                }
                text => {
                    text.is_ok_and(|text| own_id.is_some_and(|id| text.trim().parse() == Ok(id)))
                }
            };
            // A script may have run for long before it became the server.
            let is_in_time = || {
                files
                    .last_change(file)
                    .is_ok_and(|it| identity.started <= it + SLACK_S)
            };
            (is_ours && is_in_time()).then_some(files)
        }
    };
    let has_its_name = |files: &FileView| {
        (identity.hostname.as_ref()).is_none_or(|name| hostname(files).trim() == name)
    };
    Ok(files.filter(has_its_name))
}

fn hostname(files: &FileView) -> String {
    match files.is_of_a_container() {
        true => files.read(Path::new("/etc/hostname")).unwrap_or_default(),
        false => sys::host_and_kernel().0,
    }
}

fn dir_of(id: u32) -> PathBuf {
    Path::new("/proc").join(id.to_string())
}

/// The id that a process knows itself by, which is another in a container.
fn id_within(id: u32) -> Option<u32> {
    let status = fs::read_to_string(dir_of(id).join("status")).ok()?;
    match status.lines().find_map(|line| line.strip_prefix("NSpid:")) {
        Some(ids) => ids.split_whitespace().last()?.parse().ok(),
        None => Some(id),
    }
}

/// Those whose names start as one of `programs`, by id.
fn processes(programs: &[&str]) -> BTreeMap<u32, Process> {
    let uptime = fs::read_to_string("/proc/uptime").unwrap_or_default();
    let uptime: Option<f64> = uptime.split(' ').next().and_then(|it| it.parse().ok());
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    let booted = uptime
        .zip(now.ok())
        .map(|(uptime, now)| now.as_secs_f64() - uptime);
    let read = |entry: fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        parse(
            id,
            &fs::read_to_string(dir_of(id).join("stat")).ok()?,
            booted?,
        )
    };
    let all = fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(read);
    let named = all.filter(|it| programs.iter().any(|start| it.name.starts_with(start)));
    named.map(|process| (process.id, process)).collect()
}

fn parse(id: u32, stat: &str, booted: f64) -> Option<Process> {
    let (name, fields) = stat.split_once('(')?.1.rsplit_once(')')?;
    // From the third field of proc_pid_stat(5).
    let fields = Vec::from_iter(fields.split_whitespace());
    Some(Process {
        id,
        parent: fields.get(1)?.parse().ok()?,
        name: name.to_owned(),
        started: booted + fields.get(19)?.parse::<f64>().ok()? / TICKS_PER_S,
    })
}
