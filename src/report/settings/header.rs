//! Advice for several platforms as a C header, in which the compiler picks its own.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::configure::config::c::comment;
use crate::configure::toolchain::platform::{self, system_and_processor};
use crate::engines::{Advice, generic};
use crate::support::failure::{Failure, Result};
use crate::support::text::{self, hang};

const FOR_GLIBC: &str =
    "\n#ifdef __linux__\n#include <limits.h> /* It defines __GLIBC__ there. */\n#endif\n";

struct Branch<'a> {
    triple: &'a str,
    advice: &'a Advice,
    /// All must hold.
    tests: Vec<&'static str>,
}

pub(super) fn header(engine: &str, by_target: &BTreeMap<String, Advice>) -> Result<String> {
    let prefix = match engine == generic::ENGINE.name {
        true => "SYNCPROBE_".to_owned(),
        false => format!("SYNCPROBE_{}_", macro_name(engine)),
    };
    let branches = branches(by_target)?;
    let mut text = format!(
        "/* Settings for {engine} by platform, from syncprobe. */\n\
         #ifndef {prefix}SETTINGS_H\n#define {prefix}SETTINGS_H\n"
    );
    let mut tests = branches.iter().flat_map(|branch| &branch.tests);
    if tests.any(|test| test.contains("LIBC__")) {
        text += FOR_GLIBC;
    }
    for (place, branch) in branches.iter().enumerate() {
        let keyword = if place == 0 { "if" } else { "elif" };
        let condition = branch.tests.join(") \\\n    && (");
        text += &format!(
            "\n#{keyword} ({condition})\n{}",
            definitions(&prefix, branch)
        );
    }
    Ok(text
        + "\n#else\n#error \"no settings for this platform: give its result to syncprobe recommend\"\n\
           #endif\n\n#endif\n")
}

/// The most particular first, so that a general one does not hide it.
fn branches(by_target: &BTreeMap<String, Advice>) -> Result<Vec<Branch<'_>>> {
    let mut branches: Vec<Branch> = Vec::new();
    for (triple, advice) in by_target {
        let rows = system_and_processor(triple);
        if rows[0].is_none() {
            return Err(Failure::input(format!("cannot write an #if for {triple}"))
                .why("syncprobe does not know which macro a compiler defines for that OS")
                .remedy("leave that result out, or use --format json"));
        }
        let mut tests: Vec<&str> = rows.iter().flatten().map(|row| row.1).collect();
        let is_alike = |other: &String| other != triple && system_and_processor(other) == rows;
        if by_target.keys().any(is_alike) {
            tests.extend(platform::variant(triple).map(|row| row.1));
        }
        match branches.iter().find(|earlier| earlier.tests == tests) {
            Some(earlier) if earlier.advice.agrees_with(advice) => {}
            Some(earlier) => {
                let fact = format!("cannot tell {} from {triple} in C", earlier.triple);
                return Err(Failure::input(fact)
                    .why("their compilers define the same macros, and their settings differ")
                    .remedy("leave one out, or use --format json"));
            }
            None => branches.push(Branch {
                triple,
                advice,
                tests,
            }),
        }
    }
    branches.sort_by_key(|branch| {
        let variants =
            system_and_processor(branch.triple)[0].map_or(&[][..], |os| platform::variants(os.0));
        let place = variants
            .iter()
            .position(|row| branch.tests.contains(&row.1));
        (Reverse(branch.tests.len()), place)
    });
    Ok(branches)
}

fn definitions(prefix: &str, Branch { triple, advice, .. }: &Branch) -> String {
    let mut text = String::new();
    for remark in advice.warnings.iter().chain([&advice.summary]) {
        text += &(hang("/* ", &comment(remark), text::WIDTH - 3) + " */\n");
    }
    text += &format!("#define {prefix}TARGET \"{triple}\"\n");
    let recommended = advice.details.iter().filter(|it| it.recommended);
    let settings = recommended.map(|setting| (setting.name, setting.value.as_str()));
    for (name, value) in [("durability", advice.durability.name())]
        .into_iter()
        .chain(settings)
    {
        let name = format!("{prefix}{}", macro_name(name));
        // The second is for #ifdef, which cannot compare strings.
        text += &format!(
            "#define {name} \"{value}\"\n#define {name}_IS_{} 1\n",
            macro_name(value)
        );
    }
    text
}

fn macro_name(name: &str) -> String {
    name.to_uppercase()
        .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}
