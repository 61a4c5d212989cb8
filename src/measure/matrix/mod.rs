//! Matrix files, and the cells that they list.

mod parse;

use std::path::Path;
use std::time::Duration;

pub(crate) use parse::parse;

use crate::model::record::{Cell, MAX_ROUNDS};
use crate::support::failure::{Failure, Result};
use crate::support::units::MIB;
use crate::support::{input, names};

const MAX_MATRIX_BYTES: u64 = MIB;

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

pub(crate) fn built_in_names() -> Vec<&'static str> {
    BUILT_IN.iter().map(|(name, _)| *name).collect()
}

pub(crate) fn built_in(name: &str) -> Result<&'static str> {
    let found = BUILT_IN
        .iter()
        .find(|(known, _)| names::fold(known) == names::fold(name));
    found.map(|(_, text)| *text).ok_or_else(|| {
        Failure::input(format!("there is no matrix `{name}`"))
            .why("no built-in matrix or file has that name")
            .remedy(names::suggest(name, &built_in_names()))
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
    use crate::model::workloads::copy::{self, Strategy};
    use crate::model::workloads::{Workload, commit};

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
        for &workload in Workload::IN_MATRICES {
            assert!(cells.iter().any(|cell| cell.workload == workload));
        }
        for cell in &cells {
            assert!(
                !cell.params.has(copy::STRATEGY, Strategy::Syncfs)
                    && cell.params.number(commit::WRITERS) <= 1
            );
        }
    }
}
