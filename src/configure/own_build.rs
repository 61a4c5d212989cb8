//! What only syncprobe's own build needs. `build.rs` includes this file, and the library does not.

use std::env;
use std::path::Path;
use std::process::{Command, exit};

use crate::configure::catalogue::builtin;
use crate::configure::toolchain::variables;
use crate::configure::{Build, Config, Error};

/// The built-in probes. It is Rust that makes these calls, so no feature macro in `CFLAGS` hides them.
pub(crate) fn probes() -> Build {
    let mut build = Build::new();
    for mut probe in builtin::probes() {
        probe.ignores_standards = true;
        build = build.probe(probe);
    }
    build
}

/// In a cross build a plain `CC` or `CFLAGS` is often meant for the target alone, yet Cargo also
/// builds us for the host, as part of the user's build script. So we try again without them.
pub(crate) fn retry_for_the_host(error: Error) -> Error {
    let is_set = |name: &&str| env::var_os(name).is_some();
    let serves_a_build_script = is_set(&"CARGO_FEATURE_CONFIGURE")
        && !is_set(&"CARGO_FEATURE_CLI")
        && env::var_os("TARGET") == env::var_os("HOST");
    if serves_a_build_script && variables::NAMES.iter().any(is_set) {
        let mut again = Command::new(env::current_exe().unwrap_or_default());
        for name in variables::NAMES {
            again.env_remove(name);
        }
        if again.status().is_ok_and(|status| status.success()) {
            exit(0);
        }
    }
    error
}

/// Writes the items that `src/durable/capabilities.rs` includes, and the same answers as TOML.
pub(crate) fn write_capabilities(config: &Config) -> Result<(), Error> {
    let (target, method) = (config.target(), config.default_method());
    println!("cargo::rustc-env=SYNCPROBE_TARGET={target}");
    let mut toml = format!("target = {target:?}\ndefault_method = {method:?}\n");
    let mut rows = String::new();
    for (probe, found) in &config.probed {
        let (name, about) = (probe.key(), &probe.about);
        rows += &format!(
            "Capability {{ name: {name:?}, about: {about:?}, answer: Answer::{:?}, \
             declared: {:?}, links: {:?}, reason: {:?} }},\n",
            found.answer, found.declared, found.links, found.reason
        );
        toml += &format!(
            "\n[capabilities.{name:?}]\nanswer = {:?}\n",
            found.answer.name()
        );
        let fields = [
            found.declared.map(|fact| format!("declared = {fact}\n")),
            found.links.map(|fact| format!("links = {fact}\n")),
            found
                .reason
                .as_ref()
                .map(|why| format!("reason = {why:?}\n")),
        ];
        toml.extend(fields.into_iter().flatten());
    }
    let words = method.split('_');
    let variant: String = words.map(|w| w[..1].to_uppercase() + &w[1..]).collect();
    let items = format!(
        "const PROBED: &[Capability] = &[\n{rows}];\nconst CHOSEN: Method = Method::{variant};\n"
    );
    config.write(Path::new("config.rs"), &items)?;
    config.write(Path::new("config.toml"), &toml).map(drop)
}
