//! What the words of all findings share.

pub(super) const POWER_CUT: &str = "test it with `syncprobe powercut write` and a real power cut";
pub(super) const FIND_WHAT_DROPS_FLUSHES: &str = "Find the mount option or layer that drops flushes. If the cache survives power loss, say so with `--cache protected`.";
pub(super) const NOT_PROMISED: &str =
    "The OS does not promise that a sync empties the drive's cache here.";

/// A finding's message, evidence and remedy.
pub(super) type Said = [String; 3];

/// Formats the three. One that has arguments stands in brackets with them.
macro_rules! said {
    (@one ($($arguments:tt)*)) => { format!($($arguments)*) };
    (@one $text:literal) => { format!($text) };
    ($($each:tt),* $(,)?) => { [$(said!(@one $each)),*] };
}
pub(super) use said;
