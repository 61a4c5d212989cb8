//! The values in force, those that override them, and those that the files now hold.

use super::script::{self, Line, Setting, printable};
use crate::model::config::{Origin, View};
use crate::model::live::{Gap, Override, Part, Snapshot};

const STORED_BY_SQL: &str = "postgresql.auto.conf";
const FROM_A_FILE: &str = "configuration file";

/// Whether this session has a value of its own, in which case nothing shows the server's.
pub(super) fn is_hidden(setting: &Setting) -> bool {
    let sources = ["database", "user", "database user", "client", "session"];
    sources.contains(&setting.source.as_str())
}

/// Files and overrides keep a value as it was typed, such as `FALSE`, `0` or `of`.
fn usual_spelling(typed: &str) -> String {
    let value = typed.trim().to_lowercase();
    let starts = |word: &str| !value.is_empty() && word.starts_with(&value);
    match value.as_str() {
        _ if starts("true") || starts("yes") || value == "1" => "on".to_owned(),
        _ if starts("false") || starts("no") || value == "0" || value == "of" => "off".to_owned(),
        _ => value,
    }
}

fn place(file: Option<&str>, line: Option<u32>) -> String {
    match (file, line) {
        (Some(file), Some(line)) => format!("{file} line {line}"),
        _ => "a config file".to_owned(),
    }
}

fn in_file(file: Option<&str>, line: Option<u32>) -> Origin {
    match file.is_some_and(|file| file.ends_with(STORED_BY_SQL)) {
        true => Origin::Sql,
        false => Origin::Line(place(file, line)),
    }
}

pub(super) fn enter(values: &[Setting], overrides: Vec<script::Override>, snapshot: &mut Snapshot) {
    for setting in values {
        let Setting { name, value, .. } = setting;
        let origin = match setting.source.as_str() {
            "default" => None,
            FROM_A_FILE => Some(in_file(setting.file.as_deref(), setting.line)),
            "command line" => Some(Origin::CommandLine),
            // Every session gets that override, so the server's own value has no effect.
            "global" => {
                snapshot
                    .in_force
                    .set(name, setting.built_in.as_ref().unwrap_or(value), None);
                continue;
            }
            _ if is_hidden(setting) => {
                let what = format!(
                    "This session has its own {name} (source: {}), which hides the server's.",
                    setting.source
                );
                let remedy =
                    "Audit as a role that has no such override, and without one in PGOPTIONS.";
                snapshot
                    .gaps
                    .push(Gap::new(Part::Settings, what, remedy).named(name));
                continue;
            }
            _ => Some(Origin::Untold),
        };
        snapshot.in_force.set(name, value, origin);
    }
    snapshot.overrides.extend(overrides.into_iter().map(|it| {
        let [role, database] = [it.role, it.database].map(|name| name.as_deref().map(printable));
        let whose = match (&role, &database) {
            (Some(role), Some(database)) => format!("ROLE {role} IN DATABASE {database}"),
            (Some(role), None) => format!("ROLE {role}"),
            (None, Some(database)) => format!("DATABASE {database}"),
            (None, None) => "ROLE ALL".to_owned(),
        };
        Override {
            reset: format!("ALTER {whose} RESET {};", it.name),
            value: usual_spelling(&it.value),
            name: it.name,
            role,
            database,
        }
    }));
}

pub(super) fn enter_next_start(values: &[Setting], lines: &[Line], snapshot: &mut Snapshot) {
    let mut next = View::default();
    for setting in values {
        let mut own = lines
            .iter()
            .filter(|it| it.name.as_ref() == Some(&setting.name));
        let name = &setting.name;
        match own.next_back() {
            _ if setting.source == "command line" => {
                next.set(name, &setting.value, Some(Origin::CommandLine));
            }
            Some(last) => {
                let origin = in_file(last.file.as_deref(), last.line);
                let value = usual_spelling(last.value.as_deref().unwrap_or_default());
                next.set(name, value, Some(origin));
            }
            None => next.set(
                name,
                setting.built_in.as_ref().unwrap_or(&setting.value),
                None,
            ),
        }
    }
    // The error's own words can quote a value.
    match lines.iter().find(|line| line.name.is_none()) {
        None => snapshot.next_start = Some(next),
        Some(Line { file, line, .. }) => snapshot.gaps.push(Gap::new(
            Part::NextStart,
            format!(
                "There is an error in {}. A reload changes nothing, and the server would not start.",
                place(file.as_deref(), *line)
            ),
            "Mend it. The column `error` of pg_file_settings says what is wrong.",
        )),
    }
}
