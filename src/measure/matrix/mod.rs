//! Matrix files, and the cells that they list.

mod axes;
mod families;
mod parse;

use std::path::Path;
use std::time::Duration;

pub(crate) use axes::*;
pub(crate) use families::*;
pub(crate) use parse::parse;

use crate::model::record::Cell;
use crate::support::failure::{Failure, Result};
use crate::support::units::MIB;
use crate::support::{input, names};

pub(crate) const MAX_CELLS: usize = 10_000;
const MAX_MATRIX_BYTES: u64 = MIB;
/// The most rounds that a cell gets, which also bounds memory and the record's size.
pub(crate) const MAX_ROUNDS: u32 = 400;

macro_rules! built_in {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("builtin/", $name, ".toml")))),*] };
}

/// Each built-in matrix's name and text.
pub(crate) const BUILT_IN: &[(&str, &str)] = built_in![
    "default",
    "quick",
    "full",
    "pg_test_fsync",
    "postgres",
    "mysql",
    "mariadb",
    "sqlite",
    "rocksdb",
    "etcd"
];

#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    pub description: String,
    /// The limit when `--time` gives none.
    pub time: Duration,
    /// The most rounds for a cell that the verdict does not rest on.
    pub rounds: u32,
    /// With nothing measured yet. No two are alike.
    pub cells: Vec<Cell>,
}

impl Matrix {
    pub fn of(cells: Vec<Cell>) -> Self {
        Matrix {
            description: String::new(),
            time: Duration::from_secs(60),
            rounds: MAX_ROUNDS,
            cells,
        }
    }
}

pub(crate) fn built_in(name: &str) -> Result<&'static str> {
    let found = BUILT_IN
        .iter()
        .find(|(known, _)| names::fold(known) == names::fold(name));
    found.map(|(_, text)| *text).ok_or_else(|| {
        let known: Vec<&str> = BUILT_IN.iter().map(|(known, _)| *known).collect();
        Failure::input(format!("there is no matrix `{name}`"))
            .why("no built-in matrix or file has that name")
            .remedy(names::suggest(name, &known))
    })
}

/// A built-in matrix by its name, or else a matrix file.
pub(crate) fn load(name: &str) -> Result<Matrix> {
    let path = Path::new(name);
    match built_in(name) {
        Ok(text) => parse(text, name),
        Err(unknown) if !path.exists() && !name.contains(['/', '\\', '.']) && name != "-" => {
            Err(unknown)
        }
        Err(_) => parse(
            &input::read_text(path, "matrix file", MAX_MATRIX_BYTES)?,
            name,
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_matrix_loads_and_says_what_it_is_for() {
        for (name, _) in BUILT_IN {
            assert!(!load(name).unwrap().description.is_empty(), "{name}");
        }
        assert_eq!(load("pg_test_fsync").unwrap().cells.len(), 16);
    }

    #[test]
    fn the_default_has_every_workload_and_nothing_that_stalls_others() {
        let cells = load("default").unwrap().cells;
        for axes in WORKLOADS {
            assert!(cells.iter().any(|cell| cell.workload == axes.workload));
        }
        for cell in &cells {
            assert!(cell.params.name("strategy") != "syncfs" && cell.params.number("writers") <= 1);
        }
    }
}
