//! Matching the names that people type against the names that we know.

// The prober needs these too, and imports nothing of ours.
pub(crate) use crate::configure::typed::{fold, suggest};
