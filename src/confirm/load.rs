//! The loads that pgbench puts on the server.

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

impl Load {
    pub(super) fn clients(self) -> u64 {
        match self {
            Load::OneClient | Load::Bulk => 1,
            Load::EightClients => 8,
        }
    }

    /// The fewest and the most transactions for each client in a slice.
    pub(super) fn transactions(self) -> (u64, u64) {
        match self {
            Load::OneClient => (8, 1000),
            Load::EightClients => (3, 200),
            Load::Bulk => (1, 12),
        }
    }

    /// What one transaction adds to the log, roughly.
    pub(super) fn wal_bytes(self) -> u64 {
        if self.is_bulk() { BULK_WAL_BYTES } else { KIB }
    }

    pub(super) fn is_bulk(self) -> bool {
        self == Load::Bulk
    }

    /// The option that names pgbench's script, and its standard input.
    pub(super) fn script(self) -> (&'static str, String) {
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
    pub(super) fn bytes_written(self) -> u64 {
        match self.is_bulk() {
            true => 2 * self.wal_bytes(),
            false => PAGE,
        }
    }
}
