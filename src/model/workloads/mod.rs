//! What each workload is: one file for each, with its [`Descriptor`] and its typed axes.

pub(crate) mod commit;
pub(crate) mod copy;
mod descriptor;
pub(crate) mod pgbench;
pub(crate) mod read;
pub(crate) mod replace;
pub(crate) mod segment;

pub(crate) use descriptor::{Chart, Descriptor, Headline, MainQuestion};

use super::name::{Name, named_enum};

named_enum! {
    enum Workload {
        Commit = "commit",
        Segment = "segment",
        Copy = "copy",
        Read = "read",
        Replace = "replace",
        /// `confirm` measures this one, in a real server.
        Pgbench = "pgbench",
    }
}

impl Workload {
    /// Those that a matrix can name: all but the last. The first is meant when it names none.
    pub const IN_MATRICES: &[Workload] = Workload::ALL.split_at(Workload::ALL.len() - 1).0;

    pub fn descriptor(self) -> &'static Descriptor {
        match self {
            Workload::Commit => &commit::DESCRIPTOR,
            Workload::Segment => &segment::DESCRIPTOR,
            Workload::Copy => &copy::DESCRIPTOR,
            Workload::Read => &read::DESCRIPTOR,
            Workload::Replace => &replace::DESCRIPTOR,
            Workload::Pgbench => &pgbench::DESCRIPTOR,
        }
    }
}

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
