//! `--accept`: waiving what was taken on purpose.

use std::collections::BTreeSet;

use super::found::{Findings, Subject};
use crate::support::failure::{Failure, Result};
use crate::support::text;

const MOST_NAMED: usize = 5;

/// A name that matches nothing is only noted, since its risk may have been mended.
pub(super) fn waive(names: &[String], found: &mut Findings) -> Result<()> {
    let of_risks = found.risks.iter_mut().map(|it| &mut it.subject);
    let mut subjects =
        Vec::from_iter(of_risks.chain(found.doubts.iter_mut().map(|it| &mut it.subject)));
    for name in names {
        let is_exact = |it: &Subject| it.name == *name || it.accept == *name;
        let has_exact = subjects.iter().any(|it| is_exact(it));
        let matches = |it: &Subject| match has_exact {
            true => is_exact(it),
            false => it.short_names.contains(name),
        };
        let matching = Vec::from_iter(subjects.iter_mut().filter(|it| matches(it)));
        let full_names = BTreeSet::from_iter(matching.iter().map(|it| it.accept.clone()));
        if !has_exact && full_names.len() > 1 {
            let some = Vec::from_iter(full_names.iter().take(MOST_NAMED));
            return Err(
                Failure::input(format!("cannot tell what --accept {name} means"))
                    .why(format!("it fits {}", text::listed(&some)))
                    .remedy("give the full name of each one that you accept"),
            );
        }
        if matching.is_empty() {
            found
                .notes
                .push(format!("--accept {name} matches nothing that was found."));
        }
        matching.into_iter().for_each(|it| it.accepted = true);
    }
    Ok(())
}
