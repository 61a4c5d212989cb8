//! Linux tells about volumes in `/proc` and `/sys`, which `measure::host::linux` reads.

use std::path::Path;

use crate::sys::Volume;

/// No call says more of a volume than those files do.
pub(crate) fn describe_volume(_dir: &Path) -> Volume {
    Volume::default()
}

pub(crate) fn is_virtual_machine() -> Option<bool> {
    None
}

/// Something that is different after every start of the machine.
pub(crate) fn boot_id() -> Option<String> {
    let id = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(id.trim().to_owned())
}

/// The user-mode emulator that is running this program, if any.
pub(crate) fn emulator() -> Option<String> {
    // Emulators answer for `/proc/self/exe` themselves, but pass this name on to the kernel.
    let real = std::fs::read_link("/proc/thread-self/exe").ok()?;
    let name = real.file_name()?.to_string_lossy();
    let known = ["qemu-", "rosetta", "box64", "box86", "FEX"];
    let emulated = known.iter().any(|prefix| name.starts_with(prefix));
    emulated.then(|| name.into_owned())
}
