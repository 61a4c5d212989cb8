//! Choices for someone who writes a storage engine. The values are the names that matrices use.

use super::contest::{Choice, Pattern};
use super::render::Syntax;
use super::setting::{Applies::InCode, Setting};
use super::{Engine, Sheet};
use crate::Method::{self, *};
use crate::model::axis::METHOD;
use crate::model::promise::Reach;
use crate::model::workloads::Workload;
use crate::model::workloads::commit::{self, FileState};
use crate::model::workloads::copy::{self, Strategy};
use crate::model::workloads::read::{self, Order, ReadCall};

pub(super) const ENGINE: Engine = Engine {
    name: "generic",
    aliases: &[],
    title: "Your own engine",
    file_name: "generic.toml",
    matrix: "default",
    supported: &[],
    conf: Syntax::hash(include_str!("../../../templates/settings/generic.toml")),
    sql: Option::None,
    advise,
};

fn advise(sheet: &mut Sheet) {
    let method = sync_method(sheet);
    if sheet.storage.is_unsafe() {
        return;
    }
    let commits = Pattern::commit("8 KiB commits").with(METHOD, method);
    let logs = [FileState::Fallocated, FileState::Sparse, FileState::Append];
    let choice = sheet.contest(&commits, commit::FILE, FileState::ZeroFilled, &logs);
    choose(sheet, "file_preparation", FileState::ZeroFilled, choice);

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
    let choice = sheet.contest(&copies, copy::STRATEGY, Strategy::FsyncEach, &strategies);
    choose(sheet, "copy_strategy", Strategy::FsyncEach, choice);

    let reads = Pattern::new(
        Workload::Read,
        "random reads of cached pages",
        &[read::SIZE.any],
    );
    let choice = sheet.contest(
        &reads.with(read::ORDER, Order::Random),
        read::CALL,
        ReadCall::Pread,
        &[ReadCall::LseekRead],
    );
    choose(sheet, "read_call", ReadCall::Pread, choice);
}

fn sync_method(sheet: &mut Sheet) -> Method {
    let storage = sheet.storage;
    let default = storage.record.default_method();
    let tried = |method: &Method| {
        let mut commits = storage.record.measured(Workload::Commit);
        commits.any(|cell| cell.params.method() == Some(*method))
    };
    let rivals: Vec<Method> = [Fdatasync, Fsync, FsyncWritethrough, FsyncRange]
        .into_iter()
        .chain([OpenDatasync, OpenSync, RwfDsync])
        .filter(tried)
        .collect();
    let choice = sheet.best_method(&Pattern::commit("8 KiB commits"), default, &rivals);
    let promise = storage.promise(default);
    let evidence = match (choice.measured, promise.reach) {
        (true, _) => choice.evidence,
        (false, Reach::Flushed) => format!("The platform's safe method: {}.", promise.because),
        (false, _) => format!("The platform's default, although {}.", promise.because),
    };
    sheet.commits_with(choice.value);
    let setting = Setting::new("sync_method", default, InCode);
    sheet.set(setting.to(choice.value).because(evidence));
    choice.value
}

fn choose<T: ToString>(sheet: &mut Sheet, name: &'static str, default: T, choice: Choice<T>) {
    let setting = Setting::new(name, default, InCode).to(choice.value);
    sheet.set(
        setting
            .because(choice.evidence)
            .recommended(choice.measured),
    );
}
