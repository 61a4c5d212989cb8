//! What the audit of a running server has found. Its fields are those of the JSON.

use serde::{Serialize, Serializer};

use crate::model::gate::{Grade, Outcome};
use crate::model::live::{Gap, Part};

#[derive(Serialize)]
pub(crate) struct ServerAudit {
    pub(super) format: u32,
    pub result: Outcome,
    /// Apart from what was accepted. Null when it cannot be judged.
    pub can_lose_data: Option<bool>,
    pub engine: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    pub version: String,
    /// The server's.
    pub os: &'static str,
    pub items: Vec<Item>,
    pub risks: Vec<Risk>,
    /// What can be lost whatever is set.
    pub beyond_settings: Vec<String>,
    pub unseen: Vec<Doubt>,
    pub failover: FailoverLoss,
    pub directories: Vec<JudgedDirectory>,
    /// The settings that were looked at.
    pub checked: Vec<&'static str>,
    #[serde(serialize_with = "names")]
    pub covered: Vec<Part>,
    #[serde(serialize_with = "names")]
    pub not_covered: Vec<Part>,
    /// Whether the storage was tried too.
    pub measured: bool,
    pub notes: Vec<String>,
}

/// A row of the table.
#[derive(Serialize)]
pub(crate) struct Item {
    pub name: String,
    pub result: Mark,
    pub found: String,
}

/// The worst is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mark {
    NotCovered,
    Pass,
    Accepted,
    CannotJudge,
    Fail,
}

/// What a risk or a doubt is about.
#[derive(Serialize)]
pub(crate) struct Subject {
    pub name: String,
    /// What `--accept` takes for this one alone.
    pub accept: String,
    pub accepted: bool,
    /// Shorter names, each good only while nothing else has it.
    #[serde(skip)]
    pub(super) short_names: Vec<String>,
    /// The rows that it belongs to.
    #[serde(skip)]
    pub items: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Risk {
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(serialize_with = "name")]
    pub part: Part,
    pub value: String,
    /// Where the value comes from, to follow "from".
    pub source: String,
    pub can_lose: String,
    /// What it counts on, if the server has replicas.
    pub leans_on: Option<String>,
    #[serde(flatten)]
    pub mend: Mend,
}

#[derive(Default, Serialize)]
pub(crate) struct Mend {
    /// All that is to be done, in order.
    pub steps: Vec<Step>,
    /// Those steps that can be run as they are.
    pub statements: Vec<String>,
    /// Where they must be run, if that matters.
    pub database: Option<String>,
    /// Only from a measurement.
    pub price: Option<String>,
}

#[derive(Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Step {
    Do(String),
    Run(String),
}

#[derive(Serialize)]
pub(crate) struct Doubt {
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(serialize_with = "name")]
    pub part: Part,
    pub what: String,
    pub remedy: String,
    pub statements: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct FailoverLoss {
    pub can_lose_commits: Option<bool>,
    pub summary: String,
}

#[derive(Serialize)]
pub(crate) struct JudgedDirectory {
    pub name: String,
    pub path: String,
    /// Such as `ext4 → sda`. Null unless it was judged.
    pub volume: Option<String>,
    pub measured: bool,
}

fn name<S: Serializer>(part: &Part, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(part.name())
}

fn names<S: Serializer>(parts: &[Part], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(parts.iter().map(|part| part.name()))
}

impl Mark {
    pub fn name(self) -> &'static str {
        match self {
            Mark::NotCovered => "not-covered",
            Mark::Accepted => "accepted",
            Mark::Pass => Grade::Pass.name(),
            Mark::CannotJudge => Grade::CannotJudge.name(),
            Mark::Fail => Grade::Fail.name(),
        }
    }
}

impl Serialize for Mark {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Subject {
    pub(super) fn new(name: impl ToString, item: impl ToString) -> Self {
        Subject {
            name: name.to_string(),
            accept: name.to_string(),
            accepted: false,
            short_names: Vec::new(),
            items: vec![item.to_string()],
        }
    }
}

impl Mend {
    pub(super) fn by(steps: Vec<Step>) -> Self {
        let statements = steps.iter().filter_map(|step| match step {
            Step::Run(statement) => Some(statement.clone()),
            Step::Do(_) => None,
        });
        Mend {
            statements: statements.collect(),
            steps,
            ..Mend::default()
        }
    }
}

/// All that is found as the parts are judged, one after another.
#[derive(Default)]
pub(super) struct Findings {
    /// Each stands as a pass, or as not covered, until a risk or a doubt names it.
    pub items: Vec<Item>,
    pub risks: Vec<Risk>,
    pub doubts: Vec<Doubt>,
    pub notes: Vec<String>,
}

impl Findings {
    pub fn item(&mut self, name: impl ToString, result: Mark, found: impl ToString) {
        self.items.push(Item {
            name: name.to_string(),
            result,
            found: found.to_string(),
        });
    }

    pub fn doubt(&mut self, gap: Gap) -> &mut Subject {
        let item = match gap.part {
            Part::Settings => gap.name.clone(),
            part => part.to_string(),
        };
        self.doubts.push(Doubt {
            subject: Subject::new(gap.name, item),
            part: gap.part,
            what: gap.what,
            remedy: gap.remedy,
            statements: gap.statements,
        });
        &mut self.doubts.last_mut().expect("it was just added").subject
    }
}
