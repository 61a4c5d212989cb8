//! Comparing a log with what was acknowledged.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::RangeInclusive;
use std::path::Path;

use super::RunId;
use super::log::{self, LOG_FILE, RECORD_BYTES, SECTOR_BYTES, SLOTS, Sector};
use crate::model::cuts::{Damage, Loss};
use crate::support::watchdog;

#[derive(Debug, Default)]
pub(crate) struct Audit {
    /// The newest record known to have been acknowledged.
    pub acknowledged: u64,
    /// How many records, up to that one, cannot have been overwritten.
    pub checked: u64,
    pub losses: Vec<Loss>,
    pub read_error: Option<io::Error>,
}

/// The sectors of one slot, or `None` if it cannot be read.
type Slot = Option<Vec<Sector>>;

/// Opens the log in a run's directory. A log that is gone is no error: it is what we look for.
pub(super) fn open_log(home: &Path) -> io::Result<Option<File>> {
    match watchdog::during("open", || File::open(home.join(LOG_FILE))) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}

/// `last_ack` is the newest acknowledgement in the saved output.
pub(crate) fn audit(mut log: Option<impl Read + Seek>, run: RunId, last_ack: u64) -> Audit {
    let mut read_error = None;
    let mut slots: Vec<Slot> = Vec::new();
    while let Some(log) = log.as_mut().filter(|_| slots.len() < SLOTS as usize) {
        match watchdog::during("read", || read_slot(log, run, slots.len() as u64)) {
            Ok(sectors) if sectors.is_empty() => break,
            Ok(sectors) => slots.push(Some(sectors)),
            Err(error) => {
                read_error.get_or_insert(error);
                slots.push(None);
            }
        }
    }
    Audit {
        read_error,
        ..compare(&slots, last_ack)
    }
}

/// Empty beyond the end of the file.
fn read_slot(log: &mut (impl Read + Seek), run: RunId, slot: u64) -> io::Result<Vec<Sector>> {
    let mut bytes = Vec::with_capacity(RECORD_BYTES);
    log.seek(SeekFrom::Start(slot * RECORD_BYTES as u64))?;
    if log.take(RECORD_BYTES as u64).read_to_end(&mut bytes)? > 0 {
        bytes.resize(RECORD_BYTES, 0);
    }
    let sectors = bytes.as_chunks::<SECTOR_BYTES>().0.iter().enumerate();
    Ok(sectors
        .map(|(index, sector)| log::decode(run, slot, index, sector))
        .collect())
}

fn compare(slots: &[Slot], last_ack: u64) -> Audit {
    let numbers = slots.iter().flatten().flatten().map(|sector| match sector {
        Sector::Of(number) => *number,
        _ => 0,
    });
    let owed = owed(last_ack, numbers.max().unwrap_or(0));
    let loss = |record| {
        let damage = match slots.get(log::slot_of(record) as usize) {
            None => Damage::Missing,
            Some(None) => Damage::Unreadable,
            Some(Some(sectors)) => damage(sectors, record)?,
        };
        Some(Loss { record, damage })
    };
    Audit {
        acknowledged: *owed.end(),
        checked: owed.clone().count() as u64,
        losses: owed.filter_map(loss).collect(),
        read_error: None,
    }
}

/// The records that must be intact.
///
/// The saved output may be any distance behind, since its last lines were still in buffers. But the
/// writer begins a record only when the one before has been acknowledged, so any trace of the
/// `newest` shows that all before it were acknowledged. The one after it may have been under way
/// and have overwritten part of its slot, so the old record there is not required.
fn owed(last_ack: u64, newest: u64) -> RangeInclusive<u64> {
    let first = newest.max(last_ack).saturating_sub(SLOTS - 2).max(1);
    first..=last_ack.max(newest.saturating_sub(1))
}

fn damage(sectors: &[Sector], record: u64) -> Option<Damage> {
    let all = |wanted: &dyn Fn(Sector) -> bool| sectors.iter().all(|sector| wanted(*sector));
    if all(&|sector| sector == Sector::Of(record)) {
        None
    } else if all(&|sector| sector == Sector::Blank) {
        Some(Damage::Missing)
    } else if all(&|sector| matches!(sector, Sector::Of(older) if older < record)) {
        Some(Damage::Stale)
    } else {
        Some(Damage::Torn)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const RUN: RunId = RunId(7);

    fn record(run: RunId, number: u64) -> Vec<u8> {
        let mut bytes = vec![0; RECORD_BYTES];
        log::encode(run, number, &mut bytes);
        bytes
    }

    fn losses(log: &[u8], last_ack: u64) -> Vec<(u64, Damage)> {
        let audit = audit(Some(io::Cursor::new(log)), RUN, last_ack);
        audit
            .losses
            .iter()
            .map(|loss| (loss.record, loss.damage))
            .collect()
    }

    /// A ring, of one sector a slot, after `written` records.
    fn ring(written: u64) -> Vec<Slot> {
        let mut slots = vec![Some(vec![Sector::Blank]); SLOTS as usize];
        for number in written.saturating_sub(SLOTS) + 1..=written {
            slots[log::slot_of(number) as usize] = Some(vec![Sector::Of(number)]);
        }
        slots
    }

    #[test]
    fn blank_half_written_misplaced_and_foreign_records_are_all_found() {
        let mut half = record(RUN, 3);
        half[RECORD_BYTES / 2..].fill(0);
        let blank = vec![0; RECORD_BYTES];
        let log = [
            record(RUN, 1),
            blank,
            half,
            record(RUN, 1),
            record(RunId(8), 5),
            record(RUN, 6),
        ];
        let (missing, torn) = (Damage::Missing, Damage::Torn);
        assert_eq!(
            losses(&log.concat(), 7),
            [(2, missing), (3, torn), (4, torn), (5, torn), (7, missing)]
        );
    }

    #[test]
    fn a_record_on_disk_vouches_for_those_that_the_witness_missed() {
        let log = [record(RUN, 1), vec![0; RECORD_BYTES], record(RUN, 3)];
        assert_eq!(losses(&log.concat(), 1), [(2, Damage::Missing)]);
    }

    #[test]
    fn absurd_numbers_are_compared_like_any_others() {
        assert_eq!(losses(&[], u64::MAX).len() as u64, SLOTS - 1);
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn any_flipped_bit_tears_a_record(byte in 0..RECORD_BYTES, bit in 0..8u8) {
            let mut log = record(RUN, 1);
            log[byte] ^= 1u8 << bit;
            prop_assert_eq!(losses(&log, 1), [(1, Damage::Torn)]);
        }

        #[test]
        fn reusing_space_never_raises_a_false_alarm(
            committed in 1..4 * SLOTS,
            witness_behind in prop_oneof![0..3u64, 0..4 * SLOTS],
            under_way in 0..4,
        ) {
            let mut slots = ring(committed);
            let next = Sector::Of(committed + 1);
            let sectors = slots[log::slot_of(committed + 1) as usize].as_mut().unwrap();
            match under_way {
                0 => {}
                1 => sectors.push(next),
                2 => *sectors = vec![next],
                _ => *sectors = vec![Sector::Foreign],
            }
            let audit = compare(&slots, committed.saturating_sub(witness_behind).max(1));
            prop_assert_eq!(audit.losses, []);
            prop_assert!(audit.checked >= (committed - 1).min(SLOTS - 2));
        }

        #[test]
        fn a_lost_tail_is_stale_once_the_ring_has_wrapped(stored in SLOTS..3 * SLOTS, lost in 1..SLOTS) {
            let audit = compare(&ring(stored), stored + lost);
            prop_assert_eq!(audit.losses.iter().filter(|it| it.damage == Damage::Stale).count() as u64, lost);
            prop_assert_eq!(audit.losses.len() as u64, lost);
        }
    }
}
