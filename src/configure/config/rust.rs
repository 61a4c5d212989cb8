//! The answers as Rust constants.

use crate::configure::outcome::Outcome;
use crate::configure::probe::{Kind, Probe};
use crate::configure::typed::one_line;

pub(super) fn constants(target: &str, default_method: &str, probed: &[(Probe, Outcome)]) -> String {
    let mut text = "// Written by syncprobe.\n".to_owned();
    // A description is an attribute rather than a comment, so that it stays text whatever it holds.
    let mut add = |about: &str, name: &str, kind: &str, value: String| {
        text += &format!(
            "\n#[doc = {about:?}]\n#[allow(dead_code)]\npub const {name}: {kind} = {value};\n"
        );
    };
    add(
        "The triple that the answers are for.",
        "TARGET",
        "&str",
        format!("{target:?}"),
    );
    add(
        "The sync method that is safe on the target.",
        "DEFAULT_SYNC_METHOD",
        "&str",
        format!("{default_method:?}"),
    );
    let mut reasons = String::new();
    for (probe, outcome) in probed {
        let (kind, value) = match probe.kind {
            Kind::Sizeof | Kind::Alignof => ("Option<usize>", format!("{:?}", outcome.value)),
            Kind::Value => ("Option<i128>", format!("{:?}", outcome.value)),
            _ => ("bool", outcome.is_yes().to_string()),
        };
        let about = format!("The probe `{}`.", one_line(&probe.key()).replace('`', " "));
        add(&about, &probe.c_macro().to_uppercase(), kind, value);
        if let Some(reason) = &outcome.reason {
            reasons += &format!("    ({:?}, {reason:?}),\n", probe.key());
        }
    }
    add(
        "Each probe whose answer is not yes, and why.",
        "REASONS",
        "&[(&str, &str)]",
        format!("&[\n{reasons}]"),
    );
    text
}
