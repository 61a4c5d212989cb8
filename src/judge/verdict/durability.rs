//! The one rule for whether a method is durable in a directory. The verdict, the settings and
//! `check` share it.

use super::found::Reason;
use super::{counts, effect, path};
use crate::model::promise::Reach;
use crate::model::record::{Cell, Durability, Kind, Record, Safety, Severity, Status};
use crate::model::shortfall::Shortfall;
use crate::model::workloads::commit;
use crate::{Answer, Method};

/// What is known of a directory, beyond what its OS promises of each method.
pub(crate) struct DurabilityRule {
    /// Why no method is durable here.
    pub(super) not_durable_because: Option<Reason>,
    /// Why no method can be called durable here.
    pub(super) unknown_because: Option<Reason>,
    /// Methods that were seen not to keep their promise.
    pub(super) shortfalls: Vec<(Method, Shortfall)>,
    has_no_volatile_cache: bool,
}

impl DurabilityRule {
    /// With no evidence weighed yet.
    pub(super) fn from_promises(record: &Record) -> Self {
        DurabilityRule {
            not_durable_because: None,
            unknown_because: None,
            shortfalls: Vec::new(),
            has_no_volatile_cache: path::has_no_volatile_cache(record),
        }
    }

    /// From the record's own verdict, which a newer release may have reached on evidence that this
    /// one cannot read. Where the verdict's parts disagree, the least safe one holds.
    pub fn as_recorded(record: &Record) -> Self {
        if record.kind == Kind::Platform {
            return DurabilityRule::from_promises(record);
        }
        let verdict = &record.verdict;
        let is_unsafe = verdict.safety == Safety::Unsafe
            || verdict.durability == Some(Durability::NotDurable)
            || verdict
                .findings
                .iter()
                .any(|finding| finding.severity == Severity::Unsafe);
        let stated = verdict
            .durability
            .or_else(|| record.commit_with(&record.build.default_method)?.durability);
        let is_durable = stated.map_or(verdict.safety == Safety::Ok, Durability::is_durable);
        let shortfall = |&method: &Method| Some((method, effect::shortfall(record, method)?));
        DurabilityRule {
            not_durable_because: is_unsafe.then_some(Reason::StoredVerdict),
            unknown_because: (!is_durable).then_some(Reason::StoredVerdict),
            shortfalls: Method::ALL.iter().filter_map(shortfall).collect(),
            ..DurabilityRule::from_promises(record)
        }
    }

    /// How `method` was seen not to keep its promise here, if it was.
    pub fn shortfall_of(&self, method: Method) -> Option<Shortfall> {
        let found = self.shortfalls.iter().find(|(short, _)| *short == method);
        found.map(|(_, shortfall)| *shortfall)
    }

    /// Whether any method could be called durable here.
    pub(super) fn allows_durability(&self) -> bool {
        self.not_durable_because.is_none() && self.unknown_because.is_none()
    }

    /// Whether the OS says that `method` leaves data in a cache that a power cut would empty.
    pub fn promises_too_little(&self, record: &Record, method: Method) -> bool {
        // Where something else decides, as on a share, the weaker call may be all that there is.
        let is_last_resort = self.unknown_because.is_some()
            && self.not_durable_because.is_none()
            && record.host.refuses(record.default_method());
        match record.host.promise(method).reach {
            Reach::Flushed | Reach::Unstated => false,
            Reach::DriveCache => !self.has_no_volatile_cache && !is_last_resort,
            Reach::Ordered | Reach::Nothing => true,
        }
    }

    /// Never `FlushObserved`, which takes a measured cell.
    pub fn of_method(&self, record: &Record, method: Method) -> (Durability, Reason) {
        let promise = record.host.promise(method);
        let promised = |durability| (durability, Reason::Documented(promise.because));
        if self.promises_too_little(record, method) {
            return promised(Durability::NotDurable);
        }
        if let Some(reason) = &self.not_durable_because {
            return (Durability::NotDurable, reason.clone());
        }
        if let Some(shortfall) = self.shortfall_of(method) {
            return (Durability::NotDurable, Reason::Shortfall(method, shortfall));
        }
        match (&self.unknown_because, promise.reach) {
            (Some(reason), _) => (Durability::Unknown, reason.clone()),
            (None, Reach::Flushed) => promised(Durability::Documented),
            _ if self.has_no_volatile_cache => (Durability::Documented, Reason::NoVolatileCache),
            _ => promised(Durability::Unknown),
        }
    }

    /// `None` for a cell that writes nothing, was not run, or is of a newer release's method.
    pub(super) fn of_cell(&self, record: &Record, cell: &Cell) -> Option<(Durability, Reason)> {
        let workload = cell.workload.descriptor();
        let method = (workload.syncs_with)(&cell.params, record.default_method())?;
        let (durability, reason) = match (workload.risk)(&cell.params) {
            Some(risk) => (Durability::NotDurable, Reason::Documented(risk)),
            None => self.of_method(record, method),
        };
        let was_seen_to_flush = !counts::was_busy(&record.host) && effect::flushed(cell);
        match cell.status {
            Status::Unsupported | Status::Skipped => None,
            Status::Measured if durability == Durability::Documented && was_seen_to_flush => {
                Some((Durability::FlushObserved, reason))
            }
            Status::Measured | Status::Failed => Some((durability, reason)),
        }
    }

    /// Of a program's commits with the method of this name, which may be a newer release's. What
    /// the record says of a measured cell comes first, unless the method or the directory is ruled
    /// out.
    pub fn of_commits(&self, record: &Record, name: &str) -> Durability {
        let method = name.parse::<Method>().ok();
        let by_rule = method.map(|method| self.of_method(record, method).0);
        let is_ruled_out = self.not_durable_because.is_some()
            || by_rule == Some(Durability::NotDurable)
            || method.is_some_and(|method| is_refused(record, method));
        if is_ruled_out {
            return Durability::NotDurable;
        }
        let measured = record.commit_with(name).and_then(|cell| cell.durability);
        match measured.or(by_rule).or(record.verdict.durability) {
            Some(found) if !found.is_durable() || self.unknown_because.is_none() => found,
            _ => Durability::Unknown,
        }
    }
}

/// Whether `method` was tried in the directory and failed.
pub(crate) fn is_refused(record: &Record, method: Method) -> bool {
    let is_buffered_use = |cell: &&Cell| {
        cell.params.method() == Some(method) && !cell.params.has(commit::DIRECT, true)
    };
    let mut cells = record.cells.iter().filter(is_buffered_use).peekable();
    match record.host.methods.get(method.name()) {
        Some(trial) if trial.answer != Answer::Unknown => trial.answer == Answer::No,
        _ => cells.peek().is_some() && cells.all(|cell| cell.status == Status::Unsupported),
    }
}
