//! Redis and Valkey: each rule, the config file, accounts, and our settings.

use std::fs;
use std::path::PathBuf;

use super::*;
use crate::common::message;
use crate::engines::servers::{Redis, installed};

pub const SAFE: &str = "appendonly yes\nappendfsync always\n";

fn both() -> impl Iterator<Item = PathBuf> {
    ["valkey-9", "redis-8"].into_iter().filter_map(installed)
}

fn run_statements(server: &Redis, entry: &Value) {
    for statement in texts(entry, "statements") {
        assert_eq!(server.query(statement), "OK", "{statement}");
    }
}

#[test]
fn each_rule_fires_and_its_remedy_ends_it() {
    for (bin, engine) in both().zip(["valkey", "redis"]) {
        let mut server = Redis::start(&bin, "No-AppendFsync-On-Rewrite \"yes\"\n");
        let client = server.client();
        server.query("SET kept 1");
        let found = json(&client, &[]);
        assert_eq!(found["engine"], engine);
        let risks = open(&found, "risks");
        assert_is_every_rule(&found, &names(&risks), &[]);
        assert!(text(risks[2], "source").ends_with("redis.conf line 4"));
        for risk in risks {
            run_statements(&server, risk);
            assert!(!names(&open(&json(&client, &[]), "risks")).contains(text(risk, "name")));
        }
        assert_passes(&client);
        server.restart(&[]);
        assert_eq!(server.query("GET kept"), "1");
        assert_passes(&[client, words(&["-3"])].concat());
    }
}

#[test]
fn the_next_start_is_read_from_the_config_file() {
    for bin in both() {
        let mut server = Redis::start(&bin, SAFE);
        let client = server.client();
        // Such as a package brings, with the time at which it was built.
        let older = server.dir.path().join("older");
        fs::write(&older, "appendonly yes\n").unwrap();
        fs::File::open(&older)
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap();
        assert_passes(&client);
        std::thread::sleep(std::time::Duration::from_millis(30));
        fs::rename(older, server.config()).unwrap();
        only_risk(&client, "appendfsync", "next-start", "the default");
        server.configure(SAFE);

        server.query("CONFIG SET appendfsync no");
        let risk = only_risk(&client, "appendfsync", "settings", "CONFIG SET");
        assert_eq!(
            texts(&risk, "statements"),
            ["CONFIG SET appendfsync always"]
        );
        run_statements(&server, &risk);

        let more = server.dir.path().join("conf.d");
        fs::create_dir(&more).unwrap();
        fs::write(more.join("10.conf"), "appendfsync always\r\n").unwrap();
        fs::write(
            more.join("20.conf"),
            "# faster\r\n  APPENDFSYNC\t'everysec'\r\n",
        )
        .unwrap();
        fs::write(more.join("30.off"), "appendonly no\n").unwrap();
        server.configure(&format!("{SAFE}include conf.d/*.conf\n"));
        only_risk(&client, "appendfsync", "next-start", "20.conf line 2");
        // The server reads those files as we did.
        server.restart(&[]);
        only_risk(&client, "appendfsync", "settings", "20.conf line 2");

        server.restart(&["--appendfsync", "always"]);
        assert_passes(&client);
        server.restart(&["--appendfsync", "no"]);
        only_risk(&client, "appendfsync", "settings", "command line");
        server.query("CONFIG SET appendfsync always");
        server.configure("appendonly yes\nappendfsync always # safest\n");
        assert_eq!(json(&client, &[])["result"], "cannot-judge");
        fs::write(
            server.config(),
            format!("\u{feff}# saved on Windows\n{SAFE}"),
        )
        .unwrap();
        assert!(text(open(&json(&client, &[]), "unseen")[0], "what").contains("byte-order mark"));
    }
}

#[test]
fn what_an_account_may_not_see_is_not_judged() {
    for bin in both() {
        let server = Redis::start(&bin, &format!("{SAFE}masterauth {PASSWORD}\n"));
        server.query(&format!("ACL SETUSER monitor on >{PASSWORD} +info"));
        let client = [
            server.client(),
            words(&["--user", "monitor", "--pass", PASSWORD]),
        ]
        .concat();
        let found = json(&client, &[]);
        assert_eq!(found["result"], "cannot-judge");
        run_statements(&server, open(&found, "unseen")[0]);
        assert_passes(&client);

        server.query(&format!("CONFIG SET requirepass {PASSWORD}"));
        let refused = audit(&server.client(), &[]);
        assert_exit(&refused, 3);
        assert!(message(&refused).contains("REDISCLI_AUTH"));

        // As hosted servers have it.
        let renamed = "rename-command CONFIG \"\"\n";
        let server = Redis::start(&bin, &[SAFE, renamed].concat());
        assert_eq!(json(&server.client(), &[])["result"], "cannot-judge");
        let server = Redis::start(&bin, &["appendfsync always\n", renamed].concat());
        only_risk(&server.client(), "appendonly", "settings", "the default");
    }
}

#[test]
fn a_log_that_is_still_being_made_is_no_pass() {
    let Some(bin) = installed("valkey-9") else {
        return;
    };
    let server = Redis::start(&bin, "appendfsync always\nrdb-key-save-delay 900000\n");
    server.query("MSET a 1 b 1 c 1 d 1 e 1 f 1 g 1 h 1 i 1 j 1 k 1 l 1");
    server.query("CONFIG SET appendonly yes");
    server.query("CONFIG REWRITE");
    let found = json(&server.client(), &[]);
    // This also ends the process that writes it.
    server.query("CONFIG SET appendonly no");
    assert_eq!(found["result"], "cannot-judge", "{found:#}");
}

#[test]
fn a_replica_never_makes_a_relaxed_setting_pass() {
    let Some(bin) = installed("valkey-9") else {
        return;
    };
    // Port 0 leads nowhere.
    let server = Redis::start(&bin, "appendonly yes\nreplicaof 127.0.0.1 0\n");
    let risk = only_risk(&server.client(), "appendfsync", "settings", "the default");
    assert!(risk["leans_on"].is_string());
    assert_eq!(
        json(&server.client(), &[])["failover"]["can_lose_commits"],
        true
    );
}
