//! What `powercut verify` found, as text and as JSON.

use serde::Serialize;

use super::{JSON_FORMAT, names};
use crate::judge::power_cuts::{Survival, Untested};
use crate::model::cuts::{Damage, LogAfterCut, Loss, Scene};
use crate::model::gate::Outcome;
use crate::model::record::to_json;
use crate::support::text;
use crate::support::units::count;

const DAMAGES: [(Damage, &str); 4] = [
    (Damage::Missing, "missing"),
    (Damage::Torn, "torn"),
    (Damage::Stale, "stale"),
    (Damage::Unreadable, "unreadable"),
];

#[derive(Serialize)]
struct Json<'a> {
    format: u32,
    result: Outcome,
    outcome: &'static str,
    summary: String,
    run: &'a str,
    method: &'a Option<String>,
    acknowledged: u64,
    checked: u64,
    missing: u64,
    torn: u64,
    stale: u64,
    unreadable: u64,
    restarted: Option<bool>,
    notes: Vec<String>,
    files: Option<&'a String>,
    losses: &'a [Loss],
}

pub(crate) fn json(log: &LogAfterCut, survival: Survival) -> String {
    to_json(&Json {
        format: JSON_FORMAT,
        result: survival.outcome(),
        outcome: names(survival).0,
        summary: summary(log, survival),
        run: &log.run,
        method: &log.method,
        acknowledged: log.acknowledged,
        checked: log.checked,
        missing: log.count(Damage::Missing),
        torn: log.count(Damage::Torn),
        stale: log.count(Damage::Stale),
        unreadable: log.count(Damage::Unreadable),
        restarted: log.restarted,
        notes: notes(log, survival),
        files: log.files.as_ref().map(|(dir, _)| dir),
        losses: &log.losses,
    })
}

fn summary(log: &LogAfterCut, survival: Survival) -> String {
    let unreadable = log.count(Damage::Unreadable);
    let [all, checked, lost, unreadable] = [
        log.acknowledged,
        log.checked,
        log.losses.len() as u64 - unreadable,
        unreadable,
    ]
    .map(count);
    match survival {
        Survival::Kept => format!("All {checked} acknowledged records that were checked are intact."),
        Survival::Lost if log.scene == Scene::Gone => format!("The log is gone, and with it all {all} acknowledged records."),
        Survival::Lost => format!("{lost} of the {checked} acknowledged records that were checked did not survive."),
        Survival::Unreadable => format!("{unreadable} of {checked} acknowledged records cannot be read, and may be lost."),
        Survival::NotTested(Untested::WriterAlive) => "The writer is still running. Cut the power first.".to_owned(),
        Survival::NotTested(Untested::WriterStopped) => "The writer was stopped normally, so nothing was tested. Run it again, and cut the power while it is writing.".to_owned(),
        Survival::NotTested(_) => format!(
            "All {checked} acknowledged records that were checked are there, but they may have come from memory: nothing shows that the machine has restarted, or that the filesystem was mounted afresh. Cut the power while `write` runs, and verify before anything else reads its files."
        ),
    }
}

fn notes(log: &LogAfterCut, survival: Survival) -> Vec<String> {
    let (kept, lost) = (survival == Survival::Kept, survival == Survival::Lost);
    let place = log.place.as_deref().unwrap_or("its directory");
    let mounted = format!(
        "The writer ran in {place}. Make sure that this is the same place, that it is mounted, and that nobody removed the files."
    );
    let garbled = format!(
        "{} garbled line(s) in the acknowledgements were left out.",
        count(log.garbled_lines)
    );
    let caveats = [
        (
            kept && log.restarted != Some(true),
            "No restart was seen, but the records were read from the storage and not from memory. That tests the drive only if it lost power meanwhile.",
        ),
        (
            kept && log.writer_failed,
            "The writer ended on an error from the storage. If a cut did not cause that, this shows nothing.",
        ),
        (
            kept,
            "One cut is evidence, not proof: repeat it several times.",
        ),
        (
            kept,
            "Killing a virtual machine, or resetting a real one, leaves the host's and the drive's caches powered. Only pulling the plug tests those.",
        ),
        (lost && log.scene == Scene::Gone, &mounted),
        (
            lost,
            "If the method is a durable one, something below it acknowledges what it has not stored: look at the mount options, the hypervisor's cache mode, the controller and the drive. Until then, trust no database to this storage.",
        ),
        (log.garbled_lines > 0, &garbled),
    ];
    let failed = (log.read_error.iter()).map(|error| format!("Reading the log failed: {error}."));
    let caveats = caveats.into_iter().filter(|(applies, _)| *applies);
    Vec::from_iter(failed.chain(caveats.map(|(_, text)| text.to_owned())))
}

pub(crate) fn text(log: &LogAfterCut, survival: Survival) -> String {
    let wrap = |lead: &str, text: &str| text::hang(lead, text, text::WIDTH);
    let ((_, lead), notes) = (names(survival), notes(log, survival));
    let row = |name: &str, value: &str| wrap(&format!("  {name:<14}"), value);
    let mut lines = vec![wrap(lead, &summary(log, survival)), String::new()];
    lines.extend(log.method.iter().map(|method| row("method", method)));
    lines.push(row("acknowledged", &count(log.acknowledged)));
    if (1..log.acknowledged).contains(&log.checked) {
        let checked = count(log.checked);
        lines.push(row(
            "checked",
            &format!("the newest {checked}; the space of the others was reused"),
        ));
    }
    for (damage, name) in DAMAGES {
        let of_this_kind = log.losses.iter().filter(|loss| loss.damage == damage);
        let records: Vec<u64> = of_this_kind.map(|loss| loss.record).collect();
        if !records.is_empty() {
            lines.push(row(
                name,
                &format!(
                    "{} (number {})",
                    count(records.len() as u64),
                    spans(&records)
                ),
            ));
        }
    }
    lines.extend((!notes.is_empty()).then(String::new));
    lines.extend(notes.iter().map(|note| wrap("- ", note)));
    lines.extend(
        (log.files.iter()).map(|(_, command)| format!("\nTo remove the files:\n  {command}")),
    );
    lines.join("\n") + "\n"
}

/// The first few runs of ascending numbers: `3, 7-9, ...`.
fn spans(numbers: &[u64]) -> String {
    const SHOWN: usize = 5;
    let spans = numbers.chunk_by(|one, next| one + 1 == *next).enumerate();
    let shown = spans.take(SHOWN + 1).map(|(place, span)| match span {
        _ if place == SHOWN => "...".to_owned(),
        [first, .., last] => format!("{first}-{last}"),
        _ => span[0].to_string(),
    });
    shown.collect::<Vec<_>>().join(", ")
}
