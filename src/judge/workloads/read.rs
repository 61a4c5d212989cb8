//! What the `read` cells say.

use super::{contrast, nearest, relation, typical, varied};
use crate::model::record::{Params, Record};

pub(super) fn answers(record: &Record) -> Vec<Option<String>> {
    let pread = |cache: &str, order: &str| {
        let wanted = Params::default()
            .with("call", "pread")
            .with("advice", "none");
        nearest(
            record,
            "read",
            &wanted.with("cache", cache).with("order", order),
        )
    };
    let hot = pread("hot", "random").or_else(|| pread("hot", "sequential"));
    let (streamed, scattered) = (pread("cold", "sequential"), pread("cold", "random"));
    let advice = |cell: Option<_>, advice: &str, reads: &str| {
        contrast(
            record,
            cell?,
            ("advice", advice),
            &format!("For cold {reads} reads, advising `{advice}`"),
            "no advice",
        )
    };
    vec![
        hot.and_then(|hot| {
            let relation = relation(varied(record, hot, "call", "lseek-read")?, hot)?;
            Some(format!("For {} reads from the page cache, lseek + read is {relation} pread, which takes {}.", hot.params.name("order"), typical(hot)))
        }),
        streamed.and_then(|streamed| {
            let relation = relation(streamed, varied(record, streamed, "call", "read")?)?;
            Some(format!("Reading a cold file in order, where read-ahead counts, pread is {relation} plain read."))
        }),
        shared_descriptor(record),
        advice(streamed, "sequential", "sequential"),
        advice(streamed, "random", "sequential"),
        advice(scattered, "willneed", "random"),
    ]
}

fn shared_descriptor(record: &Record) -> Option<String> {
    let locked = record
        .measured("read")
        .filter(|cell| cell.params.name("call") == "lseek-read");
    let locked = locked
        .max_by_key(|cell| cell.params.number("readers"))
        .filter(|cell| cell.params.number("readers") > 1)?;
    Some(format!(
        "With {} threads on one descriptor ({}), pread is {} lseek + read under a lock.",
        locked.params.number("readers"),
        locked.params.name("cache"),
        relation(varied(record, locked, "call", "pread")?, locked)?
    ))
}
