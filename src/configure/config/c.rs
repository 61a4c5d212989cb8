//! The answers as macros for a C project: in a header, or as CMake's variables.

use super::Config;
use crate::configure::answer::METHOD_NAMES;
use crate::configure::features::{EXTENSIONS, Features, STANDARDS};
use crate::configure::outcome::Outcome;
use crate::configure::probe::{Kind, Probe};
use crate::configure::typed::one_line;

/// How the first comment of each file starts.
pub(crate) const WRITTEN_BY: &str = "Written by `syncprobe configure`";
const ABOUT_THE_DEFAULT: &str =
    "The method to use on this platform unless a measurement says otherwise.";

impl Config {
    /// It has no include guard, which would hide a second catalogue's header. C lets a macro be
    /// defined again with the same value.
    pub(crate) fn header(&self) -> String {
        let Config {
            prefix,
            default_method,
            ..
        } = self;
        let mut text = format!(
            "/* {WRITTEN_BY} for {target}.\n \
             * Include it before any system header: the answers hold with the feature macros below. */\n\n\
             #ifdef __clang__\n#pragma clang diagnostic push\n\
             #pragma clang diagnostic ignored \"-Wreserved-id-macro\"\n#endif\n\n{features}\n\
             #ifdef __clang__\n#pragma clang diagnostic pop\n#endif\n",
            target = comment(&self.target),
            features = feature_macros(&self.features),
        );
        for (probe, outcome) in &self.probed {
            text += &format!("\n/* {} */\n", description(probe, outcome));
            for (name, value) in macros_of(probe, outcome) {
                text += &match value {
                    Some(value) => format!("#define {prefix}{name} {}\n", literal(value)),
                    None => format!("/* #undef {prefix}{name} */\n"),
                };
            }
        }
        text += "\n";
        for (name, number) in method_macros() {
            text += &format!("#define {prefix}{name} {number}\n");
        }
        text + &format!(
            "\n/* {ABOUT_THE_DEFAULT} */\n\
             #define {prefix}DEFAULT_SYNC_METHOD {prefix}SYNC_METHOD_{}\n\
             #define {prefix}DEFAULT_SYNC_METHOD_NAME \"{default_method}\"\n",
            default_method.to_uppercase()
        )
    }

    #[cfg(feature = "cli")]
    pub(crate) fn cmake(&self) -> String {
        let Config {
            prefix,
            default_method,
            ..
        } = self;
        let mut text = format!(
            "# {WRITTEN_BY} for {}.\n\n\
             # The answers hold with these feature macros: give them to add_compile_options.\n\
             set({prefix}SYNCPROBE_OPTIONS {})\n",
            comment(&self.target),
            cmake_list(&self.features.options()),
        );
        for (probe, outcome) in &self.probed {
            text += &format!("\n# {}\n", description(probe, outcome));
            for (name, value) in macros_of(probe, outcome) {
                text += &match (value, probe.kind) {
                    (None, Kind::Value) => format!("unset({prefix}{name})\n"),
                    _ => format!("set({prefix}{name} {})\n", value.unwrap_or(0)),
                };
            }
            for (ending, list) in [("FLAGS", &outcome.flags), ("LIBS", &outcome.libs)] {
                if !list.is_empty() {
                    text += &format!(
                        "set({prefix}{}_{ending} {})\n",
                        probe.c_macro(),
                        cmake_list(list)
                    );
                }
            }
        }
        text += "\n";
        for (name, number) in method_macros() {
            text += &format!("set({prefix}{name} {number})\n");
        }
        text + &format!(
            "\n# {ABOUT_THE_DEFAULT}\n\
             set({prefix}DEFAULT_SYNC_METHOD ${{{prefix}SYNC_METHOD_{}}})\n\
             set({prefix}DEFAULT_SYNC_METHOD_NAME \"{default_method}\")\n",
            default_method.to_uppercase()
        )
    }
}

/// Defines each, unless the file that includes it has made its own choice.
fn feature_macros(features: &Features) -> String {
    let (mut extensions, mut others) = (String::new(), String::new());
    for (name, value) in features.definitions() {
        let lines = if EXTENSIONS.contains(&name) {
            &mut extensions
        } else {
            &mut others
        };
        *lines += &format!("#ifndef {name}\n#define {name} {value}\n#endif\n");
    }
    if extensions.is_empty() {
        return others;
    }
    let no_standard = STANDARDS.join(" \\\n    && !defined ");
    format!("#if !defined {no_standard}\n{extensions}#endif\n{others}")
}

/// A probe's macros, without the prefix. One without a value is left undefined.
fn macros_of(probe: &Probe, outcome: &Outcome) -> Vec<(String, Option<i128>)> {
    let value = match probe.kind {
        // Autoconf gives a missing type the size 0.
        Kind::Sizeof | Kind::Alignof => outcome.value.or(Some(0)),
        Kind::Value => outcome.value,
        _ => outcome.is_yes().then_some(1),
    };
    let mut macros = vec![(probe.c_macro(), value)];
    let no_header_was_read = probe.link_only && probe.is_bare();
    if matches!(probe.kind, Kind::Function | Kind::Constant) && !no_header_was_read {
        let is_declared = i128::from(outcome.declared == Some(true));
        macros.push((format!("HAVE_DECL_{}", probe.suffix()), Some(is_declared)));
    }
    macros
}

fn method_macros() -> impl Iterator<Item = (String, usize)> {
    let names = METHOD_NAMES
        .iter()
        .map(|name| format!("SYNC_METHOD_{}", name.to_uppercase()));
    names.zip(1..)
}

/// `value` as C, with no warning that it is too large for its type.
fn literal(value: i128) -> String {
    match i64::try_from(value) {
        Ok(i64::MIN) => format!("({} - 1)", value + 1),
        Ok(_) => value.to_string(),
        Err(_) => format!("{value}U"),
    }
}

fn description(probe: &Probe, outcome: &Outcome) -> String {
    comment(&match outcome.note(probe).as_str() {
        "" => probe.key(),
        note => format!("{}: {note}", probe.key()),
    })
}

/// Text that can neither end a comment nor start one.
pub(crate) fn comment(text: &str) -> String {
    let line = one_line(text);
    // `??/` is a backslash to a strict compiler, and draws a warning from the others.
    line.replace("*/", "* /")
        .replace("/*", "/ *")
        .replace("??", "? ?")
}

/// Arguments that CMake takes as they are.
#[cfg(feature = "cli")]
fn cmake_list(items: &[String]) -> String {
    let quoted = |item: &String| {
        let escaped = item.replace('\\', r"\\").replace('"', "\\\"");
        format!("\"{}\"", escaped.replace('$', r"\$").replace(';', r"\;"))
    };
    items.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
