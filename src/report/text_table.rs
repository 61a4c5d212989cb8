//! A table as plain text.

use comfy_table::{
    CellAlignment, ColumnConstraint, ContentLineStyle, LineStyle, TableStyle, Width,
};
use textwrap::core::display_width;

use super::table::{Entry, Table};
use super::wording::joined;
use crate::support::text::{one_line, wrap};

const GUTTER: usize = 2;
/// A column of prose is not squeezed below this.
const NARROWEST_PROSE: usize = 18;
/// Keeps a row for a group's title, which spans all columns. No other text has a control character.
const TITLE_GOES_HERE: &str = "\u{1}";

fn entry_text(entry: &Entry) -> String {
    let detail = match entry.detail.as_str() {
        "" => String::new(),
        detail => format!("({detail})"),
    };
    one_line(&joined([&entry.text, &detail, &entry.note_marks()], " "))
}

/// A table too wide for the page becomes several, each with the rows' names.
pub(super) fn table(table: &Table, width: usize) -> String {
    let least = |place: usize| least_width(table, place, width);
    let mut parts: Vec<Vec<usize>> = vec![vec![0]];
    for place in 1..table.columns.len() {
        let last = parts.len() - 1;
        let used: usize = parts[last].iter().map(|&at| least(at) + GUTTER).sum();
        if parts[last].len() > 1 && used + least(place) > width {
            parts.push(vec![0, place]);
        } else {
            parts[last].push(place);
        }
    }
    let grids = parts.iter().map(|places| grid(&table.only(places), width));
    let notes = (1..)
        .zip(&table.notes)
        .map(|(number, note)| wrap(&format!("[{number}] "), note, width));
    let body = wrap("", &table.caption, width) + &joined(grids, "\n");
    joined([body, notes.collect(), wrap("", &table.key, width)], "\n")
}

/// Enough that no word or figure is broken, but the names and any one other column fit together.
fn least_width(table: &Table, place: usize, width: usize) -> usize {
    let column = &table.columns[place];
    let longest_word = |text: &str| {
        text.split_whitespace()
            .map(display_width)
            .max()
            .unwrap_or(1)
    };
    let of_entry = |entry: &Entry| {
        let text = entry_text(entry);
        match column.numeric && !table.tiled && entry.detail.is_empty() {
            true => display_width(&text),
            false => longest_word(&text).max(display_width(&text).min(NARROWEST_PROSE)),
        }
    };
    let entries = table.rows().map(|row| of_entry(&row[place]));
    let least = entries.fold(longest_word(&one_line(&column.title)), usize::max);
    let names = width / 3;
    least.min(if place == 0 {
        names
    } else {
        width - names - GUTTER
    })
}

/// Gives out the room that is left to the narrowest columns that can use it. The crate's own way
/// of doing so wraps names that would fit.
fn widths(table: &Table, width: usize) -> Vec<usize> {
    let places = 0..table.columns.len();
    let most = Vec::from_iter(places.clone().map(|place| {
        let texts = table.rows().map(|row| entry_text(&row[place]));
        let texts = texts.chain([one_line(&table.columns[place].title)]);
        texts.map(|text| display_width(&text)).max().unwrap_or(0)
    }));
    let mut widths = Vec::from_iter(places.clone().map(|place| least_width(table, place, width)));
    let used = widths.iter().sum::<usize>() + GUTTER * (widths.len() - 1);
    for _ in used..width {
        let wanting = places.clone().filter(|&place| widths[place] < most[place]);
        if let Some(place) = wanting.min_by_key(|&place| widths[place]) {
            widths[place] += 1;
        }
    }
    widths
}

fn grid(table: &Table, width: usize) -> String {
    let mut grid = comfy_table::Table::new();
    grid.load_style(STYLE)
        .set_header(table.columns.iter().map(|column| one_line(&column.title)));
    let mut titles = Vec::new();
    for group in &table.groups {
        if !group.title.is_empty() {
            titles.push(wrap("", &format!("[{}]", group.title), width));
            grid.add_row([TITLE_GOES_HERE]);
        }
        let is_shown =
            |row: &&Vec<Entry>| !table.tiled || row[1..].iter().any(|it| !it.text.is_empty());
        for row in group.rows.iter().filter(is_shown) {
            grid.add_row(row.iter().map(entry_text));
        }
    }
    for (column, width) in grid.column_iter_mut().zip(widths(table, width)) {
        let place = column.index;
        let indent = u16::from(place > 0);
        let exactly = ColumnConstraint::Absolute(Width::Fixed(width as u16 + indent));
        column.set_padding((indent, 0)).set_constraint(exactly);
        if table.columns[place].numeric {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    let mut titles = titles.into_iter();
    let line = |line: String| match line.contains(TITLE_GOES_HERE) {
        true => titles.next().unwrap_or_default(),
        // The rule under the titles would run through their indent.
        false if line.starts_with('-') && line.chars().all(|it| "- ".contains(it)) => {
            line.replace(" -", "  ") + "\n"
        }
        false => format!("{}\n", line.trim_end()),
    };
    grid.lines().map(line).collect()
}

const STYLE: TableStyle = TableStyle::new()
    .header_lines(ContentLineStyle::none().junction(' '))
    .content_lines(ContentLineStyle::none().junction(' '))
    .header_separator(LineStyle::none().fill('-').junction(' '));
