//! Whether the records are of the volumes that a server's commits go to, and what they say of them.

use crate::judge::check;
use crate::model::config::Unseen;
use crate::model::gate::Evidence;
use crate::model::record::{Record, Safety};

/// A directory that the server commits to, as it is now.
pub(crate) struct Place {
    /// Its setting, or its name in the data directory.
    pub name: String,
    pub dir: String,
    /// Judged from what the OS shows, with nothing measured.
    pub unmeasured: Record,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub losses: Vec<String>,
    pub unseen: Vec<Unseen>,
}

pub(crate) fn judge(records: &[Record], places: &[Place]) -> Findings {
    let mut found = Findings::default();
    for record in records {
        let dir = &record.run.dir;
        match check::durability_of_storage(record) {
            Evidence::For(_) => {}
            Evidence::Against(_) => (found.losses).push(format!("UNSAFE: the record calls {dir} unsafe.")),
            Evidence::Lacking(_) => found.unseen.push(Unseen::new(
                format!("The record does not show that {dir} is durable. {}", record.verdict.summary),
                "See `syncprobe check RESULT` for the cause, or leave --record out to judge the settings alone.",
            )),
        }
    }
    let measured = || {
        records
            .iter()
            .flat_map(Record::volumes)
            .map(|(_, it)| &it.host)
    };
    for Place {
        name,
        dir,
        unmeasured,
    } in places
    {
        if measured().any(|measured| measured.is_same_volume(&unmeasured.host)) {
            continue;
        }
        // Its mount table alone can show that it is unsafe, though never that it is safe.
        match unmeasured.verdict.findings.first() {
            Some(worst) if unmeasured.verdict.safety == Safety::Unsafe => {
                (found.losses).push(format!("UNSAFE: {name} is in {dir}. {} {}", worst.message, worst.remedy));
            }
            _ => found.unseen.push(Unseen::new(
                format!("{name} is in {dir}, and no record is of that volume as it is mounted now."),
                "Measure it with `syncprobe check DIR --out RESULT`, and add that with another --record.",
            )),
        }
    }
    found
}
