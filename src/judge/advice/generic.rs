//! Choices for someone who writes a storage engine. The values are the names that matrices use.

use super::contest::{Choice, Pattern};
use super::render::Syntax;
use super::setting::{Applies::InCode, Setting};
use super::{Engine, Sheet};
use crate::Method::{self, *};
use crate::model::promise::Reach;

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
    let commits = Pattern::commit("8 KiB commits").with("method", method);
    let logs = ["fallocated", "sparse", "append"];
    let choice = sheet.contest(&commits, "file", "zero-filled", &logs);
    choose(sheet, "file_preparation", "zero-filled", choice);

    // syncfs is no candidate: it waits for everyone else's writes too.
    let copies = Pattern::new("copy", "copies of a tree of small files", &["files"]);
    let strategies = ["deferred", "deferred-fadvise", "deferred-sync-range"];
    let choice = sheet.contest(&copies, "strategy", "fsync-each", &strategies);
    choose(sheet, "copy_strategy", "fsync-each", choice);

    let reads = Pattern::new("read", "random reads of cached pages", &["size"]);
    let choice = sheet.contest(
        &reads.with("order", "random"),
        "call",
        "pread",
        &["lseek-read"],
    );
    choose(sheet, "read_call", "pread", choice);
}

fn sync_method(sheet: &mut Sheet) -> Method {
    let storage = sheet.storage;
    let default = storage.record.default_method();
    let tried = |method: &Method| {
        let mut commits = storage.record.measured("commit");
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

fn choose(sheet: &mut Sheet, name: &'static str, default: &str, choice: Choice<&str>) {
    let setting = Setting::new(name, default, InCode).to(choice.value);
    sheet.set(
        setting
            .because(choice.evidence)
            .recommended(choice.measured),
    );
}
