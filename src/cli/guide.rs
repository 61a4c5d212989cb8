//! Judges a run as it goes, for the runner.

use std::path::{Path, PathBuf};

use crate::engines::{self, postgres};
use crate::judge::verdict::neighbours;
use crate::measure::runner::{Guide, Next};
use crate::model::record::Record;
use crate::report::{conclusions, verdict};
use crate::support::failure::Result;
use crate::support::output;

pub(crate) struct Judging<Save> {
    /// Where a rescued record goes, and how.
    keeping: Option<(PathBuf, Save)>,
}

impl<Save: Fn(Vec<Record>, &Path) -> Result<()>> Judging<Save> {
    /// If the user gives up on a call that hangs, `save` judges what there is and puts it in `out`.
    pub fn new(out: &Path, save: Save) -> Self {
        let keeping = Some((out.to_owned(), save));
        Judging { keeping }
    }
}

impl Judging<fn(Vec<Record>, &Path) -> Result<()>> {
    pub fn keeping_nothing() -> Self {
        Judging { keeping: None }
    }
}

impl<Save: Fn(Vec<Record>, &Path) -> Result<()> + Send + Sync> Guide for Judging<Save> {
    fn starting(&self, record: &Record) {
        for found in neighbours(&record.host) {
            output::wrapped_note("note: ", &verdict::finding(record, &found).message);
        }
    }

    fn next(&self, so_far: &Record) -> Next {
        let mut record = so_far.clone();
        verdict::judge(&mut record);
        Next {
            comparisons: vec![
                engines::comparisons_relied_on(&record),
                conclusions::comparisons_relied_on(&record),
            ],
            method_to_tune: postgres::method_to_tune(&record),
        }
    }

    fn rescue(&self, records: Vec<Record>) {
        let Some((out, save)) = &self.keeping else {
            return;
        };
        output::note(&match save(records, out) {
            Ok(()) => format!("What was measured is in {}", out.display()),
            Err(failure) => failure.to_string(),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Method::{Fdatasync, Fsync, SyncFileRange};
    use crate::model::families::Pairing;
    use crate::model::params::Params;
    use crate::model::record::synthetic::Synthetic;
    use crate::model::workloads::Workload;
    use crate::model::workloads::copy::{STRATEGY, Strategy};

    #[test]
    fn what_decides_a_setting_comes_before_what_is_only_reported() {
        let copy = |strategy| Params::default().with(STRATEGY, strategy);
        let machine = Synthetic::new("linux")
            .commits(&[(Fdatasync, 100.0), (Fsync, 100.0), (SyncFileRange, 50.0)])
            .cell(Workload::Copy, copy(Strategy::FsyncEach), 900.0)
            .cell(Workload::Copy, copy(Strategy::Deferred), 800.0);
        let lists = Judging::new("".as_ref(), |_, _| Ok(()))
            .next(&machine.record)
            .comparisons;
        let pairs = |list: &std::collections::BTreeSet<Pairing>| {
            Vec::from_iter(list.iter().map(|it| (it.cell, it.baseline)))
        };
        assert_eq!(pairs(&lists[0]), [(1, 0), (4, 3)]);
        assert!(pairs(&lists[1]).contains(&(2, 0)));
    }
}
