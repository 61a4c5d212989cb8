//! The one figure that stands for each cell.
//!
//! Cells take part in different rounds, and a few stalls can double a mean, so two cells' own rates
//! need not agree with the ratio between them. Each figure is therefore its baseline's and that ratio.

use std::collections::HashMap;

use crate::model::record::{Cell, Comparison, Record};

/// Each step to a baseline changes an axis, so only a damaged record has a longer chain.
const MOST_STEPS: usize = 32;

/// Works out each `typical_ns` from the record's samples and comparisons.
pub(crate) fn enter(record: &mut Record) {
    let own = Vec::from_iter(record.cells.iter().map(Cell::own_typical_ns));
    let is_usable = |it: &&Comparison| {
        !it.speed.has_too_few_rounds() && (1e-12..1e12).contains(&it.speed.ratio)
    };
    let usable = record.comparisons.iter().filter(is_usable);
    let against: HashMap<usize, &Comparison> = usable.map(|it| (it.cell, it)).collect();
    for (place, cell) in record.cells.iter_mut().enumerate() {
        let (mut first, mut speed) = (place, 1.0);
        for _ in 0..MOST_STEPS {
            let Some(step) = against.get(&first) else {
                break;
            };
            (first, speed) = (step.baseline, speed * step.speed.ratio);
        }
        let ns = own[place].and(own.get(first).copied().flatten());
        // The last digits would depend on the platform's maths library.
        cell.typical_ns = ns.map(|ns| (ns / speed * 100.0).round() / 100.0);
    }
}
