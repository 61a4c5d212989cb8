//! Whose child a new thread is. It can run before the call that made it has returned its id.

use super::Follower;
use crate::trace::strace::action::Shared;
use crate::trace::strace::line::{Call, Event, Line, Outcome};

/// What the lines that are held say of a call that makes a thread.
#[derive(Clone, Copy, PartialEq)]
enum Made {
    ThisThread,
    AnotherOrNone,
    NotYetKnown,
}

impl Follower {
    /// Gives a new thread its state. False if later lines must first show which thread made it.
    pub(super) fn adopt(&mut self, id: u32, may_wait: bool) -> bool {
        if let Some(thread) = self.silent.remove(&id) {
            self.threads.insert(id, thread);
            return true;
        }
        let spawning = self
            .under_way
            .iter()
            .filter(|(_, call)| call.spawns.is_some());
        let parents =
            Vec::from_iter(spawning.map(|(&parent, _)| (parent, self.made_by(parent, id))));
        let those_that = |made: Made| parents.iter().filter(move |it| it.1 == made).map(|it| it.0);
        let named = those_that(Made::ThisThread).next();
        if named.is_none() && those_that(Made::NotYetKnown).count() > 1 && may_wait {
            return false;
        }
        // In another namespace of ids, its parent knows it by another number.
        let under_other_id = those_that(Made::AnotherOrNone)
            .next()
            .filter(|_| self.silent.is_empty());
        let thread = match named
            .or(those_that(Made::NotYetKnown).next())
            .or(under_other_id)
        {
            Some(parent) => {
                self.ledger.begin_thread(id, parent);
                let shared = self
                    .under_way
                    .get_mut(&parent)
                    .and_then(|call| call.spawns.take());
                self.threads
                    .get(&parent)
                    .zip(shared)
                    .map(|(parent, shared)| parent.spawn(shared))
            }
            None => self.silent.pop_first().map(|(_, thread)| thread),
        };
        let first_of_all = || self.template.spawn(Shared::default());
        self.threads.insert(id, thread.unwrap_or_else(first_of_all));
        true
    }

    fn made_by(&self, parent: u32, child: u32) -> Made {
        let mut held = self.held.iter().filter_map(|text| Line::parse(text));
        let Some(line) = held.find(|line| line.thread == parent) else {
            return Made::NotYetKnown;
        };
        let Event::Resumed(rest) = line.event else {
            return Made::AnotherOrNone;
        };
        let text = format!("{}{rest}", self.under_way[&parent].text);
        match Call::parse(&text).map(|call| call.outcome) {
            Some(Outcome::Returned(id, _)) if id == u64::from(child) => Made::ThisThread,
            _ => Made::AnotherOrNone,
        }
    }
}
