//! What stands in a gate's file in the place of a result.

use std::time::Duration;

use super::metrics::Metrics;
use crate::support::failure::Result;

pub(crate) trait Unfinished: Send + Sync {
    /// It came to no result, for this reason.
    fn given_up(&self, why: &str) -> Result<String>;

    /// With no sample yet. `None` if the format is another.
    fn metrics(&self) -> Option<Metrics> {
        None
    }

    /// It is under way, and takes the place of the `earlier` result.
    fn running(&self, allowed: Duration, earlier: &str) -> Result<String> {
        match self.metrics() {
            Some(metrics) => Ok(metrics.while_running(allowed, earlier)),
            None => self.given_up("it is still running, or was killed"),
        }
    }
}
