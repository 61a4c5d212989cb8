//! One line of advice, and what a reader must know before using it.

use serde::Serialize;

/// When a changed setting takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Applies {
    Reload,
    Restart,
    /// As `Restart`, and SQL cannot store it either.
    OptionFile,
    /// The running server takes it by SQL.
    Live,
    ByConfigSet,
    EachConnection,
    /// It is stored in the database file.
    Once,
    Reopen,
    /// It is a choice for a programmer.
    InCode,
}

impl Applies {
    fn sentence(self) -> &'static str {
        match self {
            Applies::Reload => "Needs a reload, not a restart.",
            Applies::Restart | Applies::OptionFile => "Needs a restart.",
            Applies::Live => "Needs no restart if set by SQL.",
            Applies::ByConfigSet => "Needs no restart if set by CONFIG SET.",
            Applies::EachConnection => "Needs no restart; run it on every connection.",
            Applies::Once => "Needs no restart, and stays with the database file.",
            Applies::Reopen => "Needs a restart: it is read when the database opens.",
            Applies::InCode => "",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Setting {
    pub name: &'static str,
    pub value: String,
    /// A value, or words where it depends on the version.
    pub default: String,
    pub changes_default: bool,
    pub restart: bool,
    /// False for a suggestion, which is written as a comment.
    pub recommended: bool,
    /// Some of the versions asked for lack it, so an option file must say `loose_`.
    pub loose: bool,
    pub evidence: String,
    /// What it costs in speed, if anything.
    pub price: Option<String>,
    #[serde(skip)]
    applies: Applies,
}

impl Setting {
    /// A setting left at the engine's default.
    pub(crate) fn new(name: &'static str, default: impl ToString, applies: Applies) -> Self {
        Setting {
            name,
            value: default.to_string(),
            default: default.to_string(),
            changes_default: false,
            restart: matches!(
                applies,
                Applies::Restart | Applies::OptionFile | Applies::Reopen
            ),
            recommended: true,
            loose: false,
            evidence: String::new(),
            price: None,
            applies,
        }
    }

    pub fn to(mut self, value: impl ToString) -> Self {
        self.value = value.to_string();
        self.changes_default = self.value != self.default;
        self
    }

    pub fn because(mut self, evidence: impl ToString) -> Self {
        self.evidence = evidence.to_string();
        self
    }

    pub fn costing(mut self, price: impl ToString) -> Self {
        self.price = Some(price.to_string());
        self
    }

    pub fn recommended(mut self, recommended: bool) -> Self {
        self.recommended = recommended;
        self
    }

    pub fn loose(mut self, loose: bool) -> Self {
        self.loose = loose;
        self
    }

    /// The name to write in a settings file.
    pub fn key(&self) -> String {
        let prefix = if self.loose { "loose_" } else { "" };
        format!("{prefix}{}", self.name)
    }

    pub fn needs_option_file(&self) -> bool {
        self.applies == Applies::OptionFile
    }

    /// Whether it changes the default, and when it takes effect.
    pub fn consequences(&self) -> String {
        let change = match (self.changes_default, self.recommended) {
            (false, _) => "This is the default.".to_owned(),
            (true, true) => format!("Changes the default ({}).", self.default),
            (true, false) => format!("Would change the default ({}).", self.default),
        };
        format!("{change} {}", self.applies.sentence())
    }
}
