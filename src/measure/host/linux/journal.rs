//! Where an ext4 keeps its journal. The mount table does not say.

use std::path::Path;

use super::block::Devices;

pub(super) enum Journal {
    /// The kernel does not tell.
    Unknown,
    None,
    Internal,
    /// On this device, if it can be told which.
    External(Option<String>),
}

/// The most of a kernel thread's name that older kernels show.
const LONGEST_THREAD_NAME: usize = 15;

pub(super) fn of(root: &Path, devices: &Devices, device: &str) -> Journal {
    let thread = devices.read(&root.join("sys/fs/ext4").join(device).join("journal_task"));
    if thread == "<none>" {
        return Journal::None;
    }
    // An internal journal is listed as DEVICE-INODE, and an external one as its own device.
    let journals = devices.names_in(&root.join("proc/fs/jbd2"));
    let is_internal = |name: &String| {
        name.rsplit_once('-')
            .is_some_and(|(holder, _)| holder == device)
    };
    if journals.iter().any(is_internal) {
        return Journal::Internal;
    }
    let mut external: Vec<String> = (journals.into_iter())
        .filter(|name| devices.whole_disk(name).is_some())
        .collect();
    if thread.is_empty() || external.is_empty() {
        return Journal::Unknown;
    }
    if external.len() > 1 {
        let thread_name = devices.read(&root.join("proc").join(thread).join("comm"));
        external.retain(|name| {
            let whole = format!("jbd2/{name}");
            whole == thread_name || whole.get(..LONGEST_THREAD_NAME) == Some(&thread_name)
        });
    }
    Journal::External(<[_; 1]>::try_from(external).ok().map(|[only]| only))
}
