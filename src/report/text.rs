//! Plain text, for a terminal or a mailing list.

use textwrap::core::display_width;

use super::page::{Banner, Block, Card, Fact, Notice, Page, severity_name};
use super::text_table;
use super::wording::joined;
use crate::support::text::wrap;

const GUTTER: &str = "  ";
const WIDEST_LABEL: usize = 20;

pub(super) fn page(page: &Page, width: usize) -> String {
    let title = underlined(&format!("syncprobe: {}", page.title), '=', width);
    let byline = wrap("", &page.byline.join(", "), width);
    let mut parts = vec![title + &byline, blocks(&page.opening, width)];
    for section in &page.sections {
        parts.push(format!("\n{}", underlined(&section.title, '-', width)));
        parts.push(blocks(&section.blocks, width));
    }
    joined(parts, "\n")
}

pub(super) fn blocks<'a>(blocks: impl IntoIterator<Item = &'a Block>, width: usize) -> String {
    let (mut text, mut follows_findings) = (String::new(), false);
    for each in blocks {
        let (drawn, is_findings) = (block(each, width), matches!(each, Block::Findings(_)));
        if drawn.is_empty() {
            continue;
        }
        if !(text.is_empty() || follows_findings && is_findings) {
            text.push('\n');
        }
        (text, follows_findings) = (text + &drawn, is_findings);
    }
    text
}

fn block(block: &Block, width: usize) -> String {
    match block {
        Block::Verdict(banner) => verdict(banner, width),
        Block::Heading(title) => wrap("", &format!("{title}:"), width),
        Block::Answer { question, answers } => {
            let answers = answers.iter().map(|answer| wrap("* ", answer, width));
            joined([wrap("", question, width), answers.collect()], "\n")
        }
        Block::Headline(text) | Block::Text(text) | Block::Aside(text) => wrap("", text, width),
        Block::Facts(list) => facts("", list, width),
        Block::Findings(notices) => notices.iter().map(|each| notice(each, width)).collect(),
        Block::List(items) => items.iter().map(|item| wrap("* ", item, width)).collect(),
        Block::Settings(engines) => {
            let cards = engines
                .iter()
                .flat_map(|it| it.cards.iter().map(|each| card(it.title, each, width)));
            joined(cards, "\n")
        }
        Block::Command(words) => command(words, width),
        Block::ChartedTable { table, .. } => text_table::table(table, width),
        Block::Table(table) if !table.is_overview => text_table::table(table, width),
        Block::Table(_) | Block::Chart(_) => String::new(),
        Block::Fold { title, blocks, .. } => match self::blocks(blocks, width) {
            nothing if nothing.is_empty() => nothing,
            body => wrap("", &format!("{title}:"), width) + "\n" + &body,
        },
    }
}

fn ended(line: &str) -> String {
    format!("{}\n", line.trim_end())
}

fn padding(text: &str, width: usize) -> String {
    " ".repeat(width.saturating_sub(display_width(text)))
}

fn underlined(title: &str, rule: char, width: usize) -> String {
    let title = wrap("", title, width);
    let longest = title.lines().map(display_width).max().unwrap_or(0);
    title + &ended(&rule.to_string().repeat(longest))
}

fn verdict(banner: &Banner, width: usize) -> String {
    let lead = format!("{}: ", banner.lead());
    let tiles = banner.tiles.iter().map(|tile| Fact {
        label: tile.label.clone(),
        text: match tile.detail.as_str() {
            "" => tile.value.clone(),
            detail => format!("{} ({detail})", tile.value),
        },
    });
    wrap(&lead, &joined([&banner.sentence, &banner.more], " "), width)
        + &facts(GUTTER, &tiles.collect::<Vec<_>>(), width)
}

fn facts(indent: &str, facts: &[Fact], width: usize) -> String {
    let label = |fact: &Fact| {
        let wrapped = wrap("", &fact.label, WIDEST_LABEL);
        format!("{}: ", wrapped.lines().next().unwrap_or_default())
    };
    let widest = facts
        .iter()
        .map(|fact| display_width(&label(fact)))
        .max()
        .unwrap_or(0);
    let line = |fact: &Fact| {
        let label = label(fact);
        wrap(
            &format!("{indent}{label}{}", padding(&label, widest)),
            &fact.text,
            width,
        )
    };
    facts.iter().map(line).collect()
}

fn notice(notice: &Notice, width: usize) -> String {
    let lead = format!("{}: ", severity_name(notice.severity));
    wrap(&lead, &notice.message, width) + &facts(GUTTER, &notice.facts, width)
}

fn card(engine: &str, card: &Card, width: usize) -> String {
    let lines = card.lines.iter().map(|line| wrap("    ", line, width));
    wrap(
        "",
        &format!(
            "{}: {}",
            joined([engine, &card.title], " on "),
            card.summary
        ),
        width,
    ) + &lines.collect::<String>()
}

/// Broken only between words, so that it can still be pasted into a shell.
fn command(words: &[String], width: usize) -> String {
    let mut done = String::new();
    let mut line = " ".to_owned();
    for word in words {
        if !line.trim().is_empty() && display_width(&line) + display_width(word) + 3 > width {
            done += &format!("{line} \\\n");
            line = "   ".to_owned();
        }
        line += &format!(" {word}");
    }
    done + &ended(&line)
}
