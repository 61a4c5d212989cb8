//! Changing every text in a record, whichever field holds it.

use serde_json::Value;

use super::Record;
use crate::support::failure::{Failure, Result};
use crate::support::secrets::without_secrets;

impl Record {
    /// Gives `edit` each text, after the keys that lead to it. It returns the new text, if any.
    pub fn edit_texts(
        &mut self,
        mut edit: impl FnMut(&[&str], &str) -> Option<String>,
    ) -> Result<()> {
        // Samples hold no text, and are most of a record.
        let take_samples = |cell: &mut super::Cell| std::mem::take(&mut cell.samples);
        let samples: Vec<_> = self.cells.iter_mut().map(take_samples).collect();
        let edited = serde_json::to_value(&*self).and_then(|mut tree| {
            if edit_tree(&mut tree, &mut Vec::new(), &mut edit) {
                *self = serde_json::from_value(tree)?;
                self.work_out_kinds();
            }
            Ok(())
        });
        for (cell, samples) in self.cells.iter_mut().zip(samples) {
            cell.samples = samples;
        }
        edited.map_err(|error| {
            Failure::broken("cannot take private text out of the record").why(error)
        })
    }

    /// Takes out passwords and keys, which a mount's source or a command can hold.
    pub fn remove_secrets(&mut self) -> Result<()> {
        self.host.remove_secrets();
        self.edit_texts(|_, text| Some(without_secrets(text)).filter(|clean| clean != text))
    }
}

/// Whether anything changed.
fn edit_tree<'a>(
    tree: &'a mut Value,
    keys: &mut Vec<&'a str>,
    edit: &mut impl FnMut(&[&str], &str) -> Option<String>,
) -> bool {
    let mut has_changed = false;
    match tree {
        Value::String(text) => {
            if let Some(new) = edit(keys, text) {
                (*text, has_changed) = (new, true);
            }
        }
        Value::Array(items) => {
            for item in items {
                has_changed |= edit_tree(item, keys, edit);
            }
        }
        Value::Object(fields) => {
            for (key, value) in fields {
                keys.push(key);
                has_changed |= edit_tree(value, keys, edit);
                keys.pop();
            }
        }
        _ => {}
    }
    has_changed
}
