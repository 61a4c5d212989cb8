//! Which comparisons a record's answers rest on, so that a run can spend its spare time on them.

use crate::model::families::Pairing;
use crate::model::record::Record;
use crate::report::verdict;

/// First those behind the verdict and the settings, then those behind each workload's conclusions.
///
/// They are found by working the answers out and noting what is asked, so no list can fall behind.
pub(crate) fn comparisons_relied_on(unjudged: &Record) -> Vec<std::collections::BTreeSet<Pairing>> {
    let mut record = unjudged.clone();
    verdict::judge(&mut record);
    vec![
        crate::engines::comparisons_relied_on(&record),
        crate::report::conclusions::comparisons_relied_on(&record),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Method::{Fdatasync, Fsync, SyncFileRange};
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
        let lists = comparisons_relied_on(&machine.record);
        let pairs = |list: &std::collections::BTreeSet<Pairing>| {
            Vec::from_iter(list.iter().map(|it| (it.cell, it.baseline)))
        };
        assert_eq!(pairs(&lists[0]), [(1, 0), (4, 3)]);
        assert!(pairs(&lists[1]).contains(&(2, 0)));
    }
}
