//! `powercut write`: commits records until the power goes.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::RunId;
use super::acks::Event;
use super::log::{RING_BYTES, STOPPED_FILE, Style, Writer};
use crate::measure::fault::Fault;
use crate::measure::{files, host};
use crate::model::promise::Reach;
use crate::model::systems::System;
use crate::support::failure::{Exit, Failure, Result};
use crate::support::watchdog::{self, Watchdog};
use crate::support::{interrupt, output, text, units};
use crate::{Method, sys};

/// The ring, and as much again: to keep in reserve, and for filesystems that copy on write.
const SPACE_NEEDED: u64 = 2 * RING_BYTES;
const PRINTING: &str = "the write to standard output";

pub(crate) fn write(dir: &Path, method: Method) -> Result<Exit> {
    let run = RunId::new();
    sys::survive_file_size_limit();
    let home = run.home(dir);
    let rescued = home.clone();
    let _watchdog = Watchdog::start(move |call| match call {
        PRINTING => mark_stopped(&rescued),
        _ => drop(tell(run, &Event::Stopped)),
    });
    let dir = watchdog::during("mkdir", || make_home(dir, run))?;
    let writer = match begin(&dir, run, method) {
        Ok(writer) => writer,
        Err(fault) => {
            // Nothing has been acknowledged, so there is nothing to verify.
            let _ = watchdog::during("unlink", || std::fs::remove_dir_all(&home));
            return match fault {
                Fault::Stopped => Ok(Exit::Interrupted),
                fault => Err(explain(&dir, method, fault)),
            };
        }
    };
    introduce(&dir, run, method);
    keep_committing(writer, &dir, run, method)
}

/// Returns `dir` in full.
fn make_home(dir: &Path, run: RunId) -> Result<PathBuf> {
    let unusable = |error: io::Error| match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => no_space(dir, error),
        _ => Failure::unwritable(format!("cannot write in {}", dir.display()), &error),
    };
    let full = dir.canonicalize().map_err(unusable)?;
    host::keep_out_of_data_directories("the log", &full)?;
    sys::create_private_dir(&run.home(&full)).map_err(unusable)?;
    Ok(full)
}

/// Prepares the log and commits the first record, which shows that the method works here.
fn begin(dir: &Path, run: RunId, method: Method) -> Result<Writer, Fault> {
    if let Some(free) = sys::free_space(dir)
        .ok()
        .filter(|&free| free < SPACE_NEEDED)
    {
        return Err(Fault::NoSpace(format!(
            "only {} is free",
            units::size(free)
        )));
    }
    let ask_to_write = |_| match interrupt::requested() {
        true => Err(Fault::Stopped),
        false => Ok(()),
    };
    let mut writer = Writer::prepare(dir, run, Style::usual(method), RING_BYTES, &ask_to_write)?;
    writer.commit()?;
    Ok(writer)
}

fn introduce(dir: &Path, run: RunId, method: Method) {
    let say = |lead, text: String| output::note(&text::hang(lead, &text, text::WIDTH));
    let host = host::describe(dir);
    let promise = host.promise(method);
    if promise.reach != Reach::Flushed {
        say(
            "warning: ",
            format!(
                "`{method}` is not documented as durable: {}.",
                promise.because
            ),
        );
    }
    if let Some(engine) = host.inside_engine {
        say(
            "warning: ",
            format!("this is inside a data directory of {engine}."),
        );
    }
    let earlier = RunId::all_in(dir).map_or(0, |runs| runs.len().saturating_sub(1));
    if earlier > 0 {
        say(
            "note: ",
            format!("{earlier} earlier run(s) still have files here."),
        );
    }
    say(
        "",
        format!(
            "Committing with {method}. Keep standard output on another machine, and cut the power. \
         The files ({}) stay until you remove them. Afterwards:",
            units::size(RING_BYTES)
        ),
    );
    output::note(&format!(
        "  syncprobe powercut verify {} ACKS\n  {}",
        System::current().quoted(dir),
        removal(&run.home(dir))
    ));
}

fn keep_committing(mut writer: Writer, dir: &Path, run: RunId, method: Method) -> Result<Exit> {
    let mut told = tell(run, &Event::start(method, dir)).and_then(|()| tell(run, &Event::Ack(1)));
    while told.is_ok() && !interrupt::requested() {
        match writer.commit() {
            Ok(number) => told = tell(run, &Event::Ack(number)),
            Err(fault) => {
                let _ = tell(run, &Event::Failed);
                return Err(Failure::broken(format!("a commit failed in {}", dir.display()))
                    .why(fault)
                    .remedy("the files are kept: once the storage is back, `syncprobe powercut verify` checks what was acknowledged before"));
            }
        }
    }
    mark_stopped(&run.home(dir));
    match told {
        Ok(()) => {
            let _ = tell(run, &Event::Stopped);
            output::note("Stopped with the power on, so this run tested nothing.");
            Ok(Exit::Interrupted)
        }
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(Exit::Done),
        Err(error) => Err(Failure::broken("cannot write to standard output").why(error)),
    }
}

fn tell(run: RunId, event: &Event) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    watchdog::during(PRINTING, || {
        stdout.write_all(event.line(run).as_bytes())?;
        stdout.flush()
    })
}

/// For when our last line does not reach the machine that keeps our output, as when `ssh` is what
/// was stopped.
fn mark_stopped(home: &Path) {
    let marked =
        files::create(&home.join(STOPPED_FILE)).and_then(|_| files::sync_dir_if_possible(home));
    if let Err(fault) = marked {
        output::note(&format!(
            "warning: cannot note that the writer was stopped: {fault}"
        ));
    }
}

fn explain(dir: &Path, method: Method, fault: Fault) -> Failure {
    let fact = format!("cannot commit with {method} in {}", dir.display());
    match fault {
        Fault::NoSpace(why) => no_space(dir, why),
        Fault::Unsupported(why) => Failure::input(fact)
            .why(why)
            .remedy("choose another --method; `syncprobe run` lists those that work here"),
        Fault::Io(why) => Failure::broken(fact)
            .why(why)
            .remedy("look at the system log"),
        fault => Failure::broken(fact).why(fault),
    }
}

fn no_space(dir: &Path, why: impl std::fmt::Display) -> Failure {
    Failure::broken(format!("too little space in {}", dir.display()))
        .why(why)
        .remedy(format!(
            "it needs {} of free space and quota",
            units::size(SPACE_NEEDED)
        ))
}

/// The command that removes a run's files. PowerShell takes it too.
pub(super) fn removal(home: &Path) -> String {
    format!("rm -r {}", System::current().quoted(home))
}
