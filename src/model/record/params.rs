//! A cell's place in the matrix: a value for each axis of its workload.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Method;
use crate::support::units;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Value {
    Flag(bool),
    /// A count, or a size in bytes.
    Number(u64),
    Name(String),
}

#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub(crate) struct Params(BTreeMap<String, Value>);

impl Params {
    /// These parameters with one added or replaced.
    pub fn with(mut self, axis: &str, value: impl Into<Value>) -> Self {
        self.0.insert(axis.to_owned(), value.into());
        self
    }

    pub fn without(mut self, axis: &str) -> Self {
        self.0.remove(axis);
        self
    }

    pub fn get(&self, axis: &str) -> Option<&Value> {
        self.0.get(axis)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(axis, value)| (axis.as_str(), value))
    }

    /// Empty when absent.
    pub fn name(&self, axis: &str) -> &str {
        match self.get(axis) {
            Some(Value::Name(name)) => name,
            _ => "",
        }
    }

    /// Zero when absent.
    pub fn number(&self, axis: &str) -> u64 {
        match self.get(axis) {
            Some(Value::Number(number)) => *number,
            _ => 0,
        }
    }

    pub fn flag(&self, axis: &str) -> bool {
        self.get(axis) == Some(&Value::Flag(true))
    }

    pub fn method(&self) -> Option<Method> {
        self.name("method").parse().ok()
    }

    pub fn includes(&self, wanted: &Params) -> bool {
        wanted
            .iter()
            .all(|(axis, value)| self.get(axis) == Some(value))
    }
}

impl Value {
    /// As a reader would write it: sizes in KiB and MiB.
    pub fn show(&self, axis: &str) -> String {
        match self {
            Value::Number(bytes) if axis.ends_with("size") => units::size(*bytes),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Flag(flag) => flag.fmt(formatter),
            Value::Number(number) => number.fmt(formatter),
            Value::Name(name) => name.fmt(formatter),
        }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Value::Flag(flag)
    }
}

impl From<u64> for Value {
    fn from(number: u64) -> Self {
        Value::Number(number)
    }
}

impl From<&str> for Value {
    fn from(name: &str) -> Self {
        Value::Name(name.to_owned())
    }
}

impl From<Method> for Value {
    fn from(method: Method) -> Self {
        method.name().into()
    }
}
