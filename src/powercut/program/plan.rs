//! What the user asked for, and the moments at which the seed puts the cuts.

use std::time::Duration;

use crate::powercut::rig::Filesystem;

/// A cut comes within 2 to this power of flushes, and each doubling is as likely as any other.
const MOST_DOUBLINGS: f64 = 8.0;
const LATEST_MS: std::ops::Range<u64> = 200..1000;

pub(crate) struct Program {
    /// Run once, on the empty filesystem that every cut then starts from.
    pub setup: Option<String>,
    pub write: String,
    pub verify: String,
    pub cuts: u32,
    pub filesystem: Filesystem,
    pub seed: u64,
    /// For the writer's first line, and for the other commands to end.
    pub timeout: Duration,
}

/// When the power goes, counted from the writer's first line, and what survives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Moment {
    /// It goes as the flush after so many arrives.
    pub flushes: u64,
    /// Or after this time, if that is sooner.
    pub latest: Duration,
    /// Chooses the half of the cache that survives. Without it, none does.
    pub cache_seed: Option<u64>,
}

impl Program {
    pub(super) fn moments(&self) -> impl Iterator<Item = Moment> {
        let mut random = fastrand::Rng::with_seed(self.seed);
        (0..self.cuts).map(move |cut| Moment {
            flushes: (random.f64() * MOST_DOUBLINGS).exp2() as u64 - 1,
            latest: Duration::from_millis(random.u64(LATEST_MS)),
            cache_seed: (cut % 2 == 1).then(|| random.u64(..)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moments(seed: u64, cuts: u32) -> Vec<Moment> {
        let program = Program {
            setup: None,
            write: String::new(),
            verify: String::new(),
            cuts,
            filesystem: Filesystem::Ext4,
            seed,
            timeout: Duration::ZERO,
        };
        program.moments().collect()
    }

    #[test]
    fn a_seed_repeats_its_moments_however_many_follow() {
        assert_eq!(moments(1, 5), moments(1, 20)[..5]);
        assert_ne!(moments(1, 5), moments(2, 5));
    }

    #[test]
    fn cuts_come_from_the_first_flush_to_well_after_it() {
        let flushes = Vec::from_iter(moments(1, 200).iter().map(|moment| moment.flushes));
        assert_eq!(flushes.iter().min(), Some(&0));
        assert!((128..256).contains(flushes.iter().max().unwrap()));
    }
}
