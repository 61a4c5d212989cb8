//! The claim that every check makes: acknowledged commits survive a power cut.

use super::claim::{Claim, Criterion, Seen};
use super::own_method;
use crate::judge::verdict::DurabilityRule;
use crate::model::gate::Evidence;
use crate::model::record::{Durability, Ending, Kind, Record, Safety, Severity};
use crate::{Answer, Method};

/// A gate passes only on a durability that the record states.
pub(super) fn of_method(record: &Record, method: &str) -> Durability {
    let of_cell = record.commit_with(method).and_then(|cell| cell.durability);
    let is_stated = record.verdict.durability.or(of_cell).is_some();
    match DurabilityRule::as_recorded(record).of_commits(record, method) {
        found if found.is_durable() && !is_stated => Durability::Unknown,
        found => found,
    }
}

/// Whether the record's directory keeps what its own method commits.
pub(crate) fn of_storage(record: &Record) -> Evidence<Seen> {
    as_recorded(record, own_method(record), false)
}

pub(super) fn claim(record: &Record, method: &str, allow_unknown: bool) -> Claim {
    Criterion::Durability { allow_unknown }.given(as_recorded(record, method, allow_unknown))
}

fn as_recorded(record: &Record, method: &str, allow_unknown: bool) -> Evidence<Seen> {
    let found = of_method(record, method);
    let mut findings = record.verdict.findings.iter();
    let warning = findings.find(|finding| finding.severity == Severity::Warning);
    let unmeasured = record.links.iter().filter(|link| link.record.is_none());
    let unmeasured = Vec::from_iter(unmeasured.map(|link| link.name.clone()));
    let unless_allowed = match allow_unknown {
        true => Evidence::For,
        false => Evidence::Lacking,
    };
    let method = method.to_owned();
    match found {
        _ if record.kind == Kind::PowerCuts => Evidence::Lacking(Seen::ModelDrive),
        Durability::NotDurable
            if record.verdict.method.is_some() && method != own_method(record) =>
        {
            Evidence::Against(Seen::MethodNotDurable(method))
        }
        Durability::NotDurable => Evidence::Against(Seen::Unsafe),
        _ if ran_out_of_time_in_the_trials(record) => Evidence::Lacking(Seen::TrialsCutShort),
        // `--allow-unknown` accepts a doubt about a volume, but not that one was left out.
        _ if !unmeasured.is_empty() => Evidence::Lacking(Seen::LinksNotMeasured(unmeasured)),
        Durability::Unknown => unless_allowed(Seen::Stated(method, found)),
        _ if record.verdict.safety != Safety::Ok => {
            let code = warning.map(|it| it.code.clone());
            unless_allowed(Seen::StatedButInDoubt(method, found, code))
        }
        _ => Evidence::For(Seen::Stated(method, found)),
    }
}

/// Either of these calls could have shown the storage to be unsafe.
fn ran_out_of_time_in_the_trials(record: &Record) -> bool {
    let methods = &record.host.methods;
    let is_untried = |method: Method| {
        let trial = methods.get(method.name());
        trial.map_or(methods.is_empty(), |it| it.answer == Answer::Unknown)
    };
    record.run.ended == Ending::Time && (is_untried(Method::Fsync) || is_untried(Method::Fdatasync))
}
