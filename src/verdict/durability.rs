//! The durability of a method, and of a cell, in one directory.

use super::effect::{self, Shortfall};
use super::storage::{self, Ruling};
use crate::Method;
use crate::promise::{self, Reach};
use crate::record::{Cell, Durability, Ending, Finding, Record, Severity, Status, WriteCache};

pub(super) struct Judge {
    pub findings: Vec<Finding>,
    /// Why no method is durable here.
    pub condemned: Option<String>,
    /// Why no method can be called durable here.
    pub hidden: Option<String>,
    shortfalls: Vec<(Method, Shortfall)>,
    busy: bool,
}

impl Judge {
    pub fn new(record: &Record) -> Self {
        let mut judge = Judge {
            findings: Vec::new(),
            condemned: None,
            hidden: None,
            shortfalls: Vec::new(),
            busy: effect::is_busy(record),
        };
        for ruling in failure(record).into_iter().chain(storage::rulings(record)) {
            judge.apply(ruling);
        }
        if judge.is_open() {
            judge.weigh_effects(record);
        }
        for doubt in [untried, effect::implausible_speed] {
            if let Some(ruling) = doubt(record).filter(|_| judge.is_open()) {
                judge.apply(ruling);
            }
        }
        judge
    }

    fn is_open(&self) -> bool {
        self.condemned.is_none() && self.hidden.is_none()
    }

    fn apply(&mut self, ruling: Ruling) {
        let (finding, effect) = match ruling {
            Ruling::Condemns(finding) => (finding, Some(&mut self.condemned)),
            Ruling::Hides(finding) => (finding, Some(&mut self.hidden)),
            Ruling::Remarks(finding) => (finding, None),
        };
        if let Some(reason) = effect {
            reason.get_or_insert_with(|| finding.message.clone());
        }
        self.findings.push(finding);
    }

    fn weigh_effects(&mut self, record: &Record) {
        let default = record.default_method();
        let others = Method::ALL
            .iter()
            .copied()
            .filter(|&method| method != default);
        for method in [default].into_iter().chain(others) {
            let promised = promise_of(record, method).reach == Reach::Flushed;
            let Some(shortfall) = effect::shortfall(record, method).filter(|_| promised) else {
                continue;
            };
            // Every engine relies on these two, whichever method its log uses.
            let essential = matches!(method, Method::Fsync | Method::Fdatasync);
            let severity = if essential {
                Severity::Unsafe
            } else {
                Severity::Warning
            };
            let message = format!("{}.", shortfall.because);
            let finding = Finding::new(
                severity,
                shortfall.code,
                message,
                &shortfall.evidence,
                shortfall.remedy,
            );
            if essential {
                self.findings
                    .retain(|earlier| earlier.code != shortfall.code);
                return self.apply(Ruling::Condemns(finding));
            }
            self.apply(Ruling::Remarks(finding));
            self.shortfalls.push((method, shortfall));
        }
    }

    /// With the reason, as a sentence. Never `FlushObserved`, which takes a measured cell.
    pub fn of_method(&self, record: &Record, method: Method) -> (Durability, String) {
        let promise = promise_of(record, method);
        let said = |durability: Durability, because: &str| {
            let word = match durability {
                Durability::NotDurable => "Not durable",
                Durability::Unknown => "Unknown",
                _ => "Durable",
            };
            (durability, format!("{word}: {because}."))
        };
        let no_volatile_cache =
            record.run.cache_protected || record.host.all_drives_are(WriteCache::WriteThrough);
        if matches!(promise.reach, Reach::Nothing | Reach::Ordered)
            || (promise.reach == Reach::DriveCache && !no_volatile_cache)
        {
            return said(Durability::NotDurable, promise.because);
        }
        if let Some(reason) = &self.condemned {
            return (Durability::NotDurable, reason.clone());
        }
        if let Some((_, shortfall)) = self.shortfalls.iter().find(|(short, _)| *short == method) {
            return said(Durability::NotDurable, &shortfall.because);
        }
        match (&self.hidden, promise.reach) {
            (Some(reason), _) => (Durability::Unknown, reason.clone()),
            (None, Reach::Flushed) => said(Durability::Documented, promise.because),
            _ if no_volatile_cache => said(
                Durability::Documented,
                "it reaches the drive, whose cache is protected or off",
            ),
            _ => said(Durability::Unknown, promise.because),
        }
    }

    pub fn of_cell(&self, record: &Record, cell: &Cell) -> Option<(Durability, String)> {
        let method = match (cell.workload.as_str(), cell.params.name("strategy")) {
            ("copy", "none") => Method::None,
            ("copy" | "segment", _) => promise::whole_file_sync(record.default_method()),
            _ => cell.params.method()?,
        };
        let (durability, reason) = self.of_method(record, method);
        match cell.status {
            Status::Unsupported | Status::Skipped => None,
            Status::Measured
                if durability == Durability::Documented && !self.busy && effect::flushed(cell) =>
            {
                Some((
                    Durability::FlushObserved,
                    format!("{reason} The drive's flush count advanced with the operations."),
                ))
            }
            Status::Measured | Status::Failed => Some((durability, reason)),
        }
    }
}

fn promise_of(record: &Record, method: Method) -> &'static promise::Promise {
    promise::promise(&record.host.os, storage::filesystem(&record.host), method)
}

fn failure(record: &Record) -> Option<Ruling> {
    record.run.storage_failed.then(|| {
        Ruling::Condemns(Finding::new(
            Severity::Unsafe,
            "io-failed",
            "The storage reported an error, and what was being written may be lost.",
            format!("{}. It was not retried, since a second sync can succeed falsely.", record.run.trouble.as_deref().unwrap_or("A call failed")),
            "Read the system log and the drive's health data. Keep data off this storage until the error is explained.",
        ))
    })
}

fn untried(record: &Record) -> Option<Ruling> {
    let tried = record.host.methods.contains_key(Method::None.name());
    (record.run.ended != Ending::Complete && !tried).then(|| {
        Ruling::Hides(Finding::new(
            Severity::Warning,
            "not-tried",
            "The run ended before the sync calls had been tried, so nothing shows that they work.",
            record
                .run
                .trouble
                .as_deref()
                .unwrap_or("It was interrupted, or its time was too short."),
            "Run again, and give it a few seconds.",
        ))
    })
}
