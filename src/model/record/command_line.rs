//! The command that repeats a run. A record stores it as a list of words.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub(crate) struct CommandLine {
    /// Such as `run`, or `powercut` and `simulate`.
    pub command: Vec<String>,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Argument {
    Dir(String),
    /// Without a value, such as `--json`.
    Switch(String),
    /// `--name value`.
    Flag(String, String),
    /// `--name=value`.
    JoinedFlag(String, String),
}

impl CommandLine {
    pub fn of(command: &[&str], dirs: impl IntoIterator<Item = String>) -> Self {
        CommandLine {
            command: command.iter().map(ToString::to_string).collect(),
            arguments: dirs.into_iter().map(Argument::Dir).collect(),
        }
    }

    /// Leaves the flag out if there is no value.
    pub fn flag(mut self, name: &str, value: Option<impl ToString>) -> Self {
        (self.arguments).extend(value.map(|it| Argument::Flag(name.to_owned(), it.to_string())));
        self
    }
}

impl From<Vec<String>> for CommandLine {
    fn from(words: Vec<String>) -> Self {
        let has_two_words = words.first().is_some_and(|it| it == "powercut");
        let mut words = words.into_iter();
        let command = words
            .by_ref()
            .take(1 + usize::from(has_two_words))
            .collect();
        let mut arguments = Vec::new();
        while let Some(word) = words.next() {
            arguments.push(match word.split_once('=') {
                _ if !word.starts_with("--") => Argument::Dir(word),
                Some((name, value)) => Argument::JoinedFlag(name.to_owned(), value.to_owned()),
                None if word == "--" || word == "--json" => Argument::Switch(word),
                None => match words.next() {
                    Some(value) => Argument::Flag(word, value),
                    None => Argument::Switch(word),
                },
            });
        }
        CommandLine { command, arguments }
    }
}

impl From<CommandLine> for Vec<String> {
    fn from(line: CommandLine) -> Self {
        let words = line
            .arguments
            .into_iter()
            .flat_map(|argument| match argument {
                Argument::Dir(word) | Argument::Switch(word) => vec![word],
                Argument::Flag(name, value) => vec![name, value],
                Argument::JoinedFlag(name, value) => vec![format!("{name}={value}")],
            });
        line.command.into_iter().chain(words).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn any_stored_words_come_back_whole(words in prop::collection::vec("powercut|(--)?[a=]{0,3}", 0..6)) {
            prop_assert_eq!(Vec::from(CommandLine::from(words.clone())), words);
        }
    }
}
