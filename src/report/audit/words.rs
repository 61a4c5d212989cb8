//! The sentences of a server's audit, which every format shares.

use crate::engines::live::{Mark, Risk, ServerAudit, Subject};
use crate::model::gate::Grade;
use crate::model::live::Part;
use crate::support::units::counted;

/// Of one part, such as the tables. The JSON has them all.
pub(super) const MOST_SHOWN: usize = 10;

pub(super) fn title(audit: &ServerAudit) -> String {
    let on = if audit.os.is_empty() { "" } else { " on " };
    let version = format!("{} {}", audit.title, audit.version);
    format!("{}{on}{}", version.trim_end(), audit.os)
}

pub(super) fn headline(risk: &Risk) -> String {
    let (name, value) = (&risk.subject.name, &risk.value);
    match risk.part {
        Part::NextStart => format!("{name} = {value}, from the next start or reload"),
        Part::Tables => format!("{name} is {value}"),
        Part::Storage => format!("{name} is in {value}"),
        Part::Settings | Part::Failover => format!("{name} = {value}"),
    }
}

pub(super) fn verdict(audit: &ServerAudit) -> String {
    let open = audit.risks.iter().filter(|it| !it.subject.accepted).count();
    let doubts = audit.unseen.iter().filter(|it| it.subject.accepted).count();
    let accepted = audit.risks.len() - open + doubts;
    let mut verdict = match audit.result.grade() {
        Grade::Fail if open == 0 => "This server can lose commits whatever is set".to_owned(),
        Grade::Fail => format!(
            "This server can lose commits: it has {}",
            counted(open, "risk")
        ),
        Grade::CannotJudge => "What was not seen could lose commits".to_owned(),
        Grade::Pass => "Nothing that was covered can lose a commit in a crash".to_owned(),
    };
    if accepted > 0 {
        let how = if open > 0 { "besides" } else { "apart from" };
        verdict += &format!(", {how} {}", counted(accepted, "accepted risk"));
    }
    if audit.result.grade() == Grade::Pass && audit.failover.can_lose_commits == Some(true) {
        verdict += ". A failover can";
    }
    verdict + "."
}

/// It fits in 80 columns.
pub(super) fn coverage(audit: &ServerAudit) -> String {
    let name = |part: &Part| match part {
        Part::NextStart => "next start",
        part => part.name(),
    };
    let covered = audit
        .covered
        .iter()
        .map(|part| match (part, audit.measured) {
            (Part::Storage, true) => "measured storage",
            (Part::Storage, false) => "unmeasured storage",
            _ => name(part),
        });
    let covered = match Vec::from_iter(covered).join(", ") {
        nothing if nothing.is_empty() => "nothing in full".to_owned(),
        parts => parts,
    };
    match Vec::from_iter(audit.not_covered.iter().map(name)).join(", ") {
        nothing if nothing.is_empty() => format!("Covered: {covered}"),
        parts => format!("Covered: {covered}. Not covered: {parts}"),
    }
}

pub(super) fn failover(audit: &ServerAudit) -> Option<String> {
    let summary = &audit.failover.summary;
    (!summary.is_empty()).then(|| format!("Failover: {summary}"))
}

pub(super) fn closing_notes(audit: &ServerAudit) -> Vec<String> {
    let notes = failover(audit).into_iter().chain(audit.notes.clone());
    notes.chain([coverage(audit)]).collect()
}

/// For JUnit: each row that was covered, with all that was found of it.
pub(super) fn cases(audit: &ServerAudit) -> Vec<(&str, Grade, String)> {
    let cases = audit.items.iter().filter_map(|item| {
        let grade = match item.result {
            Mark::NotCovered => return None,
            Mark::Pass | Mark::Accepted => Grade::Pass,
            Mark::CannotJudge => Grade::CannotJudge,
            Mark::Fail => Grade::Fail,
        };
        let lead = |subject: &Subject| if subject.accepted { "Accepted: " } else { "" };
        let risks = audit
            .risks
            .iter()
            .filter(|it| it.subject.items.contains(&item.name));
        let risks = risks.take(MOST_SHOWN).map(|it| {
            let (lead, statements) = (lead(&it.subject), it.mend.statements.join(" "));
            format!(
                "{lead}{}, from {}, can lose {}. {statements}",
                headline(it),
                it.source,
                it.can_lose
            )
        });
        let doubts = audit
            .unseen
            .iter()
            .filter(|it| it.subject.items.contains(&item.name));
        let doubts = doubts.take(MOST_SHOWN).map(|it| {
            format!(
                "{}{} {} {}",
                lead(&it.subject),
                it.what,
                it.remedy,
                it.statements.join(" ")
            )
        });
        let seen = Vec::from_iter(
            [format!("{}.", item.found)]
                .into_iter()
                .chain(risks)
                .chain(doubts),
        );
        Some((
            item.name.as_str(),
            grade,
            seen.join(" ").trim_end().to_owned(),
        ))
    });
    cases.collect()
}
