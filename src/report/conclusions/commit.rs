//! What the `commit` cells say.

use super::{Answer, contrast, nearest, relation, typical, varied};
use crate::Method;
use crate::judge::clients;
use crate::judge::comparisons::Comparisons;
use crate::model::axis::METHOD;
use crate::model::params::Params;
use crate::model::record::{Cell, Durability, Record};
use crate::model::workloads::Workload;
use crate::model::workloads::commit::{self, FileState};
use crate::stats::Outcome;
use crate::support::text::listed;
use crate::support::units;

pub(super) fn answers(comparisons: &Comparisons) -> Vec<Option<Answer>> {
    let record = comparisons.record;
    let method = record
        .verdict
        .method
        .as_ref()
        .unwrap_or(&record.build.default_method);
    let Some(cell) = nearest(
        record,
        Workload::Commit,
        &Params::default().with_method_named(method),
    ) else {
        return Vec::new();
    };
    let file = |state: FileState, subject: &str| {
        contrast(
            comparisons,
            cell,
            (commit::FILE, state),
            &format!("With {method}, {subject}"),
            "overwriting a zero-filled log",
        )
        .filter(|_| cell.params.has(commit::FILE, FileState::ZeroFilled))
    };
    let not_durable = format!("{method}, and is not durable");
    vec![
        Some(headline(record, cell).into()),
        sentence_about(&record.verdict.tied, "within 5% of it, which is a tie").map(Answer::from),
        by_clients(record).map(Answer::from),
        fdatasync_against_fsync(comparisons, cell),
        several_writes(comparisons, cell),
        file(FileState::Append, "appending to a growing log"),
        file(FileState::Fallocated, "a first write to a preallocated log"),
        contrast(
            comparisons,
            cell,
            (commit::DIRECT, true),
            "Direct I/O",
            "buffered I/O",
        )
        .filter(|_| !cell.params.has(commit::DIRECT, true)),
        many_writers(comparisons, cell),
        contrast(
            comparisons,
            cell,
            (METHOD, Method::SyncFileRange),
            "sync_file_range",
            &not_durable,
        ),
    ]
}

/// For a run of one pattern on a zero-filled log and on one other kind, as a trace's matrix asks for.
pub(in crate::report) fn gain_from_zero_filling(record: &Record) -> Option<String> {
    let cells = Vec::from_iter(record.measured(Workload::Commit));
    let pattern = cells
        .first()?
        .params
        .clone()
        .without(METHOD)
        .without(commit::FILE);
    let is_other_kind = |cell: &&&Cell| !cell.params.has(commit::FILE, FileState::ZeroFilled);
    let own = *cells
        .iter()
        .find(is_other_kind)
        .filter(|_| cells.iter().all(|it| it.params.includes(&pattern)))?;
    let subject = format!("With {}, a zero-filled log", own.params.text(METHOD));
    let object = format!(
        "a {}",
        commit::DESCRIPTOR.phrase(commit::FILE.name(), own.params.value(commit::FILE.name())?)
    );
    let answer = contrast(
        &Comparisons::of(record),
        own,
        (commit::FILE, FileState::ZeroFilled),
        &subject,
        &object,
    );
    answer.map(|answer| answer.text)
}

fn headline(record: &Record, cell: &Cell) -> String {
    let method = cell.params.text(METHOD);
    let unusual = commit::DESCRIPTOR.unusual(&cell.params.clone().without(commit::LOG_SIZE));
    let commit = match unusual.as_str() {
        "" => "An 8 KiB commit into a zero-filled log".to_owned(),
        _ => format!("A commit ({unusual})"),
    };
    let caveat = if record.verdict.method.is_none() {
        ", but is not durable here"
    } else {
        ""
    };
    let rate = units::three_figures(cell.rate().unwrap_or(0.0));
    format!(
        "{commit} takes {} with {method} ({rate} a second){caveat}.",
        typical(cell)
    )
}

fn by_clients(record: &Record) -> Option<String> {
    let cells = clients::shared_log(record);
    let figure = |cell: &&Cell| {
        let rate = units::three_figures(cell.rate().unwrap_or(0.0));
        format!(
            "{rate} with {}",
            units::counted(cell.params.number(commit::WRITERS) as usize, "client")
        )
    };
    Some(format!(
        "When clients share one log and its syncs ({}), the storage allows this many commits a second: {}.{}",
        cells.first()?.params.text(METHOD),
        listed(&cells.iter().map(figure).collect::<Vec<_>>()),
        warning(record, &cells[..1])
    ))
}

/// "a is `predicate`." or "a and b are `predicate`.", and nothing if there are no methods.
fn sentence_about(methods: &[impl ToString], predicate: &str) -> Option<String> {
    let verb = if methods.len() == 1 { "is" } else { "are" };
    (!methods.is_empty()).then(|| format!("{} {verb} {predicate}.", listed(methods)))
}

fn fdatasync_against_fsync(comparisons: &Comparisons, cell: &Cell) -> Option<Answer> {
    let record = comparisons.record;
    let fdatasync = varied(record, cell, METHOD, Method::Fdatasync)?;
    let fsync = varied(record, cell, METHOD, Method::Fsync)?;
    let relation = relation(comparisons, fdatasync, fsync)?;
    let answer = match relation.speed.outcome {
        Outcome::Tied => "fdatasync is no cheaper than fsync here.".to_owned(),
        Outcome::Slower => {
            format!("fdatasync is no cheaper than fsync here: it is {relation} fsync.")
        }
        _ => format!("fdatasync is {relation} fsync."),
    };
    relation.stated_in(answer + &warning(record, &[fdatasync, fsync]))
}

/// Follows a comparison, so that nobody picks a method for its speed alone. Where none is durable,
/// the headline says so.
fn warning(record: &Record, compared: &[&Cell]) -> String {
    let lacking: Vec<&str> = compared
        .iter()
        .filter(|cell| cell.durability == Some(Durability::NotDurable))
        .map(|cell| cell.params.text(METHOD))
        .collect();
    match sentence_about(&lacking, "not durable here") {
        Some(sentence) if record.verdict.method.is_some() => format!(" {sentence}"),
        _ => String::new(),
    }
}

/// `open_*` and `rwf_dsync` pay on every write.
fn several_writes(comparisons: &Comparisons, cell: &Cell) -> Option<Answer> {
    let record = comparisons.record;
    let chosen = cell.params.method()?;
    let each = if chosen.syncs_each_write() {
        chosen
    } else {
        Method::OpenDatasync
    };
    let family = cell
        .params
        .clone()
        .without(commit::WRITES)
        .with(METHOD, each);
    let bulk = record
        .measured(Workload::Commit)
        .filter(|other| other.params.includes(&family) && other.params.number(commit::WRITES) > 1);
    let compared = bulk
        .max_by_key(|other| other.params.number(commit::WRITES))
        .and_then(|bulk| {
            let mut once = [record.default_method(), Method::Fdatasync, Method::Fsync].into_iter();
            let once = once.find_map(|method| {
                varied(record, bulk, METHOD, method).filter(|_| !method.syncs_each_write())
            })?;
            let writes = bulk.params.number(commit::WRITES);
            let relation = relation(comparisons, bulk, once)?;
            relation.stated_in(format!(
                "{each} pays on every write: at {writes} writes per commit it is {relation} {}.{}",
                once.params.text(METHOD),
                warning(record, &[bulk, once])
            ))
        });
    let unmeasured = format!(
        "{each} pays on every write: what that costs at several writes per commit was not measured (`--matrix quick` does)."
    );
    compared.or(chosen.syncs_each_write().then(|| unmeasured.into()))
}

fn many_writers(comparisons: &Comparisons, cell: &Cell) -> Option<Answer> {
    let record = comparisons.record;
    let family = cell.params.clone().without(commit::WRITERS);
    let alike = record
        .measured(Workload::Commit)
        .filter(|other| other.params.includes(&family));
    let most_writers = alike
        .max_by_key(|other| other.params.number(commit::WRITERS))
        .filter(|most_writers| most_writers.params != cell.params)?;
    let merging = most_writers.flushes.map(|flushes| {
        format!(
            ", with {:.2} flushes to a commit",
            flushes as f64 / most_writers.ops.max(1) as f64
        )
    });
    let relation = relation(comparisons, most_writers, cell)?;
    relation.stated_in(format!(
        "{} writers together are {relation} {}{}.",
        most_writers.params.number(commit::WRITERS),
        cell.params.number(commit::WRITERS),
        merging.unwrap_or_default()
    ))
}
