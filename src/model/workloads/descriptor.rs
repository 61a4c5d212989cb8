//! The facts that every workload gives, and what follows from its axes.

use crate::Method;
use crate::model::axis::{AnyAxis, METHOD, Value};
use crate::model::params::Params;

pub(crate) struct Descriptor {
    /// Of its section in a report.
    pub title: &'static str,
    pub question: &'static str,
    /// What one operation is called, and what several are.
    pub operation: &'static str,
    pub operations: &'static str,
    /// The first is the main axis, whose values are compared. A matrix that leaves it out means
    /// every value.
    pub axes: &'static [AnyAxis],
    /// How a sentence names a value on any other axis: the axis, the value, and the words. An empty
    /// value stands for every other one, which goes in the place of `{}`.
    pub phrases: &'static [(&'static str, &'static str, &'static str)],
    /// The parts that an operation can be timed in, in the order in which they happen.
    pub phases: &'static [&'static str],
    /// Its part of a run's time, as a weight among the workloads that are run.
    pub share_of_time: f64,
    pub main_question: MainQuestion,
    /// The method whose durability is a cell's, given the platform's default. `None` if the cell
    /// writes nothing.
    pub syncs_with: fn(&Params, Method) -> Option<Method>,
    /// What a cell can lose however good the storage is, because it leaves a step out. A clause.
    pub risk: fn(&Params) -> Option<&'static str>,
    pub headline: Headline,
    /// What a report draws after the speeds.
    pub charts: &'static [Chart],
}

/// Which cells answer the question that a command was run for. They are measured first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MainQuestion {
    None,
    /// Those that the verdict chooses among.
    Contenders,
    FirstFamily,
}

/// The one figure that stands for a cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Headline {
    Rate,
    /// For long operations.
    Time,
}

#[derive(Clone, Copy)]
pub(crate) enum Chart {
    Latencies,
    Phases,
    /// The rate as the run went on, if the storage's speed drifted.
    Drift,
}

/// For a workload that only a newer release knows.
pub(super) const NEWER: Descriptor = Descriptor {
    title: "",
    question: "",
    operation: "operation",
    operations: "operations",
    axes: &[],
    phrases: &[],
    phases: &[],
    share_of_time: 0.0,
    main_question: MainQuestion::None,
    syncs_with: |params, _| params.method(),
    risk: |_| None,
    headline: Headline::Rate,
    charts: &[],
};

/// Declares a workload's axes, each as `CONSTANT => name: Type = axis;`.
///
/// It also defines `AXES` for the descriptor, and `Values` with a field for each. Measuring code
/// takes `Values` apart field by field, so an axis that it ignores does not compile.
macro_rules! axes {
    ($($(#[$doc:meta])* $constant:ident => $name:ident: $kind:ty = $axis:expr;)*) => {
        $($(#[$doc])* pub(crate) const $constant: Axis<$kind> = $axis.named(stringify!($name));)*

        const AXES: &[$crate::model::axis::AnyAxis] = &[$($constant.any),*];

        /// A cell's value on each axis.
        pub(crate) struct Values {
            $(pub $name: $kind,)*
        }

        impl Values {
            /// `None` if a value is missing, or is one that this release does not know.
            pub fn of(params: &$crate::model::params::Params) -> Option<Self> {
                Some(Values { $($name: params.get($constant)?,)* })
            }
        }
    };
}
pub(super) use axes;

impl Descriptor {
    /// The name of the axis whose values are compared, such as `method` or `strategy`.
    pub fn main_axis(&self) -> &'static str {
        self.axes.first().map_or(METHOD.name(), |axis| axis.name)
    }

    /// Whether a matrix file could have given `params`, which may come from a record.
    pub fn allows(&self, params: &Params) -> bool {
        self.axes.iter().all(|axis| {
            params
                .value(axis.name)
                .is_some_and(|value| axis.allows(value))
        })
    }

    /// The usual value of every axis that has one.
    pub fn usual(&self) -> Params {
        self.completed(&Params::default())
    }

    /// `params`, with the usual value for each axis that it leaves out.
    pub fn completed(&self, params: &Params) -> Params {
        let mut completed = params.clone();
        for axis in self.axes {
            if let (None, Some(usual)) = (params.value(axis.name), axis.usual()) {
                completed = completed.with_value(axis.name, usual);
            }
        }
        completed
    }

    /// What sets a cell apart, such as `fdatasync, 4 KiB writes, direct I/O`.
    pub fn describe(&self, params: &Params) -> String {
        let main = params.value(self.main_axis()).and_then(Value::as_name);
        let unusual = self.unusual(params);
        match main {
            Some(name) if unusual.is_empty() => name.to_owned(),
            Some(name) => format!("{name}, {unusual}"),
            None => unusual,
        }
    }

    /// The parameters, other than the main axis, that differ from the usual. Empty if none does.
    pub fn unusual(&self, params: &Params) -> String {
        let usual = self.usual();
        let shown: Vec<String> = self
            .in_order(params)
            .filter(|&(name, value)| name != self.main_axis() && usual.value(name) != Some(value))
            .map(|(name, value)| self.phrase(name, value))
            .collect();
        shown.join(", ")
    }

    /// A parameter in words, or as a matrix file has it if this release has none for it.
    pub fn phrase(&self, axis: &str, value: &Value) -> String {
        let (exact, shown) = (value.to_string(), value.show(axis));
        let mut rows = self.phrases.iter();
        match rows.find(|row| row.0 == axis && (row.1 == exact || row.1.is_empty())) {
            Some((_, _, words)) => words.replace("{}", &shown),
            None => format!("{axis} = {shown}"),
        }
    }

    /// The parameters in the order of the axes, after any that this release does not know.
    pub fn in_order<'a>(
        &self,
        params: &'a Params,
    ) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        let mut sorted: Vec<_> = params.iter().collect();
        sorted.sort_by_key(|(name, _)| self.axes.iter().position(|axis| axis.name == *name));
        sorted.into_iter()
    }
}
