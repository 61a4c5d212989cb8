//! Advice as text, in an engine's own syntax.

use minijinja::context;
use minijinja::value::Serde;

use crate::engines::{self, Advice, Syntax, Target};
use crate::support::failure::{Failure, Result};
use crate::support::{templates, text};

/// What every settings file shares. A syntax's template extends it.
const FRAME: &str = include_str!("../../../templates/settings.txt");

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

/// Any text as comment lines, out of which it cannot break.
fn comment(mark: &str, text: &str) -> String {
    // MySQL takes what follows the first 4 KiB of a line for a new line, and characters of
    // no width would get that far without being wrapped.
    const MOST_CHARACTERS: usize = 200;
    let options = textwrap::Options::new(text::WIDTH - 2 - mark.len())
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let lines: Vec<String> = textwrap::wrap(&text::one_line(text), options)
        .iter()
        .map(|line| line.chars().take(MOST_CHARACTERS).collect::<String>())
        .map(|line| format!("{mark} {line}"))
        .collect();
    lines.join("\n")
}

fn fill(syntax: Syntax, advice: &Advice, target: &Target) -> Result<String, minijinja::Error> {
    let mut environment = templates::environment();
    environment.add_filter("comment", move |text: &str| comment(syntax.mark, text));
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
        mark => syntax.mark,
        title => target.engine.title,
        supported => engines::list_versions(target.adviser.supported),
    };
    environment.render_str(syntax.template, context)
}

/// In the engine's own syntax, or else as JSON.
pub(super) fn render(advice: &Advice, target: &Target, format: Format) -> Result<String> {
    let Target {
        engine, adviser, ..
    } = target;
    let syntax = match format {
        Format::Json | Format::Toml | Format::Header => {
            return Ok(crate::model::record::to_json(advice));
        }
        Format::Conf => adviser.conf,
        Format::Sql => adviser.sql.ok_or_else(|| {
            Failure::input(format!("{} has no settings in SQL", engine.name))
                .remedy("--format conf, or --format json")
        })?,
    };
    fill(syntax, advice, target).map_err(|error| {
        Failure::broken(format!("cannot write the settings for {}", engine.name))
            .why(error)
            .remedy("report this as a bug in syncprobe")
    })
}
