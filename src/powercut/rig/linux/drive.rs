//! The model drive: what it does with each request and each order. No I/O and no waiting.

use std::f64::consts::TAU;
use std::time::{Duration, Instant};

use super::image::Image;
use crate::powercut::rig::{Behaviour, Order, Status};

/// Not a whole number of seconds, so that no benchmark keeps step with it.
const DRIFT_PERIOD_S: f64 = 4.7;

/// The drive answers with an I/O error.
#[derive(Debug, PartialEq)]
pub(super) struct Refused;

pub(super) struct Drive {
    image: Image,
    saved: Image,
    /// What a cut left, until the power is back.
    survivors: Option<Image>,
    powered: bool,
    behaviour: Behaviour,
    since: Instant,
    counters: Status,
    /// Flushes to pass, then flushes to fail.
    failing: (u64, u64),
    /// Flushes to pass before one is held.
    hanging: Option<u64>,
    /// Requests to pass before a quiet cut, and its seed.
    pending_cut: Option<(u64, Option<u64>)>,
}

impl Drive {
    pub fn new() -> Self {
        Drive {
            image: Image::default(),
            saved: Image::default(),
            survivors: None,
            powered: true,
            behaviour: Behaviour::default(),
            since: Instant::now(),
            counters: Status::default(),
            failing: (0, 0),
            hanging: None,
            pending_cut: None,
        }
    }

    pub fn obey(&mut self, order: Order) -> Status {
        match order {
            Order::Report => {}
            Order::Behave(behaviour) => {
                self.behaviour = behaviour;
                self.since = Instant::now();
                self.counters = Status::default();
            }
            Order::Fail { after, count } => self.failing = (after, count),
            Order::Hang { after } => self.hanging = Some(after),
            Order::Release => self.hanging = None,
            Order::Persist => self.image.empty_cache(|| true),
            Order::Cut => {
                self.note_survivors(None);
                self.powered = false;
                self.hanging = None;
            }
            Order::QuietCut { after: 0, seed } => self.note_survivors(seed),
            Order::QuietCut { after, seed } => self.pending_cut = Some((after, seed)),
            Order::PowerOn => self.power_on(),
            Order::Save => self.saved = self.image.clone(),
            Order::Restore => {
                self.survivors = Some(self.saved.clone());
                self.power_on();
            }
        }
        Status {
            cut: self.survivors.is_some(),
            ..self.counters
        }
    }

    fn power_on(&mut self) {
        if let Some(survivors) = self.survivors.take() {
            self.image = survivors;
        }
        self.powered = true;
        self.pending_cut = None;
    }

    fn note_survivors(&mut self, seed: Option<u64>) {
        self.survivors.get_or_insert_with(|| {
            let mut random = seed.map(fastrand::Rng::with_seed);
            let mut image = self.image.clone();
            image.empty_cache(|| random.as_mut().is_some_and(fastrand::Rng::bool));
            image
        });
    }

    fn powered(&self) -> Result<(), Refused> {
        self.powered.then_some(()).ok_or(Refused)
    }

    /// Comes before each request that changes anything.
    fn admit(&mut self) -> Result<(), Refused> {
        match &mut self.pending_cut {
            Some((0, seed)) => {
                let seed = *seed;
                self.note_survivors(seed);
            }
            Some((left, _)) => *left -= 1,
            None => {}
        }
        self.powered()
    }

    pub fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>, Refused> {
        self.powered().map(|()| self.image.read(offset, length))
    }

    pub fn write(&mut self, offset: u64, data: &[u8]) -> Result<(), Refused> {
        self.admit()?;
        self.counters.writes += 1;
        self.counters.bytes_written += data.len() as u64;
        self.image.write(offset, data);
        Ok(())
    }

    pub fn zero(&mut self, offset: u64, length: u64) -> Result<(), Refused> {
        self.admit().map(|()| self.image.zero(offset, length))
    }

    /// Whether the flush that has arrived must wait. Ask again after each order.
    pub fn holds_flush(&mut self) -> bool {
        let held = self.hanging == Some(0);
        self.counters.hung_flushes = held.into();
        held
    }

    /// Returns how long the flush takes; [`Self::finish_flush`] comes after that time.
    pub fn begin_flush(&mut self) -> Result<Duration, Refused> {
        self.counters.flushes += 1;
        self.hanging = self.hanging.map(|left| left.saturating_sub(1));
        self.admit().and(match &mut self.failing {
            (0, 0) => Ok(()),
            (0, count) => {
                *count -= 1;
                Err(Refused)
            }
            (after, _) => {
                *after -= 1;
                Ok(())
            }
        })?;
        if self.image.cached_bytes() == 0 {
            return Ok(Duration::ZERO);
        }
        Ok(self.flush_time(self.since.elapsed()))
    }

    pub fn finish_flush(&mut self) -> Result<(), Refused> {
        self.powered()?;
        if !self.behaviour.lie {
            self.image.empty_cache(|| true);
        }
        Ok(())
    }

    fn flush_time(&self, age: Duration) -> Duration {
        let behaviour = self.behaviour;
        let mut factor = if behaviour.lie { 0.0 } else { 1.0 };
        if behaviour.drift {
            let phase = fastrand::Rng::with_seed(behaviour.seed).f64();
            factor *= 2.0 + (TAU * (phase + age.as_secs_f64() / DRIFT_PERIOD_S)).sin();
        }
        Duration::from_micros(behaviour.flush_us).mul_f64(factor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn behaving(behaviour: Behaviour) -> Drive {
        let mut drive = Drive::new();
        drive.obey(Order::Behave(behaviour));
        drive
    }

    fn commit(drive: &mut Drive, byte: u8) -> Result<Duration, Refused> {
        drive.write(0, &[byte])?;
        let time = drive.begin_flush()?;
        drive.finish_flush().map(|()| time)
    }

    fn after_restart(drive: &mut Drive) -> u8 {
        drive.obey(Order::PowerOn);
        drive.read(0, 1).unwrap()[0]
    }

    #[test]
    fn a_cut_keeps_what_was_flushed_unless_the_drive_lies() {
        for (lie, kept) in [(false, 1), (true, 0)] {
            let mut drive = behaving(Behaviour {
                lie,
                ..Behaviour::default()
            });
            commit(&mut drive, 1).unwrap();
            drive.write(0, &[2]).unwrap();
            drive.obey(Order::Cut);
            assert_eq!(commit(&mut drive, 3), Err(Refused));
            assert_eq!(after_restart(&mut drive), kept);
        }
    }

    #[test]
    fn a_quiet_cut_falls_between_two_requests_and_fails_none() {
        let mut drive = Drive::new();
        drive.obey(Order::QuietCut {
            after: 3,
            seed: None,
        });
        commit(&mut drive, 1).unwrap();
        assert!(!drive.obey(Order::Report).cut);
        commit(&mut drive, 2).unwrap();
        commit(&mut drive, 3).unwrap();
        assert!(drive.obey(Order::Report).cut);
        assert_eq!(after_restart(&mut drive), 1);
    }

    #[test]
    fn with_a_seed_a_part_of_the_cache_survives() {
        let mut drive = Drive::new();
        drive.write(0, &vec![1; 64 * 4096]).unwrap();
        drive.obey(Order::QuietCut {
            after: 0,
            seed: Some(1),
        });
        drive.obey(Order::PowerOn);
        let kept = (0..64).filter(|page| drive.read(page * 4096, 1) == Ok(vec![1]));
        assert!((16..48).contains(&kept.count()));
    }

    #[test]
    fn flushes_fail_on_cue() {
        let mut drive = Drive::new();
        drive.obey(Order::Fail { after: 1, count: 2 });
        let passed = [1, 2, 3, 4].map(|byte| commit(&mut drive, byte).is_ok());
        assert_eq!(passed, [true, false, false, true]);
    }

    #[test]
    fn drift_spans_a_factor_of_three() {
        let mut drive = behaving(Behaviour {
            flush_us: 4000,
            drift: true,
            ..Behaviour::default()
        });
        commit(&mut drive, 1).unwrap();
        let times = (0..500).map(|step| drive.flush_time(Duration::from_millis(10 * step)));
        let (least, most) = (times.clone().min().unwrap(), times.max().unwrap());
        assert_eq!((least.as_millis(), most.as_millis()), (4, 11));
    }
}
