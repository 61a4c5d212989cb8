//! Judging a setting by the calls that the engine makes under it.

use std::collections::BTreeMap;

use super::Auditor;
use super::rules::Standing;
use crate::Method;
use crate::judge::verdict::DurabilityRule;
use crate::model::config::View;
use crate::model::promise::call_name;

impl Auditor<'_> {
    /// Blames the setting only for a call that it brings in, and that the advice would avoid.
    pub(crate) fn by_its_calls(&self, name: &str, view: &View) -> Standing {
        let record = &self.records[0];
        let alone = BTreeMap::from([(name.to_owned(), view.values[name].clone())]);
        let (Some(brought_in), Some(in_effect), Some(advised)) = (
            self.target.calls(record, &alone),
            self.target.calls(record, &view.values),
            &self.advice.calls,
        ) else {
            return Standing::Unknown;
        };
        let rule = DurabilityRule::as_recorded(record);
        // Where no value is durable, that is among what lies beyond settings.
        if rule.promises_too_little(record, advised.log) {
            return Standing::Safe;
        }
        let is_its_own = |&method: &Method| {
            in_effect.on_files().any(|it| it == method) && advised.on_files().all(|it| it != method)
        };
        let is_durable = |method| rule.of_method(record, method).0.is_durable();
        let mut standing = Standing::Safe;
        for method in brought_in.on_files().filter(is_its_own) {
            let because = match rule.shortfall_of(method) {
                _ if rule.promises_too_little(record, method) => {
                    record.host.promise(method).because.to_owned()
                }
                Some(shortfall) => shortfall.because(method),
                None if record.host.refuses(method) => {
                    "the record's directory refuses that".to_owned()
                }
                None => {
                    if is_durable(advised.log) && !is_durable(method) {
                        standing = Standing::Unknown;
                    }
                    continue;
                }
            };
            return Standing::Loses(format!(
                "commits, or the whole database, in a power cut: it syncs with {}, and {because}",
                call_name(record.host.system(), method)
            ));
        }
        standing
    }
}
