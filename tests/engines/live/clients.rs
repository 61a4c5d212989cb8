//! Clients that give no answer. These are scripts, so no engine is needed.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use super::*;
use crate::common::drive::wait_until;
use crate::common::{message, signal, temp_dir};
use crate::engines::servers::debian_postgres;

fn fake(dir: &tempfile::TempDir, name: &str, script: &str) -> Vec<String> {
    let path = dir.path().join(name);
    fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    // Through a shell, since a script that was just written can be busy.
    words(&["sh", path.to_str().unwrap(), &format!("-p{PASSWORD}")])
}

#[track_caller]
fn assert_refused(client: &[String], flags: &[&str], exit: i32, says: &str) {
    let output = audit(client, flags);
    assert_exit(&output, exit);
    assert!(message(&output).contains(says), "{}", message(&output));
    assert_eq!(stdout(&output), "");
}

#[test]
fn a_client_that_gives_no_answer_is_an_error_for_every_engine() {
    let dir = temp_dir();
    for name in ["psql", "mysql", "redis-cli"] {
        for (script, says) in [
            ("exit 0", "need -i"),
            ("cat", "not the server's answer"),
            ("echo \"error: cannot use $1 here\" >&2; exit 7", "status 7"),
            ("echo 'Connection refused' >&2; exit 2", "cannot be reached"),
            (
                "echo 'the input device is not a TTY' >&2; exit 1",
                "-i in place of -it",
            ),
            (
                "echo 'Enter password:' >&2; read -r word </dev/tty",
                "cannot be typed here",
            ),
            ("head -c 100000 /dev/urandom", "not the server's answer"),
        ] {
            assert_refused(&fake(&dir, name, script), &[], 3, says);
        }
    }
}

#[test]
fn a_silent_client_is_ended_with_all_that_it_started() {
    let dir = temp_dir();
    let id_file = dir.path().join("id");
    let client = fake(
        &dir,
        "psql",
        &format!("sleep 600 & echo $! >'{}'; wait", id_file.display()),
    );
    let id = || {
        fs::read_to_string(&id_file)
            .unwrap_or_default()
            .trim()
            .to_owned()
    };
    let has_ended =
        || !fs::read_to_string(format!("/proc/{}/stat", id())).is_ok_and(|it| !it.contains(") Z"));
    assert_refused(&client, &["--timeout", "2s"], 3, "no answer within");
    wait_until("its child to end", has_ended);
    assert_refused(
        &fake(&dir, "mysql", "exec sleep 600 >&- 2>&-"),
        &["--timeout", "200ms"],
        3,
        "no answer within",
    );

    fs::remove_file(&id_file).unwrap();
    let mut command = syncprobe();
    command
        .args(["audit", "--timeout", "5m", "--"])
        .args(&client)
        .stderr(Stdio::null());
    let mut running = command.spawn().unwrap();
    wait_until("the client", || !id().is_empty());
    signal(running.id(), "INT");
    assert_eq!(running.wait().unwrap().code(), Some(130));
    wait_until("its child to end", has_ended);
}

#[test]
fn the_command_must_name_one_engine_and_a_program_that_exists() {
    let secret = format!("PGPASSWORD={PASSWORD}");
    assert_refused(&words(&["/nowhere/psql"]), &[], 3, "cannot find the client");
    assert_refused(
        &words(&[&secret, "psql"]),
        &[],
        3,
        "set any variable before",
    );
    assert_refused(
        &words(&[&format!("mysql -p{PASSWORD}")]),
        &[],
        3,
        "unquoted",
    );
    assert_refused(&words(&["true"]), &[], 2, "give --for");
    assert_refused(&words(&["true", "-u", "mysql", "psql"]), &[], 2, "several");
    assert_refused(
        &words(&["true"]),
        &["--for", "sqlite"],
        2,
        "no server to ask",
    );
    assert_refused(
        &words(&["true"]),
        &["--for", "valkey"],
        3,
        "cannot ask the server",
    );
    assert_refused(
        &words(&["true", "db1", "sudo -u postgres psql"]),
        &[],
        3,
        "cannot ask the server",
    );
    assert_refused(&words(&["psql"]), &["--record", "results"], 2, "--record");
}

#[test]
fn psql_gets_no_chance_to_ask_for_a_password() {
    let Some(cluster) = debian_postgres().map(Cluster::new) else {
        return;
    };
    let client = psql(&cluster, "test");
    assert_refused(&client, &[], 3, "cannot be reached");
    cluster.start("");
    cluster.query(&format!("ALTER ROLE test PASSWORD '{PASSWORD}'"));
    fs::write(
        cluster.data().join("pg_hba.conf"),
        "local all all scram-sha-256\n",
    )
    .unwrap();
    cluster.stop();
    cluster.start("");
    assert_refused(&client, &[], 3, "~/.pgpass");

    let socket = cluster.dir.path().display();
    let address = |password| {
        words(&[
            &client[0],
            &format!("postgres://test:{password}@/postgres?host={socket}"),
        ])
    };
    assert_refused(
        &address(format!("{PASSWORD}x")),
        &[],
        3,
        "login was refused",
    );
    assert_refused(&address(format!("%{PASSWORD}")), &[], 3, "status 2");
    // Each database is a new login.
    assert_passes(&address(PASSWORD.to_owned()));
}
