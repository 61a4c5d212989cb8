//! What the OS says of a volume and of its disks. Text is empty where it does not tell.

#[derive(Clone, Debug, Default)]
pub(crate) struct Volume {
    pub filesystem: String,
    pub mount_point: String,
    /// What is mounted: a device, or a server's share.
    pub mount_source: String,
    pub mount_options: Vec<String>,
    /// It is on another machine.
    pub remote: bool,
    /// Only where the OS itself names the disks, as Windows does.
    pub disks: Option<Vec<Disk>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Disk {
    pub name: String,
    pub model: String,
    pub is_virtual: bool,
    /// It is a disk image, kept in a file of another volume.
    pub is_in_a_file: bool,
    pub in_memory: bool,
    /// Whether it acknowledges a write that is only in its cache.
    pub caches_writes: Option<bool>,
    /// Whether it can write through its cache.
    pub fua: Option<bool>,
    pub rotational: Option<bool>,
    pub sector_size: Option<u64>,
    /// Why the OS sends it no flushes, if it does not.
    pub flushes_off: Option<&'static str>,
}
