//! Reading and writing `result.json`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::error::Category;

use super::{FORMAT, MAX_CELLS, Record};

use crate::support::failure::{Failure, Result};
use crate::support::file_kind::FileKind;
use crate::support::input;
use crate::support::units::{self, MIB};

pub(crate) const RECORD_FILE: &str = "result.json";
pub(crate) const MAX_RECORD_BYTES: u64 = 64 * MIB;
const MAX_RECORDS: usize = 200;

impl Record {
    /// Reads a record, given its file or the directory that holds it, or the JSON of `configure`.
    pub fn load(path: &Path) -> Result<Record> {
        let file = if path.is_dir() {
            path.join(RECORD_FILE)
        } else {
            path.to_owned()
        };
        let text = input::read_text(&file, "record", MAX_RECORD_BYTES)?;
        Record::parse(&text, &file.display().to_string())
    }

    pub fn load_all(paths: &[PathBuf]) -> Result<Vec<Record>> {
        if paths.len() > MAX_RECORDS {
            return Err(
                Failure::input(format!("cannot merge {} records", paths.len()))
                    .why(format!("the limit is {MAX_RECORDS}"))
                    .remedy("merge them in groups"),
            );
        }
        paths.iter().map(|path| Record::load(path)).collect()
    }

    pub fn parse(text: &str, origin: &str) -> Result<Record> {
        let failure = match Record::parse_strictly(text, origin) {
            Ok(record) => return Ok(record),
            Err(failure) => failure,
        };
        Err(match FileKind::of(text) {
            Some(FileKind::Answers) if text.trim_start().starts_with('{') => {
                match serde_json::from_str(text) {
                    Ok(build) => {
                        let mut record = Record::of_platform(build);
                        return record.remove_secrets().map(|()| record);
                    }
                    Err(error) => failure
                        .why(format!("it is `configure`'s JSON, with a mistake: {error}"))
                        .remedy("make it again with `syncprobe configure --format json`"),
                }
            }
            Some(FileKind::Record) => failure,
            Some(kind) => kind.in_place_of("a record", failure),
            None if is_foreign_json(text) && !is_newer(text) => {
                failure.why("it is JSON, but not syncprobe's")
            }
            None => failure,
        })
    }

    fn parse_strictly(text: &str, origin: &str) -> Result<Record> {
        #[derive(Deserialize)]
        struct Outline {
            cells: Vec<IgnoredAny>,
        }
        let refuse = |why: String| {
            Failure::input(format!("cannot read the record {origin}"))
                .why(why)
                .remedy("give a result.json as `syncprobe run` wrote it, or copy it again")
        };
        let explain = |error: serde_json::Error| {
            refuse(match error.classify() {
                Category::Eof if text.trim().is_empty() => "it is empty".to_owned(),
                Category::Eof => format!("it is cut short at line {}", error.line()),
                _ if text.trim_start().starts_with('{') => format!("it is damaged: {error}"),
                _ => "it is not JSON".to_owned(),
            })
        };
        let Version { format } = serde_json::from_str(text).map_err(explain)?;
        if format > u64::from(FORMAT) {
            return Err(refuse(format!(
                "it has the newer format {format}, and this syncprobe reads up to format {FORMAT}"
            ))
            .remedy("upgrade syncprobe"));
        }
        let outline: Outline = serde_json::from_str(text).map_err(explain)?;
        if outline.cells.len() > MAX_CELLS {
            let limit = units::count(MAX_CELLS as u64);
            return Err(refuse(format!(
                "it is over the limit of {limit} cases in `cells`"
            )));
        }
        let mut record: Record = serde_json::from_str(text).map_err(|error| {
            // A name that decides a verdict cannot be guessed at, but it is no damage either.
            let message = error.to_string();
            if message.starts_with("unknown variant") || message.contains("untagged enum Value") {
                refuse(format!(
                    "it uses a value that only a newer syncprobe knows: {message}"
                ))
                .remedy("upgrade syncprobe")
            } else {
                explain(error)
            }
        })?;
        record.work_out_kinds();
        record
            .make_ready()
            .map_err(|why| refuse(format!("it is damaged: {why}")))?;
        Ok(record)
    }

    fn make_ready(&mut self) -> Result<(), String> {
        self.validate()?;
        self.remove_secrets()
            .map_err(|failure| failure.in_one_line())?;
        // Cells are looked up by these names. One that is not a method's is a newer release's.
        for name in (self.verdict.method.iter_mut()).chain([&mut self.build.default_method]) {
            if let Ok(method) = name.parse::<crate::Method>() {
                *name = method.to_string();
            }
        }
        for cell in &mut self.cells {
            // An axis that is newer than the record had its usual value then.
            cell.params = cell.workload.descriptor().completed(&cell.params);
        }
        let mut linked = self.links.iter_mut().filter_map(|it| it.record.as_mut());
        linked.try_for_each(|record| record.make_ready())
    }

    /// What the rest of the program relies on, beyond the types.
    fn validate(&self) -> Result<(), String> {
        if self.format == 0 {
            return Err("there is no format 0".to_owned());
        }
        let mut indices = self
            .comparisons
            .iter()
            .flat_map(|pair| [pair.cell, pair.baseline]);
        if let Some(index) = indices.find(|&index| index >= self.cells.len()) {
            return Err(format!(
                "a comparison names `cells[{index}]`, which is not there"
            ));
        }
        let ordered = |cell: &super::Cell| cell.samples.is_sorted_by(|a, b| a.round < b.round);
        match self.cells.iter().position(|cell| !ordered(cell)) {
            Some(index) => Err(format!("the rounds of `cells[{index}]` are out of order")),
            None => Ok(()),
        }
    }

    pub fn to_json(&self) -> String {
        super::layout::to_json(self)
    }
}

#[derive(Deserialize)]
struct Version {
    format: u64,
}

fn is_newer(text: &str) -> bool {
    serde_json::from_str(text).is_ok_and(|Version { format }| format > u64::from(FORMAT))
}

/// Whether it is JSON with nothing of a record about it.
fn is_foreign_json(text: &str) -> bool {
    let keys: BTreeMap<String, IgnoredAny> = serde_json::from_str(text).unwrap_or_default();
    let is_ours = ["cells", "verdict", "build", "capabilities"].map(|key| keys.contains_key(key));
    serde_json::from_str::<IgnoredAny>(text).is_ok() && !is_ours.contains(&true)
}

/// The JSON Schema of a record. A test derives it from the types, which spares users that build.
pub(crate) const SCHEMA: &str = include_str!("../../../docs/result.schema.json");

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::Value;

    const SAMPLE: &str = include_str!("../../../tests/samples/record-1.json");

    fn refusal(text: &str) -> String {
        let message = Record::parse(text, "r.json").unwrap_err().to_string();
        message.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Later releases may add fields, but lose none.
    fn holds(new: &Value, old: &Value) -> bool {
        match (new, old) {
            (Value::Object(new), Value::Object(old)) => old
                .iter()
                .all(|(key, old)| new.get(key).is_some_and(|new| holds(new, old))),
            (Value::Array(new), Value::Array(old)) => {
                new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
            }
            _ => new == old,
        }
    }

    #[test]
    fn a_record_of_format_1_opens_whole() {
        let again = Record::parse(SAMPLE, "sample").unwrap().to_json();
        assert!(holds(
            &serde_json::from_str(&again).unwrap(),
            &serde_json::from_str(SAMPLE).unwrap()
        ));
    }

    #[test]
    fn the_schema_is_that_of_the_types() {
        let derived = format!("{:#}\n", schemars::schema_for!(Record).as_value());
        crate::support::testing::assert_up_to_date("docs/result.schema.json", SCHEMA, &derived);
    }

    #[test]
    fn a_newer_format_is_told_from_damage() {
        assert!(refusal(r#"{"format": 2, "cells": {"new": "shape"}}"#).contains("newer format 2"));
        assert!(refusal(r#"{"format": 1, "cells": []}"#).contains("damaged"));
        assert!(
            refusal(&format!(
                r#"{{"format": 1, "cells": [{}0]}}"#,
                "0,".repeat(10_000)
            ))
            .contains("limit of 10,000")
        );
        assert!(
            refusal(&format!(r#"{{"format": 1, "run": {}"#, "[".repeat(100_000)))
                .contains("r.json")
        );
    }

    #[test]
    fn names_from_a_newer_release_open_whole_or_are_called_newer() {
        let changed = |changes: &[(&str, &str)]| {
            let mut record: Value = serde_json::from_str(SAMPLE).unwrap();
            for &(place, name) in changes {
                *record.pointer_mut(place).unwrap() = name.into();
            }
            record
        };
        let newer = changed(&[
            ("/verdict/method", "newer_sync"),
            ("/build/default_method", "newer_sync"),
            ("/cells/0/params/method", "newer_sync"),
            ("/cells/1/workload", "newer_workload"),
            ("/run/ended", "paced"),
        ]);
        let again = Record::parse(&newer.to_string(), "r.json")
            .unwrap()
            .to_json();
        assert!(holds(&serde_json::from_str(&again).unwrap(), &newer));
        for place in ["/verdict/safety", "/cells/0/status", "/cells/0/durability"] {
            let message = refusal(&changed(&[(place, "novel")]).to_string());
            assert!(
                message.contains("newer") && !message.contains("damaged"),
                "{message}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn a_record_cut_anywhere_says_so(cut in 1..SAMPLE.trim_end().len()) {
            let why = input::decode(&SAMPLE.as_bytes()[..cut]).map_or_else(|why| why, |text| refusal(&text));
            prop_assert!(why.contains("cut short"), "{why}");
        }
    }
}
