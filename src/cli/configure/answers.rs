//! The probes at run time: what this binary was built with, or what another compiler answers.

use std::path::{self, Path};

use super::scratch::{self, Scratch};
use crate::configure::builder::Setting;
use crate::configure::catalogue::files;
use crate::configure::error::Problem;
use crate::configure::toolchain::variables::{self, Variables};
use crate::configure::{Build, Config, Error, Outcome};
use crate::support::failure::{Exit, Failure, Result};
use crate::support::file_kind::FileKind;
use crate::support::{input, interrupt};

const HOST: &str = env!("SYNCPROBE_TARGET");

/// What to probe. Whatever is left out is found as a build would find it.
pub(super) struct Request<'a> {
    pub command: Option<&'a str>,
    pub target: Option<&'a str>,
    pub assigned: &'a [(String, String)],
    pub catalogue: Option<&'a Path>,
    pub builtin: bool,
    pub prefix: &'a str,
    pub wants_inputs: bool,
}

impl Request<'_> {
    /// Whether nothing was said of the compiler or the probes, so that this binary's own answers do.
    fn is_bare(&self) -> bool {
        let variables = Variables {
            target: HOST,
            host: HOST,
            assigned: self.assigned,
        };
        let is_unset = |name: &&str| variables.values(name).is_ok_and(|values| values.is_empty());
        self.command.or(self.target).is_none()
            && self.catalogue.is_none()
            && variables::NAMES.iter().all(is_unset)
    }
}

pub(super) fn find(request: &Request<'_>) -> Result<Config> {
    let mut build = Build::new().prefix(request.prefix);
    if request.builtin || request.catalogue.is_none() {
        build = build.builtin();
    }
    if let Some(path) = request.catalogue {
        let bytes = input::read_bytes(path, "catalogue", files::MAX_FILE_BYTES)?;
        let text = files::decode(&bytes).map_err(|why| {
            Failure::input(format!("cannot read the catalogue {}", path.display()))
                .why(why)
                .remedy("save it as UTF-8")
        })?;
        build.catalogues.push((path.to_owned(), Some(text)));
    }
    let (probes, files) = build.gather().map_err(|error| {
        let text = build
            .catalogues
            .last()
            .and_then(|(_, text)| text.as_deref());
        FileKind::Catalogue.expected(text.unwrap_or_default(), explain(&error, request))
    })?;
    if request.is_bare() {
        let probed = probes
            .into_iter()
            .zip(crate::capabilities().iter().map(outcome));
        return Ok(build.config(HOST, crate::DEFAULT_METHOD.name(), probed.collect()));
    }
    let mut scratch = Scratch::new()?;
    let (directory, log) = (
        scratch.directory.path().to_owned(),
        scratch.log.to_path_buf(),
    );
    let [command, target] = [request.command, request.target].map(|text| text.map(str::to_owned));
    let (assigned, wants_inputs) = (request.assigned.to_vec(), request.wants_inputs);
    let answers = scratch::unless_interrupted(move || {
        let setting = Setting {
            command: command.as_deref(),
            target: target.as_deref(),
            host: HOST,
            assigned: &assigned,
            jobs: None,
            directory: &directory,
            log: &log,
            wants_inputs,
            is_interrupted: interrupt::requested,
        };
        build.answer(&probes, &setting)
    });
    let mut config = answers.map_err(|error| {
        // The error points to the log, so the log outlives us.
        scratch
            .log
            .disable_cleanup(matches!(*error.0, Problem::Broken { .. }));
        explain(&error, request)
    })?;
    config.inputs.extend(
        files
            .iter()
            .filter_map(|file| path::absolute(file).ok())
            .filter(|file| file.is_file()),
    );
    Ok(config)
}

fn outcome(built_with: &crate::Capability) -> Outcome {
    Outcome::new(built_with.answer, built_with.reason).with(built_with.declared, built_with.links)
}

fn explain(Error(problem): &Error, request: &Request<'_>) -> Failure {
    let (exit, remedy) = match **problem {
        Problem::Mistake { .. } | Problem::BadCommand { .. } => (Exit::BadInput, problem.remedy()),
        Problem::UnknownTarget { .. } => (
            Exit::BadInput,
            "give --target one of the triples that `rustc --print target-list` shows",
        ),
        Problem::WrongTarget { .. } => (
            Exit::BadInput,
            "check the spelling of --target, and name a compiler for that target with --cc",
        ),
        Problem::NotStarted { .. } if request.command.is_some() => (
            Exit::BadInput,
            "check the spelling of --cc, and that the compiler is installed",
        ),
        Problem::NotStarted { .. } => (
            Exit::Broken,
            "install it, or name another in CC or with --cc",
        ),
        Problem::Broken { .. } => (
            Exit::Broken,
            "repair the compiler or its flags (CFLAGS, CPPFLAGS, LDFLAGS, LIBS), or name another with --cc",
        ),
        Problem::Io { .. } => (Exit::Broken, "set TMPDIR to a directory with free space"),
        Problem::Interrupted => return Failure::interrupted(),
    };
    Failure::new(exit, problem.fact())
        .why(problem.why())
        .remedy(remedy)
}
