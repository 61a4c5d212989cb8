//! What the C probes found for the platform that made a record.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Build {
    pub target: String,
    pub default_method: String,
    /// Keyed by C name.
    pub capabilities: BTreeMap<String, Capability>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Answer {
    Yes,
    No,
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Capability {
    pub answer: Answer,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declared: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub links: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Build {
    /// What this binary was built with.
    pub fn current() -> Self {
        let capabilities = crate::capabilities().iter().map(|probed| {
            let capability = Capability {
                answer: match probed.answer {
                    crate::Answer::Yes => Answer::Yes,
                    crate::Answer::No => Answer::No,
                    crate::Answer::Unknown => Answer::Unknown,
                },
                declared: probed.declared,
                links: probed.links,
                reason: probed.reason.map(str::to_owned),
            };
            (probed.name.to_owned(), capability)
        });
        Build {
            target: env!("SYNCPROBE_TARGET").to_owned(),
            default_method: crate::DEFAULT_METHOD.to_string(),
            capabilities: capabilities.collect(),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.capabilities
            .get(name)
            .is_some_and(|capability| capability.answer == Answer::Yes)
    }
}
