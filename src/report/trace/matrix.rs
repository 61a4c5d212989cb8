//! The matrix that tries other methods, and a zero-filled log, on a program's own way of committing.

use super::words::short;
use crate::Method;
use crate::durable::sync_file::SMALLEST_SECTOR;
use crate::model::trace::{LogPattern, Trace};
use crate::model::workloads::commit::{self, Advance, FileState, Log};
use crate::support::units;

/// Those that can be durable on Linux with no other change to the program.
const METHODS: [Method; 5] = [
    Method::Fdatasync,
    Method::Fsync,
    Method::OpenDatasync,
    Method::OpenSync,
    Method::RwfDsync,
];

/// `pattern`, or the nearest that a matrix can measure.
fn measurable(pattern: &LogPattern) -> LogPattern {
    let is_shared = pattern.writers > 1;
    // A shared log joins a commit's writes into one.
    let writes = if is_shared {
        1
    } else {
        pattern.writes.min(commit::MOST_WRITES)
    };
    let writers = pattern.writers.min(commit::MOST_WRITERS);
    let bytes = pattern
        .size
        .saturating_mul(pattern.writes)
        .min(commit::USUAL_LOG_SIZE / writers);
    let unit = if pattern.direct { SMALLEST_SECTOR } else { 1 };
    LogPattern {
        size: (bytes / writes / unit).max(1) * unit,
        writes,
        writers,
        advance: match pattern.advance {
            _ if is_shared => Advance::Next,
            Advance::Fixed if pattern.state != FileState::ZeroFilled => Advance::Next,
            advance => advance,
        },
        ..pattern.clone()
    }
}

pub(super) fn described(trace: &Trace, pattern: &LogPattern) -> String {
    let state = match pattern.state {
        FileState::ZeroFilled => "over blocks that were written before",
        FileState::Append => "appended",
        FileState::Sparse => "into a sparse file",
        FileState::Fallocated => "into preallocated space",
        FileState::KeepSize => "appended into reserved space",
    };
    format!(
        "The busiest log is {}. Its typical commit is {} of {}{}, {state}, with {}, from {}.",
        short(trace, &pattern.path),
        units::counted(pattern.writes as usize, "write"),
        units::size(pattern.size),
        if pattern.direct { " with O_DIRECT" } else { "" },
        pattern.method.facts().call,
        units::counted(pattern.writers as usize, "writer"),
    )
}

/// `None` if the program wrote no data.
pub(crate) fn matrix(trace: &Trace) -> Option<String> {
    let seen = trace.busiest_log.as_ref()?;
    let pattern = measurable(seen);
    let others = METHODS
        .into_iter()
        .filter(|&method| method != pattern.method);
    let methods = Vec::from_iter([pattern.method].into_iter().chain(others).map(Method::name));
    let mut files = vec![pattern.state.name(), FileState::ZeroFilled.name()];
    files.dedup();
    let log = if pattern.writers > 1 {
        Log::Shared
    } else {
        Log::Own
    };
    let description = toml::Value::from(described(trace, seen));
    Some(format!(
        r#"format = 1
description = {description}

# The first method and the first kind of file are the program's own.
[[group]]
workload = "commit"
method = {methods:?}
file = {files:?}
size = {size}
writes = {writes}
writers = {writers}
log = "{log}"
direct = {direct}
advance = "{advance}"
"#,
        size = pattern.size,
        writes = pattern.writes,
        writers = pattern.writers,
        direct = pattern.direct,
        advance = pattern.advance,
    ))
}
