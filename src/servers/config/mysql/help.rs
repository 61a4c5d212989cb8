//! `mysqld --verbose --help`, which ends with every setting's value under the option files.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::servers::program::Program;
use crate::support::failure::{Failure, Result};
use crate::sys::child;

pub(super) const NO_VALUE: &str = "(No default value)";
/// The values that are printed after one of these are not the file's, though it may exit with 0.
const SIGNS_OF_REFUSAL: [&str; 5] = ["[ERROR]", "error:", "Fatal", "is ignored", "Can't "];
const SIGNS_OF_AN_UNKNOWN_OPTION: [&str; 2] = ["unknown variable '", "unknown option '"];
/// The server starts without that plugin, unless an option needs it.
const HARMLESS: [&str; 4] = [
    "shared library",
    "Couldn't load plugin",
    "Can't open the mysql.plugin",
    "Aborting",
];

#[derive(Default)]
pub(super) struct Help {
    /// By name, with `_` between words. Empty for a setting that has no value.
    pub values: BTreeMap<String, String>,
    /// Those that the server reads.
    pub groups: Vec<String>,
    /// The option files that it reads unless it is given one, but for the user's own.
    pub usual_files: Vec<PathBuf>,
    pub refusals: Vec<String>,
    /// Each as the file has it, so perhaps with a password.
    pub unknown_options: Vec<String>,
}

pub(super) struct Asker<'a> {
    pub program: &'a Program,
    /// Even to print its help, the program makes a file in its data directory and opens tables there.
    stand_in: TempDir,
}

impl<'a> Asker<'a> {
    pub fn new(program: &'a Program) -> Result<Self> {
        let stand_in = tempfile::tempdir().map_err(no_temporary_files)?;
        if let Some(dir) = &program.run_as_owner_of {
            child::give_to_owner_of(dir, stand_in.path()).map_err(no_temporary_files)?;
        }
        Ok(Asker { program, stand_in })
    }

    /// The option that makes it read these files and no others.
    pub fn only(&self, files: &[PathBuf]) -> Result<OsString> {
        if let [only] = files {
            return Ok(option("defaults-file", only));
        }
        let all = self.stand_in.path().join("all.cnf");
        let lines = files
            .iter()
            .map(|file| format!("!include {}\n", file.display()));
        std::fs::write(&all, String::from_iter(lines)).map_err(no_temporary_files)?;
        Ok(option("defaults-file", &all))
    }

    /// `files` are the options that say what to read, which must come first.
    pub fn help(&self, files: &[OsString], options: &[String]) -> Result<Help> {
        self.ask(files, &["--verbose", "--help"], options, "datadir")
    }

    /// MariaDB's help names them, but MySQL must be asked apart.
    pub fn unknown_options(&self, files: &[OsString], options: &[String]) -> Result<Vec<String>> {
        let help = match self.program.server.is_mariadb() {
            false => self.ask(files, &["--validate-config"], options, "datadir")?,
            true => self.help(files, options)?,
        };
        let mut unknown = help.unknown_options;
        // MySQL before 8.0.16 cannot be asked.
        unknown.retain(|option| option != "validate-config");
        Ok(unknown)
    }

    /// The one that it was built with, which can lie under `basedir`.
    pub fn usual_data_dir(&self, basedir: &str) -> Result<PathBuf> {
        // With these it opens no table and no log there.
        let options = [
            format!("--basedir={basedir}"),
            "--skip-grant-tables".to_owned(),
        ];
        let files = ["--no-defaults".into()];
        let mut help = self.ask(
            &files,
            &["--verbose", "--help"],
            &options,
            "loose-aria-log-dir-path",
        )?;
        let told = help.values.remove("datadir").map(PathBuf::from);
        told.ok_or_else(|| {
            Failure::broken(format!(
                "{} does not tell its data directory",
                self.program.path.display()
            ))
        })
    }

    fn ask(
        &self,
        files: &[OsString],
        question: &[&str],
        options: &[String],
        diverted: &str,
    ) -> Result<Help> {
        let stand_in = self.stand_in.path();
        let output = self.program.ask(|command| {
            command.args(files).args(question).args(options);
            command
                .args([diverted, "tmpdir", "secure-file-priv"].map(|name| option(name, stand_in)));
            command.arg("--lc-messages=en_US")
        })?;
        let mut help = parse(&output.stdout);
        let has = |signs: &[&str], line: &str| signs.iter().any(|sign| line.contains(sign));
        for line in output
            .stderr
            .lines()
            .filter(|line| has(&SIGNS_OF_REFUSAL, line))
        {
            let unknown = SIGNS_OF_AN_UNKNOWN_OPTION
                .iter()
                .find_map(|sign| line.split_once(sign));
            // These come once the program has become the file's `user`.
            let is_about_the_stand_in =
                line.contains(&*stand_in.to_string_lossy()) && !line.contains("all.cnf");
            match unknown {
                Some((_, option)) => {
                    let option = option
                        .trim_start_matches("--")
                        .trim_end_matches(['\'', '.']);
                    help.unknown_options.push(option.to_owned());
                }
                None if is_about_the_stand_in || has(&HARMLESS, line) => {}
                None => help.refusals.push(line.to_owned()),
            }
        }
        Ok(help)
    }
}

fn no_temporary_files(error: std::io::Error) -> Failure {
    Failure::broken("cannot make a temporary directory")
        .why(error)
        .remedy("set TMPDIR")
}

fn option(name: &str, path: &Path) -> OsString {
    let mut option = OsString::from(format!("--{name}="));
    option.push(path);
    option
}

fn parse(text: &str) -> Help {
    let after = |start: &'static str| {
        text.lines()
            .skip_while(move |line| !line.starts_with(start))
    };
    let groups = after("The following groups are read:")
        .next()
        .unwrap_or_default();
    let files = after("Default options are read from")
        .nth(1)
        .unwrap_or_default();
    let mut values = BTreeMap::new();
    // The rows below the rule of dashes: a name, spaces, and its value.
    for (name, value) in after("-------")
        .skip(1)
        .filter_map(|row| row.split_once(' '))
    {
        let value = match value.trim() {
            "TRUE" => "ON",
            "FALSE" => "OFF",
            // A binary log without a name is on, so there the two differ.
            NO_VALUE if name != "log-bin" => "",
            other => other,
        };
        values.insert(name.replace('-', "_"), value.to_owned());
    }
    Help {
        values,
        groups: Vec::from_iter(groups.split_whitespace().skip(5).map(str::to_owned)),
        usual_files: Vec::from_iter(
            files
                .split_whitespace()
                .filter(|it| !it.starts_with('~'))
                .map(PathBuf::from),
        ),
        ..Help::default()
    }
}
