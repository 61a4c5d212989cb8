//! A cell's place in the matrix: a value for each axis of its workload.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::axis::{Axis, AxisValue, METHOD, Value};
use crate::Method;

// Kept by name, so that the axes and values of a newer release survive.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Params(BTreeMap<String, Value>);

impl Params {
    /// `None` if the axis is absent, or has a value that this release does not know.
    pub fn get<T: AxisValue>(&self, axis: Axis<T>) -> Option<T> {
        T::from_value(self.value(axis.name())?)
    }

    pub fn has<T: AxisValue>(&self, axis: Axis<T>, value: T) -> bool {
        self.get(axis) == Some(value)
    }

    /// These parameters with one added or replaced.
    pub fn with<T: AxisValue>(self, axis: Axis<T>, value: T) -> Self {
        self.with_value(axis.name(), value.to_value())
    }

    pub fn without<T: AxisValue>(self, axis: Axis<T>) -> Self {
        self.without_value(axis.name())
    }

    /// The axis's usual number if they give none.
    pub fn number(&self, axis: Axis<u64>) -> u64 {
        let usual = || u64::from_value(&axis.any.usual()?);
        self.get(axis)
            .or_else(usual)
            .expect("an axis of numbers has a usual one")
    }

    /// The value as it is stored, for a sentence. It may be one that only a newer release knows.
    pub fn text<T: AxisValue>(&self, axis: Axis<T>) -> &str {
        self.value(axis.name())
            .and_then(Value::as_name)
            .unwrap_or_default()
    }

    pub fn method(&self) -> Option<Method> {
        self.get(METHOD)
    }

    /// For a name from a record, which may be that of a newer release's method.
    pub fn with_method_named(self, name: &str) -> Self {
        self.with_value(METHOD.name(), Value::Name(name.to_owned()))
    }

    /// The parameters that these and `other` agree on.
    pub fn shared_with(&self, other: &Params) -> Params {
        let mut shared = self.clone();
        shared
            .0
            .retain(|axis, value| other.value(axis) == Some(value));
        shared
    }

    pub fn includes(&self, wanted: &Params) -> bool {
        wanted
            .iter()
            .all(|(axis, value)| self.value(axis) == Some(value))
    }
}

/// By an axis's name, for code that treats all axes alike.
impl Params {
    pub fn value(&self, axis: &str) -> Option<&Value> {
        self.0.get(axis)
    }

    pub fn with_value(mut self, axis: &str, value: Value) -> Self {
        self.0.insert(axis.to_owned(), value);
        self
    }

    pub fn without_value(mut self, axis: &str) -> Self {
        self.0.remove(axis);
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(axis, value)| (axis.as_str(), value))
    }
}
