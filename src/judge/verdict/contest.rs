//! The contest that the verdict and `generic.toml` both take their method from.

use super::durability::DurabilityRule;
use crate::Method;
use crate::judge::comparisons::Comparisons;
use crate::judge::winner::{self, Challenge};
use crate::model::families;
use crate::model::record::{Cell, Status};

/// The durable methods, compared on the usual commit.
pub(crate) struct Contest<'a> {
    /// The most preferred of them, which stands unless another wins.
    pub default: &'a Cell,
    pub rivals: Vec<&'a Cell>,
    /// One for each rival that shared a round with `default`.
    pub challenges: Vec<Challenge<'a>>,
    pub winner: Option<Challenge<'a>>,
}

impl<'a> Contest<'a> {
    /// `None` if speed has no say: nothing durable was measured, or the platform's default never
    /// got its turn.
    pub fn of(comparisons: &Comparisons<'a>, rule: &DurabilityRule) -> Option<Self> {
        let record = comparisons.record;
        let platform_default = record.default_method();
        let contenders = |include: &dyn Fn(&Cell) -> bool| -> Vec<&'a Cell> {
            let indices = families::contenders(&record.cells, platform_default, |index| {
                include(&record.cells[index])
            });
            indices
                .into_iter()
                .map(|index| &record.cells[index])
                .collect()
        };
        let skipped_default = contenders(&|cell| {
            cell.status == Status::Skipped && cell.params.method() == Some(platform_default)
        });
        if !rule.allows_durability() || !skipped_default.is_empty() {
            return None;
        }
        let is_durable = |method: &Method| rule.of_commits(record, method.name()).is_durable();
        let durable: Vec<Method> = Method::ALL.iter().copied().filter(is_durable).collect();
        let field = contenders(&|cell| {
            cell.status == Status::Measured
                && cell
                    .params
                    .method()
                    .is_some_and(|method| durable.contains(&method))
        });
        let (&default, rivals) = field.split_first()?;
        let challenges: Vec<Challenge> = rivals
            .iter()
            .filter_map(|rival| Challenge::new(comparisons, rival, default))
            .collect();
        Some(Contest {
            default,
            rivals: rivals.to_vec(),
            winner: winner::best(comparisons, &challenges),
            challenges,
        })
    }

    pub fn chosen(&self) -> &'a Cell {
        self.winner.map_or(self.default, |winner| winner.rival)
    }
}
