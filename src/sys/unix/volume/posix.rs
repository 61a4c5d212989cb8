//! POSIX has no call that names a filesystem. illumos and Solaris keep a table in `/etc/mnttab`.

use std::path::Path;

use crate::model::record::Host;

pub(super) fn describe_mount(dir: &Path, host: &mut Host) {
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
    host.filesystem = kind.to_owned();
    host.mount_point = point.to_owned();
    host.mount_source = source.to_owned();
    host.mount_options = options.split(',').map(str::to_owned).collect();
    host.remote = matches!(kind, "nfs" | "smbfs");
}
