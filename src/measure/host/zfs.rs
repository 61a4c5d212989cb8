//! What ZFS's own tools say of a dataset and its pool.

use super::RunTool;
use crate::model::record::{Layer, LayerKind};

/// Those that bear on syncing, as module parameters and as FreeBSD's sysctls.
pub(super) const LINUX_TUNABLES: &[&str] =
    &["zfs_nocacheflush", "zil_nocacheflush", "zil_replay_disable"];
pub(super) const FREEBSD_TUNABLES: &[&str] = &[
    "vfs.zfs.nocacheflush",
    "vfs.zfs.cache_flush_disable",
    "vfs.zfs.zil.nocacheflush",
    "vfs.zfs.vdev.bio_flush_disable",
    "vfs.zfs.zil.replay_disable",
];

/// Adds the dataset's `sync` property to `layer`, and puts the pool's members under it.
pub(super) fn describe(
    layer: Layer,
    dataset: &str,
    run_tool: RunTool<'_>,
    member_at: &mut dyn FnMut(&str) -> Layer,
) -> Layer {
    // Any other name is not a pool's, and a tool could take it for an option.
    if !dataset.starts_with(|letter: char| letter.is_ascii_alphabetic()) {
        return layer;
    }
    let sync = run_tool("zfs", &["get", "-H", "-o", "value", "sync", dataset]);
    let pool = dataset.split(['/', '@']).next().unwrap_or_default();
    let status = run_tool("zpool", &["status", "-P", "-L", pool]);
    layer
        .with_setting("sync", &sync.unwrap_or_default())
        .on(members(&status.unwrap_or_default(), member_at))
}

/// Reads the table of `zpool status`, whose rows start with a tab and then two spaces a level.
fn members(status: &str, member_at: &mut dyn FnMut(&str) -> Layer) -> Vec<Layer> {
    let table = status
        .split_once("\nconfig:")
        .map_or("", |(_, table)| table);
    let mut members: Vec<Layer> = Vec::new();
    // The pool's name heads its ordinary members. Other headings follow, with no state beside them.
    let mut heading = "";
    for row in table.lines().filter_map(|line| line.strip_prefix('\t')) {
        let level = (row.len() - row.trim_start().len()) / 2;
        let mut words = row.split_whitespace();
        let (name, state) = (
            words.next().unwrap_or_default(),
            words.next().unwrap_or_default(),
        );
        if level == 0 {
            heading = name;
            continue;
        }
        let takes_commits =
            !["cache", "spares"].contains(&heading) && ["ONLINE", "DEGRADED"].contains(&state);
        let is_set = level == 1 && !name.starts_with('/');
        let mut member = if !takes_commits || name.starts_with("indirect") {
            continue;
        } else if is_set {
            Layer::new(
                LayerKind::Raid,
                name.split(['-', ':']).next().unwrap_or_default(),
            )
        } else if name.starts_with('/') {
            member_at(name)
        } else {
            // A `spare` or `replacing` pair, whose devices follow.
            continue;
        };
        match members.last_mut().filter(|_| level > 1) {
            Some(set) => set.below.push(member),
            None => {
                member.role = (heading == "logs").then(|| "log".to_owned());
                members.push(member);
            }
        }
    }
    members
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_member_that_takes_commits_is_found_and_no_other() {
        let status = "  pool: tank\n state: DEGRADED\nconfig:\n\n\
            \tNAME             STATE     READ WRITE CKSUM\n\
            \ttank             DEGRADED     0     0     0\n\
            \t  mirror-0       DEGRADED     0     0     0\n\
            \t    /dev/sda1    ONLINE       0     0     0\n\
            \t    spare-1      DEGRADED     0     0     0\n\
            \t      /dev/sdb1  FAULTED      0     0     0\n\
            \t      /dev/sdc1  ONLINE       0     0     0\n\
            \tlogs\t\n\
            \t  /dev/ram0      ONLINE       0     0     0\n\
            \tcache\n\
            \t  /dev/zram0     ONLINE       0     0     0\n\
            \tspares\n\
            \t  /dev/sdc1      INUSE\n\nerrors: No known data errors";
        let pool = Layer::default().on(members(status, &mut Layer::unseen));
        let names: Vec<&str> = pool.all()[1..].iter().map(|layer| &*layer.name).collect();
        assert_eq!(names, ["mirror", "/dev/sda1", "/dev/sdc1", "/dev/ram0"]);
        assert_eq!(pool.below[1].role.as_deref(), Some("log"));
    }
}
