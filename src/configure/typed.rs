//! Text that people typed: matching it against the names that we know, and keeping it on one line.

/// Lower case, with `_` and spaces as `-`, so that `Open_DataSync` equals `open-datasync`.
pub(crate) fn fold(name: &str) -> String {
    name.trim().to_lowercase().replace(['_', ' '], "-")
}

/// The valid name that is spelt most like `typed`.
pub(crate) fn nearest<'a>(typed: &str, valid: &[&'a str]) -> Option<&'a str> {
    // Edit distance is quadratic, and no valid name is anywhere near this long.
    let typed: String = fold(typed).chars().take(64).collect();
    valid
        .iter()
        .copied()
        .min_by_key(|name| strsim::damerau_levenshtein(&typed, &fold(name)))
}

/// A remedy for a misspelt name: the nearest valid one, then all of them.
pub(crate) fn suggest(typed: &str, valid: &[&str]) -> String {
    match nearest(typed, valid) {
        Some(name) => format!("did you mean `{name}`? Valid: {}", valid.join(", ")),
        None => "remove it".to_owned(),
    }
}

/// User text made safe for one line of a terminal or of a comment.
pub(crate) fn one_line(text: &str) -> String {
    let breaks = |letter: char| letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}');
    text.replace(breaks, " ")
}
