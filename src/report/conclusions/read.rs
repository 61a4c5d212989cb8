//! What the `read` cells say.

use super::{Answer, contrast, nearest, relation, typical, varied};
use crate::judge::comparisons::Comparisons;
use crate::model::params::Params;
use crate::model::workloads::Workload;
use crate::model::workloads::read::{self, Advice, Cache, Order, ReadCall};

pub(super) fn answers(comparisons: &Comparisons) -> Vec<Option<Answer>> {
    let record = comparisons.record;
    let pread = |cache: Cache, order: Order| {
        let wanted = Params::default()
            .with(read::CALL, ReadCall::Pread)
            .with(read::ADVICE, Advice::None);
        nearest(
            record,
            Workload::Read,
            &wanted.with(read::CACHE, cache).with(read::ORDER, order),
        )
    };
    let hot = pread(Cache::Hot, Order::Random).or_else(|| pread(Cache::Hot, Order::Sequential));
    let (streamed, scattered) = (
        pread(Cache::Cold, Order::Sequential),
        pread(Cache::Cold, Order::Random),
    );
    let advice = |cell: Option<_>, advice: Advice, reads: Order| {
        contrast(
            comparisons,
            cell?,
            (read::ADVICE, advice),
            &format!("For {reads} reads from the drive, the hint `{advice}`"),
            "no hint",
        )
    };
    vec![
        hot.and_then(|hot| {
            let relation = relation(comparisons, varied(record, hot, read::CALL, ReadCall::LseekRead)?, hot)?;
            relation.stated_in(format!("For {} reads from the page cache, lseek + read is {relation} pread, which takes {}.", hot.params.text(read::ORDER), typical(hot)))
        }),
        streamed.and_then(|streamed| {
            let relation = relation(comparisons, streamed, varied(record, streamed, read::CALL, ReadCall::Read)?)?;
            relation.stated_in(format!("Reading a file from the drive in order, where read-ahead counts, pread is {relation} plain read."))
        }),
        shared_descriptor(comparisons),
        advice(streamed, Advice::Sequential, Order::Sequential),
        advice(streamed, Advice::Random, Order::Sequential),
        advice(scattered, Advice::WillNeed, Order::Random),
    ]
}

fn shared_descriptor(comparisons: &Comparisons) -> Option<Answer> {
    let record = comparisons.record;
    let locked = record
        .measured(Workload::Read)
        .filter(|cell| cell.params.has(read::CALL, ReadCall::LseekRead));
    let locked = locked
        .max_by_key(|cell| cell.params.number(read::READERS))
        .filter(|cell| cell.params.number(read::READERS) > 1)?;
    let caveat = match record.host.system().facts().reads_one_at_a_time {
        true => " This OS has a lock of its own around each call, so pread takes turns too.",
        false => "",
    };
    let pread = varied(record, locked, read::CALL, ReadCall::Pread)?;
    let relation = relation(comparisons, pread, locked)?;
    relation.stated_in(format!(
        "With {} threads on one descriptor ({}), pread is {relation} lseek + read under a lock.{caveat}",
        locked.params.number(read::READERS),
        read::DESCRIPTOR.phrase(read::CACHE.name(), locked.params.value(read::CACHE.name())?),
    ))
}
