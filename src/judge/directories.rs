//! Which of several directories, measured in the same rounds, should hold a log.
//!
//! Safe first, then fast: only the safest that there are take part, and an unsafe one never does.

use crate::model::axis::METHOD;
use crate::model::families;
use crate::model::record::{Cell, Host, Kind, Record, Safety};
use crate::model::workloads::{Workload, commit};
use crate::stats::{Outcome, Ratio};

pub(crate) struct Ranking<'a> {
    /// In the order in which they were given.
    pub entries: Vec<Entry<'a>>,
    /// The places of the directories that take part, and that none of the others beats. The fastest
    /// comes first.
    pub unbeaten: Vec<usize>,
    /// What the speeds are measured against: the first that is unbeaten, or else the first.
    pub reference: usize,
    pub shared_storage: Vec<SharedStorage>,
}

pub(crate) struct Entry<'a> {
    pub record: &'a Record,
    /// The usual commit with the directory's own method, or with the platform's if it has none.
    pub cell: Option<&'a Cell>,
    /// Whether it is as safe as any, and not unsafe.
    pub takes_part: bool,
    /// Its speed over the reference's.
    pub speed: Option<Ratio>,
    /// What its rates are multiplied by to be shown beside the reference's, so that `speed` follows.
    scale: f64,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Storage {
    Drive(String),
    /// By its mount point.
    Filesystem(String),
}

/// Directories that would compete with each other.
pub(crate) struct SharedStorage {
    pub what: Storage,
    pub places: Vec<usize>,
}

/// Whether one `syncprobe compare` made them all, so that their rounds can be paired.
pub(crate) fn were_measured_together(records: &[Record]) -> bool {
    let identity = |record: &Record| {
        let run = &record.run;
        (run.seed, run.started.clone(), run.arguments.clone())
    };
    records.len() > 1
        && records[0].kind == Kind::Compare
        && records
            .iter()
            .all(|record| identity(record) == identity(&records[0]))
}

impl<'a> Ranking<'a> {
    pub fn of(records: &'a [Record]) -> Self {
        let is_any_ok = records.iter().any(|it| it.verdict.safety == Safety::Ok);
        let entry = |record: &'a Record| {
            let method = record.verdict.method.as_ref();
            Entry {
                record,
                cell: usual_commit(record, method.unwrap_or(&record.build.default_method)),
                takes_part: match record.verdict.safety {
                    Safety::Ok => true,
                    Safety::Warning => !is_any_ok,
                    Safety::Unsafe => false,
                },
                speed: None,
                scale: 1.0,
            }
        };
        let mut entries: Vec<Entry> = records.iter().map(entry).collect();
        let rivals = families::pairs_among(entries.len());

        let field = || entries.iter().enumerate().filter(|(_, it)| it.takes_part);
        let is_beaten = |entry: &Entry| field().any(|(_, other)| other.beats(entry, rivals));
        let unbeaten = field().filter(|(_, entry)| !is_beaten(entry));
        let mut unbeaten: Vec<usize> = unbeaten.map(|(place, _)| place).collect();
        // Round by round, since one stall can put two like rates in the wrong order.
        let first = &entries[unbeaten.first().copied().unwrap_or(0)];
        let pace = |place: &usize| {
            entries[*place]
                .against(first, rivals)
                .map_or(0.0, |it| it.ratio)
        };
        unbeaten.sort_by(|a, b| pace(b).total_cmp(&pace(a)));

        let reference = unbeaten.first().copied().unwrap_or(0);
        for place in (0..entries.len()).filter(|&place| place != reference) {
            let speed = entries[place].against(&entries[reference], rivals);
            let scale = |speed: Ratio| {
                Some(entries[reference].rate()? * speed.ratio / entries[place].rate()?)
            };
            let scale = speed.filter(|it| !it.has_too_few_rounds()).and_then(scale);
            (entries[place].speed, entries[place].scale) = (speed, scale.unwrap_or(1.0));
        }
        Ranking {
            entries,
            unbeaten,
            reference,
            shared_storage: shared_storage(records),
        }
    }

    pub fn best(&self) -> Option<&Entry<'a>> {
        match self.unbeaten[..] {
            [only] => Some(&self.entries[only]),
            _ => None,
        }
    }

    /// The places of those among which no winner could be named.
    pub fn tied(&self) -> Vec<usize> {
        let mut tied = self.unbeaten.clone();
        tied.retain(|_| self.best().is_none());
        tied.sort();
        tied
    }

    /// The fastest of the others that take part, and the reference's speed over it. `None` after
    /// too few rounds.
    pub fn runner_up(&self) -> Option<(usize, Ratio)> {
        let others = self.entries.iter().enumerate();
        let speeds = others
            .filter_map(|(place, entry)| Some((place, entry.speed.filter(|_| entry.takes_part)?)));
        let (place, speed) = speeds.max_by(|(_, a), (_, b)| a.ratio.total_cmp(&b.ratio))?;
        (!speed.has_too_few_rounds()).then(|| (place, speed.inverse()))
    }
}

impl Entry<'_> {
    /// Of the usual commit.
    pub fn rate(&self) -> Option<f64> {
        self.rate_of(self.cell?)
    }

    pub fn rate_of(&self, cell: &Cell) -> Option<f64> {
        Some(cell.rate()? * self.scale)
    }

    /// A gap that the run cannot vouch for is unsettled, however it looks.
    fn against(&self, other: &Entry, rivals: usize) -> Option<Ratio> {
        let speed = self.cell?.against(other.cell?, rivals)?;
        let is_upheld = match speed.outcome {
            Outcome::Faster => self.keeps_its_lead_over(other, &speed, rivals),
            Outcome::Slower => other.keeps_its_lead_over(self, &speed.inverse(), rivals),
            Outcome::Tied | Outcome::Unsettled => true,
        };
        let outcome = if is_upheld {
            speed.outcome
        } else {
            Outcome::Unsettled
        };
        Some(Ratio { outcome, ..speed })
    }

    fn beats(&self, other: &Entry, rivals: usize) -> bool {
        self.against(other, rivals)
            .is_some_and(|speed| speed.outcome == Outcome::Faster)
    }

    fn keeps_its_lead_over(&self, other: &Entry, lead: &Ratio, rivals: usize) -> bool {
        let Some(cell) = self.cell else { return false };
        // Where twins differed, two files of one directory can be that far apart.
        let twins = [self, other].map(|entry| entry.record.noise());
        let is_beyond_noise = twins.iter().flatten().all(|twins| {
            let noise = twins.ratio.max(1.0 / twins.ratio);
            lead.strict_interval
                .is_some_and(|(low, _)| low > noise * noise)
        });
        // A method can just win in one of two like directories, and just fail to in the other.
        let same_method = usual_commit(other.record, cell.params.text(METHOD))
            .filter(|cell| cell.durability.is_some_and(|found| found.is_durable()));
        let speed = same_method.and_then(|theirs| cell.against(theirs, rivals));
        is_beyond_noise && speed.is_none_or(|speed| speed.outcome == Outcome::Faster)
    }
}

fn usual_commit<'a>(record: &'a Record, method: &str) -> Option<&'a Cell> {
    record.find(
        Workload::Commit,
        &commit::usual_pattern().with_method_named(method),
    )
}

fn shared_storage(records: &[Record]) -> Vec<SharedStorage> {
    let mut found: Vec<SharedStorage> = Vec::new();
    for (place, record) in records.iter().enumerate() {
        for what in storage_under(&record.host) {
            match found.iter_mut().find(|shared| shared.what == what) {
                Some(shared) if shared.places.contains(&place) => {}
                Some(shared) => shared.places.push(place),
                None => found.push(SharedStorage {
                    what,
                    places: vec![place],
                }),
            }
        }
    }
    found.retain(|shared| shared.places.len() > 1);
    // The members of one array, and the volume on them, would each say the same.
    let mut seen = Vec::new();
    found.retain(|shared| {
        let is_new = !seen.contains(&shared.places);
        seen.push(shared.places.clone());
        is_new
    });
    found
}

/// From the bottom up, so that a drive is named in preference to what is built on it.
fn storage_under(host: &Host) -> Vec<Storage> {
    let stack = host.layers();
    let devices = stack.all().into_iter().rev();
    let mut names: Vec<Storage> = devices
        .filter_map(|layer| layer.device.as_ref())
        .map(|device| Storage::Drive(device.name.clone()))
        .collect();
    if !host.mount_point.is_empty() {
        names.push(Storage::Filesystem(host.mount_point.clone()));
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Method::{self, Fdatasync, Fsync};
    use crate::model::record::synthetic::Synthetic;

    fn on(drive: &str, filesystem: &str, micros: &[(Method, f64)]) -> Record {
        let machine = Synthetic::new("linux").commits(micros).edit(|record| {
            record.host.drives[0].name = drive.to_owned();
            record.host.filesystem = filesystem.to_owned();
            record
                .cells
                .iter_mut()
                .for_each(|cell| cell.flushes = Some(cell.ops));
        });
        machine.judged()
    }

    fn taking(drive: &str, filesystem: &str, micros: f64) -> Record {
        on(drive, filesystem, &[(Fdatasync, micros)])
    }

    #[test]
    fn the_clearly_fastest_wins_and_its_margin_is_over_the_next() {
        let records = [("a", 4000.0), ("b", 1000.0), ("c", 2000.0)];
        let records = records.map(|(drive, micros)| taking(drive, "ext4", micros));
        let ranking = Ranking::of(&records);
        assert_eq!(ranking.unbeaten, [1]);
        let (place, margin) = ranking.runner_up().unwrap();
        assert!(place == 2 && (margin.ratio - 2.0).abs() < 0.02);
        assert!(ranking.tied().is_empty() && ranking.shared_storage.is_empty());
    }

    #[test]
    fn those_within_noise_tie_and_are_told_that_they_share_a_drive() {
        let records = [("a", 1030.0), ("b", 4000.0), ("a", 1000.0)];
        let records = records.map(|(drive, micros)| taking(drive, "ext4", micros));
        let ranking = Ranking::of(&records);
        assert!(ranking.best().is_none());
        assert_eq!(ranking.tied(), [0, 2]);
        assert_eq!(ranking.shared_storage[0].places, [0, 2]);
    }

    #[test]
    fn a_safer_directory_wins_however_slow_and_an_unsafe_one_never() {
        let winners = |filesystems: [&str; 2]| {
            let records = [
                taking("a", filesystems[0], 100.0),
                taking("b", filesystems[1], 4000.0),
            ];
            Ranking::of(&records).unbeaten
        };
        assert_eq!(winners(["tmpfs", "ext4"]), [1]);
        assert_eq!(winners(["nfs4", "ext4"]), [1]);
        assert_eq!(winners(["tmpfs", "nfs4"]), [1]);
        assert_eq!(winners(["nfs4", "nfs4"]), [0]);
        assert!(winners(["tmpfs", "tmpfs"]).is_empty());
    }

    #[test]
    fn a_method_that_wins_in_only_one_of_two_like_directories_makes_no_winner() {
        let records = [
            on("a", "ext4", &[(Fdatasync, 1000.0), (Fsync, 930.0)]),
            on("b", "ext4", &[(Fdatasync, 1000.0), (Fsync, 960.0)]),
        ];
        assert_ne!(records[0].verdict.method, records[1].verdict.method);
        assert_eq!(Ranking::of(&records).tied(), [0, 1]);
    }

    #[test]
    fn a_directory_that_was_not_measured_is_not_beaten() {
        let records = [taking("a", "ext4", 1000.0), on("b", "ext4", &[])];
        let mut records = records.to_vec();
        records[1].verdict.safety = Safety::Ok;
        assert_eq!(Ranking::of(&records).tied(), [0, 1]);
    }
}
