//! What a reader of a check must know beyond its criteria.

use crate::judge::check::{Check, Demands, Scope};
use crate::model::findings::{Code, Topic};
use crate::model::record::{Build, Cell, Finding, Kind, Record, Severity};
use crate::model::workloads::commit;
use crate::support::units;

pub(super) fn of(check: &Check, record: &Record, demands: &Demands) -> Vec<String> {
    let earlier = demands.baseline.iter().map(|baseline| &baseline.record);
    let of_platform = earlier
        .clone()
        .flat_map(|it| platform_differences(record, it));
    let mut notes = Vec::new();
    match &check.scope {
        None => {}
        Some(Scope::Capabilities) => notes.extend(of_platform),
        Some(Scope::Platform) => {
            let scope = "This file holds only what the platform has. To judge just that, give --baseline and \
                         --only capabilities. To judge storage, name a directory.";
            notes.extend([scope.to_owned()].into_iter().chain(of_platform));
        }
        Some(Scope::Directory(cell)) => {
            notes.extend(findings(record).chain(earlier.flat_map(|it| differences(record, it))));
            notes.extend(match record.run.pace {
                Some(pace) => how_the_pace_was_kept(record, pace),
                None => (cell.as_deref().filter(|_| demands.has_limits()))
                    .map(what_the_limits_were_held_to),
            });
        }
    }
    let longest = check.longest_sync_ns.map(|ns| units::nanos(ns as f64));
    notes.extend(longest.map(|time| format!("The longest sync took {time}.")));
    notes
}

fn findings(record: &Record) -> impl Iterator<Item = String> {
    let is_worth_telling = |finding: &&Finding| {
        let topic = finding.code.known().map(Code::topic);
        finding.severity != Severity::Note || topic != Some(Topic::Background)
    };
    let findings = record.verdict.findings.iter().filter(is_worth_telling);
    findings.map(|finding| {
        format!(
            "{} {} {}",
            finding.message, finding.evidence, finding.remedy
        )
    })
}

fn what_the_limits_were_held_to(cell: &Cell) -> String {
    let busy_ns = cell.ops as f64 * 1e9 / cell.ops_per_s.unwrap_or(f64::INFINITY);
    format!(
        "The limits were judged on {} commits ({}) over {}. A cloud volume can live on burst credit for far longer, and then slow down.",
        units::count(cell.ops),
        commit::DESCRIPTOR.describe(&cell.params.clone().without(commit::LOG_SIZE)),
        units::nanos(busy_ns)
    )
}

fn how_the_pace_was_kept(record: &Record, pace: f64) -> Option<String> {
    let commits: u64 = record.cells.iter().map(|cell| cell.ops).sum();
    let mut note = format!(
        "{} commits were made over {}, at a pace of {pace} a second. Each is timed from when it \
         fell due. The commit rate is what the storage would allow without the pauses.",
        units::count(commits),
        units::nanos(record.run.elapsed_ms as f64 * 1e6)
    );
    if record.run.missed_commits > 0 {
        note += &format!(
            " Another {} fell due while the storage was still busy, and were not made. They \
             count with the time that they would have waited.",
            units::count(record.run.missed_commits)
        );
    }
    (commits > 0).then_some(note)
}

/// What has changed in the platform's answers, other than a capability that is lost.
fn platform_differences(now: &Record, earlier: &Record) -> Vec<String> {
    let (was, is) = (&earlier.build, &now.build);
    let values = was.capabilities.iter().filter_map(|(name, before)| {
        let after = is.capabilities.get(name)?;
        let texts = [before.value.as_ref()?, after.value.as_ref()?].map(ToString::to_string);
        Some((name.as_str(), texts))
    });
    let texts = |of: fn(&Build) -> &String| [was, is].map(|build| of(build).clone());
    [
        ("The platform", texts(|build| &build.target)),
        ("The default method", texts(|build| &build.default_method)),
    ]
    .into_iter()
    .chain(values)
    .filter(|(_, [was, is])| was != is)
    .map(|(what, [was, is])| format!("{what} was {was}, and is {is}."))
    .collect()
}

/// What makes the two records hard to compare.
fn differences(now: &Record, earlier: &Record) -> Vec<String> {
    if earlier.kind == Kind::Platform {
        let scope =
            "The baseline measured no directory, so only capabilities are compared with it.";
        return [vec![scope.to_owned()], platform_differences(now, earlier)].concat();
    }
    let pace = (now.run.pace != earlier.run.pace).then(|| {
        "The baseline was made at another pace, and a drive that has been idle is often slower."
            .to_owned()
    });
    other_storage(now, earlier)
        .into_iter()
        .chain(pace)
        .collect()
}

/// What sets the two records' machines and filesystems apart, if anything does.
fn other_storage(now: &Record, earlier: &Record) -> Option<String> {
    let facts = |record: &Record| {
        let host = &record.host;
        let models: Vec<&str> = host
            .drives
            .iter()
            .map(|drive| drive.model.as_str())
            .collect();
        [
            ("host", host.hostname.clone()),
            ("platform", record.build.target.clone()),
            ("filesystem", host.filesystem.clone()),
            ("device", host.mount_source.clone()),
            ("drive", models.join(" ").trim().to_owned()),
        ]
    };
    let changes: Vec<String> = (facts(earlier).into_iter().zip(facts(now)))
        .filter(|((_, was), (_, is))| was != is && !was.is_empty() && !is.is_empty())
        .map(|((what, was), (_, is))| format!("the {what} was {was} and is {is}"))
        .collect();
    (!changes.is_empty()).then(|| {
        format!(
            "The baseline is from a different machine or filesystem: {}.",
            changes.join("; ")
        )
    })
}
