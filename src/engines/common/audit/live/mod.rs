//! Whether a running server can lose a commit: by its settings, its tables or its storage.

mod accept;
mod found;
mod mend;
mod settings;
mod storage;
mod tables;

pub(crate) use found::{Doubt, Item, Mark, Risk, ServerAudit, Step, Subject};
pub(crate) use storage::{Storage, Volume};

use super::{Auditor, JSON_FORMAT};
use crate::engines::common::advice::Target;
use crate::model::gate::{Evidence, Outcome};
use crate::model::live::{Gap, Part, Snapshot};
use crate::model::record::{Build, Record};
use crate::model::systems::System;
use crate::support::failure::Result;
use found::{FailoverLoss, Findings};
use settings::SettingsJudge;

const PLATFORM: &str = "platform";

pub(crate) struct Request<'a> {
    pub accepted: &'a [String],
    pub wants_measuring: bool,
}

/// `target` is every version of the server's engine.
pub(crate) fn judge(
    target: Target,
    mut snapshot: Snapshot,
    storage: &Storage,
    request: &Request,
) -> Result<ServerAudit> {
    let mut found = Findings::default();
    let target = at_its_version(target, &mut snapshot);
    let measured = storage.record_of_the_log();
    let records = [measured
        .cloned()
        .unwrap_or_else(|| platform(snapshot.system))];
    let auditor =
        Auditor::new(target, &records, measured.is_some()).expect("it was asked by its rules");
    let newer = auditor
        .newer_version()
        .map(|it| Gap::new(Part::Settings, it.what, it.remedy));
    snapshot.gaps.extend(newer.map(|gap| gap.named("version")));
    let is_traced = auditor.target.adviser.traced_on.contains(&snapshot.system);
    if !is_traced && !snapshot.version.is_empty() {
        let what = "Which calls this engine makes on the server's OS has not been traced.";
        let remedy = "Test it there with `syncprobe powercut`.";
        snapshot
            .gaps
            .push(Gap::new(Part::Settings, what, remedy).named(PLATFORM));
    }
    let doubt = snapshot.doubt_of_next_start.take();
    snapshot
        .gaps
        .extend(doubt.filter(|_| snapshot.next_start.is_none()));
    for gap in &snapshot.gaps {
        found.doubt(gap.clone());
    }

    let checked = SettingsJudge::new(&auditor, &snapshot).judge(&mut found);
    add_next_start(&snapshot, &mut found);
    if let Some(tables) = &snapshot.tables {
        tables::judge(tables, &mut found);
    }
    let directories = storage::judge(
        storage,
        &snapshot.directories,
        request.wants_measuring,
        &mut found,
    );
    let beyond_settings = auditor.advice.beyond_settings.clone();
    if !beyond_settings.is_empty() {
        found.item(PLATFORM, Mark::Fail, snapshot.system);
    }
    accept::waive(request.accepted, &mut found)?;
    mark_items(&mut found);

    let is_covered = |&part: &Part| {
        let is_seen = match part {
            Part::NextStart => snapshot.next_start.is_some(),
            Part::Failover => !snapshot.failover.summary.is_empty(),
            Part::Storage => directories.iter().any(|it| it.volume.is_some()),
            Part::Settings | Part::Tables => true,
        };
        is_seen && found.doubts.iter().all(|doubt| doubt.part != part)
    };
    let parts = Part::ALL.iter().copied();
    let parts = parts.filter(|&part| part != Part::Tables || snapshot.tables.is_some());
    let (covered, not_covered) = parts.partition(is_covered);
    let result = Outcome::of(&Vec::from_iter(found.items.iter().filter_map(evidence)));
    Ok(ServerAudit {
        format: JSON_FORMAT,
        result,
        can_lose_data: result.has_failed(),
        engine: snapshot.engine,
        title: auditor.target.engine.title,
        version: snapshot.version,
        os: snapshot.system.name(),
        items: found.items,
        risks: found.risks,
        beyond_settings,
        unseen: found.doubts,
        failover: FailoverLoss {
            can_lose_commits: snapshot.failover.can_lose_commits,
            summary: snapshot.failover.summary,
        },
        measured: !directories.is_empty() && directories.iter().all(|it| it.measured),
        directories,
        checked,
        covered,
        not_covered,
        notes: [auditor.other_warnings(), found.notes].concat(),
    })
}

/// One that is too old is still held to the rules, but cannot pass by them.
fn at_its_version(every: Target, snapshot: &mut Snapshot) -> Target {
    let again = Target::every_version_of(every.engine).expect("it has advice");
    again.at_version(&snapshot.version).unwrap_or_else(|_| {
        let what = format!("This syncprobe does not know version {}.", snapshot.version);
        let remedy = "Upgrade the server, or judge its other settings by its own manual.";
        let gap = Gap::new(Part::Settings, what, remedy).named("version");
        snapshot
            .gaps
            .extend(Some(gap).filter(|_| !snapshot.version.is_empty()));
        every
    })
}

/// All that the rules ask of a platform's record is its OS.
fn platform(system: System) -> Record {
    let mut record = Record::of_platform(Build::current());
    system.name().clone_into(&mut record.host.os);
    record
}

fn add_next_start(snapshot: &Snapshot, found: &mut Findings) {
    let of_next_start = found.risks.iter().filter(|it| it.part == Part::NextStart);
    let changes =
        Vec::from_iter(of_next_start.map(|it| format!("{} = {}", it.subject.name, it.value)));
    let is_explained = found.doubts.iter().any(|it| it.part == Part::NextStart);
    match snapshot.next_start {
        _ if !changes.is_empty() => found.item(Part::NextStart, Mark::Pass, changes.join(", ")),
        Some(_) => found.item(Part::NextStart, Mark::Pass, "nothing turns unsafe"),
        None => found.item(Part::NextStart, Mark::NotCovered, "not seen"),
    }
    if snapshot.next_start.is_none() && !is_explained {
        found.notes.push(
            "The server does not tell what its next start brings, and no config file of its own \
             could be read from here."
                .to_owned(),
        );
    }
}

/// Gives each row the worst that was found of it, and a row to whatever has none.
fn mark_items(found: &mut Findings) {
    let risks = found.risks.iter().map(|it| (&it.subject, Mark::Fail));
    for (subject, mark) in risks.chain(
        found
            .doubts
            .iter()
            .map(|it| (&it.subject, Mark::CannotJudge)),
    ) {
        let result = if subject.accepted {
            Mark::Accepted
        } else {
            mark
        };
        for name in &subject.items {
            match found.items.iter_mut().find(|item| item.name == *name) {
                Some(item) => item.result = item.result.max(result),
                None => found.items.push(Item {
                    name: name.clone(),
                    result,
                    found: "not seen".to_owned(),
                }),
            }
        }
    }
}

fn evidence(item: &Item) -> Option<Evidence<()>> {
    match item.result {
        Mark::NotCovered => None,
        Mark::Pass | Mark::Accepted => Some(Evidence::For(())),
        Mark::CannotJudge => Some(Evidence::Lacking(())),
        Mark::Fail => Some(Evidence::Against(())),
    }
}
