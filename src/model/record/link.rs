//! Another volume that an engine's data directory leads to.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Record;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct Link {
    /// Within the data directory, such as `pg_wal`.
    pub name: String,
    /// The directory on the other volume. Empty if the link could not be followed.
    pub dir: String,
    /// Why it could not be followed or measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trouble: Option<String>,
    /// What `check` found there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<Box<Record>>,
}

impl Link {
    pub fn to(name: &str, dir: &Path) -> Self {
        Link {
            name: name.to_owned(),
            dir: dir.display().to_string(),
            ..Link::default()
        }
    }

    pub fn unfollowed(name: &str, trouble: impl ToString) -> Self {
        Link {
            name: name.to_owned(),
            trouble: Some(trouble.to_string()),
            ..Link::default()
        }
    }
}

impl Record {
    /// This record with no name, and then that of each link that was measured, with the link's.
    pub fn volumes(&self) -> impl Iterator<Item = (Option<&str>, &Record)> {
        let links = self.links.iter();
        let linked = links.filter_map(|it| Some((Some(it.name.as_str()), it.record.as_deref()?)));
        [(None, self)].into_iter().chain(linked)
    }
}
