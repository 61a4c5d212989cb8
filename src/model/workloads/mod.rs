//! What each workload is: one file for each, with its [`Descriptor`] and its typed axes.

mod descriptor;

pub(crate) use descriptor::{Chart, Descriptor, Headline, MainQuestion};

use super::name::{Name, named_enum};

/// The workloads that a matrix can name. Each line needs a file of that name here, in
/// `measure/workloads/` and in `judge/workloads/`, and hands it to `$define` in each of them.
macro_rules! with_each_workload {
    ($define:ident) => {
        $define! {
            Commit in commit,
            Segment in segment,
            Copy in copy,
            Read in read,
            Replace in replace,
        }
    };
}
pub(crate) use with_each_workload;

// `confirm` measures this one, in a real server.
pub(crate) mod pgbench;

macro_rules! define_workloads {
    ($($variant:ident in $file:ident,)*) => {
        $(pub(crate) mod $file;)*

        named_enum! {
            enum Workload {
                $($variant = stringify!($file),)*
                Pgbench = "pgbench",
            }
        }

        impl Workload {
            /// Those that a matrix can name. The first is meant when it names none.
            pub const IN_MATRICES: &[Workload] = &[$(Workload::$variant),*];

            pub fn descriptor(self) -> &'static Descriptor {
                match self {
                    $(Workload::$variant => &$file::DESCRIPTOR,)*
                    Workload::Pgbench => &pgbench::DESCRIPTOR,
                }
            }
        }
    };
}
with_each_workload!(define_workloads);

impl Name<Workload> {
    /// For a newer release's workload, one that is enough to draw its cells.
    pub fn descriptor(&self) -> &'static Descriptor {
        self.known()
            .map_or(&descriptor::NEWER, Workload::descriptor)
    }

    pub fn title(&self) -> String {
        match self {
            Name::Known(workload) => workload.descriptor().title.to_owned(),
            Name::Other(name) => format!("Workload {name}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::axis::Value;

    #[test]
    fn every_value_that_a_matrix_can_give_has_words() {
        for workload in Workload::ALL {
            let descriptor = workload.descriptor();
            for axis in &descriptor.axes[1..] {
                let names = axis.every_name().into_iter();
                let others = [Value::Flag(true), Value::Flag(false), Value::Number(2)];
                let values = names.map(|name| Value::Name(name.to_owned())).chain(others);
                for value in values.filter(|value| axis.allows(value)) {
                    let phrase = descriptor.phrase(axis.name, &value);
                    assert!(!phrase.contains('='), "{phrase}");
                }
            }
        }
    }
}
