//! Gathering the probes, and running them with the right compiler.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, thread};

use super::catalogue::{self, builtin, order, rules};
use super::config::Config;
use super::error::Error;
use super::features::Features;
use super::outcome::Outcome;
use super::probe::{Probe, is_identifier};
use super::prober;
use super::toolchain::Toolchain;
use super::toolchain::compiler::Compiler;
use super::toolchain::jobs::Jobs;
use super::toolchain::variables::{self, Variables};

/// What else the compilers read.
const OTHER_VARIABLES: &[&str] = &[
    "INCLUDE",
    "LIB",
    "CPATH",
    "C_INCLUDE_PATH",
    "LIBRARY_PATH",
    "SDKROOT",
    "MACOSX_DEPLOYMENT_TARGET",
    "IPHONEOS_DEPLOYMENT_TARGET",
    "CROSS_COMPILE",
    "CRATE_CC_NO_DEFAULTS",
];

/// Says what to ask, and then [runs](Build::run) the probes.
///
/// The compiler is the one that the `cc` crate would use for Cargo's target. `CC`, `CFLAGS`,
/// `CPPFLAGS`, `LDFLAGS` and `LIBS` are honoured, as are their forms for one target, such as
/// `CC_x86_64_pc_windows_gnu`. At most as many compilers run at once as Cargo's `--jobs` allows.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Build {
    builtin: bool,
    /// With its text, if that has been read already.
    pub(crate) catalogues: Vec<(PathBuf, Option<String>)>,
    probes: Vec<Probe>,
    flags: Vec<String>,
    prefix: String,
}

/// What Cargo tells a build script, and the program is told by its options.
pub(crate) struct Setting<'a> {
    pub(crate) command: Option<&'a str>,
    pub(crate) target: Option<&'a str>,
    pub(crate) host: &'a str,
    /// Values for `CC` and its kin, in place of the environment's.
    pub(crate) assigned: &'a [(String, String)],
    /// None for as many as there are cores.
    pub(crate) jobs: Option<usize>,
    pub(crate) directory: &'a Path,
    pub(crate) log: &'a Path,
    /// Whether to find out which files the compiler reads, which takes more runs of it.
    pub(crate) wants_inputs: bool,
    /// Once this is true, no more compilers are started.
    pub(crate) is_interrupted: fn() -> bool,
}

impl Setting<'_> {
    fn variables(&self) -> Variables<'_> {
        Variables {
            target: self.target.unwrap_or(self.host),
            host: self.host,
            assigned: self.assigned,
        }
    }
}

impl Build {
    /// Has no probes yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds syncprobe's own probes, of the calls that sync, reserve and copy files.
    ///
    /// They are those that [`capabilities`](crate::capabilities) lists. A probe of yours that has
    /// the same name or macro takes the place of ours.
    pub fn builtin(mut self) -> Self {
        self.builtin = true;
        self
    }

    /// Adds the probes of a TOML file. A relative path starts from your `Cargo.toml`'s directory.
    ///
    /// Each `[[probe]]` table has a `kind`, a `name`, and any of the keys that are methods of
    /// [`Probe`]. In place of `code` it may have `source`, which names a C file beside the catalogue.
    pub fn catalogue(mut self, path: impl AsRef<Path>) -> Self {
        self.catalogues.push((path.as_ref().to_owned(), None));
        self
    }

    /// Adds one probe.
    pub fn probe(mut self, probe: Probe) -> Self {
        self.probes.push(probe);
        self
    }

    /// Adds a compiler flag for every probe, such as `-Iinclude`. Give your C code the same.
    pub fn flag(mut self, flag: &str) -> Self {
        self.flags.push(flag.to_owned());
        self
    }

    /// Starts each macro of the C header with `prefix`. The names in Rust stay as they are.
    pub fn prefix(mut self, prefix: &str) -> Self {
        prefix.clone_into(&mut self.prefix);
        self
    }

    /// Asks the compiler. Call it from a build script.
    ///
    /// It tells Cargo to run the script again when a catalogue, a header that a probe read, or one of
    /// the compiler's variables changes. Cargo then no longer watches the rest of your package, so name
    /// any other file that the script reads in a `cargo::rerun-if-changed` line of your own.
    ///
    /// A probe whose answer is unknown, as when its C has a syntax error, is shown as a warning.
    ///
    /// # Errors
    ///
    /// If a probe or a catalogue has a mistake, or the compiler does not work for the target.
    pub fn run(&self) -> Result<Config, Error> {
        let text = |name| cargo_variable(name).map(|value| value.to_string_lossy().into_owned());
        let (target, host) = (text("TARGET")?, text("HOST")?);
        let out = cargo_variable("OUT_DIR")?;
        let setting = Setting {
            command: None,
            target: Some(&target),
            host: &host,
            assigned: &[],
            jobs: text("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()),
            directory: &out.join("probes"),
            log: &out.join("config.log"),
            wants_inputs: true,
            is_interrupted: || false,
        };
        let watch = |variable: &str| println!("cargo::rerun-if-env-changed={variable}");
        for name in variables::NAMES {
            for variable in &setting.variables().forms(name) {
                watch(variable);
            }
        }
        for variable in OTHER_VARIABLES {
            watch(variable);
        }
        let (probes, files) = self.gather()?;
        let mut config = self.answer(&probes, &setting)?;
        // What the script itself writes would be newer than its last run, every time.
        for file in files
            .iter()
            .chain(&config.inputs)
            .filter(|file| !file.starts_with(&out))
        {
            println!("cargo::rerun-if-changed={}", file.display());
        }
        config.out_dir = out;
        for warning in &config.warnings() {
            println!("cargo::warning={warning}");
        }
        Ok(config)
    }

    /// The probes, and the files that they come from.
    pub(crate) fn gather(&self) -> Result<(Vec<Probe>, Vec<PathBuf>), Error> {
        if !self.prefix.is_empty() && !is_identifier(&self.prefix) {
            let fact = format!("cannot use the prefix {:?}", self.prefix);
            let remedy = "give letters, digits and underscores, such as MYDB_";
            return Err(Error::mistake(
                &fact,
                "it cannot start a macro's name",
                remedy,
            ));
        }
        let (mut own, mut files) = (Vec::new(), Vec::new());
        for (path, text) in &self.catalogues {
            files.push(path.clone());
            own.append(&mut catalogue::load(path, text.as_deref(), &mut files)?);
        }
        for probe in &self.probes {
            rules::check(probe)?;
            own.push(probe.clone());
        }
        let mut taken = HashSet::new();
        for probe in &own {
            taken.insert(probe.key());
            taken.insert(probe.c_macro().to_uppercase());
        }
        let mut probes = if self.builtin {
            builtin::probes()
        } else {
            Vec::new()
        };
        probes.retain(|ours| !taken.contains(&ours.key()) && !taken.contains(&ours.c_macro()));
        probes.append(&mut own);
        Ok((probes, files))
    }

    pub(crate) fn answer(&self, probes: &[Probe], setting: &Setting<'_>) -> Result<Config, Error> {
        let order = order::of(probes)?;
        let Setting {
            command,
            target,
            directory,
            ..
        } = *setting;
        let (variables, is_aimed) = (setting.variables(), target.is_some());
        let compiler = Compiler::find(command, variables, is_aimed, &self.flags, directory)?;
        let libraries = compiler.libraries.clone();
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let toolchain = Toolchain::new(
            compiler,
            Jobs::new(setting.jobs.unwrap_or_else(cores), setting.is_interrupted),
            directory,
            setting.log,
        )?;
        let answers = prober::answer(toolchain, target, probes, order, setting.wants_inputs)?;
        let mut probed = Vec::new();
        for (number, probe) in probes.iter().enumerate() {
            probed.push((probe.clone(), answers.outcomes[number].clone()));
        }
        Ok(Config {
            libraries,
            features: answers.features,
            inputs: answers.inputs,
            ..self.config(&answers.target, answers.default_method, probed)
        })
    }

    pub(crate) fn config(
        &self,
        target: &str,
        default_method: &'static str,
        probed: Vec<(Probe, Outcome)>,
    ) -> Config {
        Config {
            target: target.to_owned(),
            default_method,
            probed,
            libraries: Vec::new(),
            features: Features::all(),
            inputs: Vec::new(),
            prefix: self.prefix.clone(),
            out_dir: PathBuf::new(),
        }
    }
}

fn cargo_variable(name: &str) -> Result<PathBuf, Error> {
    env::var_os(name).map(PathBuf::from).ok_or_else(|| {
        let why = format!("{name} is not set, as Cargo sets it for a build script");
        let remedy = "call this from build.rs; elsewhere, run `syncprobe configure`";
        Error::mistake("cannot run the probes", &why, remedy)
    })
}
