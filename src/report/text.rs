//! Plain text, for a terminal or a mailing list.

use textwrap::core::display_width;

use super::page::{Banner, Block, Card, Fact, Notice, Page, severity_name};
use super::table::{Entry, Table};
use super::wording::joined;
use crate::support::text::one_line;

const GUTTER: &str = "  ";
/// A column of prose is not squeezed below this.
const NARROWEST_PROSE: usize = 18;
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

pub(super) fn blocks(blocks: &[Block], width: usize) -> String {
    joined(blocks.iter().map(|each| block(each, width)), "\n")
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
        Block::Settings(cards) => joined(cards.iter().map(|each| card(each, width)), "\n"),
        Block::Command(words) => command(words, width),
        Block::Table(table) if !table.is_overview => self::table(table, width),
        Block::Table(_) | Block::Chart(_) => String::new(),
        Block::Fold { title, blocks, .. } => match self::blocks(blocks, width) {
            nothing if nothing.is_empty() => nothing,
            body => wrap("", &format!("{title}:"), width) + "\n" + &body,
        },
    }
}

/// The lines of `text`. A word longer than the width is broken, since no line may be wider.
fn lines(text: &str, width: usize) -> Vec<String> {
    let options =
        textwrap::Options::new(width.max(2)).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let text = one_line(text);
    textwrap::wrap(&text, options)
        .into_iter()
        .map(Into::into)
        .collect()
}

/// `text` after `lead`, with later lines indented to match. Empty if there is no text.
fn wrap(lead: &str, text: &str, width: usize) -> String {
    if text.is_empty() {
        return String::new();
    }
    let indent = " ".repeat(display_width(lead));
    let leads = [lead].into_iter().chain(std::iter::repeat(indent.as_str()));
    let body = lines(text, width.saturating_sub(indent.len()));
    leads
        .zip(body)
        .map(|(lead, line)| ended(&format!("{lead}{line}")))
        .collect()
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
        label: tile.label.to_owned(),
        text: match tile.detail.as_str() {
            "" => tile.value.clone(),
            detail => format!("{} ({detail})", tile.value),
        },
    });
    wrap(&lead, &banner.sentence, width) + &facts(GUTTER, &tiles.collect::<Vec<_>>(), width)
}

fn facts(indent: &str, facts: &[Fact], width: usize) -> String {
    let label = |fact: &Fact| lines(&fact.label, WIDEST_LABEL).swap_remove(0) + ": ";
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

fn card(card: &Card, width: usize) -> String {
    let lines = card.lines.iter().map(|line| wrap("    ", line, width));
    wrap("", &format!("{}: {}", card.title, card.summary), width) + &lines.collect::<String>()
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

fn entry_text(entry: &Entry) -> String {
    let detail = match entry.detail.as_str() {
        "" => String::new(),
        detail => format!("({detail})"),
    };
    joined([&entry.text, &detail, &entry.note_marks()], " ")
}

/// A table too wide for the page becomes several, each with the rows' names.
fn table(table: &Table, width: usize) -> String {
    let needs: Vec<Need> = (0..table.columns.len())
        .map(|place| Need::of(table, place, width))
        .collect();
    let mut parts: Vec<Vec<usize>> = vec![vec![0]];
    for place in 1..needs.len() {
        let last = parts.len() - 1;
        let used: usize = parts[last]
            .iter()
            .map(|&at| needs[at].least + GUTTER.len())
            .sum();
        if parts[last].len() > 1 && used + needs[place].least > width {
            parts.push(vec![0, place]);
        } else {
            parts[last].push(place);
        }
    }
    let grids = parts.iter().map(|places| {
        let widths = share(
            &places.iter().map(|&place| needs[place]).collect::<Vec<_>>(),
            width,
        );
        grid(&table.only(places), &widths, width)
    });
    let notes = (1..)
        .zip(&table.notes)
        .map(|(number, note)| wrap(&format!("[{number}] "), note, width));
    let body = wrap("", &table.caption, width) + &joined(grids, "\n");
    joined([body, notes.collect(), wrap("", &table.key, width)], "\n")
}

/// The widths between which a column may be.
#[derive(Clone, Copy)]
struct Need {
    least: usize,
    most: usize,
}

impl Need {
    fn of(table: &Table, place: usize, width: usize) -> Need {
        let column = &table.columns[place];
        let longest_word = |text: &str| {
            text.split_whitespace()
                .map(display_width)
                .max()
                .unwrap_or(0)
        };
        let title = one_line(&column.title);
        let mut need = Need {
            least: longest_word(&title),
            most: display_width(&title),
        };
        for entry in table.rows().map(|row| &row[place]) {
            let text = entry_text(entry);
            let whole = display_width(&one_line(&text));
            let unbroken = column.numeric && !table.tiled && entry.detail.is_empty();
            let least = if unbroken {
                whole
            } else {
                longest_word(&text).max(whole.min(NARROWEST_PROSE))
            };
            need.least = need.least.max(least);
            need.most = need.most.max(whole);
        }
        // The names and any one other column must fit together.
        let names = width / 3;
        need.least = need.least.min(if place == 0 {
            names
        } else {
            width - names - GUTTER.len()
        });
        need
    }
}

/// Gives out the room that is left to the columns that are nearest to needing no more.
fn share(needs: &[Need], width: usize) -> Vec<usize> {
    let mut widths: Vec<usize> = needs.iter().map(|need| need.least).collect();
    let used = widths.iter().sum::<usize>() + GUTTER.len() * (needs.len() - 1);
    for _ in used..width {
        let wanting = (0..needs.len()).filter(|&place| widths[place] < needs[place].most);
        if let Some(place) = wanting.min_by_key(|&place| widths[place]) {
            widths[place] += 1;
        }
    }
    widths
}

fn grid(table: &Table, widths: &[usize], width: usize) -> String {
    let row = |texts: Vec<Vec<String>>| -> String {
        let height = texts.iter().map(Vec::len).max().unwrap_or(0);
        let line =
            |index: usize| {
                let cells = texts.iter().zip(widths).zip(&table.columns).map(
                    |((lines, &width), column)| {
                        let text = lines.get(index).map_or("", String::as_str);
                        let padding = padding(text, width);
                        if column.numeric {
                            padding + text
                        } else {
                            text.to_owned() + &padding
                        }
                    },
                );
                ended(&cells.collect::<Vec<_>>().join(GUTTER))
            };
        (0..height).map(line).collect()
    };
    let entry_lines = |(entry, &width): (&Entry, &usize)| lines(&entry_text(entry), width);
    let titles = table
        .columns
        .iter()
        .zip(widths)
        .map(|(column, &width)| lines(&column.title, width));
    let mut text = row(titles.collect());
    text += &row(widths
        .iter()
        .map(|&width| vec!["-".repeat(width)])
        .collect());
    for group in &table.groups {
        if !group.title.is_empty() {
            text += &wrap("", &format!("[{}]", group.title), width);
        }
        let has_text =
            |entries: &&Vec<Entry>| entries[1..].iter().any(|entry| !entry.text.is_empty());
        for entries in group
            .rows
            .iter()
            .filter(|entries| !table.tiled || has_text(entries))
        {
            text += &row(entries.iter().zip(widths).map(entry_lines).collect());
        }
    }
    text
}
