//! A folder for each database engine, with its descriptor. Nothing here does I/O.

mod common;
mod etcd;
pub(crate) mod generic;
mod mariadb;
mod mysql;
pub(crate) mod postgres;
mod redis;
mod rocksdb;
mod sqlite;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use common::Engine;
pub(crate) use common::advice::Advice;
pub(crate) use common::advice::list_versions;
pub(crate) use common::advice::{Syntax, Target};
pub(crate) use common::audit::live;
use common::audit::rules::Rules;
pub(crate) use common::audit::{Audit, Auditor, Place, Remedy};

use crate::Method;
use crate::judge::check::Profile;
use crate::model::config::Server;
use crate::model::families::Pairing;
use crate::model::record::{Kind, Record};
use crate::support::failure::{Failure, Result};
use crate::support::{names, text};

/// In the order in which they are shown. An engine that is missing here is dead code, which the
/// compiler reports.
const ENGINES: &[&Engine] = &[
    &postgres::ENGINE,
    &mysql::ENGINE,
    &mariadb::ENGINE,
    &sqlite::ENGINE,
    &rocksdb::ENGINE,
    &redis::REDIS,
    &etcd::ENGINE,
    &generic::ENGINE,
];

/// These take the settings of an engine above, so a report does not give them again.
const FORKS: &[&Engine] = &[&redis::VALKEY];

/// Every version of each engine that has advice of its own.
pub(crate) fn advised() -> impl Iterator<Item = Target> {
    ENGINES.iter().copied().filter_map(Target::every_version_of)
}

/// All that `--for` can name.
fn named() -> impl Iterator<Item = Target> {
    advised().chain(FORKS.iter().copied().filter_map(Target::every_version_of))
}

/// Each engine's name and matrix.
pub(crate) fn matrices() -> Vec<(&'static str, &'static str)> {
    let matrix = |engine: &&Engine| Some((engine.name, engine.matrix?));
    ENGINES.iter().chain(FORKS).filter_map(matrix).collect()
}

/// Those whose config can be audited.
pub(crate) fn servers() -> impl Iterator<Item = &'static Server> {
    ENGINES.iter().filter_map(|engine| engine.server())
}

/// The engine to ask through a command that has these words. A `named` one settles any doubt.
pub(crate) fn for_client(words: &[String], named: Option<Target>) -> Result<&'static Rules> {
    let all = || self::named().filter_map(|it| it.engine.audit.as_ref());
    let of_word = |word: &String| all().find(|it| it.of_server.clients.contains(&word.as_str()));
    // After a client's own name, `mysql` is only a user or a database.
    let mentioned = match words.first().and_then(of_word) {
        Some(first) => vec![first],
        None => Vec::from_iter(words.iter().filter_map(of_word)),
    };
    let is_like = |one: &Rules, other: &Rules| one.of_server.clients == other.of_server.clients;
    let remedy = "give --for postgres, mysql, mariadb, redis or valkey";
    let unclear = |why| (Failure::input("cannot tell which engine to ask").why(why)).remedy(remedy);
    let Some(Target { engine, .. }) = named else {
        return match mentioned.split_first() {
            Some((first, rest)) if rest.iter().all(|it| is_like(it, first)) => Ok(first),
            Some(_) => Err(unclear("the command names the clients of several")),
            None => Err(unclear(
                "the command names no client that we know, such as psql",
            )),
        };
    };
    let refuse = |why| Failure::input(format!("cannot audit a server of {}", engine.name)).why(why);
    let rules =
        (engine.audit.as_ref()).ok_or_else(|| refuse("it has no server to ask").remedy(remedy))?;
    match words.first().and_then(of_word) {
        Some(other) if !is_like(other, rules) => {
            Err(refuse("the command is another engine's client").remedy("leave --for out"))
        }
        _ => Ok(rules),
    }
}

pub(crate) fn profile(name: &str) -> Result<&'static Profile> {
    let profiles = || ENGINES.iter().filter_map(|engine| engine.profile.as_ref());
    profiles()
        .find(|it| it.name == names::fold(name))
        .ok_or_else(|| {
            let known = Vec::from_iter(profiles().map(|profile| profile.name));
            Failure::input(format!("there is no profile `{name}`"))
                .remedy(names::suggest(name, &known))
        })
}

impl Engine {
    pub fn server(&'static self) -> Option<&'static Server> {
        Some(&self.audit.as_ref()?.of_file.as_ref()?.server)
    }
}

impl Target {
    /// Reads `ENGINE` or `ENGINE@VERSION`.
    pub fn parse(typed: &str) -> Result<Self> {
        let (typed, version) = typed
            .split_once('@')
            .map_or((typed, None), |it| (it.0, Some(it.1)));
        let name = names::fold(typed);
        let is_named = |it: &Target| it.engine.name == name || it.engine.aliases.contains(&&*name);
        let target = named().find(is_named).ok_or_else(|| {
            let known = Vec::from_iter(named().map(|target| target.engine.name));
            Failure::input(format!("there is no engine `{}`", text::one_line(typed)))
                .remedy(names::suggest(typed, &known))
        })?;
        match version {
            Some(version) => target.at_version(version.trim()),
            None => Ok(target),
        }
    }

    /// The engine whose server this is.
    pub fn of_server(server: &Server) -> Self {
        let target = advised().find(|target| target.engine.server() == Some(server));
        target.expect("a server is named only by an engine with rules, and so with an adviser")
    }
}

pub(crate) fn check_fit_for_advice(record: &Record) -> Result<()> {
    let why = match record.kind {
        Kind::PowerCuts => "it describes a simulated drive",
        _ if record.host.os.is_empty() => "it does not name its operating system",
        _ => return Ok(()),
    };
    Err(Failure::input("cannot advise from this record")
        .why(why)
        .remedy("give the record of `syncprobe run DIR`, or add --platform"))
}

/// Each engine's advice for all its versions. None if the record is not fit for that.
pub(crate) fn advise_all(record: &Record) -> impl Iterator<Item = (Target, Advice)> {
    let targets = advised().filter(|_| check_fit_for_advice(record).is_ok());
    targets.map(|target| {
        let advice = target.advise(record);
        (target, advice)
    })
}

/// The calls that end a commit under the record's settings, for any engine.
pub(crate) fn methods_relied_on(record: &Record) -> Vec<Method> {
    Vec::from_iter(advise_all(record).filter_map(|(_, advice)| advice.commits_with()))
}

/// The comparisons that the settings rest on. Those of the verdict are among them.
pub(crate) fn comparisons_relied_on(record: &Record) -> BTreeSet<Pairing> {
    BTreeSet::from_iter(advise_all(record).flat_map(|(_, advice)| advice.rests_on))
}
