//! Runs the C probes for the target, and writes what they found as cfgs, constants and TOML.

#[path = "src/configure/mod.rs"]
mod configure;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use configure::catalogue::{Catalogue, Probe};
use configure::compiler::{self, Compiler};
use configure::{Answer, Batching, ProbeResult, Toolchain};

fn main() -> ExitCode {
    let Err(error) = configure() else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    eprintln!("syncprobe needs a working C compiler for the target; CC chooses it.");
    ExitCode::FAILURE
}

fn configure() -> Result<(), Box<dyn Error>> {
    let (target, host) = (env::var("TARGET")?, env::var("HOST")?);
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    println!("cargo::rerun-if-changed=probes");
    let settings = ["CC", "CFLAGS", "CPPFLAGS", "LDFLAGS"];
    let settings = settings.map(|name| compiler::variables(name, &target, &host));
    let search_paths = [
        "INCLUDE",
        "LIB",
        "CPATH",
        "SDKROOT",
        "MACOSX_DEPLOYMENT_TARGET",
    ];
    for variable in settings
        .concat()
        .iter()
        .map(String::as_str)
        .chain(search_paths)
    {
        println!("cargo::rerun-if-env-changed={variable}");
    }

    let read = |name: &str| {
        fs::read_to_string(Path::new("probes").join(name)).map_err(|e| format!("{name}: {e}"))
    };
    let probes = toml::from_str::<Catalogue>(&read("catalogue.toml")?)?.probes(read)?;
    let work = out.join("probes");
    let compiler = Compiler::find(None, Some(&target), None, &host, &out)?;
    let toolchain = Toolchain::check(compiler, Some(&target), &work, &out.join("config.log"))?;
    let outcomes = toolchain.probe(&probes, Batching::ByHeaders)?;
    let method = toolchain.default_method(&probes, &outcomes);
    let probed: Vec<_> = probes.into_iter().zip(outcomes).collect();

    for (probe, outcome) in &probed {
        println!("cargo::rustc-check-cfg=cfg(have_{})", probe.id);
        if outcome.answer == Answer::Yes {
            println!("cargo::rustc-cfg=have_{}", probe.id);
        }
    }
    println!("cargo::rustc-env=SYNCPROBE_TARGET={}", toolchain.target);
    fs::write(out.join("config.rs"), constants(&probed, method))?;
    fs::write(
        out.join("config.toml"),
        config_toml(&target, &probed, method)?,
    )?;
    fs::write(out.join("probe_files.rs"), embedded_files()?)?;
    Ok(())
}

/// The items that `src/durable/capabilities.rs` includes.
fn constants(probed: &[(Probe, ProbeResult)], method: &str) -> String {
    let rows = probed.iter().map(|(Probe { name, about, .. }, outcome)| {
        format!(
            "Capability {{ name: {name:?}, about: {about:?}, answer: Answer::{:?}, \
             declared: {:?}, links: {:?}, reason: {:?} }},\n",
            outcome.answer, outcome.declared, outcome.links, outcome.reason
        )
    });
    let rows: String = rows.collect();
    let words = method.split('_');
    let variant: String = words.map(|w| w[..1].to_uppercase() + &w[1..]).collect();
    format!(
        "const PROBED: &[Capability] = &[\n{rows}];\nconst CHOSEN: Method = Method::{variant};\n"
    )
}

fn config_toml(
    target: &str,
    probed: &[(Probe, ProbeResult)],
    method: &str,
) -> Result<String, toml::ser::Error> {
    let answers: BTreeMap<_, _> = probed.iter().map(|(p, found)| (&p.name, found)).collect();
    let tables = toml::to_string(&BTreeMap::from([("capabilities", answers)]))?;
    Ok(format!(
        "target = {target:?}\ndefault_method = {method:?}\n\n{tables}"
    ))
}

/// The name and text of each file in `probes/`, so that the program can probe anywhere.
fn embedded_files() -> std::io::Result<String> {
    let mut rows = Vec::new();
    for entry in fs::read_dir("probes")? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".c") || name.ends_with(".toml") {
            let text = fs::read_to_string(Path::new("probes").join(&name))?;
            rows.push(format!("({name:?}, {text:?}),\n"));
        }
    }
    rows.sort();
    Ok(format!("&[\n{}]\n", rows.concat()))
}
