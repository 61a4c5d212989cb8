//! Options that the server does not know, and that keep it from starting.

use std::path::Path;

use super::data_dir;
use super::instance::{Instance, Reader, Values};
use super::option_files::Given;
use crate::model::config::Origin;
use crate::servers::config::messages;
use crate::support::failure::Result;

impl Reader<'_> {
    /// An option is also known if it belongs to a plugin that was installed by SQL.
    pub fn refuse_unknown_options(
        &mut self,
        instance: &Instance,
        values: &Values,
        data_dir: &Path,
    ) -> Result<()> {
        let mut unknown = self.asker.unknown_options(&instance.files, &[])?;
        if unknown.is_empty() {
            return Ok(());
        }
        let installed = match data_dir::plugin_tables(data_dir) {
            Ok(installed) => installed,
            Err(error) => {
                let what = format!(
                    "Only a plugin could know {}, and the list of plugins in",
                    self.describe(&unknown[0], instance)
                );
                self.cannot_see(messages::unread(&what, data_dir, &error));
                return Ok(());
            }
        };
        let libraries = values
            .get("plugin_dir")
            .and_then(|dir| std::fs::read_dir(dir).ok());
        let libraries = libraries
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|it| it.file_name().into_string().ok());
        let loading: Vec<String> = (libraries
            .filter(|name| name.contains('.') && installed.contains(name)))
        .map(|name| format!("--plugin-load-add={name}"))
        .collect();
        if !loading.is_empty() {
            unknown = self.asker.unknown_options(&instance.files, &loading)?;
        }
        let is_a_components = |option: &String| {
            let component = option
                .split('=')
                .next()
                .and_then(|name| name.split_once('.'));
            component.is_some_and(|(name, _)| {
                installed.contains(&format!("file://component_{}", name.replace('-', "_")))
            })
        };
        match unknown.iter().find(|option| !is_a_components(option)) {
            None => Ok(()),
            Some(option) => Err(self.refused(&format!(
                "it does not know {}",
                self.describe(option, instance)
            ))),
        }
    }

    /// By its place and not by its text, which is all name if the line lacks its `=`.
    fn describe(&self, unknown: &str, instance: &Instance) -> String {
        let key = unknown.split('=').next().unwrap_or_default();
        let Some(
            option @ Given {
                origin: Origin::Line(line),
                ..
            },
        ) = instance.options.iter().find(|it| it.key == key)
        else {
            return "one of the options".to_owned();
        };
        let distance = |known: &&String| strsim::levenshtein(known, &option.name());
        let nearest = self
            .built_in
            .values
            .keys()
            .min_by_key(distance)
            .filter(|it| distance(it) <= 3);
        let hint = nearest.map_or(String::new(), |name| {
            format!(" (is it meant to be {name}?)")
        });
        format!("the option at {line}{hint}")
    }
}
