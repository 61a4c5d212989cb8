//! The locking by which threads that commit together share one sync.
//!
//! One thread at a time is the leader, and commits a batch with the lock released. Threads that
//! arrive meanwhile join the next batch, never the one in flight, whose sync may miss their data.
//!
//! `tests/locking.rs` compiles this file again over loom's locks, so it imports nothing else.

use std::sync::PoisonError;

use super::locks::{Condvar, Mutex, MutexGuard};

/// What batches are committed to.
pub(super) trait Log {
    type Batch: Default;
    type Error: Clone;

    /// Makes the whole batch durable, and empties it. After an error it is not used again.
    fn commit(&mut self, batch: &mut Self::Batch) -> Result<(), Self::Error>;
}

#[derive(Debug, PartialEq)]
pub(super) enum Failure<E> {
    /// The caller was waiting when it happened.
    WhileWaiting(E),
    /// It happened before the caller came, and nothing of the caller's was written.
    Earlier,
}

pub(super) struct GroupCommit<L: Log> {
    state: Mutex<State<L>>,
    batch_ended: Condvar,
}

struct State<L: Log> {
    /// The log and an empty batch, unless a leader has taken them.
    idle: Option<(L, L::Batch)>,
    /// The batch that a newcomer joins.
    next: L::Batch,
    /// How many batches have been begun, and how many of them are durable.
    begun: u64,
    durable: u64,
    /// Once it is set, nothing more is committed: a second sync can succeed with the data gone.
    failure: Option<L::Error>,
}

impl<L: Log> GroupCommit<L> {
    pub fn new(log: L) -> Self {
        let state = State {
            idle: Some((log, L::Batch::default())),
            next: L::Batch::default(),
            begun: 0,
            durable: 0,
            failure: None,
        };
        GroupCommit {
            state: Mutex::new(state),
            batch_ended: Condvar::new(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State<L>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets `join` add to the next batch, and returns once that batch is durable.
    pub fn commit(&self, join: impl FnOnce(&mut L::Batch)) -> Result<(), Failure<L::Error>> {
        let mut state = self.lock();
        if state.failure.is_some() {
            return Err(Failure::Earlier);
        }
        join(&mut state.next);
        let own_batch = state.begun + 1;
        while state.durable < own_batch {
            if let Some(error) = &state.failure {
                return Err(Failure::WhileWaiting(error.clone()));
            }
            let Some((mut log, empty)) = state.idle.take() else {
                state = (self.batch_ended.wait(state)).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            let mut batch = std::mem::replace(&mut state.next, empty);
            state.begun += 1;
            drop(state);

            let outcome = log.commit(&mut batch);

            state = self.lock();
            state.idle = Some((log, batch));
            match outcome {
                Ok(()) => state.durable = own_batch,
                Err(error) => state.failure = Some(error),
            }
            self.batch_ended.notify_all();
        }
        Ok(())
    }
}
