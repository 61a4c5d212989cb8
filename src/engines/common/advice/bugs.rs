//! Releases that are known to lose or corrupt data, whatever is set.

use super::version::Versions;

pub(crate) struct KnownBug {
    pub affects: &'static [Versions],
    /// It names the releases, what can be lost and the fix.
    pub description: &'static str,
}

impl KnownBug {
    pub fn affects_all(&self, versions: Versions) -> bool {
        versions.lies_in_one_of(self.affects)
    }

    pub fn affects_some(&self, versions: Versions) -> bool {
        versions.within(self.affects).is_some()
    }
}
