//! `syncprobe audit CONFIG`.

use std::path::Path;

use super::args::Args;
use crate::engines::{self, Auditor, Place, Target};
use crate::measure::host;
use crate::model::config::{Config, Unseen};
use crate::model::record::{self, Host, Kind, Record};
use crate::report;
use crate::report::verdict;
use crate::servers::config::{self, ConfigFile, Named};
use crate::support::failure::{Exit, Failure, Result};
use crate::support::{output, text};

pub(super) fn run(path: &Path, args: &Args) -> Result<Exit> {
    let typed = [path.display().to_string()];
    if !path.exists() && engines::for_client(&typed, None).is_ok() {
        return Err(
            Failure::input(format!("there is no file {}", typed[0])).remedy(format!(
                "to ask a running server, put -- before the client: `syncprobe audit -- {}`",
                typed[0]
            )),
        );
    }
    let target = args.engine.as_deref().map(Target::parse).transpose()?;
    let named = target.as_ref().map(server_of).transpose()?;
    let servers = Vec::from_iter(engines::servers());
    let file = ConfigFile::open(path)?;
    let mut records = Record::load_all(&args.record)?;
    for record in &mut records {
        verdict::review(record, false);
    }
    let is_measured = records.iter().any(|record| record.kind != Kind::Platform);
    if records.is_empty() {
        records.push(Record::new(String::new(), host::machine()));
    }
    records.iter().try_for_each(engines::check_fit_for_advice)?;
    let program = config::find_program(&file, &servers, named, args.bindir.as_deref())?;
    let target = Target::of_server(program.server).at_version(&program.version)?;
    let auditor = Auditor::new(target, &records, is_measured).expect("it has a server");
    let mut config = config::read(&file, &program, &auditor.names())?;
    let places = if is_measured {
        places(&mut config)
    } else {
        Vec::new()
    };
    let audit = auditor.judge(config, &places);
    output::print(&match args.json {
        true => record::to_json(&audit),
        false => report::audit::of_file(&audit),
    })?;
    Ok(audit.result.exit())
}

/// One for each volume that the server commits to. What cannot be followed joins the unseen.
fn places(config: &mut Config) -> Vec<Place> {
    let mut places: Vec<Place> = Vec::new();
    let mut add = |name: &str, dir: &Path, host: Host| {
        if places
            .iter()
            .all(|known| !known.unmeasured.host.is_same_volume(&host))
        {
            let (name, dir) = (name.to_owned(), dir.display().to_string());
            let mut unmeasured = Record::new(String::new(), host);
            verdict::judge(&mut unmeasured);
            places.push(Place {
                name,
                dir,
                unmeasured,
            });
        }
    };
    for (name, dir) in &config.directories {
        let dir = match dir.canonicalize() {
            Ok(dir) => dir,
            Err(error) => {
                config.unseen.push(config::unread(
                    &format!("The volume of {name}"),
                    dir,
                    &error,
                ));
                continue;
            }
        };
        let volume = host::describe(&dir);
        let links = host::links_within(&host::FileView::default(), &dir, &volume);
        add(name, &dir, volume);
        for link in links {
            match link.trouble {
                None => {
                    let linked = Path::new(&link.dir);
                    add(&link.name, linked, host::describe(linked));
                }
                Some(trouble) => config.unseen.push(Unseen::new(
                    format!(
                        "{} in {} could not be followed to its volume: {trouble}.",
                        link.name,
                        dir.display()
                    ),
                    "Audit again as the server's user or as root.",
                )),
            }
        }
    }
    config.unseen.dedup();
    places
}

fn server_of(target: &Target) -> Result<Named<'_>> {
    let name = target.engine.name;
    let server = target.engine.server().ok_or_else(|| {
        let audited = engines::advised().filter(|it| it.engine.server().is_some());
        let audited = text::listed(&Vec::from_iter(audited.map(|it| it.engine.name)));
        Failure::input(format!("cannot audit a config for {name}"))
            .why(format!(
                "only {audited} have a program that says what a file comes to"
            ))
            .remedy(match &target.engine.audit {
                Some(rules) => format!(
                    "ask the running server: `syncprobe audit -- {}`",
                    rules.of_server.clients[0]
                ),
                None => format!("compare it with `syncprobe recommend RESULT --for {name}`"),
            })
    })?;
    Ok((server, target.version.as_deref()))
}
