//! Matrix files, and the cells that they list.

pub(crate) mod built_in;
mod parse;

use std::path::Path;
use std::time::Duration;

pub(crate) use parse::parse;

use crate::model::record::{Cell, MAX_ROUNDS};
use crate::support::failure::Result;
use crate::support::file_kind::FileKind;
use crate::support::input;
use crate::support::units::MIB;

const MAX_MATRIX_BYTES: u64 = MIB;

#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    pub description: String,
    /// The limit when `--time` gives none.
    pub time: Duration,
    /// The most rounds for a cell that the verdict does not rest on, spare rounds apart.
    pub rounds: u32,
    pub until: Until,
    /// Rounds are planned so that the run writes about this much at most.
    pub write_budget: u64,
    /// With nothing measured yet. No two are alike.
    pub cells: Vec<Cell>,
}

/// When a cell has had rounds enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Until {
    /// Its comparisons' 95% intervals lie within the noise band of their ratios.
    Precise,
    /// Each is faster, slower or tied. Those that an answer rests on get any spare time.
    Settled,
}

impl Matrix {
    pub fn of(cells: Vec<Cell>) -> Self {
        Matrix {
            description: String::new(),
            time: Duration::from_secs(60),
            rounds: MAX_ROUNDS,
            until: Until::Precise,
            write_budget: u64::MAX,
            cells,
        }
    }
}

/// A built-in matrix by its name, or else a matrix file.
pub(crate) fn load(name: &str, engines: built_in::OfEngines<'_>) -> Result<Matrix> {
    let path = Path::new(name);
    match built_in::text(name, engines) {
        Ok(text) => parse(&text, name),
        Err(unknown) if !path.exists() && !name.contains(['/', '\\', '.']) && name != "-" => {
            Err(unknown)
        }
        Err(_) => {
            let text = input::read_text(path, "matrix file", MAX_MATRIX_BYTES)?;
            parse(&text, name).map_err(|failure| FileKind::Matrix.expected(&text, failure))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::workloads::commit;
    use crate::model::workloads::copy::{self, Strategy};

    #[test]
    fn every_built_in_matrix_loads_and_says_what_it_is_for() {
        for name in built_in::names(&crate::engines::matrices()) {
            assert!(
                !crate::support::testing::matrix(name).description.is_empty(),
                "{name}"
            );
        }
        assert_eq!(
            crate::support::testing::matrix("pg_test_fsync").cells.len(),
            16
        );
    }

    #[test]
    fn the_default_has_nothing_that_stalls_others() {
        let cells = crate::support::testing::matrix("default").cells;

        for cell in &cells {
            let has_one_flush_in_flight = cell.params.number(commit::WRITERS) <= 1
                || cell.params.has(commit::LOG, commit::Log::Shared);
            assert!(!cell.params.has(copy::STRATEGY, Strategy::Syncfs) && has_one_flush_in_flight);
        }
    }
}
