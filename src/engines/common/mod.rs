//! What the engines are described with, and what several of them share.

pub(crate) mod advice;
pub(crate) mod audit;
pub(crate) mod innodb;

use crate::judge::check::Profile;

/// All that is known of one engine.
pub(crate) struct Engine {
    /// For `--for`, `--matrix` and `--profile`.
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub title: &'static str,
    /// The text of a matrix file.
    pub matrix: Option<&'static str>,
    pub adviser: Option<advice::Adviser>,
    /// It needs an adviser too, for the versions and the calls of a commit.
    pub audit: Option<audit::rules::Rules>,
    /// Its write pattern is the first cell of `matrix`.
    pub profile: Option<Profile>,
}
