//! What the C probes found for the platform that made a record.

use crate::Answer;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Build {
    pub target: String,
    pub default_method: String,
    /// Keyed by C name.
    pub capabilities: BTreeMap<String, Capability>,
}

const ANSWERS: [Answer; 3] = [Answer::Yes, Answer::No, Answer::Unknown];
const ANSWER_NAMES: &[&str] = &[ANSWERS[0].name(), ANSWERS[1].name(), ANSWERS[2].name()];

// By hand, since the library and the build script have this type without these crates.
impl Serialize for Answer {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Answer {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let answer = ANSWERS.into_iter().find(|answer| answer.name() == name);
        answer.ok_or_else(|| serde::de::Error::unknown_variant(&name, ANSWER_NAMES))
    }
}

#[cfg(test)]
impl schemars::JsonSchema for Answer {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Answer".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "string", "enum": ANSWER_NAMES })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Capability {
    pub answer: Answer,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declared: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub links: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What a `sizeof`, `alignof` or `value` probe found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<serde_json::Number>,
    /// The compiler flags that a yes depends on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// The libraries that a yes depends on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub libs: Vec<String>,
}

impl Build {
    /// What this binary was built with.
    pub fn current() -> Self {
        let capabilities = crate::capabilities().iter().map(|probed| {
            let capability = Capability {
                answer: probed.answer,
                declared: probed.declared,
                links: probed.links,
                reason: probed.reason.map(str::to_owned),
                value: None,
                flags: Vec::new(),
                libs: Vec::new(),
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
