//! Tables that a crash empties or corrupts.

use super::found::{Findings, Mark, Mend, Risk, Step, Subject};
use crate::model::live::{Gap, Part, Table, Tables};
use crate::support::units;

pub(super) fn judge(tables: &Tables, found: &mut Findings) {
    let seen = format!("{} seen", units::count(tables.count));
    let summary = match tables.fragile.len() {
        0 => seen,
        fragile => format!("{seen}; {} not crash-safe", units::count(fragile as u64)),
    };
    found.item(Part::Tables, Mark::Pass, summary);
    for table in &tables.fragile {
        let name = table.name.join(".");
        let Some(can_lose) = table.can_lose else {
            let what = format!(
                "The table {name} has the engine {}, which we do not know.",
                table.kind
            );
            let gap = Gap {
                statements: vec![table.mend.clone()],
                ..Gap::new(
                    Part::Tables,
                    what,
                    "Judge it by that engine's manual, or run:",
                )
            };
            found.doubt(gap.named(name)).short_names = short_names(table);
            continue;
        };
        // A statement names a schema or a database, but never both.
        let database = (table.name.len() > 2).then(|| table.name[0].clone());
        let connecting =
            (database.iter()).map(|it| Step::Do(format!("In the database {it}, run:")));
        let steps = Vec::from_iter(connecting.chain([Step::Run(table.mend.clone())]));
        found.risks.push(Risk {
            subject: Subject {
                short_names: short_names(table),
                ..Subject::new(name, Part::Tables)
            },
            part: Part::Tables,
            value: table.kind.clone(),
            source: "its own definition".to_owned(),
            can_lose: can_lose.to_owned(),
            leans_on: None,
            mend: Mend {
                database,
                ..Mend::by(steps)
            },
        });
    }
}

/// Each end of its full name, with its quotes and without.
fn short_names(table: &Table) -> Vec<String> {
    let ends = (0..table.name.len()).map(|start| table.name[start..].join("."));
    let mut names = Vec::from_iter(ends.flat_map(|end| [end.replace(['"', '`'], ""), end]));
    names.dedup();
    names
}
