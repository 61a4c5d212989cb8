//! GitHub's and GitLab's Markdown, for a CI job's summary.

use super::page::{Banner, Block, Card, Fact, Notice, Page, code_spans, severity_name};
use super::table::{Entry, Table, Tone};
use super::wording::{capitalised, joined};
use crate::support::text::one_line;

pub(super) fn page(page: &Page) -> String {
    let mut parts = vec![
        format!("# syncprobe: {}", escaped(&page.title)),
        escaped(&page.byline.join(" · ")),
        blocks(&page.opening),
    ];
    for section in &page.sections {
        parts.push(format!("## {}", escaped(&section.title)));
        parts.push(blocks(&section.blocks));
    }
    joined(parts, "\n\n") + "\n"
}

fn blocks(blocks: &[Block]) -> String {
    joined(blocks.iter().map(block), "\n\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Verdict(banner) => verdict(banner),
        Block::Heading(title) => format!("### {}", escaped(title)),
        Block::Answer { question, answers } => {
            let answers = answers.iter().map(|answer| format!("- {}", prose(answer)));
            joined([prose(question), joined(answers, "\n")], "\n\n")
        }
        Block::Headline(text) => format!("**{}**", escaped(text)),
        Block::Text(text) | Block::Aside(text) => escaped(text),
        Block::Facts(list) => facts("", list, escaped),
        Block::Findings(notices) => joined(notices.iter().map(notice), "\n"),
        Block::List(items) => joined(items.iter().map(|it| format!("- {}", escaped(it))), "\n"),
        Block::Settings(engines) => {
            let cards = engines
                .iter()
                .flat_map(|it| it.cards.iter().map(|each| card(it.title, each)));
            joined(cards, "\n\n")
        }
        Block::Command(words) => fenced(&[words.join(" ")]),
        Block::Table(table) | Block::ChartedTable { table, .. } => self::table(table),
        Block::Chart(_) => String::new(),
        // The title is inside HTML, where Markdown's escapes mean nothing.
        Block::Fold { title, blocks, .. } => format!(
            "<details><summary>{}</summary>\n\n{}\n\n</details>",
            minijinja::HtmlEscape(&one_line(title)),
            self::blocks(blocks)
        ),
    }
}

fn verdict(banner: &Banner) -> String {
    let tiles = banner.tiles.iter().map(|tile| {
        let text = joined([&tile.value, &tile.detail], " — ");
        format!("- **{}:** {}", tile.label, escaped(&text))
    });
    let safety = banner.lead();
    joined(
        [
            format!("**{safety}:** {}", prose(&banner.sentence)),
            prose(&banner.more),
            joined(tiles, "\n"),
        ],
        "\n\n",
    )
}

fn facts(indent: &str, facts: &[Fact], show: fn(&str) -> String) -> String {
    let line = |fact: &Fact| {
        format!(
            "{indent}- **{}:** {}",
            escaped(&fact.label),
            show(&fact.text)
        )
    };
    joined(facts.iter().map(line), "\n")
}

fn notice(notice: &Notice) -> String {
    let severity = capitalised(severity_name(notice.severity));
    let head = format!("- **{severity}:** {}", prose(&notice.message));
    joined([head, facts("  ", &notice.facts, prose)], "\n")
}

fn card(engine: &str, card: &Card) -> String {
    let title = joined([engine, &card.title], " on ");
    let head = format!("**{}:** {}", escaped(&title), prose(&card.summary));
    match card.lines.as_slice() {
        [] => head,
        lines => format!("{head}\n\n{}", fenced(lines)),
    }
}

fn table(table: &Table) -> String {
    let row = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let columns = table.columns.iter();
    let rules = columns
        .clone()
        .map(|column| if column.numeric { "--:" } else { ":--" });
    let mut rows = vec![
        row(columns.map(|column| escaped(&column.title)).collect()),
        row(rules.map(str::to_owned).collect()),
    ];
    for group in &table.groups {
        if !group.title.is_empty() {
            let mut cells = vec![String::new(); table.columns.len()];
            cells[0] = format!("**{}**", escaped(&group.title));
            rows.push(row(cells));
        }
        rows.extend(
            group
                .rows
                .iter()
                .map(|entries| row(entries.iter().map(entry).collect())),
        );
    }
    let caption = match table.caption.as_str() {
        "" => String::new(),
        caption => format!("**{}**", escaped(caption)),
    };
    let notes = (1..)
        .zip(&table.notes)
        .map(|(number, note)| format!("{number}. {}", prose(note)));
    joined(
        [
            caption,
            rows.join("\n"),
            joined(notes, "\n"),
            escaped(&table.key),
        ],
        "\n\n",
    )
}

fn entry(entry: &Entry) -> String {
    let symbol = match entry.tone {
        Tone::Yes => "✓",
        Tone::Partial => "◐",
        Tone::No | Tone::Danger => "✗",
        Tone::Unknown => "?",
        Tone::Warning => "⚠",
        Tone::Best => "★",
        _ => "",
    };
    let text = joined(
        [symbol, &escaped(&entry.text), &escaped(&entry.note_marks())],
        " ",
    );
    joined([text, escaped(&entry.detail)], "<br>")
}

/// A code block whose fence is longer than any run of backticks inside it.
fn fenced(lines: &[String]) -> String {
    let body = joined(lines.iter().map(|line| one_line(line)), "\n");
    let longest = body.split(|letter| letter != '`').map(str::len).max();
    let fence = "`".repeat(longest.unwrap_or(0).max(2) + 1);
    format!("{fence}\n{body}\n{fence}")
}

/// Like `escaped`, but what stands between backticks is code.
fn prose(text: &str) -> String {
    let text = one_line(text);
    let piece = |(is_code, piece)| {
        if is_code {
            format!("`{piece}`")
        } else {
            inline(piece)
        }
    };
    opening_no_block(code_spans(text.trim()).into_iter().map(piece).collect())
}

/// Text that stays text wherever it is put, on one line.
fn escaped(text: &str) -> String {
    opening_no_block(inline(one_line(text).trim()))
}

fn inline(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for (at, letter) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + letter.len_utf8()..]);
        match letter {
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '&' => safe += "&amp;",
            // Inside a word an underscore is no emphasis, and most names here have one.
            '_' if before.ends_with(char::is_alphanumeric)
                && after.starts_with(char::is_alphanumeric) =>
            {
                safe.push('_')
            }
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '@' => {
                safe.extend(['\\', letter])
            }
            // These two would make a link.
            ':' if after.starts_with("//") => safe += "\\:",
            '.' if before.ends_with("www") => safe += "\\.",
            _ => safe.push(letter),
        }
    }
    safe
}

/// Keeps the start of a line from being read as a list or a rule.
fn opening_no_block(mut line: String) -> String {
    let rest = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let digits = line.len() - rest.len();
    let numbers_a_list = digits > 0
        && rest.starts_with(['.', ')'])
        && (rest.len() == 1 || rest[1..].starts_with(' '));
    if numbers_a_list || line.starts_with(['-', '+', '=']) {
        line.insert(digits, '\\');
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped_and_ordinary_text_is_not() {
        for (text, expected) in [
            ("open_datasync 1.02× (tied)", "open_datasync 1.02× (tied)"),
            ("a|b\n# <i>", r"a\|b \# &lt;i&gt;"),
            ("![x](http://y) _z_", r"!\[x\](http\://y) \_z\_"),
            ("    - item", r"\- item"),
            ("12. item", r"12\. item"),
        ] {
            assert_eq!(escaped(text), expected);
        }
    }

    #[test]
    fn backticks_cannot_close_a_span_or_a_fence_early() {
        assert_eq!(prose("try `a <b>` or <c>"), "try `a <b>` or &lt;c&gt;");
        assert_eq!(prose("`a` ` <b>"), r"\`a\` \` &lt;b&gt;");
        assert_eq!(fenced(&["a\n````".to_owned()]), "`````\na ````\n`````");
    }
}
