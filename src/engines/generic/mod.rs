//! The user's own storage engine.

mod advice;

use super::common::Engine;

pub(crate) const ENGINE: Engine = Engine {
    name: "generic",
    aliases: &[],
    title: "Your own engine",
    matrix: None,
    adviser: Some(advice::ADVISER),
    audit: None,
    profile: None,
};
