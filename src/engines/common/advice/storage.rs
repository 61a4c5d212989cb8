//! What a record says of its storage, in the terms that advice needs.

use crate::judge::verdict::{self, DurabilityRule};
use crate::model::findings::Code;
use crate::model::promise::Promise;
use crate::model::record::{Durability, Feature, Finding, Kind, Record, Safety};
use crate::model::systems::System;
use crate::{Answer, Method};

#[derive(Clone, Copy)]
pub(crate) struct Storage<'a> {
    pub record: &'a Record,
    pub rule: &'a DurabilityRule,
}

impl<'a> Storage<'a> {
    pub fn system(self) -> System {
        self.record.host.system()
    }

    pub fn is_unsafe(self) -> bool {
        self.record.verdict.safety == Safety::Unsafe
    }

    /// Whether settings may follow what was seen in the directory. If not, they are the
    /// platform's safe ones.
    pub fn is_tunable(self) -> bool {
        !self.is_unsafe() && self.record.kind != Kind::Platform
    }

    /// The finding that other work slowed the run, if it did.
    pub fn busy(self) -> Option<&'a Finding> {
        let verdict = &self.record.verdict;
        verdict
            .finding(Code::BusyCpu)
            .or(verdict.finding(Code::Busy))
    }

    pub fn is_on(self, filesystem: &str) -> bool {
        self.record.host.storing_filesystem() == filesystem
    }

    pub fn copies_on_write(self) -> bool {
        ["btrfs", "zfs", "bcachefs"]
            .iter()
            .any(|name| self.is_on(name))
    }

    pub fn promise(self, method: Method) -> &'static Promise {
        self.record.host.promise(method)
    }

    /// Whether the OS says that `method` leaves data in a cache that a power cut would empty.
    pub fn promises_too_little(self, method: Method) -> bool {
        self.rule.promises_too_little(self.record, method)
    }

    /// Whether the call was tried in the directory and failed.
    pub fn refuses(self, method: Method) -> bool {
        verdict::is_refused(self.record, method)
    }

    /// Whether a run in this directory could give a meaningful time for `method`.
    pub fn can_time(self, method: Method) -> bool {
        self.is_tunable() && !self.refuses(method) && !self.promises_too_little(method)
    }

    /// Whether syncing a directory with `call` is known to fail.
    pub fn refuses_directory_sync(self, call: Method) -> bool {
        // The trial there is of F_FULLFSYNC, which SMB refuses on a directory that takes fsync.
        let was_tried = self.system() != System::Macos || call == Method::FsyncWritethrough;
        was_tried && self.record.host.feature(Feature::SyncDir) == Answer::No
    }

    /// Of a commit that ends with `method`, in this directory.
    pub fn durability(self, method: Method) -> Durability {
        self.rule.of_commits(self.record, method.name())
    }

    /// `fdatasync` on a Unix whose headers declare it, and otherwise `fsync`.
    pub fn data_sync(self) -> Method {
        let declared = self.system().facts().declares_fdatasync;
        match declared.unwrap_or_else(|| self.record.build.has("fdatasync")) {
            true => Method::Fdatasync,
            false => Method::Fsync,
        }
    }

    /// Whether files here can be opened `O_DIRECT`. Unknown on systems that do it another way.
    pub fn o_direct(self) -> Answer {
        if self.system() == System::Linux || self.record.build.has("O_DIRECT") {
            self.record.host.feature(Feature::Direct)
        } else {
            Answer::Unknown
        }
    }

    /// Why Linux's `sync_file_range` starts no writeback here, if it is known not to.
    pub fn writeback_hint_fault(self) -> Option<&'static str> {
        let fails = match self.record.host.feature(Feature::WritebackHint) {
            Answer::Unknown => self.refuses(Method::SyncFileRange),
            answer => answer == Answer::No,
        };
        match self.system() {
            System::Linux if self.is_on("zfs") => {
                Some("On ZFS, sync_file_range starts no writeback")
            }
            System::Linux if fails => Some("sync_file_range does not work in this directory"),
            _ => None,
        }
    }
}
