//! The loads that pgbench puts on the server.

use crate::model::record::Delay;
use crate::model::workloads::pgbench::Load;
use crate::support::units::KIB;

const PAGE: u64 = 8 * KIB;
/// Kept small, so that a bulk transaction overflows it as a real load overflows the default.
pub(super) const WAL_BUFFER_PAGES: u64 = 32;

const BULK_WAL_BYTES: u64 = (WAL_BUFFER_PAGES + Load::Bulk.writes() - 2) * PAGE;
/// Short enough to be stored inline and uncompressed.
const ROW_BYTES: u64 = 1000;
const ROW_WAL_BYTES: u64 = ROW_BYTES + 64;

pub(super) const CREATE_BULK_TABLE: &str = "CREATE TABLE bulk (filler text)";
pub(super) const EMPTY_TABLES: &str = "TRUNCATE bulk, pgbench_history";

/// One run of pgbench.
#[derive(Clone, Copy)]
pub(super) struct Slice {
    pub is_bulk: bool,
    pub clients: u64,
    /// Transactions for each client.
    pub each: u64,
    pub delay: Delay,
}

impl Load {
    /// The slice that lasts about `seconds` at `rate` transactions a second.
    pub(super) fn slice(self, rate: f64, seconds: f64) -> Slice {
        let (clients, least, most) = match self {
            Load::OneClient => (1, 8, 1000),
            Load::EightClients => (8, 8, 200),
            Load::Bulk => (1, 2, 12),
        };
        Slice {
            is_bulk: self == Load::Bulk,
            clients,
            each: ((rate * seconds) as u64 / clients).clamp(least, most),
            delay: Delay::DEFAULT,
        }
    }
}

impl Slice {
    pub fn transactions(self) -> u64 {
        self.clients * self.each
    }

    /// What it adds to the log, roughly.
    pub fn wal_bytes(self) -> u64 {
        self.transactions() * if self.is_bulk { BULK_WAL_BYTES } else { KIB }
    }

    /// What it hands to the OS: whole pages of log, and in bulk the table too.
    pub fn bytes_written(self) -> u64 {
        self.transactions()
            * if self.is_bulk {
                2 * BULK_WAL_BYTES
            } else {
                PAGE
            }
    }

    /// The option that names pgbench's script, and its standard input.
    pub fn script(self) -> (&'static str, String) {
        if !self.is_bulk {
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
}
