//! POSIX has no call that names a filesystem. illumos and Solaris keep a table in `/etc/mnttab`.

use std::path::Path;

use crate::sys::Volume;

pub(super) fn describe_mount(dir: &Path, volume: &mut Volume) {
    let table = std::fs::read("/etc/mnttab").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    // Source, mount point, type and options. Of equal mount points, the last covers the others.
    let mounts = table.lines().filter_map(|line| {
        let fields: Vec<&str> = line.split('\t').collect();
        fields.first_chunk().copied()
    });
    let holding = mounts.filter(|[_, point, ..]: &[&str; 4]| dir.starts_with(point));
    let Some([source, point, kind, options]) = holding.max_by_key(|mount| mount[1].len()) else {
        return;
    };
    volume.filesystem = kind.to_owned();
    volume.mount_point = point.to_owned();
    volume.mount_source = source.to_owned();
    volume.mount_options = options.split(',').map(str::to_owned).collect();
    volume.remote = matches!(kind, "nfs" | "smbfs");
}
