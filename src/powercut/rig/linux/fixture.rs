//! The rig as a test fixture: runs a command on it, and takes orders for the drive meanwhile.

use std::ffi::OsString;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use super::{MountOptions, Rig, failed, processes};
use crate::powercut::rig::{Behaviour, Order, Setup};
use crate::support::failure::{Failure, Result};
use crate::support::interrupt;
use crate::sys::mounting::{self, Signal};

const ORDERS: &str = "stats [NAME], fail N, fail-after N, hang, release, persist, cut, remount";
const REFUSAL: &str = "error: ";
const POLL: Duration = Duration::from_millis(20);

/// Runs `command` with `$MNT`, `$DEV` and `$CTL` set, and returns its exit status.
pub(crate) fn run_on_rig(
    setup: Setup,
    behaviour: Behaviour,
    mount_options: &str,
    command: &[OsString],
) -> Result<i32> {
    let options = MountOptions::parse(mount_options)?;
    let (program, arguments) = command
        .split_first()
        .ok_or(Failure::input("no command to run"))?;
    let rig = Rig::start(setup)?;
    rig.first_mount(&options)?;
    rig.order(Order::Persist)?;
    rig.order(Order::Behave(behaviour))?;
    let script = rig.base.join("ctl");
    let listener = listen(&script).map_err(failed("make $CTL"))?;
    interrupt::catch();
    let mut child = mounting::tie_to_this_thread(&mut Command::new(program))
        .args(arguments)
        .env("MNT", rig.path())
        .env("DEV", &rig.device.path)
        .env("CTL", &script)
        .spawn()
        .map_err(|error| Failure::input(format!("cannot run {}", program.display())).why(error))?;
    let status = serve_orders(&mut child, &listener, |line| obey(&rig, &options, line));
    let _ = rig.end_faults();
    // What the command left running would keep the rig alive.
    processes::kill_all_in(&rig.namespace, &[std::process::id()]);
    status.map_err(failed("wait for the command"))
}

/// Writes the `$CTL` script, and listens on the socket beside it.
fn listen(script: &Path) -> io::Result<UnixListener> {
    let socket = script.with_extension("socket");
    let listener = UnixListener::bind(&socket)?;
    listener.set_nonblocking(true)?;
    fs::set_permissions(&socket, fs::Permissions::from_mode(0o666))?;
    let program = std::env::current_exe()?;
    let program =
        shlex::try_quote(program.to_str().unwrap_or("syncprobe")).map_err(io::Error::other)?;
    let text =
        format!("#!/bin/sh\nexec {program} powercut rig --control \"$0.socket\" -- \"$@\"\n");
    fs::write(script, text)?;
    fs::set_permissions(script, fs::Permissions::from_mode(0o755))?;
    Ok(listener)
}

/// Answers orders until the child ends.
fn serve_orders(
    child: &mut Child,
    listener: &UnixListener,
    obey: impl Fn(&str) -> Result<String>,
) -> io::Result<i32> {
    let mut interrupted: Option<Instant> = None;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status.code().unwrap_or(128 + status.signal().unwrap_or(0)));
        }
        match interrupted {
            None if interrupt::requested() => {
                mounting::signal(child.id(), Signal::TERM);
                interrupted = Some(Instant::now());
            }
            Some(when) if when.elapsed() > Duration::from_secs(5) => return Ok(130),
            _ => {}
        }
        let Ok((caller, _)) = listener.accept() else {
            std::thread::sleep(POLL);
            continue;
        };
        let mut line = String::new();
        caller.set_read_timeout(Some(Duration::from_secs(5)))?;
        if BufReader::new(&caller)
            .take(256)
            .read_line(&mut line)
            .is_ok()
        {
            let answer = obey(&line).unwrap_or_else(|failure| failure.to_string());
            // A caller that has gone wants no answer.
            let _ = (&caller).write_all(answer.as_bytes());
        }
    }
}

fn obey(rig: &Rig, options: &MountOptions, line: &str) -> Result<String> {
    let unknown =
        || Failure::input(format!("the drive does not know `{}`", line.trim())).remedy(ORDERS);
    let number = |text: &str| text.parse::<u64>().map_err(|_| unknown());
    let counters = || {
        rig.order(Order::Report)
            .map(|status| serde_json::json!(status))
    };
    let order = match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["stats"] => return Ok(format!("{}\n", counters()?)),
        ["stats", name] => return Ok(format!("{}\n", counters()?.get(name).ok_or_else(unknown)?)),
        ["remount"] => return remount(rig, options).map(|()| String::new()),
        ["fail", count] => Order::Fail {
            after: 0,
            count: number(count)?,
        },
        ["fail-after", after] => Order::Fail {
            after: number(after)?,
            count: u64::MAX,
        },
        ["hang"] => Order::Hang { after: 0 },
        ["release"] => Order::Release,
        ["persist"] => Order::Persist,
        ["cut"] => Order::Cut,
        _ => return Err(unknown()),
    };
    rig.order(order).map(|_| String::new())
}

fn remount(rig: &Rig, options: &MountOptions) -> Result<()> {
    rig.end_faults()?;
    rig.unmount()
        .map_err(|failure| failure.remedy("close every file in $MNT, and leave the directory"))?;
    rig.order(Order::PowerOn)?;
    rig.mount(options).map_err(failed("mount what survived"))
}

/// What `$CTL` does: hands an order to the fixture behind `socket`, and returns the answer.
pub(crate) fn control_rig(socket: &Path, words: &[OsString]) -> Result<String> {
    let line = words.join(" ".as_ref());
    let mut answer = String::new();
    UnixStream::connect(socket)
        .and_then(|mut fixture| {
            fixture.write_all(format!("{}\n", line.display()).as_bytes())?;
            fixture.read_to_string(&mut answer)
        })
        .map_err(failed("reach the rig"))?;
    match answer.strip_prefix(REFUSAL) {
        Some(refusal) => Err(Failure::broken(
            refusal.split_whitespace().collect::<Vec<_>>().join(" "),
        )),
        None => Ok(answer),
    }
}
