//! How a method that promises durability was seen not to give it.

use crate::Method;
use crate::model::findings::Code;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shortfall {
    LeftDirty {
        dirty: u64,
        commits: u64,
    },
    /// In bytes.
    SentLittle {
        sent: u64,
        written: u64,
    },
    NoFlush {
        flushes: u64,
        commits: u64,
    },
}

impl Shortfall {
    pub fn code(self) -> Code {
        match self {
            Shortfall::LeftDirty { .. } | Shortfall::SentLittle { .. } => Code::SyncDoesNothing,
            Shortfall::NoFlush { .. } => Code::NoFlush,
        }
    }

    /// A clause that can follow "because", as a promise has.
    pub fn because(self, method: Method) -> String {
        match self.code() {
            Code::NoFlush => {
                format!("{method} sends no flush to the drive, whose cache is write-back")
            }
            _ => format!(
                "{method} returns without the data having left memory, so no flush covers it"
            ),
        }
    }
}
