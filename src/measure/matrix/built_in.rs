//! The matrices that come with the program, as text that a user can copy and change.

use crate::model::engines::with_each_engine;
use crate::support::failure::{Failure, Result};
use crate::support::names;

const GENERAL: &[(&str, &str)] = &[
    ("default", include_str!("general/default.toml")),
    ("quick", include_str!("general/quick.toml")),
    ("full", include_str!("general/full.toml")),
    ("pg_test_fsync", include_str!("general/pg_test_fsync.toml")),
];

macro_rules! define_matrices {
    ($($name:ident,)*) => {
        const OF_ENGINES: &[(&str, &str)] = &[
            $((stringify!($name), include_str!(concat!("engines/", stringify!($name), ".toml"))),)*
            // It has a profile in `check`, and no settings.
            ("etcd", include_str!("engines/etcd.toml")),
        ];
    };
}
with_each_engine!(define_matrices);

/// In a general matrix, this line stands for the groups that the engines' matrices share with it.
const PLACE_OF_SHARED_GROUPS: &str = "# The engines' own logs go here.\n\n";
/// In an engine's matrix, this starts the comment above a shared group. It may go on with
/// `, with KEY = VALUES; KEY = VALUES`, to share fewer cells than the engine's own matrix has.
const SHARED: &str = "# Also in `default` and `full`";

pub(crate) fn names() -> Vec<&'static str> {
    GENERAL
        .iter()
        .chain(OF_ENGINES)
        .map(|(name, _)| *name)
        .collect()
}

pub(crate) fn text(name: &str) -> Result<String> {
    let mut all = GENERAL.iter().chain(OF_ENGINES);
    match all.find(|(known, _)| names::fold(known) == names::fold(name)) {
        Some((_, text)) => Ok(text.replace(PLACE_OF_SHARED_GROUPS, &shared_groups())),
        None => Err(Failure::input(format!("there is no matrix `{name}`"))
            .why("no built-in matrix or file has that name")
            .remedy(names::suggest(name, &names()))),
    }
}

fn shared_groups() -> String {
    let mut groups = String::new();
    for (engine, text) in OF_ENGINES {
        for group in text.split("\n\n").filter_map(as_shared) {
            groups += &format!("# From `syncprobe matrix {engine}`.\n{group}\n\n");
        }
    }
    groups
}

/// The lines of a group as a general matrix has them, if it is shared.
fn as_shared(group: &str) -> Option<String> {
    let (_, rest) = group.split_once(SHARED)?;
    let (changes, lines) = rest.split_once('\n')?;
    let changes = changes.trim_start_matches(", with ").split("; ");
    let changed = |line| {
        changes
            .clone()
            .find(|change| key_of(change) == key_of(line))
            .unwrap_or(line)
    };
    Some(lines.lines().map(changed).collect::<Vec<_>>().join("\n"))
}

fn key_of(line: &str) -> &str {
    line.split_once(" = ").map_or(line, |(key, _)| key)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::matrix::{load, parse};

    #[test]
    fn a_shared_group_takes_the_values_in_its_comment() {
        let group = format!(
            "# Why.\n{SHARED}, with a = [1]; c = 3\n[[group]]\na = [1, 2]\nb = 2\nc = [3, 4]"
        );
        assert_eq!(
            as_shared(&group).unwrap(),
            "[[group]]\na = [1]\nb = 2\nc = 3"
        );
        assert_eq!(as_shared("# Why.\n[[group]]\na = 1"), None);
    }

    #[test]
    fn the_general_matrices_have_the_shared_cells_and_each_is_an_engines_own() {
        let of_engines: Vec<_> = OF_ENGINES
            .iter()
            .flat_map(|(name, _)| load(name).unwrap().cells)
            .collect();
        let shared = parse(&shared_groups(), "shared").unwrap().cells;
        for cells in [
            of_engines,
            load("default").unwrap().cells,
            load("full").unwrap().cells,
        ] {
            for cell in &shared {
                assert!(
                    cells.iter().any(|other| other.params == cell.params),
                    "{cell:?}"
                );
            }
        }
    }
}
