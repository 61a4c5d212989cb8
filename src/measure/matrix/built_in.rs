//! The matrices that come with the program, as text that a user can copy and change.

use std::ops::Range;

use toml::de::DeTable;

use crate::support::failure::{Failure, Result};
use crate::support::names;

const GENERAL: &[(&str, &str)] = &[
    ("default", include_str!("general/default.toml")),
    ("quick", include_str!("general/quick.toml")),
    ("full", include_str!("general/full.toml")),
    ("pg_test_fsync", include_str!("general/pg_test_fsync.toml")),
];

/// Each engine's name and matrix.
pub(crate) type OfEngines<'a> = &'a [(&'static str, &'static str)];

// These two keys are for the built-in matrices alone, and are not printed.
/// In an engine's group: `default` and `full` have it too, with the values in this table.
const SHARE_KEY: &str = "also_in_default";
/// In a general matrix, the group with this key stands for all those groups. It gives their `log_size`.
const INCLUDE_KEY: &str = "from_engines";
const LOG_SIZE_KEY: &str = "log_size";

pub(crate) fn names(engines: OfEngines<'_>) -> Vec<&'static str> {
    Vec::from_iter(GENERAL.iter().chain(engines).map(|(name, _)| *name))
}

pub(crate) fn text(name: &str, engines: OfEngines<'_>) -> Result<String> {
    let mut all = GENERAL.iter().chain(engines);
    let Some((_, source)) = all.find(|(known, _)| names::fold(known) == names::fold(name)) else {
        return Err(Failure::input(format!("there is no matrix `{name}`"))
            .why("no built-in matrix or file has that name")
            .remedy(names::suggest(name, &names(engines))));
    };
    let mut text = (*source).to_owned();
    // From the end, so that the earlier places stay where they are.
    for (start, group) in groups(source).iter().rev() {
        if let Some(line) = line_of(group, SHARE_KEY) {
            text.replace_range(line.start - 1..line.end, "");
        } else if let Some(line) = line_of(group, INCLUDE_KEY).and(line_of(group, LOG_SIZE_KEY)) {
            let shared = shared_groups(engines, &source[line.clone()]);
            text.replace_range(*start..line.end, shared.trim_end());
        }
    }
    Ok(text)
}

/// Each with the place where it starts.
fn groups(source: &str) -> Vec<(usize, DeTable<'_>)> {
    let table = DeTable::parse(source).expect("a test loads every built-in matrix");
    let list = table
        .get_ref()
        .get("group")
        .and_then(|it| it.get_ref().as_array());
    let groups = list.into_iter().flatten();
    Vec::from_iter(
        groups.filter_map(|it| Some((it.span().start, it.get_ref().as_table()?.clone()))),
    )
}

fn line_of(table: &DeTable<'_>, key: &str) -> Option<Range<usize>> {
    let (key, value) = table.get_key_value(key)?;
    Some(key.span().start..value.span().end)
}

fn shared_groups(engines: OfEngines<'_>, log_size: &str) -> String {
    let mut text = String::new();
    for (engine, source) in engines {
        for (_, group) in groups(source) {
            let Some(changes) = group.get(SHARE_KEY).and_then(|it| it.get_ref().as_table()) else {
                continue;
            };
            let mut keys = Vec::from_iter(group.keys());
            keys.retain(|key| ![SHARE_KEY, LOG_SIZE_KEY].contains(&&**key.get_ref()));
            keys.sort_by_key(|key| key.span().start);
            let line = |key: &str| line_of(changes, key).or(line_of(&group, key));
            let lines = keys
                .iter()
                .filter_map(|key| Some(&source[line(key.get_ref())?]));
            let lines = Vec::from_iter(lines).join("\n");
            text +=
                &format!("# From `syncprobe matrix {engine}`.\n[[group]]\n{lines}\n{log_size}\n\n");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::matrix::parse;
    use crate::support::testing::matrix;

    #[test]
    fn a_shared_group_takes_the_values_in_its_table_which_is_not_printed() {
        let own = "[[group]]\nb = [1, 2]\na = 2\nalso_in_default = { b = 1 }\n\n[[group]]\nc = 3\n";
        let shared = "# From `syncprobe matrix x`.\n[[group]]\nb = 1\na = 2\nlog_size = 9\n\n";
        assert_eq!(shared_groups(&[("x", own)], "log_size = 9"), shared);
        let printed = "[[group]]\nb = [1, 2]\na = 2\n\n[[group]]\nc = 3\n";
        assert_eq!(text("x", &[("x", own)]).unwrap(), printed);
    }

    #[test]
    fn the_general_matrices_have_the_shared_cells_and_each_is_an_engines_own() {
        let engines = crate::engines::matrices();
        let of_engines = Vec::from_iter(engines.iter().flat_map(|(name, _)| matrix(name).cells));
        let shared = shared_groups(&engines, "log_size = '4MiB'");
        let shared = parse(&shared, "shared").unwrap().cells;
        for cells in [of_engines, matrix("default").cells, matrix("full").cells] {
            for cell in &shared {
                let pattern = cell.params.clone().without_value(LOG_SIZE_KEY);
                assert!(
                    cells.iter().any(|it| it.params.includes(&pattern)),
                    "{cell:?}"
                );
            }
        }
    }
}
