//! The volume under each directory that commits depend on.

use super::found::{Findings, JudgedDirectory, Mark, Mend, Risk, Step, Subject};
use crate::judge::check;
use crate::model::gate::Grade;
use crate::model::live::{Directory, Gap, Part};
use crate::model::record::{Record, Safety};

const AS_THE_SERVER: &str = "Audit again on the server's machine, as its user or as root.";

/// What could be learnt of a server's storage.
pub(crate) enum Storage {
    /// Its process was not found on this machine.
    Elsewhere,
    /// Why a process here that looks like the server's could not be shown to be.
    InDoubt(String),
    Here {
        volumes: Vec<Volume>,
        /// Each name that could not be followed to a volume, and why.
        unfollowed: Vec<(String, String)>,
    },
}

pub(crate) struct Volume {
    /// With their links followed.
    pub directories: Vec<Directory>,
    /// Judged, with or without a measurement.
    pub record: Record,
    /// `None` if nobody asked for one. The error says why there is none.
    pub measurement: Option<Result<(), String>>,
}

impl Storage {
    /// The measured record of the volume that each commit waits for, unless it is unsafe.
    pub fn record_of_the_log(&self) -> Option<&Record> {
        let Storage::Here { volumes, .. } = self else {
            return None;
        };
        let holds_the_log = |volume: &&Volume| volume.directories.iter().any(|it| it.holds_the_log);
        let volume = volumes.iter().find(holds_the_log).or(volumes.first())?;
        let is_usable = volume.is_measured() && volume.record.verdict.safety != Safety::Unsafe;
        is_usable.then_some(&volume.record)
    }
}

impl Volume {
    fn is_measured(&self) -> bool {
        self.measurement == Some(Ok(()))
    }

    fn grade(&self) -> Grade {
        match self.record.verdict.safety {
            Safety::Unsafe => Grade::Fail,
            _ if self.is_measured() => check::durability_of_storage(&self.record).grade(),
            Safety::Ok if self.measurement.is_none() => Grade::Pass,
            _ => Grade::CannotJudge,
        }
    }

    fn layers(&self) -> String {
        let path = self.record.verdict.path.as_ref();
        path.map_or(self.record.host.filesystem.clone(), |it| it.summary.clone())
    }
}

pub(super) fn judge(
    storage: &Storage,
    told: &[Directory],
    wants_measuring: bool,
    found: &mut Findings,
) -> Vec<JudgedDirectory> {
    let mut judged = Vec::new();
    let mut list = |found: &mut Findings, directory: &Directory, volume: Option<&Volume>| {
        let (name, path) = (directory.name.clone(), directory.path.display().to_string());
        let layers = volume.map(Volume::layers);
        match &layers {
            Some(layers) => found.item(&name, Mark::Pass, format!("{path} on {layers}")),
            None => found.item(&name, Mark::NotCovered, &path),
        }
        judged.push(JudgedDirectory {
            name,
            path,
            volume: layers,
            measured: volume.is_some_and(Volume::is_measured),
        });
    };
    let not_shown = "No process on this machine was shown to be the server";
    match storage {
        Storage::Here {
            volumes,
            unfollowed,
        } => {
            for volume in volumes {
                volume
                    .directories
                    .iter()
                    .for_each(|it| list(found, it, Some(volume)));
                judge_volume(volume, found);
            }
            for (name, why) in unfollowed {
                let what = format!("{name} could not be followed to its volume: {why}.");
                found
                    .doubt(Gap::new(Part::Storage, what, AS_THE_SERVER))
                    .items = vec![name.clone()];
            }
        }
        Storage::InDoubt(why) => {
            let what = format!("A process on this machine may be the server, but {why}.");
            found.doubt(Gap::new(Part::Storage, what, AS_THE_SERVER));
        }
        Storage::Elsewhere if wants_measuring => {
            let what = format!("{not_shown}, so nothing was measured.");
            found.doubt(Gap::new(Part::Storage, what, AS_THE_SERVER));
        }
        Storage::Elsewhere => found.notes.push(format!(
            "{not_shown}, so its storage is not judged. Audit there, if it runs Linux, or run \
             `syncprobe check DIR` there for each directory."
        )),
    }
    for directory in told {
        if found.items.iter().all(|it| it.name != directory.name) {
            list(found, directory, None);
        }
    }
    judged
}

fn judge_volume(volume: &Volume, found: &mut Findings) {
    let names = Vec::from_iter(volume.directories.iter().map(|it| it.name.clone()));
    let (name, path) = (&names[0], volume.directories[0].path.display().to_string());
    let subject = Subject {
        short_names: names.clone(),
        items: names.clone(),
        ..Subject::new(name, name)
    };
    let verdict = &volume.record.verdict;
    let worst = verdict
        .findings
        .first()
        .filter(|_| verdict.safety != Safety::Ok);
    let (message, remedy) = worst.map_or(
        (
            verdict.summary.as_str(),
            "See `syncprobe check DIR` for the cause.",
        ),
        |it| (&it.message, &it.remedy),
    );
    let gap = match (volume.grade(), &volume.measurement) {
        (Grade::Pass, _) => return,
        (Grade::Fail, _) => {
            return found.risks.push(Risk {
                subject,
                part: Part::Storage,
                value: path,
                source: volume.layers(),
                can_lose: format!(
                    "commits, whatever is set. {}",
                    message.trim_end_matches('.')
                ),
                leans_on: None,
                mend: Mend::by(vec![Step::Do(remedy.to_owned())]),
            });
        }
        (_, Some(Err(why))) => Gap::new(
            Part::Storage,
            format!("{name}, in {path}, was not measured: {why}."),
            AS_THE_SERVER,
        ),
        _ => Gap::new(
            Part::Storage,
            format!("{name}, in {path}, is not shown to be durable. {message}"),
            remedy,
        ),
    };
    *found.doubt(gap) = subject;
}
