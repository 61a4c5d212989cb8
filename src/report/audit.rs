//! What `audit` prints.

use super::page::{Block, facts};
use crate::judge::audit::{Audit, Remedy};
use crate::support::text::{self, WIDTH, hang};
use crate::support::units::counted;

pub(crate) fn audit(audit: &Audit) -> String {
    let heading = format!(
        "{}, as {} {} reads it, on {}",
        audit.config, audit.title, audit.version, audit.os
    );
    let mut parts = vec![hang("", &heading, WIDTH)];
    parts.extend(audit.beyond_settings.iter().map(|it| hang("", it, WIDTH)));
    for risk in &audit.risks {
        let title = format!("UNSAFE: {} = {}", risk.name, risk.value);
        parts.push(entry(
            &title,
            ("can lose", format!("{}.", risk.can_lose)),
            &risk.remedy,
        ));
    }
    match audit.changes.as_deref() {
        None => {}
        Some([]) => parts.push("The measurements would change nothing else.".to_owned()),
        Some(changes) => parts.extend(changes.iter().map(|change| {
            let title = format!(
                "The measurements would change {} = {}",
                change.name, change.value
            );
            entry(&title, ("why", change.evidence.clone()), &change.remedy)
        })),
    }
    let checked = format!("Checked: {}.", text::listed(&audit.checked));
    let notes = [&checked].into_iter().chain(&audit.notes);
    parts.push(Vec::from_iter(notes.map(|note| hang("note: ", note, WIDTH))).join("\n"));
    parts.push(hang("Result: ", &result(audit), WIDTH));
    parts.join("\n\n") + "\n"
}

fn entry(title: &str, reason: (&str, String), remedy: &Remedy) -> String {
    let reset = (remedy.reset.as_ref()).map(|statement| {
        format!("{statement} The value was stored by SQL, which overrides the file.")
    });
    let details = facts([
        reason,
        ("put instead", remedy.line.clone()),
        ("and run", reset.unwrap_or_default()),
        ("price", remedy.price.clone().unwrap_or_default()),
    ]);
    let details = super::text::blocks(&[Block::Facts(details)], WIDTH - 2);
    format!(
        "{}\n{}",
        hang("", title, WIDTH),
        textwrap::indent(details.trim_end(), "  ")
    )
}

fn result(audit: &Audit) -> String {
    match (audit.risks.len(), audit.can_lose_data, &audit.changes) {
        (0, true, _) => "UNSAFE. Data can be lost here whatever this file sets.".to_owned(),
        (0, false, Some(_)) => "none of these settings can lose data.".to_owned(),
        (0, false, None) => "none of these settings can lose data. Whether the storage can is \
                             for `syncprobe run DIR` to say."
            .to_owned(),
        (count, ..) => format!("UNSAFE. {} can lose data.", counted(count, "setting")),
    }
}
