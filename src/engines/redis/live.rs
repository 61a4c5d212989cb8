//! Asking a running Redis or Valkey, through either's client.

use std::collections::BTreeMap;
use std::path::Path;

use crate::model::config::Origin;
use crate::model::live::{Client, Failover, Gap, Identity, Part, ProcessId, Snapshot};
use crate::model::systems::System;
use crate::support::failure::{Failure, Result};
use crate::support::units::counted;

/// No setting, but kept among them.
pub(super) const CONFIG_FILE: &str = "config_file";
pub(super) const CONFIG_SET: Origin = Origin::Runtime("CONFIG SET");
/// `dir` comes last, since it can have several lines.
const OTHER_SETTINGS: &[&str] = &["min-replicas-to-write", "appenddirname", "dir"];
/// Enough for a small database to finish its first log.
const MOST_PAUSES: usize = 20;

/// What `INFO` and `CONFIG GET` have told.
struct Told(BTreeMap<String, String>);

impl Told {
    fn parse(output: &str, settings: &[&str]) -> Self {
        let fields = output.lines().filter_map(|line| line.split_once(':'));
        let mut told = BTreeMap::new();
        for (name, value) in fields {
            told.entry(name.to_owned())
                .or_insert(value.trim_end().to_owned());
        }
        // Its name is on a line before its value, or with `-3` before a space.
        let output = format!("\n{}", output.replace("\r\n", "\n"));
        for &name in settings {
            let starts = [format!("\n{name}\n"), format!("\n{name} ")];
            let rest = starts
                .iter()
                .find_map(|start| Some(output.split_once(start)?.1));
            let value = match name {
                "dir" => rest.and_then(|rest| rest.strip_suffix('\n')),
                _ => rest.and_then(|rest| rest.split('\n').next()),
            };
            told.extend(value.map(|value| (name.to_owned(), value.to_owned())));
        }
        Told(told)
    }

    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.get(name).parse().ok()
    }

    /// Whether `CONFIG subcommand` has been run since the start.
    fn has_run(&self, subcommand: &str) -> bool {
        let counts = self.get(&format!("cmdstat_config|{subcommand}"));
        !counts.is_empty() && !counts.starts_with("calls=0,")
    }

    /// Whether any setting may have been changed since the start.
    fn was_configured(&self) -> bool {
        self.has_run("set") || self.has_run("resetstat")
    }

    /// A `CONFIG REWRITE` that fails is counted as a call too.
    fn has_unsaved_changes(&self) -> bool {
        let is_saved = self.has_run("rewrite")
            && self
                .get("cmdstat_config|rewrite")
                .contains("failed_calls=0");
        self.has_run("set") && !is_saved
    }

    /// `CONFIG SET appendonly yes` takes effect only when the rewrite that it starts has ended, and
    /// nothing tells that rewrite from any other.
    fn may_await_its_log(&self) -> bool {
        let is_rewriting = ["aof_rewrite_in_progress", "aof_rewrite_scheduled"]
            .map(|it| self.get(it))
            .contains(&"1");
        let is_unfinished = is_rewriting || self.get("aof_last_bgrewrite_status") == "err";
        self.get("aof_enabled") == "1" && is_unfinished && self.was_configured()
    }
}

pub(super) fn ask(client: &mut dyn Client, names: &[&str]) -> Result<Snapshot> {
    // By name, since a pattern would bring the passwords too.
    let settings = [names, OTHER_SETTINGS].concat();
    let sections = ["server", "persistence", "replication", "commandstats"];
    let script = String::from_iter(sections.map(|it| format!("INFO {it}\n")))
        + &String::from_iter(settings.iter().map(|it| format!("CONFIG GET {it}\n")));
    let mut pauses = 0;
    let (reply, told) = loop {
        let reply = client.run(&script)?;
        let told = Told::parse(&reply.output, &settings);
        if !told.may_await_its_log() || pauses == MOST_PAUSES {
            break (reply, told);
        }
        client.pause();
        pauses += 1;
    };
    let has_line = |start: &str| reply.output.lines().any(|line| line.starts_with(start));
    let (engine, version) = match told.get("valkey_version") {
        "" => ("redis", told.get("redis_version")),
        version => ("valkey", version),
    };
    if [told.get("redis_mode"), told.get("server_mode")].contains(&"sentinel") {
        return Err(Failure::input("cannot audit a Sentinel")
            .why("it keeps no data")
            .remedy("connect to one of the servers that it watches"));
    }
    let mut snapshot = Snapshot::of(engine, version, System::mentioned_in(told.get("os")));
    let has_settings = !told.get("appendonly").is_empty();
    if has_line("NOPERM") {
        let grant = format!(
            "ACL SETUSER {} +info +config|get",
            refused_user(&reply.output)
        );
        let mut gap = Gap::needing(Part::Settings, "the server's settings and state", [grant]);
        gap.remedy =
            "This lets it read the server's passwords too. As an administrator, run:".to_owned();
        snapshot.gaps.push(gap);
    } else if version.is_empty() || !has_settings && !has_line("ERR ") {
        return Err(reply.failure);
    } else if !has_settings {
        let remedy =
            "Ask whoever runs it for appendonly, appendfsync and no-appendfsync-on-rewrite.";
        snapshot.gaps.push(Gap::new(
            Part::Settings,
            "This server has no CONFIG command.",
            remedy,
        ));
    }
    enter_settings(&told, names, &mut snapshot);
    if !version.is_empty() {
        snapshot.failover = failover(&told);
        snapshot.identity = identity(&told);
    }
    Ok(snapshot)
}

/// Only some versions name it.
fn refused_user(output: &str) -> String {
    let named = output
        .lines()
        .find_map(|line| line.strip_prefix("NOPERM User ")?.split_once(' '));
    match named {
        Some((user, _)) if user.contains(['"', '\'', '\\']) => format!("{user:?}"),
        Some((user, _)) => user.to_owned(),
        None => "NAME".to_owned(),
    }
}

fn enter_settings(told: &Told, names: &[&str], snapshot: &mut Snapshot) {
    let view = &mut snapshot.in_force;
    if told.get("aof_enabled") == "0" {
        view.set("appendonly", "no", Some(Origin::Untold));
    }
    for (&name, value) in names
        .iter()
        .filter_map(|name| Some((name, told.0.get(*name)?)))
    {
        view.set(name, value, Some(Origin::Untold));
    }
    // The server does not say which setting that was.
    view.set(
        CONFIG_FILE,
        told.get(CONFIG_FILE),
        told.was_configured().then_some(CONFIG_SET),
    );
    snapshot.doubt_of_next_start = told.has_unsaved_changes().then(|| {
        Gap::new(
            Part::NextStart,
            "CONFIG SET has changed some setting, and nothing has saved it. If that is what made \
             this server safe, its next start undoes it.",
            "Run `CONFIG REWRITE` if it has a config file. If not, start it with these settings, \
             and audit again.",
        )
    });
    let state = |what, remedy| Gap::new(Part::Settings, what, remedy).named("appendonly");
    if told.may_await_its_log() {
        snapshot.gaps.push(state(
            "A rewrite of the log has not ended, or has failed. If appendonly was just turned on, a crash still loses writes.",
            "Audit again when `INFO persistence` shows no rewrite.",
        ));
    } else if told.get("aof_last_write_status") == "err" {
        snapshot.gaps.push(state(
            "The last write to the log failed.",
            "See the server's own log, and free space.",
        ));
    }
    let dir = Path::new(told.get("dir"));
    if told.0.contains_key("dir") {
        snapshot.add_directory("dir", dir.to_owned(), false);
        if told.get("appendonly") == "yes" {
            snapshot.add_directory("appenddirname", dir.join(told.get("appenddirname")), true);
        }
    } else if snapshot.gaps.is_empty() {
        let remedy = "Audit again. If `CONFIG GET dir` gives nothing, run `syncprobe check DIR` on its machine.";
        snapshot.gaps.push(Gap::new(
            Part::Storage,
            "The server did not tell where its data lies.",
            remedy,
        ));
    }
}

fn identity(told: &Told) -> Option<Identity> {
    Some(Identity {
        programs: &["redis", "valkey"],
        started: told.number::<f64>("server_time_usec")? / 1e6
            - told.number::<f64>("uptime_in_seconds")?,
        id: ProcessId::OneOf(vec![told.number("process_id")?]),
        hostname: None,
    })
}

fn failover(told: &Told) -> Failover {
    let replicas = told.number("connected_slaves").unwrap_or(0);
    let (can_lose_commits, summary) = match (told.get("role"), replicas) {
        ("master", 0) => (
            None,
            "No replica is connected, so there is nothing to fail over to.".to_owned(),
        ),
        ("master", _) => {
            let bound = match told.number("min-replicas-to-write") {
                Some(1_u32..) => "min-replicas-to-write only bounds that loss",
                _ => "Nothing bounds that loss while min-replicas-to-write is 0",
            };
            let summary = format!(
                "It has {}, and no write waits for one, so a failover can lose the last writes. \
                 {bound}. A client can wait for replicas with WAITAOF.",
                counted(replicas, "replica")
            );
            (Some(true), summary)
        }
        _ => (
            Some(true),
            "This server is a replica, and no write waits for it. Promoting it loses the writes \
             that it has not received."
                .to_owned(),
        ),
    };
    let reliance = "Another server has most of those writes, but not the last, and none once it \
                    has copied a server that came back empty.";
    Failover {
        reliance: can_lose_commits.map(|_| reliance.to_owned()),
        can_lose_commits,
        summary,
    }
}
