//! A server's audit for a reader: one table, each risk with its remedy, and the verdict.

use super::words::{self, MOST_SHOWN};
use crate::engines::live::{Doubt, Mark, Risk, ServerAudit, Step, Subject};
use crate::model::live::Part;
use crate::report::page::{Block, Page, Section, facts};
use crate::report::table::{Column, Entry, Table, Tone};
use crate::report::text;
use crate::support::text::{WIDTH, hang, one_line};
use crate::support::units;

/// One risk or doubt.
struct Finding {
    title: String,
    facts: Vec<(&'static str, String)>,
    steps: Vec<Step>,
}

pub(crate) fn for_terminal(audit: &ServerAudit) -> String {
    let table = text::blocks(&[Block::Table(table(audit))], WIDTH);
    let mut parts = vec![
        format!("{}, as it runs now", words::title(audit)),
        table.trim_end().to_owned(),
    ];
    parts.extend(audit.beyond_settings.iter().map(|it| hang("", it, WIDTH)));
    for Finding {
        title,
        facts: details,
        steps,
    } in findings(audit)
    {
        let details = text::blocks(&[Block::Facts(facts(details))], WIDTH - 2);
        // A statement is never wrapped, so that it can be pasted.
        let steps = steps.iter().map(|step| match step {
            Step::Do(step) => hang("  ", &one_line(step), WIDTH),
            Step::Run(statement) => format!("      {}", one_line(statement)),
        });
        let details = textwrap::indent(details.trim_end(), "  ");
        let lines = [hang("", &one_line(&title), WIDTH), details]
            .into_iter()
            .chain(steps);
        parts.push(Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n"));
    }
    parts.extend(words::failover(audit).map(|it| hang("", &it, WIDTH)));
    parts.push(Vec::from_iter(audit.notes.iter().map(|it| hang("note: ", it, WIDTH))).join("\n"));
    let word = audit.result.grade().word();
    let verdict = hang(
        "Result: ",
        &format!("{word}. {}", words::verdict(audit)),
        WIDTH,
    );
    parts.push(format!("{verdict}\n{}\n", words::coverage(audit)));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

pub(super) fn of(audit: &ServerAudit, byline: Vec<String>) -> Page {
    let mut to_do = Vec::from_iter(audit.beyond_settings.iter().cloned().map(Block::Text));
    for finding in findings(audit) {
        to_do.push(Block::Heading(finding.title));
        to_do.extend((!finding.facts.is_empty()).then(|| Block::Facts(facts(finding.facts))));
        to_do.extend(finding.steps.into_iter().map(|step| match step {
            Step::Do(step) => Block::Text(step),
            Step::Run(statement) => Block::Command(vec![statement]),
        }));
    }
    let failover = Some(audit.failover.summary.clone()).filter(|it| !it.is_empty());
    let sections = [
        Section::new("Settings and volumes", vec![Block::Table(table(audit))]),
        Section::new("Risks and remedies", to_do),
        Section::new("Failover", Vec::from_iter(failover.map(Block::Text))),
        Section::new(
            "Notes",
            Vec::from_iter(audit.notes.iter().cloned().map(Block::Text)),
        ),
    ];
    Page {
        title: format!("Audit of {}", words::title(audit)),
        byline,
        opening: vec![Block::graded(
            audit.result.grade(),
            words::verdict(audit),
            words::coverage(audit),
        )],
        sections: sections.into_iter().flatten().collect(),
    }
}

fn table(audit: &ServerAudit) -> Table {
    let mut table = Table::new("", ["Item", "Result", "Found"].map(Column::words)).stacking();
    for item in &audit.items {
        let (tone, word) = match item.result {
            Mark::NotCovered => (Tone::Unknown, "not covered"),
            Mark::Pass => (Tone::Yes, "pass"),
            Mark::Accepted => (Tone::Partial, "accepted"),
            Mark::CannotJudge => (Tone::Warning, "cannot judge"),
            Mark::Fail => (Tone::Danger, "UNSAFE"),
        };
        table.row([
            Entry::toned(Tone::Name, &item.name),
            Entry::toned(tone, word),
            Entry::new(&item.found),
        ]);
    }
    table
}

/// What is still open comes first.
fn findings(audit: &ServerAudit) -> Vec<Finding> {
    let mut all = Vec::new();
    for is_accepted in [false, true] {
        let risks = audit
            .risks
            .iter()
            .filter(|it| it.subject.accepted == is_accepted);
        all.extend(with_few_tables(risks, |it| it.part, of_risk));
        let doubts = audit
            .unseen
            .iter()
            .filter(|it| it.subject.accepted == is_accepted);
        all.extend(with_few_tables(doubts, |it| it.part, of_doubt));
    }
    all
}

/// A server can have thousands of tables of one kind.
fn with_few_tables<'a, T: 'a>(
    all: impl Iterator<Item = &'a T>,
    part_of: fn(&T) -> Part,
    finding: fn(&T) -> Finding,
) -> Vec<Finding> {
    let (tables, others): (Vec<&T>, Vec<&T>) = all.partition(|it| part_of(it) == Part::Tables);
    let shown = others.iter().chain(tables.iter().take(MOST_SHOWN));
    let more = tables.len().saturating_sub(MOST_SHOWN);
    let more = (more > 0).then(|| Finding {
        title: format!(
            "And {} more like these, which --json lists.",
            units::count(more as u64)
        ),
        facts: Vec::new(),
        steps: Vec::new(),
    });
    shown.map(|it| finding(it)).chain(more).collect()
}

fn waiver(subject: &Subject) -> (&'static str, String) {
    let name = shlex::try_quote(&subject.accept).unwrap_or_default();
    (
        "waive",
        if subject.accepted {
            String::new()
        } else {
            format!("--accept {name}")
        },
    )
}

fn of_risk(risk: &Risk) -> Finding {
    let is_open = !risk.subject.accepted;
    let steps = &risk.mend.steps;
    let lead = matches!(steps.first(), Some(Step::Run(_)))
        .then(|| Step::Do("To mend it, run:".to_owned()));
    Finding {
        title: format!(
            "{}: {}",
            if is_open { "UNSAFE" } else { "ACCEPTED" },
            words::headline(risk)
        ),
        facts: vec![
            (
                "from",
                if risk.part == Part::Tables {
                    String::new()
                } else {
                    format!("{}.", risk.source)
                },
            ),
            ("can lose", format!("{}.", risk.can_lose)),
            ("replicas", risk.leans_on.clone().unwrap_or_default()),
            (
                "price",
                risk.mend
                    .price
                    .clone()
                    .filter(|_| is_open)
                    .unwrap_or_default(),
            ),
            waiver(&risk.subject),
        ],
        steps: Vec::from_iter(
            lead.into_iter()
                .chain(steps.iter().cloned())
                .filter(|_| is_open),
        ),
    }
}

fn of_doubt(doubt: &Doubt) -> Finding {
    let is_open = !doubt.subject.accepted;
    let statements = doubt.statements.iter().cloned().map(Step::Run);
    let steps = [Step::Do(doubt.remedy.clone())]
        .into_iter()
        .chain(statements);
    Finding {
        title: format!(
            "{}: {}",
            if is_open { "CANNOT JUDGE" } else { "ACCEPTED" },
            doubt.what
        ),
        facts: Vec::from_iter(is_open.then(|| waiver(&doubt.subject))),
        steps: Vec::from_iter(steps.filter(|_| is_open)),
    }
}
