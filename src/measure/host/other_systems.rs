//! The walk from a directory down to its drives, on every OS but Linux.

use std::path::Path;

use super::{DEEPEST, RunTool, zfs};
use crate::model::record::{Drive, Host, Layer, LayerKind, WriteCache};
use crate::model::systems::System;
use crate::sys::{Disk, Volume};

/// What the OS says of the one volume under a path.
type DescribeVolume<'a> = &'a dyn Fn(&Path) -> Volume;

/// In the order in which the kernel reads them. The first is put together from `/etc/system.d`.
const ILLUMOS_SYSTEM_FILES: [&str; 2] = ["/etc/system.d/.self-assembly", "/etc/system"];

struct Walk<'a> {
    os: System,
    describe_volume: DescribeVolume<'a>,
    run_tool: RunTool<'a>,
    /// The mount points that lead here.
    above: Vec<String>,
}

pub(super) fn describe(
    describe_volume: DescribeVolume<'_>,
    run_tool: RunTool<'_>,
    dir: &Path,
    host: &mut Host,
) {
    let volume = describe_volume(dir);
    let mut walk = Walk {
        os: host.system(),
        describe_volume,
        run_tool,
        above: Vec::new(),
    };
    let stack = walk.filesystem(&volume);
    host.filesystem = volume.filesystem;
    host.mount_point = volume.mount_point;
    host.mount_source = volume.mount_source;
    host.mount_options = volume.mount_options;
    host.remote = volume.remote;
    host.set_stack(stack);
}

fn layer_of(disk: &Disk) -> Layer {
    let mut layer = Layer::drive(Drive {
        model: disk.model.clone(),
        write_cache: disk.caches_writes.map(|caches| match caches {
            true => WriteCache::WriteBack,
            false => WriteCache::WriteThrough,
        }),
        fua: disk.fua,
        rotational: disk.rotational,
        sector_size: disk.sector_size,
        in_memory: disk.in_memory,
        is_virtual: disk.is_virtual,
        flushes_off: disk.flushes_off.map(str::to_owned),
        ..Drive::named(&disk.name)
    });
    if disk.is_in_a_file {
        layer.kind = LayerKind::Image;
    }
    layer
}

impl Walk<'_> {
    fn filesystem(&mut self, volume: &Volume) -> Layer {
        let layer = Layer::filesystem(&volume.filesystem, &volume.mount_options);
        if let Some(disks) = &volume.disks {
            return layer.on(disks.iter().map(layer_of));
        }
        if volume.remote && !layer.passes_through() {
            return layer.with_setting("remote", "yes");
        }
        let source = &volume.mount_source;
        self.above.push(volume.mount_point.clone());
        let layer = if layer.passes_through() {
            layer.on([self.holder_of(source)])
        } else if layer.name == "zfs" {
            self.zfs(layer, source)
        } else if source.starts_with("/dev/") {
            layer.on([self.device(source)])
        } else {
            layer
        };
        self.above.pop();
        layer
    }

    /// In a jail or a zone the path is the host's, and leads nowhere or back to where we were.
    fn holder_of(&mut self, path: &str) -> Layer {
        let volume = (self.describe_volume)(Path::new(path));
        let is_circle = self.above.contains(&volume.mount_point);
        if volume.filesystem.is_empty() || is_circle || self.above.len() >= DEEPEST {
            return Layer::unseen("storage");
        }
        self.filesystem(&volume)
    }

    fn zfs(&mut self, mut layer: Layer, dataset: &str) -> Layer {
        let run_tool = self.run_tool;
        if self.os == System::FreeBsd {
            for name in zfs::FREEBSD_TUNABLES {
                layer = layer
                    .with_setting(name, &run_tool("sysctl", &["-n", name]).unwrap_or_default());
            }
        } else if matches!(self.os, System::Illumos | System::Solaris) {
            let files =
                ILLUMOS_SYSTEM_FILES.map(|file| run_tool("cat", &[file]).unwrap_or_default());
            for (name, value) in files.join("\n").lines().filter_map(illumos_zfs_setting) {
                layer = layer.with_setting(name, value);
            }
        }
        zfs::describe(
            layer,
            dataset,
            run_tool,
            &mut |path| match path.starts_with("/dev/") {
                true => self.device(path),
                false => self.holder_of(path),
            },
        )
    }

    fn device(&mut self, path: &str) -> Layer {
        let name = path.rsplit('/').next().unwrap_or_default();
        if self.os == System::Macos {
            return self.macos_device(name);
        }
        if let Some(dataset) = path
            .strip_prefix("/dev/zvol/")
            .filter(|_| self.above.len() < DEEPEST)
        {
            self.above.push(path.to_owned());
            let layer = self.zfs(
                Layer::new(LayerKind::Thin, "zvol"),
                dataset.trim_start_matches("dsk/"),
            );
            self.above.pop();
            return layer;
        }
        let is_a_unit_of = |start: &&str| {
            path.strip_prefix(start).is_some_and(|unit| {
                start.ends_with('/') || unit.starts_with(|letter: char| letter.is_ascii_digit())
            })
        };
        let facts = self.os.facts();
        if facts.devices_in_memory.iter().any(is_a_unit_of) {
            Layer::drive(Drive::in_memory(name))
        } else if facts.devices_in_memory_or_file.iter().any(is_a_unit_of) {
            Layer::new(LayerKind::Image, name)
        } else {
            Layer::drive(Drive::named(name))
        }
    }

    fn macos_device(&mut self, name: &str) -> Layer {
        let images = (self.run_tool)("hdiutil", &["info"]).unwrap_or_default();
        let node = format!("/dev/{name}");
        let lists_device = |image: &&str| {
            image
                .lines()
                .any(|line| line.split_whitespace().next() == Some(&node))
        };
        let image = images.split("\n====").find(lists_device);
        if let Some(path) = image.and_then(|image| value_of(image, "image-path")) {
            return match path.starts_with("ram://") {
                true => Layer::drive(Drive::in_memory(name)),
                false => Layer::new(LayerKind::Image, "disk image").on([self.holder_of(path)]),
            };
        }
        let facts = (self.run_tool)("diskutil", &["info", name]).unwrap_or_default();
        let protocol = value_of(&facts, "Protocol");
        if protocol == Some("Disk Image") {
            return Layer::new(LayerKind::Image, "disk image");
        }
        Layer::drive(Drive {
            model: protocol.unwrap_or_default().to_owned(),
            rotational: value_of(&facts, "Solid State").and_then(|answer| match answer {
                "Yes" => Some(false),
                "No" => Some(true),
                _ => None,
            }),
            ..Drive::named(value_of(&facts, "APFS Physical Store").unwrap_or(name))
        })
    }
}

/// From lines of `KEY : VALUE`.
fn value_of<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs = text.lines().filter_map(|line| line.split_once(':'));
    pairs
        .find(|(name, _)| name.trim() == key)
        .map(|(_, value)| value.trim())
}

/// From a line such as `set zfs:zfs_nocacheflush = 1`. With `|` in place of `=`, it sets bits.
fn illumos_zfs_setting(line: &str) -> Option<(&str, &str)> {
    let (command, setting) = line.trim().split_once(char::is_whitespace)?;
    let (variable, value) = setting.split_once(['=', '|'])?;
    let (module, name) = variable.split_once(':')?;
    let (name, value) = (name.trim(), value.split_whitespace().next()?);
    let sets = ["set", "set64"].contains(&command.to_lowercase().as_str());
    let changes_nothing = setting[variable.len()..].starts_with('|') && value == "0";
    (sets && !changes_nothing && module.trim() == "zfs" && zfs::LINUX_TUNABLES.contains(&name))
        .then_some((name, value))
}

#[cfg(test)]
mod tests {
    use crate::model::record::synthetic::Synthetic;
    use crate::model::record::{Host, Safety};

    /// Judges `/data`. A mount is its point, type and source; an answer, a command and its output.
    fn judged(
        os: &str,
        mounts: &[[&str; 3]],
        answers: &[(&str, &str)],
    ) -> (Safety, String, String) {
        let describe_volume = |path: &std::path::Path| {
            let mut volume = super::Volume::default();
            if let Some(mount) = mounts.iter().find(|mount| path.starts_with(mount[0])) {
                [volume.mount_point, volume.filesystem, volume.mount_source] =
                    mount.map(str::to_owned);
            }
            volume
        };
        let run_tool = |tool: &str, arguments: &[&str]| {
            let command = format!("{tool} {}", arguments.join(" "));
            let answer = answers
                .iter()
                .find(|(start, _)| format!("{command} ").starts_with(&format!("{start} ")));
            answer.map(|(_, output)| (*output).to_owned())
        };
        let mut machine = Synthetic::new(os);
        machine.record.host = Host {
            os: os.to_owned(),
            ..Host::default()
        };
        super::describe(
            &describe_volume,
            &run_tool,
            "/data".as_ref(),
            &mut machine.record.host,
        );
        let default = machine.record.default_method();
        let verdict = machine.commits(&[(default, 900.0)]).judged().verdict;
        let worst = verdict
            .findings
            .first()
            .filter(|_| verdict.safety != Safety::Ok);
        (
            verdict.safety,
            worst
                .map(|finding| finding.code.to_string())
                .unwrap_or_default(),
            verdict.path.unwrap().summary,
        )
    }

    #[track_caller]
    fn assert_judged(found: (Safety, String, String), safety: Safety, code: &str, path: &str) {
        assert_eq!(found, (safety, code.to_owned(), path.to_owned()));
    }

    const POOL: (&str, &str) = (
        "zpool status",
        "pool: tank\nconfig:\n\ttank ONLINE\n\t  /dev/ada0p3 ONLINE",
    );

    #[test]
    fn zfs_is_judged_as_zfs_under_nullfs() {
        let mounts = [["/data", "nullfs", "/tank/db"], ["/tank", "zfs", "tank/db"]];
        let with = |answers: &[(&str, &str)]| judged("freebsd", &mounts, answers);
        let path = "nullfs → zfs → ada0p3";
        let standard = ("zfs get", "standard");
        assert_judged(with(&[standard, POOL]), Safety::Ok, "", path);
        assert_judged(
            with(&[("zfs get", "disabled"), POOL]),
            Safety::Unsafe,
            "zfs-sync-disabled",
            path,
        );
        let no_flush = ("sysctl -n vfs.zfs.vdev.bio_flush_disable", "1");
        assert_judged(
            with(&[standard, POOL, no_flush]),
            Safety::Warning,
            "barriers-off",
            path,
        );
        let in_a_jail = judged("freebsd", &mounts[..1], &[]);
        assert_judged(in_a_jail, Safety::Warning, "device-unknown", "nullfs → ?");
    }

    #[test]
    fn a_tunable_in_illumos_system_files_counts_unless_it_is_a_comment() {
        let with = |files: &[(&str, &str)]| {
            let answers = [&[("zfs get", "standard"), POOL], files].concat();
            judged("illumos", &[["/data", "zfs", "tank"]], &answers).0
        };
        let (own, assembled) = ("cat /etc/system", "cat /etc/system.d/.self-assembly");
        for file in [own, assembled] {
            for line in [
                "set zfs:zfs_nocacheflush = 0x1",
                "SET zfs:zfs_nocacheflush=1",
                "set64\tzfs : zil_nocacheflush | 1",
            ] {
                assert_eq!(with(&[(file, line)]), Safety::Warning, "{line}");
            }
            assert_eq!(
                with(&[(file, "* set zfs:zfs_nocacheflush = 1")]),
                Safety::Ok
            );
        }
        let on = (assembled, "set zfs:zfs_nocacheflush = 1");
        assert_eq!(
            with(&[on, (own, "set zfs:zfs_nocacheflush = 0")]),
            Safety::Ok
        );
        assert_eq!(
            with(&[on, (own, "set zfs:zfs_nocacheflush | 0")]),
            Safety::Warning
        );
    }

    #[test]
    fn a_memory_disk_is_not_taken_for_a_drive() {
        let on = |source| judged("netbsd", &[["/data", "ffs", source]], &[]);
        assert_judged(on("/dev/wd0a"), Safety::Ok, "", "ffs → wd0a");
        assert_judged(on("/dev/md0a"), Safety::Unsafe, "in-memory", "ffs → md0a");
        assert_judged(
            on("/dev/vnd0a"),
            Safety::Warning,
            "device-unknown",
            "ffs → vnd0a → ?",
        );
    }

    #[test]
    fn macos_tells_ram_disks_and_images_from_drives() {
        let images = "framework : 600\n========\nimage-path : ram://2048\n/dev/disk4\t\n/dev/disk5s1\tAPFS\t/data\n\
                      ========\nimage-path : /Users/x/a.dmg\n/dev/disk6s1\tAPFS\t/data";
        let drive =
            "   Protocol:   Apple Fabric\n   Solid State:  Yes\n   APFS Physical Store:  disk0s2";
        let answers = [("hdiutil info", images), ("diskutil info", drive)];
        let on = |source| {
            judged(
                "macos",
                &[["/data", "apfs", source], ["/", "apfs", "/dev/disk3s5"]],
                &answers,
            )
        };
        assert_judged(on("/dev/disk3s1"), Safety::Ok, "", "apfs → disk0s2");
        assert_judged(
            on("/dev/disk5s1"),
            Safety::Unsafe,
            "in-memory",
            "apfs → disk5s1",
        );
        assert_judged(
            on("/dev/disk6s1"),
            Safety::Warning,
            "not-promised",
            "apfs → disk image → apfs → disk0s2",
        );
    }
}
