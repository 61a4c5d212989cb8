//! A table, in a form that HTML, Markdown and plain text can all show.

use std::collections::HashMap;

use serde::Serialize;

#[derive(Clone, Default, Serialize)]
pub(super) struct Table {
    pub caption: String,
    /// The first holds the rows' names.
    pub columns: Vec<Column>,
    pub groups: Vec<Group>,
    /// Numbered from one.
    pub notes: Vec<String>,
    /// How to read it.
    pub key: String,
    /// Its figures all stand in another table, so plain text leaves it out.
    pub is_overview: bool,
    /// Every entry is a tile, as in a heat map.
    pub tiled: bool,
    /// On a narrow screen each row becomes a list, so that no column is out of sight.
    pub stacks: bool,
    #[serde(skip)]
    note_numbers: HashMap<String, usize>,
}

#[derive(Clone, Serialize)]
pub(super) struct Column {
    pub title: String,
    pub numeric: bool,
}

#[derive(Clone, Default, Serialize)]
pub(super) struct Group {
    /// May be empty.
    pub title: String,
    /// Its rows are not durable.
    pub apart: bool,
    pub rows: Vec<Vec<Entry>>,
}

#[derive(Clone, Default, Serialize)]
pub(super) struct Entry {
    pub text: String,
    /// Smaller, beside or below the text.
    pub detail: String,
    pub tone: Tone,
    pub notes: Vec<usize>,
}

/// Colour and symbol. The text must carry the meaning without them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Tone {
    #[default]
    Plain,
    /// A name from a program or a manual.
    Name,
    Yes,
    Partial,
    No,
    Unknown,
    Warning,
    Danger,
    /// Not durable, so outside the comparison.
    Apart,
    /// The matrix did not ask for it.
    NotAsked,
    NotMeasured,
    Best,
    Faster,
    /// Not clearly different from the baseline.
    Level,
    Slow,
    Slower,
    Slowest,
}

impl Tone {
    /// For a time that is `multiple` times the baseline's.
    pub fn heat(multiple: f64) -> Tone {
        match multiple {
            ..1.15 => Tone::Level,
            ..1.6 => Tone::Slow,
            ..3.0 => Tone::Slower,
            _ => Tone::Slowest,
        }
    }
}

impl Column {
    pub fn words(title: impl ToString) -> Self {
        Column {
            title: title.to_string(),
            numeric: false,
        }
    }

    pub fn figures(title: impl ToString) -> Self {
        Column {
            numeric: true,
            ..Column::words(title)
        }
    }
}

impl Entry {
    pub fn new(text: impl ToString) -> Self {
        Entry::toned(Tone::Plain, text)
    }

    pub fn toned(tone: Tone, text: impl ToString) -> Self {
        Entry {
            text: text.to_string(),
            tone,
            ..Entry::default()
        }
    }

    /// Blank when there is no text.
    pub fn maybe(text: Option<String>) -> Self {
        Entry::new(text.unwrap_or_default())
    }

    pub fn detail(mut self, detail: impl ToString) -> Self {
        self.detail = detail.to_string();
        self
    }

    /// Such as `[1,3]`. Empty when there are no notes.
    pub fn note_marks(&self) -> String {
        let numbers: Vec<String> = self.notes.iter().map(usize::to_string).collect();
        if numbers.is_empty() {
            return String::new();
        }
        format!("[{}]", numbers.join(","))
    }
}

impl Table {
    pub fn new(caption: impl ToString, columns: impl IntoIterator<Item = Column>) -> Self {
        Table {
            caption: caption.to_string(),
            columns: columns.into_iter().collect(),
            ..Table::default()
        }
    }

    pub fn tiled(mut self) -> Self {
        self.tiled = true;
        self
    }

    pub fn stacking(mut self) -> Self {
        self.stacks = true;
        self
    }

    /// Later rows go under this title.
    pub fn group(&mut self, title: impl ToString, apart: bool) {
        self.groups.push(Group {
            title: title.to_string(),
            apart,
            rows: Vec::new(),
        });
    }

    pub fn row(&mut self, entries: impl IntoIterator<Item = Entry>) {
        if self.groups.is_empty() {
            self.group("", false);
        }
        if let Some(group) = self.groups.last_mut() {
            group.rows.push(entries.into_iter().collect());
        }
    }

    /// `entry`, pointing at these notes. Equal notes share a number.
    pub fn noted(&mut self, mut entry: Entry, notes: impl IntoIterator<Item: ToString>) -> Entry {
        for note in notes {
            let number = self.note_numbers.entry(note.to_string());
            entry.notes.push(*number.or_insert_with_key(|note| {
                self.notes.push(note.clone());
                self.notes.len()
            }));
        }
        entry
    }

    pub fn rows(&self) -> impl Iterator<Item = &Vec<Entry>> {
        self.groups.iter().flat_map(|group| &group.rows)
    }

    pub fn is_empty(&self) -> bool {
        self.rows().next().is_none()
    }

    /// The same table with only the columns at these places.
    pub fn only(&self, places: &[usize]) -> Table {
        fn pick<T: Clone>(items: &[T], places: &[usize]) -> Vec<T> {
            places.iter().map(|&place| items[place].clone()).collect()
        }
        let groups = self.groups.iter().map(|group| Group {
            title: group.title.clone(),
            apart: group.apart,
            rows: group.rows.iter().map(|row| pick(row, places)).collect(),
        });
        Table {
            columns: pick(&self.columns, places),
            groups: groups.collect(),
            notes: self.notes.clone(),
            key: self.key.clone(),
            is_overview: self.is_overview,
            tiled: self.tiled,
            stacks: self.stacks,
            ..Table::new(&self.caption, [])
        }
    }

    pub fn without_blank_columns(&self) -> Table {
        let used =
            |&place: &usize| place == 0 || self.rows().any(|row| !row[place].text.is_empty());
        self.only(&(0..self.columns.len()).filter(used).collect::<Vec<_>>())
    }
}
