//! The loads that pgbench puts on the server.

use crate::model::record::Params;
use crate::support::units::KIB;

const PAGE: u64 = 8 * KIB;
/// Kept small, so that a bulk transaction overflows it as a real load overflows the default.
pub(super) const WAL_BUFFER_PAGES: u64 = 32;
/// Each page that does not fit in the buffers is one write, and the commit is another.
const BULK_WRITES: u64 = 8;
const BULK_WAL_BYTES: u64 = (WAL_BUFFER_PAGES + BULK_WRITES - 2) * PAGE;
/// Short enough to be stored inline and uncompressed.
const ROW_BYTES: u64 = 1000;
const ROW_WAL_BYTES: u64 = ROW_BYTES + 64;

pub(super) const CREATE_BULK_TABLE: &str = "CREATE TABLE bulk (filler text)";
pub(super) const EMPTY_TABLES: &str = "TRUNCATE bulk, pgbench_history";

pub(super) struct Load {
    pub name: &'static str,
    /// To follow "With".
    pub phrase: &'static str,
    pub clients: u64,
    /// Writes to the log for each flush.
    pub writes: u64,
    /// What one transaction adds to the log, roughly.
    pub wal_bytes: u64,
    /// For each client in a slice, at least and at most.
    pub transactions: (u64, u64),
}

/// In order of priority.
pub(super) const LOADS: &[Load] = &[
    Load {
        name: "one-client",
        phrase: "one client",
        clients: 1,
        writes: 1,
        wal_bytes: KIB,
        transactions: (8, 1000),
    },
    Load {
        name: "eight-clients",
        phrase: "eight clients",
        clients: 8,
        writes: 1,
        wal_bytes: KIB,
        transactions: (3, 200),
    },
    Load {
        name: "bulk",
        phrase: "a bulk load",
        clients: 1,
        writes: BULK_WRITES,
        wal_bytes: BULK_WAL_BYTES,
        transactions: (1, 12),
    },
];

impl Load {
    pub fn of(params: &Params) -> Option<&'static Load> {
        LOADS.iter().find(|load| load.name == params.name("load"))
    }

    pub fn is_bulk(&self) -> bool {
        self.writes > 1
    }

    /// The option that names pgbench's script, and its standard input.
    pub fn script(&self) -> (&'static str, String) {
        if !self.is_bulk() {
            // The default script would make clients queue for one row rather than for the log.
            return ("--builtin=simple-update", String::new());
        }
        let rows = BULK_WAL_BYTES / ROW_WAL_BYTES;
        let (piece, pieces) = ("md5(random()::text) || '01234567'", ROW_BYTES / 40);
        let insert = format!(
            "INSERT INTO bulk SELECT repeat({piece}, {pieces}) FROM generate_series(1, {rows});"
        );
        ("--file=-", insert)
    }

    /// What one transaction hands to the OS: whole pages of log, and in bulk the table too.
    pub fn bytes_written(&self) -> u64 {
        match self.is_bulk() {
            true => 2 * self.wal_bytes,
            false => PAGE,
        }
    }
}
