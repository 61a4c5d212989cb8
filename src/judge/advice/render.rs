//! Advice as text, in an engine's own syntax.

use minijinja::context;
use minijinja::value::Serde;

use super::{Advice, Engine, version};
use crate::support::failure::{Failure, Result};
use crate::support::{templates, text};

/// What every settings file shares. A syntax's template extends it.
const FRAME: &str = include_str!("../../../templates/settings/frame.txt");

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// The engine's own settings file
    Conf,
    /// ALTER SYSTEM, or the engine's equivalent
    Sql,
    /// For Ansible and the like
    Json,
    /// The fields of the JSON, keyed by target
    Toml,
    /// A C header, with an #if for each platform
    #[value(alias = "h")]
    Header,
}

#[derive(Clone, Copy)]
pub(super) struct Syntax {
    template: &'static str,
    /// What starts a comment that runs to the end of its line.
    mark: &'static str,
}

impl Syntax {
    pub const fn hash(template: &'static str) -> Self {
        Syntax {
            template,
            mark: "#",
        }
    }

    pub const fn sql(template: &'static str) -> Self {
        Syntax {
            template,
            mark: "--",
        }
    }

    /// The lines of `text` that set something, under the titles of their sections.
    pub fn without_comments(self, text: &str) -> Vec<String> {
        let lines = text
            .lines()
            .filter(|line| !line.starts_with(self.mark) && !line.is_empty());
        lines.map(str::to_owned).collect()
    }

    /// Any text as comment lines, out of which it cannot break.
    fn comment(self, text: &str) -> String {
        // MySQL takes what follows the first 4 KiB of a line for a new line, and characters of
        // no width would get that far without being wrapped.
        const MOST_CHARACTERS: usize = 200;
        let options = textwrap::Options::new(text::WIDTH - 2 - self.mark.len())
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let lines: Vec<String> = textwrap::wrap(&text::one_line(text), options)
            .iter()
            .map(|line| line.chars().take(MOST_CHARACTERS).collect::<String>())
            .map(|line| format!("{} {line}", self.mark))
            .collect();
        lines.join("\n")
    }

    fn fill(self, advice: &Advice, engine: &Engine) -> Result<String, minijinja::Error> {
        let mut environment = templates::environment();
        environment.add_filter("comment", move |text: &str| self.comment(text));
        environment.add_template("frame.txt", FRAME)?;
        let lines: Vec<_> = (advice.details.iter())
            .map(|setting| {
                context! {
                    setting => Serde(setting),
                    key => setting.key(),
                    needs_option_file => setting.needs_option_file(),
                    consequences => setting.consequences(),
                }
            })
            .collect();
        let context = context! {
            advice => Serde(advice),
            lines,
            mark => self.mark,
            title => engine.title,
            supported => version::list(engine.supported),
        };
        environment.render_str(self.template, context)
    }
}

/// In the engine's own syntax, or else as JSON.
pub(super) fn render(advice: &Advice, engine: &Engine, format: Format) -> Result<String> {
    let syntax = match format {
        Format::Json | Format::Toml | Format::Header => {
            return Ok(crate::model::record::to_json(advice));
        }
        Format::Conf => engine.conf,
        Format::Sql => engine.sql.ok_or_else(|| {
            Failure::input(format!("{} has no settings in SQL", engine.name))
                .remedy("--format conf, or --format json")
        })?,
    };
    syntax.fill(advice, engine).map_err(|error| {
        Failure::broken(format!("cannot write the settings for {}", engine.name))
            .why(error)
            .remedy("report this as a bug in syncprobe")
    })
}
