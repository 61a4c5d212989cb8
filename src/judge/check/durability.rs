//! The claim that every check makes: acknowledged commits survive a power cut.

use super::own_method;
use crate::judge::verdict::DurabilityRule;
use crate::model::gate::{Claim, Evidence};
use crate::model::record::{Durability, Ending, Kind, Record, Safety, Severity};
use crate::support::text::listed;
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
pub(crate) fn of_storage(record: &Record) -> Evidence {
    as_recorded(record, own_method(record), false)
}

pub(super) fn claim(record: &Record, method: &str, allow_unknown: bool) -> Claim {
    let evidence = as_recorded(record, method, allow_unknown);
    let limit = if allow_unknown {
        "not unsafe"
    } else {
        "durable"
    };
    Claim::new("durability", limit, evidence)
}

fn as_recorded(record: &Record, method: &str, allow_unknown: bool) -> Evidence {
    let found = of_method(record, method);
    let stated = format!("{method}: {}", found.name());
    let mut findings = record.verdict.findings.iter();
    let warning = findings.find(|finding| finding.severity == Severity::Warning);
    let unmeasured = record.links.iter().filter(|link| link.record.is_none());
    let unmeasured = Vec::from_iter(unmeasured.map(|link| link.name.as_str()));
    let unless_allowed = |doubt: String| match allow_unknown {
        true => Evidence::For(doubt),
        false => Evidence::Lacking(format!("{doubt} (--allow-unknown accepts that)")),
    };
    match found {
        _ if record.kind == Kind::PowerCuts => {
            Evidence::Lacking("this record is of a model drive, not of a directory".to_owned())
        }
        Durability::NotDurable
            if record.verdict.method.is_some() && method != own_method(record) =>
        {
            Evidence::Against(format!("{method}: not durable"))
        }
        Durability::NotDurable => Evidence::Against("unsafe: no method is durable here".to_owned()),
        _ if ran_out_of_time_in_the_trials(record) => Evidence::Lacking(
            "the time ran out before each sync had been tried; give a longer --time".to_owned(),
        ),
        // `--allow-unknown` accepts a doubt about a volume, but not that one was left out.
        _ if !unmeasured.is_empty() => {
            Evidence::Lacking(format!("not measured: {}", listed(&unmeasured)))
        }
        Durability::Unknown => unless_allowed(stated),
        _ if record.verdict.safety != Safety::Ok => {
            let code = warning.map_or("of its verdict", |it| it.code.as_str());
            unless_allowed(format!("{stated}, but with the warning {code}"))
        }
        _ => Evidence::For(stated),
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
