//! An axis of a workload: its name, the values that it can take, and their type.

use std::fmt;
use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use super::name::Named;
use crate::Method;
use crate::support::units;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub(crate) enum Value {
    Flag(bool),
    /// A count, or a size in bytes.
    Number(u64),
    Name(String),
}

impl Value {
    pub fn as_name(&self) -> Option<&str> {
        match self {
            Value::Name(name) => Some(name),
            _ => None,
        }
    }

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

/// A type that the values of an axis can have.
pub(crate) trait AxisValue: Copy + PartialEq {
    fn to_value(self) -> Value;

    /// `None` for a value of another type, or a name that this release does not know.
    fn from_value(value: &Value) -> Option<Self>;
}

impl AxisValue for bool {
    fn to_value(self) -> Value {
        Value::Flag(self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Flag(flag) => Some(*flag),
            _ => None,
        }
    }
}

impl AxisValue for u64 {
    fn to_value(self) -> Value {
        Value::Number(self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Number(number) => Some(*number),
            _ => None,
        }
    }
}

impl AxisValue for Method {
    fn to_value(self) -> Value {
        Value::Name(self.name().to_owned())
    }

    fn from_value(value: &Value) -> Option<Self> {
        value.as_name()?.parse().ok()
    }
}

impl<T: Named> AxisValue for T {
    fn to_value(self) -> Value {
        Value::Name(self.as_str().to_owned())
    }

    fn from_value(value: &Value) -> Option<Self> {
        T::from_name(value.as_name()?)
    }
}

/// An axis, for code that treats all axes alike.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AnyAxis {
    pub name: &'static str,
    /// What a chart calls it.
    pub title: &'static str,
    pub domain: Domain,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Domain {
    Method,
    Names {
        names: &'static [&'static str],
        usual: Option<&'static str>,
    },
    Size {
        usual: u64,
        most: u64,
    },
    Count {
        usual: u64,
        least: u64,
        most: u64,
    },
    /// Usually off.
    Flag,
}

impl AnyAxis {
    /// Empty for an axis of numbers or flags.
    pub fn every_name(&self) -> Vec<&'static str> {
        match self.domain {
            Domain::Method => Method::ALL.iter().map(|method| method.name()).collect(),
            Domain::Names { names, .. } => names.to_vec(),
            _ => Vec::new(),
        }
    }

    /// A method has no usual value: that depends on the platform.
    pub fn usual(&self) -> Option<Value> {
        match self.domain {
            Domain::Method => None,
            Domain::Names { usual, .. } => usual.map(|name| Value::Name(name.to_owned())),
            Domain::Size { usual, .. } | Domain::Count { usual, .. } => Some(Value::Number(usual)),
            Domain::Flag => Some(Value::Flag(false)),
        }
    }

    /// Whether a matrix file could give it this value.
    pub fn allows(&self, value: &Value) -> bool {
        match (self.domain, value) {
            (Domain::Size { most, .. }, Value::Number(size)) => (1..=most).contains(size),
            (Domain::Count { least, most, .. }, Value::Number(count)) => {
                (least..=most).contains(count)
            }
            (Domain::Flag, Value::Flag(_)) => true,
            (_, Value::Name(name)) => self.every_name().contains(&name.as_str()),
            _ => false,
        }
    }
}

/// An axis whose values are of type `T`. A workload declares its own with `axes!`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis<T> {
    pub any: AnyAxis,
    value: PhantomData<T>,
}

impl<T: AxisValue> Axis<T> {
    const fn over(domain: Domain) -> Self {
        Axis {
            any: AnyAxis {
                name: "",
                title: "",
                domain,
            },
            value: PhantomData,
        }
    }

    /// The name is also the title, unless it has been given one.
    pub const fn named(mut self, name: &'static str) -> Self {
        self.any.name = name;
        if self.any.title.is_empty() {
            self.any.title = name;
        }
        self
    }

    pub const fn titled(mut self, title: &'static str) -> Self {
        self.any.title = title;
        self
    }

    pub const fn name(self) -> &'static str {
        self.any.name
    }
}

impl<T: Named> Axis<T> {
    /// Every value of the enum, of which the first is the usual one.
    pub const fn one_of() -> Self {
        Axis::over(Domain::Names {
            names: T::NAMES,
            usual: Some(T::NAMES[0]),
        })
    }

    pub const fn one_of_with_none_usual() -> Self {
        Axis::over(Domain::Names {
            names: T::NAMES,
            usual: None,
        })
    }
}

impl Axis<u64> {
    /// In bytes.
    pub const fn size(usual: u64, most: u64) -> Self {
        Axis::over(Domain::Size { usual, most })
    }

    pub const fn count(usual: u64, least: u64, most: u64) -> Self {
        Axis::over(Domain::Count { usual, least, most })
    }
}

impl Axis<bool> {
    pub const fn flag() -> Self {
        Axis::over(Domain::Flag)
    }
}

/// The axis of every workload that compares sync methods.
pub(crate) const METHOD: Axis<Method> = Axis::over(Domain::Method).named("method");
