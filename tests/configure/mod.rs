//! The prober, against real compilers and against stand-ins that misbehave.

mod assembly;
mod batching;
mod build_script;
mod calls;
mod catalogues;
mod cl;
mod cmake;
mod compilers;
mod features;
mod kinds;
mod output;
mod usable;
mod variables;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::common;
use crate::common::{assert_exit, has_tool, may_use, message, stdout};
use serde_json::{Value, json};
use tempfile::TempDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A place to run the command in, which is also its TMPDIR.
struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        Bench(common::temp_dir())
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// A compiler that runs the shell `script` and then gcc.
    fn wrapper(&self, name: &str, script: &str) -> String {
        let path = self.write(name, format!("#!/bin/sh\n{script}\nexec gcc \"$@\"\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path.to_str().unwrap().to_owned()
    }

    fn run(&self, arguments: &[&str], environment: &[(&str, &str)]) -> Output {
        let mut command = common::syncprobe();
        command.arg("configure").args(arguments);
        for name in ["CC", "CFLAGS", "CPPFLAGS", "LDFLAGS", "LIBS"] {
            command.env_remove(name);
        }
        command
            .current_dir(self.0.path())
            .env("TMPDIR", self.0.path());
        command.envs(environment.iter().copied()).output().unwrap()
    }

    fn json(&self, arguments: &[&str], environment: &[(&str, &str)]) -> Value {
        let output = self.run(&[arguments, &["--format", "json"]].concat(), environment);
        assert_exit(&output, 0);
        serde_json::from_slice(&output.stdout).unwrap()
    }

    fn answers(&self, compiler: &str) -> Value {
        self.json(&["--cc", compiler], &[])["capabilities"].take()
    }

    /// The answer for the function `name`, when `header` is all that declares it.
    fn function(&self, compiler: &str, name: &str, header: &str) -> Value {
        self.write("own.c", header);
        self.write(
            "own.toml",
            format!("[[probe]]\nname = '{name}'\nkind = 'function'\nsource = 'own.c'"),
        );
        self.json(&["--cc", compiler, "--probes", "own.toml"], &[])["capabilities"][name].take()
    }

    /// The answers to `probes`, which are inline tables. Headers are also sought in the bench.
    fn ask(&self, compiler: &str, probes: &[String]) -> Value {
        self.write("own.toml", format!("probe = [\n{}\n]", probes.join(",\n")));
        self.json(
            &["--cc", &format!("{compiler} -I."), "--probes", "own.toml"],
            &[],
        )["capabilities"]
            .take()
    }

    /// Each of `rows` is a probe, and the answer or value to expect.
    #[track_caller]
    fn expect(&self, compiler: &str, rows: &[(String, &str)]) -> Value {
        let probes: Vec<String> = rows.iter().map(|row| row.0.clone()).collect();
        let found = self.ask(compiler, &probes);
        assert_eq!(found.as_object().unwrap().len(), rows.len());
        for (probe, expected) in rows {
            let found = &found[key(probe)];
            let shown = match &found["value"] {
                Value::Null => found["answer"].as_str().unwrap().to_owned(),
                number => number.to_string(),
            };
            assert_eq!(shown, *expected, "{compiler}: {probe} gave {found}");
        }
        found
    }

    /// Builds `code` by hand.
    fn builds(&self, compiler: &str, code: &str) -> Output {
        self.write("user.c", code);
        let command = format!("{compiler} -I. user.c -o user");
        Command::new("sh")
            .args(["-c", &command])
            .current_dir(self.0.path())
            .output()
            .unwrap()
    }

    #[track_caller]
    fn refuses(&self, arguments: &[&str], exit: i32, words: &[&str]) -> String {
        let output = self.run(arguments, &[]);
        assert_exit(&output, exit);
        assert_eq!(stdout(&output), "");
        let message = message(&output);
        for word in words {
            assert!(message.contains(word), "no {word:?} in: {message}");
        }
        message
    }
}

/// `more` is the rest of its keys.
fn probe_with(kind: &str, name: &str, more: &str) -> String {
    format!("{{ kind = {kind:?}, name = {name:?}, {more} }}")
}

fn probe(kind: &str, name: &str, headers: &[&str]) -> String {
    probe_with(kind, name, &format!("headers = {headers:?}"))
}

fn condition(name: &str, code: &str) -> String {
    probe_with("condition", name, &format!("code = {code:?}"))
}

/// What a probe is called in the answers.
fn key(probe: &str) -> String {
    let parts: Vec<&str> = probe.split('"').collect();
    match parts[1] {
        kind @ ("sizeof" | "alignof" | "value") => format!("{kind}({})", parts[3]),
        _ => parts[3].to_owned(),
    }
}

/// Those of `commands` whose compiler is installed. Only `ci/test --all` goes beyond the first.
fn installed<'a>(commands: &[&'a str]) -> Vec<&'a str> {
    let is_there = |command: &&str| has_tool(command.split(' ').next().unwrap());
    let tried = match commands {
        [_, _, ..] if !may_use("time for further compilers") => &commands[..1],
        all => all,
    };
    tried.iter().copied().filter(is_there).collect()
}

/// The answer, whether it is declared, and whether it links.
fn facts(capability: &Value) -> Value {
    json!([
        capability["answer"],
        capability["declared"],
        capability["links"]
    ])
}

fn reason(capability: &Value) -> &str {
    capability["reason"].as_str().unwrap()
}

fn sample() -> String {
    format!("{ROOT}/tests/samples/probes-v1/catalogue.toml")
}
