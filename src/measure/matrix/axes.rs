//! The axes of each workload: their values, their limits, and what is usual.

use crate::Method;
use crate::model::record::{Params, Value};
use crate::support::units::{GIB, KIB, MIB};

#[derive(Debug)]
pub(crate) struct Axes {
    pub workload: &'static str,
    /// The first is what the workload compares: left out of a matrix, it means every value.
    pub axes: &'static [Axis],
}

#[derive(Debug)]
pub(crate) struct Axis {
    pub name: &'static str,
    pub domain: Domain,
}

#[derive(Debug)]
pub(crate) enum Domain {
    Method,
    /// The first name is the usual one.
    Names(&'static [&'static str]),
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

const fn axis(name: &'static str, domain: Domain) -> Axis {
    Axis { name, domain }
}

const fn names(name: &'static str, names: &'static [&'static str]) -> Axis {
    axis(name, Domain::Names(names))
}

const fn size(name: &'static str, usual: u64, most: u64) -> Axis {
    axis(name, Domain::Size { usual, most })
}

const fn count(name: &'static str, usual: u64, least: u64, most: u64) -> Axis {
    axis(name, Domain::Count { usual, least, most })
}

#[rustfmt::skip]
pub(crate) const WORKLOADS: &[Axes] = &[
    Axes { workload: "commit", axes: &[
        axis("method", Domain::Method),
        names("file", &["zero-filled", "append", "sparse", "fallocated", "keep-size"]),
        size("size", 8 * KIB, 16 * MIB),
        count("writes", 1, 1, 1024),
        count("writers", 1, 1, 64),
        axis("direct", Domain::Flag),
        names("advance", &["next", "tail", "fixed"]),
        names("call", &["pwrite", "write", "lseek-write"]),
        axis("reopen", Domain::Flag),
        size("log_size", 16 * MIB, 64 * GIB),
    ]},
    Axes { workload: "segment", axes: &[
        names("prepare", &["zero-fill", "posix_fallocate", "fallocate", "sparse", "recycle"]),
        size("size", 16 * MIB, GIB),
        count("rewrites", 1, 0, 100),
    ]},
    Axes { workload: "copy", axes: &[
        names("strategy", &[
            "fsync-each", "deferred", "deferred-fadvise", "deferred-sync-range", "syncfs", "none",
        ]),
        names("via", &["read-write", "copy_file_range", "clone"]),
        count("files", 300, 1, 10_000),
    ]},
    Axes { workload: "read", axes: &[
        names("call", &["pread", "lseek-read", "read"]),
        names("order", &["sequential", "random"]),
        names("cache", &["hot", "cold"]),
        names("advice", &["none", "sequential", "random", "willneed"]),
        size("size", 8 * KIB, MIB),
        count("readers", 1, 1, 64),
    ]},
];

pub(crate) fn axes_of(workload: &str) -> &'static [Axis] {
    WORKLOADS
        .iter()
        .find(|axes| axes.workload == workload)
        .map_or(&[], |axes| axes.axes)
}

/// The axis whose values a workload compares: `method`, `prepare`, `strategy` or `call`.
pub(crate) fn main_axis(workload: &str) -> &'static str {
    axes_of(workload).first().map_or("method", |axis| axis.name)
}

impl Axis {
    /// Empty for an axis of numbers or flags.
    pub fn every_name(&self) -> Vec<&'static str> {
        match self.domain {
            Domain::Method => Method::ALL.iter().map(|method| method.name()).collect(),
            Domain::Names(names) => names.to_vec(),
            _ => Vec::new(),
        }
    }

    /// A method has no usual value: that depends on the platform.
    pub fn usual(&self) -> Option<Value> {
        match self.domain {
            Domain::Method => None,
            Domain::Names(names) => Some(names[0].into()),
            Domain::Size { usual, .. } | Domain::Count { usual, .. } => Some(usual.into()),
            Domain::Flag => Some(false.into()),
        }
    }
}

/// Whether a matrix file could have given `params`, which may come from a record.
pub(crate) fn is_valid(workload: &str, params: &Params) -> bool {
    axes_of(workload)
        .iter()
        .all(|axis| match (&axis.domain, params.get(axis.name)) {
            (Domain::Size { most, .. }, Some(Value::Number(size))) => (1..=*most).contains(size),
            (Domain::Count { least, most, .. }, Some(Value::Number(count))) => {
                (least..=most).contains(&count)
            }
            (Domain::Flag, Some(Value::Flag(_))) => true,
            (_, Some(Value::Name(name))) => axis.every_name().contains(&name.as_str()),
            _ => false,
        })
}

/// The usual value of every axis but `method`.
pub(crate) fn usual(workload: &str) -> Params {
    completed(workload, &Params::default())
}

/// `params`, with the usual value for each axis that it leaves out.
pub(crate) fn completed(workload: &str, params: &Params) -> Params {
    axes_of(workload)
        .iter()
        .filter(|axis| params.get(axis.name).is_none())
        .filter_map(|axis| Some((axis.name, axis.usual()?)))
        .fold(params.clone(), |params, (axis, value)| {
            params.with(axis, value)
        })
}

/// What sets a cell apart, such as `fdatasync, file=append, size=4 KiB, direct`.
pub(crate) fn describe(workload: &str, params: &Params) -> String {
    let main = main_axis(workload);
    let unusual = unusual(workload, params);
    match (params.name(main), unusual.is_empty()) {
        (name, true) => name.to_owned(),
        ("", false) => unusual,
        (name, false) => format!("{name}, {unusual}"),
    }
}

/// The parameters, other than the main axis, that differ from the usual. Empty if none does.
pub(crate) fn unusual(workload: &str, params: &Params) -> String {
    let axes = axes_of(workload);
    let place = |name: &str| axes.iter().position(|axis| axis.name == name);
    let mut parts: Vec<(&str, &Value)> = params
        .iter()
        .filter(|(name, _)| *name != main_axis(workload))
        .filter(|(name, value)| place(name).and_then(|at| axes[at].usual()).as_ref() != Some(value))
        .collect();
    parts.sort_by_key(|(name, _)| place(name));
    let shown: Vec<String> = parts
        .into_iter()
        .map(|(name, value)| match value {
            Value::Flag(true) => name.to_owned(),
            _ => format!("{name}={}", value.show(name)),
        })
        .collect();
    shown.join(", ")
}
