//! etcd. It has no setting for how it syncs, so there is only `check --profile etcd`.

use std::time::Duration;

use super::common::Engine;
use crate::judge::check::Profile;
use crate::model::record::Feature::{Lock, Mmap, RenameDir, SyncDir};

const NAME: &str = "etcd";

pub(super) const ENGINE: Engine = Engine {
    name: NAME,
    aliases: &[],
    title: NAME,
    matrix: Some(include_str!("matrix.toml")),
    adviser: None,
    audit: None,
    profile: Some(Profile {
        name: NAME,
        p99: Duration::from_millis(10),
        min_rate: 50.0,
        // An integration test holds this list to a real etcd.
        needs: &[SyncDir, RenameDir, Mmap, Lock],
    }),
};
