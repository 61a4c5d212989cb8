//! What a call was seen to do, in words that claim no more than was seen.

use crate::Method;
use crate::judge::verdict;
use crate::model::findings::Code;
use crate::model::promise;
use crate::model::record::{Effect, Record};
use crate::support::units::counted;

pub(super) fn of_sync(record: &Record, method: Method) -> Option<String> {
    let effect = record.host.effect(method.name())?;
    if record.verdict.finding(Code::InMemory).is_some() {
        return Some("none: nothing here reaches a disk".to_owned());
    }
    let commits = counted(effect.commits as usize, "commit");
    match *effect {
        Effect {
            left_dirty: Some(dirty @ 1..),
            ..
        } => Some(format!("{dirty} of {commits} stayed in memory")),
        Effect {
            flushes: Some(flushes),
            ..
        } => {
            let may_be_others = verdict::was_busy(&record.host) || promise::never_flushes(method);
            Some(match flushes {
                0 => format!("no flush in {commits}"),
                _ if may_be_others => "cannot tell: other work flushed the drive too".to_owned(),
                1 => format!("1 flush in {commits}"),
                _ => format!("{flushes} flushes in {commits}"),
            })
        }
        // Pages that are clean may have gone anywhere.
        _ => Some("cannot tell: flushes are not counted here".to_owned()),
    }
}
