//! What `audit CONFIG` prints.

use crate::engines::{Audit, Remedy};
use crate::model::gate::Grade;
use crate::report::page::{Block, facts};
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
        let instance = (risk.instance.as_ref()).map_or(String::new(), |it| format!(", in [{it}]"));
        let title = format!("UNSAFE: {} = {}{instance}", risk.name, risk.value);
        let loss = ("can lose", format!("{}.", risk.can_lose));
        parts.push(entry(&title, with_remedy(loss, &risk.remedy)));
    }
    for unseen in &audit.unseen {
        let title = format!("CANNOT JUDGE: {}", unseen.what);
        parts.push(entry(&title, vec![("try", unseen.remedy.clone())]));
    }
    match audit.changes.as_deref() {
        None => {}
        Some([]) => parts.push("The measurements would change nothing else.".to_owned()),
        Some(changes) => parts.extend(changes.iter().map(|change| {
            let title = format!(
                "The measurements would change {} = {}",
                change.name, change.value
            );
            entry(
                &title,
                with_remedy(("why", change.evidence.clone()), &change.remedy),
            )
        })),
    }
    let checked =
        (!audit.checked.is_empty()).then(|| format!("Checked: {}.", text::listed(&audit.checked)));
    let notes = checked.iter().chain(&audit.notes);
    parts.push(Vec::from_iter(notes.map(|note| hang("note: ", note, WIDTH))).join("\n"));
    parts.push(hang("Result: ", &result(audit), WIDTH));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n") + "\n"
}

type Detail = (&'static str, String);

fn with_remedy(reason: Detail, remedy: &Remedy) -> Vec<Detail> {
    let line = [
        ("put instead", remedy.line.clone()),
        ("at", remedy.place.clone()),
    ];
    let steps = remedy.steps.iter().map(|step| ("then", step.clone()));
    let price = remedy.price.clone().map(|price| ("price", price));
    [reason]
        .into_iter()
        .chain(line)
        .chain(steps)
        .chain(price)
        .collect()
}

fn entry(title: &str, details: Vec<Detail>) -> String {
    let details = crate::report::text::blocks(&[Block::Facts(facts(details))], WIDTH - 2);
    format!(
        "{}\n{}",
        hang("", title, WIDTH),
        textwrap::indent(details.trim_end(), "  ")
    )
}

fn result(audit: &Audit) -> String {
    match (audit.result.grade(), audit.risks.len(), &audit.changes) {
        (Grade::Fail, 0, _) => "UNSAFE. Data can be lost here whatever this file sets.".to_owned(),
        (Grade::Fail, count, _) => format!("UNSAFE. {} can lose data.", counted(count, "setting")),
        (Grade::CannotJudge, ..) => "cannot judge. What was not seen could lose data.".to_owned(),
        (Grade::Pass, _, Some(_)) => "none of these settings can lose data.".to_owned(),
        (Grade::Pass, _, None) => "none of these settings can lose data. Whether the storage can \
                                   is for `syncprobe run DIR` to say."
            .to_owned(),
    }
}
