//! From the text of a matrix file to its cells.

use std::collections::BTreeSet;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Matrix, Until};
use crate::Method;
use crate::model::axis::{AnyAxis, AxisValue, Domain, Value};
use crate::model::name::Named;
use crate::model::params::Params;
use crate::model::record::{Cell, MAX_CELLS};
use crate::model::workloads::Workload;
use crate::support::failure::{Failure, Result};
use crate::support::{input, names, units};

const MOST_ROUNDS: u64 = 1000;
const FORMAT: u64 = 1;
const TOP_KEYS: &[&str] = &[
    "format",
    "description",
    "time",
    "rounds",
    "until",
    "write_budget",
    "group",
];
/// Stands for this platform's default method.
const PLATFORM_DEFAULT: &str = "default";

type Node<'a> = Spanned<DeValue<'a>>;

struct Source<'a> {
    text: &'a str,
    origin: &'a str,
}

/// `origin` names the file in errors.
pub(crate) fn parse(text: &str, origin: &str) -> Result<Matrix> {
    let source = Source { text, origin };
    let table = DeTable::parse(text).map_err(|error| {
        source
            .error(error.span().map_or(0, |span| span.start), error.message())
            .remedy("a matrix is TOML, with names and sizes in straight quotes; `syncprobe matrix quick` prints one")
    })?;
    let table = table.get_ref();
    if let Some(format) = table.get("format") {
        let number = source.count(format, 1, u64::MAX)?;
        if number > FORMAT {
            let why = format!(
                "it has the newer format {number}, and this syncprobe reads format {FORMAT}"
            );
            return Err(source.at(format, why).remedy("upgrade syncprobe"));
        }
    }
    let mut matrix = Matrix::of(Vec::new());
    for (key, node) in table {
        match source.choose(
            key.span().start,
            key.get_ref(),
            TOP_KEYS,
            "a key outside a [[group]]",
        )? {
            "description" => matrix.description = source.word(node)?,
            "time" => {
                matrix.time = units::parse_duration(&source.word(node)?)
                    .map_err(|why| source.at(node, why).remedy("write, say, time = \"30s\""))?;
            }
            "rounds" => matrix.rounds = source.count(node, 1, MOST_ROUNDS)? as u32,
            "until" => matrix.until = source.until(node)?,
            "write_budget" => {
                matrix.write_budget = units::parse_size(&source.word(node)?).map_err(|why| {
                    source
                        .at(node, why)
                        .remedy("write, say, write_budget = \"1GiB\"")
                })?;
            }
            "group" => matrix.cells = source.groups(node)?,
            _ => {}
        }
    }
    if matrix.cells.is_empty() {
        return Err(source
            .error(0, "it has no [[group]], so there is nothing to measure")
            .remedy("`syncprobe matrix quick` prints a matrix to start from"));
    }
    Ok(matrix)
}

/// One value, or a list of them.
fn members<'a, 'text>(node: &'a Node<'text>) -> &'a [Node<'text>] {
    match node.get_ref() {
        DeValue::Array(list) => list,
        _ => std::slice::from_ref(node),
    }
}

fn named_value(name: &str) -> Value {
    Value::Name(name.to_owned())
}

/// Long enough to recognise, short enough for a message.
fn excerpt(text: &str) -> String {
    text.chars().take(40).collect()
}

impl Source<'_> {
    fn error(&self, offset: usize, why: impl std::fmt::Display) -> Failure {
        let line = input::line_of(self.text, offset);
        Failure::input(format!(
            "cannot use the matrix {}, line {line}",
            self.origin
        ))
        .why(why)
    }

    fn at(&self, node: &Node<'_>, why: impl std::fmt::Display) -> Failure {
        self.error(node.span().start, why)
    }

    fn until(&self, node: &Node<'_>) -> Result<Until> {
        let (word, valid) = (self.word(node)?, ["precise", "settled"]);
        Ok(
            match self.choose(node.span().start, &word, &valid, "a value of `until`")? {
                "precise" => Until::Precise,
                _ => Until::Settled,
            },
        )
    }

    fn groups(&self, node: &Node<'_>) -> Result<Vec<Cell>> {
        let (mut cells, mut seen, mut listed) = (Vec::new(), BTreeSet::new(), 0usize);
        for group in members(node) {
            let (workload, lists) = self.group(group)?;
            let size = lists.iter().fold(1usize, |size, (_, values)| {
                size.saturating_mul(values.len())
            });
            listed = listed.saturating_add(size);
            if listed > MAX_CELLS {
                let limit = units::count(MAX_CELLS as u64);
                return Err(self
                    .at(
                        group,
                        format!("with this group it is over the limit of {limit} cases"),
                    )
                    .remedy(
                        "a group measures every combination of its lists: shorten them, or split the run",
                    ));
            }
            let new = cross_product(&lists)
                .into_iter()
                .filter(|params| seen.insert((workload.name(), params.clone())));
            cells.extend(new.map(|params| Cell::new(workload, params)));
        }
        Ok(cells)
    }

    fn group(&self, group: &Node<'_>) -> Result<(Workload, Vec<AxisValues>)> {
        let DeValue::Table(table) = group.get_ref() else {
            return Err(self
                .at(group, "`group` is not a table")
                .remedy("start each group with [[group]]"));
        };
        let workloads: Vec<&str> = Workload::IN_MATRICES
            .iter()
            .map(|workload| workload.name())
            .collect();
        let named = table
            .iter()
            .find(|(key, _)| names::fold(key.get_ref()) == "workload");
        let name = match named {
            Some((_, node)) => self.choose(
                node.span().start,
                &self.word(node)?,
                &workloads,
                "a workload",
            )?,
            None => workloads[0],
        };
        let workload = Workload::from_name(name).expect("it was chosen among their names");
        let axes = workload.descriptor().axes;
        let keys: Vec<&str> = axes
            .iter()
            .map(|axis| axis.name)
            .chain(["workload"])
            .collect();
        let mut given: Vec<Option<Vec<Value>>> = vec![None; axes.len()];
        for (key, node) in table {
            let what = format!("a key of the {workload} workload");
            let name = self.choose(key.span().start, key.get_ref(), &keys, &what)?;
            if let Some(place) = axes.iter().position(|axis| axis.name == name)
                && given[place]
                    .replace(self.values(&axes[place], node)?)
                    .is_some()
            {
                return Err(self
                    .at(node, format!("`{name}` is given twice"))
                    .remedy("put its values in one list"));
            }
        }
        let lists = axes
            .iter()
            .zip(given)
            .enumerate()
            .map(|(place, (axis, given))| {
                let left_out = || match place {
                    0 => axis.every_name().into_iter().map(named_value).collect(),
                    _ => axis.usual().into_iter().collect(),
                };
                (axis.name, given.unwrap_or_else(left_out))
            });
        Ok((workload, lists.collect()))
    }

    fn values(&self, axis: &AnyAxis, node: &Node<'_>) -> Result<Vec<Value>> {
        if members(node).is_empty() {
            return Err(self
                .at(
                    node,
                    format!(
                        "`{}` is an empty list, so the group has nothing to measure",
                        axis.name
                    ),
                )
                .remedy("give it a value, or leave the key out"));
        }
        members(node)
            .iter()
            .map(|member| self.value(axis, member))
            .collect()
    }

    fn value(&self, axis: &AnyAxis, node: &Node<'_>) -> Result<Value> {
        let word = self.word(node)?;
        let choose = |valid: &[&'static str]| {
            self.choose(
                node.span().start,
                &word,
                valid,
                &format!("a value of `{}`", axis.name),
            )
        };
        Ok(match axis.domain {
            Domain::Method => match word.parse::<Method>() {
                Ok(method) => method.to_value(),
                Err(_) => match choose(&[axis.every_name(), vec![PLATFORM_DEFAULT]].concat())? {
                    PLATFORM_DEFAULT => crate::DEFAULT_METHOD.to_value(),
                    name => named_value(name),
                },
            },
            Domain::Names { names, .. } => named_value(choose(names)?),
            Domain::Flag => Value::Flag(choose(&["true", "false"])? == "true"),
            Domain::Count { least, most, .. } => Value::Number(self.count(node, least, most)?),
            Domain::Size { most, .. } => {
                let remedy = format!(
                    "give `{}` from 1 byte to the limit of {}",
                    axis.name,
                    units::size(most)
                );
                match units::parse_size(&word) {
                    Ok(size) if (1..=most).contains(&size) => Value::Number(size),
                    Ok(_) => {
                        return Err(self
                            .at(node, format!("`{}` is out of range", excerpt(&word)))
                            .remedy(remedy));
                    }
                    Err(why) => return Err(self.at(node, why).remedy(remedy)),
                }
            }
        })
    }

    /// A single value as text, so that `8` and `"8"` mean the same.
    fn word(&self, node: &Node<'_>) -> Result<String> {
        match node.get_ref() {
            DeValue::String(text) => Ok(text.to_string()),
            DeValue::Boolean(flag) => Ok(flag.to_string()),
            DeValue::Integer(number) => Ok(i128::from_str_radix(number.as_str(), number.radix())
                .map_or_else(|_| number.to_string(), |number| number.to_string())),
            other => Err(self
                .at(
                    node,
                    format!("a value of type {} cannot stand here", other.type_str()),
                )
                .remedy("give one name, size or whole number")),
        }
    }

    fn count(&self, node: &Node<'_>, least: u64, most: u64) -> Result<u64> {
        let word = self.word(node)?;
        let number = word
            .trim()
            .parse()
            .ok()
            .filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| {
            self.at(
                node,
                format!(
                    "`{}` is out of range, or not a whole number",
                    excerpt(&word)
                ),
            )
            .remedy(format!(
                "give a number from {least} to the limit of {}",
                units::count(most)
            ))
        })
    }

    fn choose(
        &self,
        offset: usize,
        typed: &str,
        valid: &[&'static str],
        what: &str,
    ) -> Result<&'static str> {
        let folded = names::fold(typed);
        valid
            .iter()
            .copied()
            .find(|name| names::fold(name) == folded)
            .ok_or_else(|| {
                self.error(offset, format!("`{}` is not {what}", excerpt(typed)))
                    .remedy(names::suggest(typed, valid))
            })
    }
}

/// An axis, and the values that a group gives it.
type AxisValues = (&'static str, Vec<Value>);

/// The first axis changes fastest, so that cells to compare stand together.
fn cross_product(lists: &[AxisValues]) -> Vec<Params> {
    lists
        .iter()
        .fold(vec![Params::default()], |cells, (axis, values)| {
            values
                .iter()
                .flat_map(|value| {
                    cells
                        .iter()
                        .map(|params| params.clone().with_value(axis, value.clone()))
                })
                .collect()
        })
}

#[cfg(test)]
mod tests;
