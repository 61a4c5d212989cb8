//! Choices for someone who writes a storage engine. The values are the names that matrices use.

use crate::Method;
use crate::engines::common::advice::{
    Adviser, Applies::InCode, Calls, Decision, Pattern, Setting, Sheet, Storage, Syntax, Values,
    Versions,
};
use crate::judge::verdict::Contest;
use crate::judge::winner::{self, Challenge, InBulk};
use crate::model::axis::METHOD;
use crate::model::promise::Reach;
use crate::model::systems::System;
use crate::model::workloads::Workload;
use crate::model::workloads::commit::{self, FileState};
use crate::model::workloads::copy::{self, Strategy};
use crate::model::workloads::read::{self, Order, ReadCall};

pub(super) const ADVISER: Adviser = Adviser {
    file_name: "generic.toml",
    supported: &[],
    known_bugs: &[],
    conf: Syntax::hash(include_str!("settings.toml")),
    sql: None,
    advise,
    calls,
    traced_on: System::ALL,
};

const COMMITS: &str = "8 KiB commits";

fn calls(_: Storage, _: Versions, values: Values) -> Option<Calls> {
    values.get("sync_method").parse().ok().map(Calls::only)
}

fn advise(sheet: &mut Sheet) {
    let method = sync_method(sheet);
    if !sheet.storage.is_tunable() {
        return;
    }
    let commits = Pattern::commit(COMMITS).with(METHOD, method);
    let logs = [FileState::Fallocated, FileState::Sparse, FileState::Append];
    let decision = sheet.contest(&commits, commit::FILE, FileState::ZeroFilled, &logs);
    choose(sheet, "file_preparation", FileState::ZeroFilled, decision);

    // syncfs is no candidate: it waits for everyone else's writes too.
    let copies = Pattern::new(
        Workload::Copy,
        "copies of a tree of small files",
        &[copy::FILES.any],
    );
    let strategies = [
        Strategy::Deferred,
        Strategy::DeferredFadvise,
        Strategy::DeferredSyncRange,
    ];
    let decision = sheet.contest(&copies, copy::STRATEGY, Strategy::FsyncEach, &strategies);
    choose(sheet, "copy_strategy", Strategy::FsyncEach, decision);

    let reads = Pattern::new(
        Workload::Read,
        "random reads of cached pages",
        &[read::SIZE.any],
    );
    let decision = sheet.contest(
        &reads.with(read::ORDER, Order::Random),
        read::CALL,
        ReadCall::Pread,
        &[ReadCall::LseekRead],
    );
    choose(sheet, "read_call", ReadCall::Pread, decision);
}

/// The verdict's own contest, so that the two name one method.
fn sync_method(sheet: &mut Sheet) -> Method {
    let (storage, record) = (sheet.storage, sheet.storage.record);
    let platform_default = record.default_method();
    let contest = Contest::of(sheet.comparisons, storage.rule);
    let chosen = match &contest {
        Some(contest) => contest.chosen().params.method(),
        None if !storage.is_tunable() => None,
        None => record
            .verdict
            .method
            .as_ref()
            .and_then(|name| name.parse().ok()),
    };
    let method = chosen.unwrap_or(platform_default);
    let evidence = contest
        .and_then(|contest| results_of(sheet, &contest))
        .unwrap_or_else(|| {
            let promise = storage.promise(method);
            match (method == platform_default, promise.reach) {
                (true, Reach::Flushed) => {
                    format!("The platform's safe method: {}.", promise.because)
                }
                (true, _) => format!("The platform's default, although {}.", promise.because),
                (false, _) => format!(
                    "The platform's default was refused or not measured here. As for {method}, {}.",
                    promise.because
                ),
            }
        });
    if method == platform_default {
        sheet.sum_up_effect(format!("Commit with {method}."));
    }
    let setting = Setting::new("sync_method", platform_default, InCode);
    sheet.set(setting.to(method).because(evidence));
    method
}

/// `None` if nothing was compared.
fn results_of(sheet: &mut Sheet, contest: &Contest) -> Option<String> {
    let challenges = &contest.challenges;
    (sheet.rests_on).extend(challenges.iter().flat_map(Challenge::pairings));
    (sheet.rests_on).extend(winner::among_winners(sheet.comparisons, challenges));
    if challenges.len() < contest.rivals.len()
        || challenges
            .iter()
            .any(|each| each.in_bulk == InBulk::NotMeasured)
    {
        sheet.lacks_cells();
    }
    let (default, winner) = (
        contest.default.params.method()?,
        contest.chosen().params.method()?,
    );
    // A record from an earlier release can name a method that this one would not.
    sheet.explain_losers(COMMITS, default, Method::ALL, challenges, winner);
    (!challenges.is_empty())
        .then(|| sheet.evidence(COMMITS, METHOD, default, Some(contest.default), challenges))
}

fn choose<T: ToString>(sheet: &mut Sheet, name: &'static str, default: T, decision: Decision<T>) {
    let setting = Setting::new(name, default, InCode).to(decision.value);
    sheet.set(
        setting
            .because(decision.evidence)
            .recommended(decision.measured),
    );
}
