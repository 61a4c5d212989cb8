//! Shaping text: wrapping it, keeping it on one line, and listing things.

pub(crate) use crate::configure::typed::one_line;

/// Of a terminal.
pub(crate) const WIDTH: usize = 80;

/// Wraps `text` after `lead`, with later lines indented to match. Paths and names stay whole.
pub(crate) fn hang(lead: &str, text: &str, width: usize) -> String {
    // textwrap gives nothing for no text, not even the lead.
    if text.trim().is_empty() {
        return lead.trim_end().to_owned();
    }
    let indent = " ".repeat(textwrap::core::display_width(lead));
    let options = textwrap::Options::new(width)
        .initial_indent(lead)
        .subsequent_indent(&indent)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let lines: Vec<String> = text.lines().map(one_line).collect();
    textwrap::fill(&lines.join("\n"), options)
}

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn listed<T: ToString>(items: &[T]) -> String {
    let items: Vec<String> = items.iter().map(T::to_string).collect();
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        None => String::new(),
    }
}

/// As [`hang`], but no line may be wider, so a longer word is broken. Each line ends in `\n`.
pub(crate) fn wrap(lead: &str, text: &str, width: usize) -> String {
    if text.is_empty() {
        return String::new();
    }
    let (indent, text) = (
        " ".repeat(textwrap::core::display_width(lead)),
        one_line(text),
    );
    let options = textwrap::Options::new(width.saturating_sub(indent.len()).max(2))
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let leads = [lead].into_iter().chain(std::iter::repeat(indent.as_str()));
    let lines = leads.zip(textwrap::wrap(&text, options));
    lines
        .map(|(lead, line)| format!("{lead}{line}").trim_end().to_owned() + "\n")
        .collect()
}
