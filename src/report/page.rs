//! What a report says, apart from how a format shows it. All text in here is unescaped.

use serde::Serialize;

use super::chart::Chart;
use super::table::Table;
use crate::model::gate::Grade;
use crate::model::record::{Safety, Severity};

#[derive(Serialize)]
pub(super) struct Page {
    pub title: String,
    /// A few words each on where and when.
    pub byline: Vec<String>,
    /// What stands above the first section.
    pub opening: Vec<Block>,
    pub sections: Vec<Section>,
}

#[derive(Serialize)]
pub(super) struct Section {
    pub title: String,
    /// Such as `what-to-set`, for links.
    anchor: String,
    pub blocks: Vec<Block>,
}

#[derive(Serialize)]
#[serde(tag = "kind", content = "body", rename_all = "kebab-case")]
pub(super) enum Block {
    Verdict(Banner),
    /// A result that the page opens with.
    Headline(String),
    Heading(String),
    /// A question, and the sentences that answer it, the main one first.
    Answer {
        question: String,
        answers: Vec<String>,
    },
    Text(String),
    /// Sentences that each stand alone.
    List(Vec<String>),
    /// How to read the block before.
    Aside(String),
    Facts(Vec<Fact>),
    Findings(Vec<Notice>),
    /// One is open at a time, where the format can do that.
    Settings(Vec<Engine>),
    /// The words of a command, each already quoted for a shell.
    Command(Vec<String>),
    Table(Table),
    /// Only HTML draws it, so its figures must also stand in a table.
    Chart(Chart),
    /// HTML draws the chart and folds the table away. The other formats show the table.
    ChartedTable {
        chart: Chart,
        table: Table,
    },
    /// Closed until the reader asks, where the format can do that.
    Fold {
        title: String,
        /// Whether it is opened on paper.
        printed: bool,
        blocks: Vec<Block>,
    },
}

#[derive(Serialize)]
pub(super) struct Banner {
    /// `None` if no directory was judged.
    pub safety: Option<Safety>,
    pub sentence: String,
    /// What else a reader who goes no further should know. May be empty.
    pub more: String,
    pub tiles: Vec<Tile>,
}

#[derive(Serialize)]
pub(super) struct Tile {
    pub label: String,
    pub value: String,
    pub detail: String,
}

#[derive(Serialize)]
pub(super) struct Fact {
    pub label: String,
    pub text: String,
}

#[derive(Serialize)]
pub(super) struct Notice {
    pub severity: Severity,
    pub message: String,
    pub facts: Vec<Fact>,
}

#[derive(Serialize)]
pub(super) struct Engine {
    pub title: &'static str,
    pub cards: Vec<Card>,
}

/// One piece of advice for an engine.
#[derive(Serialize)]
pub(super) struct Card {
    /// The records that get it. Empty on the page of one record.
    pub title: String,
    pub summary: String,
    /// The engine takes these as they are.
    pub lines: Vec<String>,
    pub file_name: &'static str,
    /// With the evidence. Empty where that differs among the records that share the card.
    pub file: String,
}

impl Banner {
    /// The word that leads it.
    pub fn lead(&self) -> String {
        self.safety.map_or("platform", Safety::name).to_uppercase()
    }
}

impl Section {
    /// None if there is nothing to say.
    pub fn new(title: impl ToString, blocks: Vec<Block>) -> Option<Self> {
        let title = title.to_string();
        let anchor = title
            .to_lowercase()
            .replace(|letter: char| !letter.is_alphanumeric(), "-");
        (!blocks.is_empty()).then_some(Section {
            title,
            anchor,
            blocks,
        })
    }
}

impl Page {
    /// For a gate that has come to no result.
    pub fn without_result(title: String, why: &str) -> Self {
        Page {
            title,
            byline: Vec::new(),
            opening: vec![Block::graded(
                Grade::CannotJudge,
                why.to_owned(),
                String::new(),
            )],
            sections: Vec::new(),
        }
    }
}

impl Block {
    /// The verdict of a gate.
    pub fn graded(grade: Grade, sentence: String, more: String) -> Self {
        Block::Verdict(Banner {
            safety: Some(match grade {
                Grade::Pass => Safety::Ok,
                Grade::CannotJudge => Safety::Warning,
                Grade::Fail => Safety::Unsafe,
            }),
            sentence,
            more,
            tiles: Vec::new(),
        })
    }

    pub fn fold(title: impl ToString, blocks: Vec<Block>) -> Self {
        Block::Fold {
            title: title.to_string(),
            printed: true,
            blocks,
        }
    }

    /// A fold too long for paper.
    pub fn appendix(title: impl ToString, blocks: Vec<Block>) -> Self {
        Block::Fold {
            title: title.to_string(),
            printed: false,
            blocks,
        }
    }
}

/// The facts that have any text.
pub(super) fn facts<L: ToString>(pairs: impl IntoIterator<Item = (L, String)>) -> Vec<Fact> {
    let known = pairs.into_iter().filter(|(_, text)| !text.is_empty());
    known
        .map(|(label, text)| Fact {
            label: label.to_string(),
            text,
        })
        .collect()
}

pub(super) fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Unsafe => "unsafe",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

/// Prose cut at its backticks: `true` marks a piece of code. Unpaired backticks are just text.
pub(super) fn code_spans(text: &str) -> Vec<(bool, &str)> {
    let pieces = (0..).map(|index| index % 2 == 1).zip(text.split('`'));
    let pieces: Vec<(bool, &str)> = pieces.collect();
    let paired = pieces.len() % 2 == 1 && !text.contains("``");
    if paired { pieces } else { vec![(false, text)] }
}
