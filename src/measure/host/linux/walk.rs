//! The one walk from a mount down to its drives.

use std::io;
use std::path::{Path, PathBuf};

use super::block::{ANONYMOUS_MEMORY, Devices};
use super::journal::{self, Journal};
use super::members::{self, Members};
use super::mounts::{self, Mount};
use super::{attachment, loopback, volumes};
use crate::measure::host::{DEEPEST, MOST_LAYERS, RunTool, zfs};
use crate::model::record::{Layer, LayerKind, WriteCache};
use crate::sys;

/// The source of the FUSE mount that serves our own model drive.
const MODEL_DRIVE: &str = "modeldrive";

pub(super) struct Walk<'a> {
    root: &'a Path,
    table: &'a [Mount],
    run_tool: RunTool<'a>,
    pub devices: Devices,
    /// The filesystems and devices that lead here, by their `major:minor` or name.
    above: Vec<String>,
    layers_seen: usize,
}

impl<'a> Walk<'a> {
    pub fn new(root: &'a Path, table: &'a [Mount], run_tool: RunTool<'a>) -> Self {
        Walk {
            root,
            table,
            run_tool,
            devices: Devices::new(root),
            above: Vec::new(),
            layers_seen: 0,
        }
    }

    /// Describes the layer `id`, unless that would go round in a circle or past a limit.
    fn step_down(&mut self, id: &str, describe: impl FnOnce(&mut Self) -> Layer) -> Layer {
        self.layers_seen += 1;
        let is_circle = self.above.iter().any(|above| above == id);
        if is_circle || self.above.len() >= DEEPEST || self.layers_seen > MOST_LAYERS {
            return Layer::unseen("storage");
        }
        self.above.push(id.to_owned());
        let layer = describe(self);
        self.above.pop();
        layer
    }

    pub fn filesystem(&mut self, mount: &Mount) -> Layer {
        self.step_down(&mount.device, |walk| {
            let layer = Layer::filesystem(&mount.filesystem, &mount.options);
            let device = walk.devices.name_of(mount);
            match (mount.filesystem.as_str(), device) {
                ("overlay", _) => {
                    let upper = mount.option("upperdir").map(Path::new);
                    let holder = upper.and_then(|upper| walk.mount_holding(upper));
                    layer.on(holder.map(|holder| walk.filesystem(holder)))
                }
                ("zfs", _) => walk.zfs(layer, &mount.source),
                ("btrfs", device) => {
                    let members = members::of_btrfs(&walk.devices, device);
                    walk.on_members(layer, members)
                }
                ("bcachefs", device) => {
                    let nodes = mount.source.split(':');
                    let named = nodes.clone().filter_map(|node| walk.devices.named_by(node));
                    match members::of_bcachefs(&walk.devices, &Vec::from_iter(named.chain(device)))
                    {
                        Some(members) => walk.on_members(layer, members),
                        None => layer.on(nodes.map(|node| walk.node(node))),
                    }
                }
                (_, None) => layer,
                ("ext2" | "ext3" | "ext4", Some(device)) => walk.ext4(layer, &device),
                ("xfs", Some(device)) => {
                    let data = walk.device(&device);
                    let others = [("logdev", "log"), ("rtdev", "realtime")].map(|(key, role)| {
                        mount.option(key).map(|node| walk.node(node).in_role(role))
                    });
                    layer.on([data]).on(others.into_iter().flatten())
                }
                ("f2fs", Some(device)) => {
                    // Only its size shows that it has more devices than the one that it names.
                    let sizes = sys::total_space(Path::new(&mount.point))
                        .ok()
                        .zip(walk.devices.size(&device));
                    let has_more = sizes.is_some_and(|(filesystem, device)| filesystem > device);
                    let others = has_more.then(|| Layer::unseen("other devices"));
                    layer.on([walk.device(&device)]).on(others)
                }
                (_, Some(device)) => layer.on([walk.device(&device)]),
            }
        })
    }

    fn ext4(&mut self, mut layer: Layer, device: &str) -> Layer {
        // The mount table leaves out the options that the superblock makes the default.
        let options = self
            .devices
            .read(&self.root.join("proc/fs/ext4").join(device).join("options"));
        for option in ["nobarrier", "data=journal"] {
            if options.lines().any(|line| line == option) && layer.option(&[option]).is_none() {
                layer.options.push(option.to_owned());
            }
        }
        let layer = layer.on([self.device(device)]);
        match journal::of(self.root, &self.devices, device) {
            Journal::Unknown => layer,
            Journal::None => layer.with_setting("journal", "none"),
            Journal::Internal => layer.with_setting("journal", "internal"),
            Journal::External(device) => {
                let journal =
                    device.map_or_else(|| Layer::unseen("device"), |name| self.device(&name));
                layer
                    .with_setting("journal", "external")
                    .on([journal.in_role("journal")])
            }
        }
    }

    fn on_members(&mut self, layer: Layer, members: Members) -> Layer {
        let copies = members
            .has_copies
            .map_or("", |has| if has { "yes" } else { "no" });
        let below = members.devices.iter().map(|member| self.device(member));
        layer.with_setting("copies", copies).on(below)
    }

    fn zfs(&mut self, layer: Layer, dataset: &str) -> Layer {
        let parameters = self.root.join("sys/module/zfs/parameters");
        let layer = zfs::LINUX_TUNABLES.iter().fold(layer, |layer, name| {
            layer.with_setting(name, &self.devices.read(&parameters.join(name)))
        });
        zfs::describe(layer, dataset, self.run_tool, &mut |path| {
            self.node_or_file(path)
        })
    }

    /// The mount that holds `path`, unless the path leads nowhere here, as a host's does in a
    /// container.
    fn mount_holding(&self, path: &Path) -> Option<&'a Mount> {
        let resolved = match self.root.join(path.strip_prefix("/").ok()?).canonicalize() {
            Ok(resolved) => Path::new("/").join(resolved.strip_prefix(self.root).ok()?),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => path.to_owned(),
            Err(_) => return None,
        };
        mounts::holding(self.table, &resolved)
    }

    fn node(&mut self, path: &str) -> Layer {
        match self.devices.named_by(path) {
            Some(name) => self.device(&name),
            None => Layer::unseen("device"),
        }
    }

    fn node_or_file(&mut self, path: &str) -> Layer {
        if let Some(name) = self.devices.named_by(path) {
            return self.device(&name);
        }
        match self.holder_of_file(path) {
            Some(holder) => self.filesystem(holder),
            None => Layer::unseen("backing file"),
        }
    }

    /// A file that has been deleted is still on its directory's filesystem.
    fn holder_of_file(&self, path: &str) -> Option<&'a Mount> {
        let path = match path.strip_suffix(" (deleted)") {
            Some(deleted) => Path::new(deleted).parent()?.to_owned(),
            None => PathBuf::from(path),
        };
        // What lies directly in /dev is a device that we could not name, not a file in memory.
        self.mount_holding(&path)
            .filter(|holder| holder.point != "/dev")
    }

    fn device(&mut self, name: &str) -> Layer {
        let Some(disk) = self.devices.whole_disk(name) else {
            return Layer::unseen("device");
        };
        self.step_down(&disk, |walk| {
            let mut drive = walk.devices.drive(&disk);
            let takes_flushes = drive.write_cache == Some(WriteCache::WriteBack);
            let mut layer = if disk.starts_with("loop") {
                walk.loop_device(&disk)
            } else if disk.starts_with("zd") {
                let layer = Layer::new(LayerKind::Thin, "zvol");
                let dataset = walk.zvol_dataset(&walk.root.join("dev/zvol"), &disk, DEEPEST);
                walk.zfs(layer, &dataset.unwrap_or_default())
            } else if let Some((layer, members)) =
                volumes::describe(&walk.devices, walk.run_tool, &disk)
            {
                layer.on(members.into_iter().map(|member| Layer {
                    role: member.role.map(str::to_owned),
                    ..walk.device(&member.device)
                }))
            } else if takes_flushes && let Some(file) = loopback::backing_file(&walk.devices, &disk)
            {
                Layer::new(LayerKind::Image, &disk).on([walk.node_or_file(&file)])
            } else {
                drive = attachment::describe(&walk.devices, drive);
                Layer::new(LayerKind::Drive, &disk)
            };
            layer.device = Some(drive);
            if layer.kind == LayerKind::Multipath {
                volumes::count_flushes_at_the_head(&mut layer);
            }
            layer
        })
    }

    fn loop_device(&mut self, disk: &str) -> Layer {
        let file = self.devices.fact(disk, "loop/backing_file");
        let is_model_drive = (self.holder_of_file(&file))
            .is_some_and(|holder| holder.filesystem == "fuse" && holder.source == MODEL_DRIVE);
        if is_model_drive || file.starts_with(ANONYMOUS_MEMORY) {
            return Layer::new(LayerKind::Drive, disk);
        }
        Layer::new(LayerKind::Image, disk).on([self.node_or_file(&file)])
    }

    /// udev links `/dev/zvol/DATASET` to each zvol's device.
    fn zvol_dataset(&self, dir: &Path, disk: &str, depth: usize) -> Option<String> {
        self.devices.names_in(dir).into_iter().find_map(|name| {
            let path = dir.join(&name);
            match path.read_link() {
                Ok(target) => target.ends_with(disk).then_some(name),
                Err(_) => {
                    let rest = self.zvol_dataset(&path, disk, depth.checked_sub(1)?)?;
                    Some(format!("{name}/{rest}"))
                }
            }
        })
    }
}
