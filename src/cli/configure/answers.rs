//! The probes at run time: what this binary was built with, or what another compiler answers.

use std::io;
use std::path::Path;

use super::catalogues;
use crate::configure::catalogue::Probe;
use crate::configure::compiler::Compiler;
use crate::configure::{Batching, Error, ProbeResult, Toolchain};
use crate::model::record::{Build, Capability};
use crate::support::failure::{Exit, Failure, Result};

/// What to probe. Whatever is left out is found as a build would find it.
#[derive(Default, PartialEq)]
pub(crate) struct Request<'a> {
    pub command: Option<&'a str>,
    pub target: Option<&'a str>,
    pub catalogue: Option<&'a Path>,
}

/// Probes, and the answers to them.
pub(crate) struct Config {
    pub probes: Vec<Probe>,
    pub build: Build,
}

impl Config {
    pub fn built_in() -> Self {
        Config {
            probes: catalogues::built_in(),
            build: Build::current(),
        }
    }

    pub fn probe(request: &Request<'_>) -> Result<Self> {
        let own = request.catalogue.map(catalogues::read).transpose()?;
        let no_room = |error: io::Error| {
            Failure::broken("cannot make a temporary file for the probes")
                .why(error)
                .remedy("set TMPDIR to a directory that you may write to")
        };
        let mut temporary = tempfile::Builder::new();
        temporary.prefix("syncprobe-configure-");
        let directory = temporary.tempdir().map_err(no_room)?;
        let log = temporary.suffix(".log").tempfile().map_err(no_room)?;
        let mut log = log.into_temp_path();
        let config = Self::probe_in(request, own, directory.path(), &log);
        // The error points to the log, so the log outlives us.
        log.disable_cleanup(matches!(config, Err(Error::Broken { .. })));
        config.map_err(|error| explain(error, request))
    }

    fn probe_in(
        request: &Request<'_>,
        own: Option<Vec<Probe>>,
        directory: &Path,
        log: &Path,
    ) -> Result<Self, Error> {
        let host = env!("SYNCPROBE_TARGET");
        let beside = request.catalogue.map(|path| path.with_file_name("."));
        let compiler = Compiler::find(
            request.command,
            request.target,
            beside.as_deref(),
            host,
            directory,
        )?;
        let toolchain = Toolchain::check(compiler, request.target, directory, log)?;
        let mut probes = catalogues::built_in();
        let mut outcomes = toolchain.probe(&probes, Batching::ByHeaders)?;
        let default_method = toolchain.default_method(&probes, &outcomes).to_owned();
        if let Some(own) = own {
            outcomes = toolchain.probe(&own, Batching::OneByOne)?;
            probes = own;
        }
        let names = probes.iter().map(|probe| probe.name.clone());
        let build = Build {
            target: toolchain.target,
            default_method,
            capabilities: names.zip(outcomes.into_iter().map(recorded)).collect(),
        };
        Ok(Config { probes, build })
    }
}

fn recorded(outcome: ProbeResult) -> Capability {
    Capability {
        answer: outcome.answer,
        declared: outcome.declared,
        links: outcome.links,
        reason: outcome.reason,
    }
}

fn explain(error: Error, request: &Request<'_>) -> Failure {
    let (exit, remedy) = match &error {
        Error::BadCommand { .. } => (Exit::BadInput, "write it as you would for a shell"),
        Error::UnknownTarget { .. } => (
            Exit::BadInput,
            "give --target one of the triples that `rustc --print target-list` shows",
        ),
        Error::WrongTarget { .. } => (
            Exit::BadInput,
            "check the spelling of --target, and name a compiler for that target with --cc",
        ),
        Error::NotStarted { .. } if request.command.is_some() => (
            Exit::BadInput,
            "check the spelling of --cc, and that the compiler is installed",
        ),
        Error::NotStarted { .. } => (Exit::Broken, "install it, or name another with --cc"),
        Error::Broken { .. } => (
            Exit::Broken,
            "repair the compiler or its flags (CFLAGS, CPPFLAGS, LDFLAGS), or name another with --cc",
        ),
        Error::Io { .. } => (Exit::Broken, "set TMPDIR to a directory with free space"),
    };
    Failure::new(exit, "cannot run the probes")
        .why(error)
        .remedy(remedy)
}
