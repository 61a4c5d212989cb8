//! Telling the user why a trace goes on: a sync hangs, or the command has left a server running.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::follower::Follower;
use super::scope::shown;
use super::strace::line::{Call, Descriptor, Event, Line, unescaped};
use crate::support::output;
use crate::support::watchdog::HANG;

const TIME_FOR_CHILDREN: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Notices {
    /// By thread, the sync that was under way, and when it was first seen.
    syncs: BTreeMap<u32, (u64, Instant)>,
    has_noted_hang: bool,
    ended: Option<Instant>,
    has_noted_children: bool,
}

impl Notices {
    /// `unfinished_line` is what `strace` has printed of the call that it waits for.
    pub fn give(&mut self, follower: &Follower, unfinished_line: &str) {
        let last = Line::parse(unfinished_line).and_then(|line| match line.event {
            Event::Whole(text) => Some((line.thread, line.time_us, text)),
            _ => None,
        });
        let earlier = std::mem::take(&mut self.syncs);
        for (thread, began_us, text) in follower.calls_under_way().chain(last) {
            let Some(sync) = Call::parse(text) else {
                continue;
            };
            let file = sync.arguments.first().and_then(|it| Descriptor::parse(it));
            let path = shown(&unescaped(file.map_or("", |file| file.leads_to)));
            // With `O_DSYNC` it is the write that waits for the drive.
            let writes_to_file =
                sync.name.contains("write") && path.starts_with('/') && !path.starts_with("/dev/");
            if !writes_to_file && !sync.name.contains("sync") {
                continue;
            }
            let same = earlier
                .get(&thread)
                .filter(|(other_us, _)| *other_us == began_us);
            let seen = same.map_or_else(Instant::now, |(_, seen)| *seen);
            self.syncs.insert(thread, (began_us, seen));
            if seen.elapsed() > HANG && !std::mem::replace(&mut self.has_noted_hang, true) {
                note(&format!(
                    "{}({path}) has not returned for {} s.",
                    sync.name,
                    HANG.as_secs()
                ));
            }
        }
        let ended = follower
            .has_ended()
            .then(|| *self.ended.get_or_insert_with(Instant::now));
        let has_left_children = ended.is_some_and(|ended| ended.elapsed() > TIME_FOR_CHILDREN);
        if has_left_children && !std::mem::replace(&mut self.has_noted_children, true) {
            note("the command has ended, but processes that it started go on.");
        }
    }
}

fn note(fact: &str) {
    output::wrapped_note(
        "syncprobe: ",
        &format!("{fact} Ctrl-C ends the program, and reports."),
    );
}
