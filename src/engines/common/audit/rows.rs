//! Rows that an SQL client prints. Each is JSON in hexadecimal after a mark, so it is the same in
//! any output format, and no name in it can pass for another row.

use serde::de::DeserializeOwned;

use crate::model::live::Reply;
use crate::support::failure::{Failure, Result};

/// A query joins the two halves, so that a client which repeats the query prints no mark.
pub(crate) const MARK: [&str; 2] = ["syncprobe", "_row:"];

pub(crate) fn parse<Row: DeserializeOwned>(reply: &Reply) -> Result<Vec<Row>> {
    let mark = MARK.concat();
    let row = |text: &str| {
        let digits = text.split(|it: char| !it.is_ascii_hexdigit()).next()?;
        serde_json::from_str(&String::from_utf8_lossy(&hex::decode(digits).ok()?)).ok()
    };
    let rows: Option<Vec<Row>> = reply.output.split(&mark).skip(1).map(row).collect();
    rows.ok_or_else(|| {
        Failure::broken("cannot read the server's reply")
            .why("a row of it is cut short, or is not as this engine gives it")
            .remedy("use the engine's own client, with nothing between it and the server that changes replies")
    })
}
