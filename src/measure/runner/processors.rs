//! Taking the processors in turn. One can be nearer to the drive than another, or slower, and a
//! run that stayed on one would give intervals that do not hold for the next run.

use crate::sys::placement;

#[derive(Default)]
pub(super) struct Processors(Vec<usize>);

impl Processors {
    pub fn allowed() -> Self {
        let mut allowed = placement::allowed_processors();
        // There can be more of them than rounds.
        fastrand::shuffle(&mut allowed);
        Processors(allowed)
    }

    /// Does `work` on the processor whose turn it is in `round`.
    pub fn in_turn<T>(&self, round: u32, work: impl FnOnce() -> T) -> T {
        let Processors(allowed) = self;
        if allowed.len() < 2 {
            return work();
        }
        placement::run_on(&[allowed[round as usize % allowed.len()]]);
        let result = work();
        placement::run_on(allowed);
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_processor_has_its_turn_and_the_thread_is_free_again_afterwards() {
        let (before, processors) = (placement::allowed_processors(), Processors::allowed());
        let visit = |round| processors.in_turn(round, placement::allowed_processors);
        let mut visited = Vec::from_iter((0..before.len() as u32).flat_map(visit));
        visited.sort();
        assert_eq!(visited, before);
        assert_eq!(placement::allowed_processors(), before);
    }
}
