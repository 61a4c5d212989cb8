//! The table of operating systems. What each promises of a sync is in `promise`.

use std::path::Path;

use super::name::{Named, named_enum};
use crate::configure::toolchain::platform;
use crate::support::text::one_line;

named_enum! {
    /// Named as in `std::env::consts::OS`.
    enum System {
        Linux = "linux",
        Android = "android",
        Macos = "macos",
        Ios = "ios",
        Windows = "windows",
        FreeBsd = "freebsd",
        NetBsd = "netbsd",
        OpenBsd = "openbsd",
        Illumos = "illumos",
        Solaris = "solaris",
        /// Any other. Nothing is promised there.
        Other = "",
    }
}

pub(crate) struct SystemFacts {
    /// How its makers write its name, where that differs from ours.
    pub title: Option<&'static str>,
    pub has_linux_kernel: bool,
    /// `None`: whatever the probes found.
    pub declares_fdatasync: Option<bool>,
    /// Whether a direct write of the wrong size goes through the cache, rather than failing.
    pub takes_unaligned_direct_writes: bool,
    /// Whether a program can have a file dropped from the cache that serves `read`.
    pub can_drop_cached_file: bool,
    /// Whether calls on one descriptor take turns, even those that name their offset.
    pub reads_one_at_a_time: bool,
    /// The OS's own tools for seeing what a volume is stored on.
    pub storage_tools: &'static str,
    /// The paths of RAM disks, up to the unit's number.
    pub devices_in_memory: &'static [&'static str],
    /// Likewise, of devices that are kept in memory or in a file. Only root can ask which.
    pub devices_in_memory_or_file: &'static [&'static str],
}

const NOTHING_KNOWN: SystemFacts = SystemFacts {
    title: None,
    has_linux_kernel: false,
    declares_fdatasync: None,
    takes_unaligned_direct_writes: false,
    can_drop_cached_file: true,
    reads_one_at_a_time: false,
    storage_tools: "`mount`",
    devices_in_memory: &[],
    devices_in_memory_or_file: &[],
};

/// The name of the OS in a target triple, as a record has it.
pub(crate) fn os_of_target(triple: &str) -> &'static str {
    // A compiler's macros take these for Linux, macOS and illumos.
    let relatives = [System::Android, System::Ios, System::Solaris].map(System::name);
    let [system, _] = platform::system_and_processor(triple);
    (relatives.into_iter().find(|name| triple.contains(name)))
        .or(system.map(|row| row.0))
        .unwrap_or("an unknown system")
}

impl System {
    /// A path as its usual shell takes it, for a command that the user can paste.
    pub fn quoted(self, path: &Path) -> String {
        let text = one_line(&path.display().to_string());
        match self {
            System::Windows => format!("\"{}\"", text.trim_start_matches(r"\\?\")),
            _ => shlex::try_quote(&text).map_or_else(|_| text.clone(), String::from),
        }
    }

    pub fn named(name: &str) -> Self {
        System::from_name(name).unwrap_or(System::Other)
    }

    /// The one in a server's account of itself, such as `Darwin 24.1.0` or `Win64`.
    pub fn mentioned_in(text: &str) -> Self {
        const WORDS: &[(System, &[&str])] = &[
            (System::Linux, &["linux"]),
            (System::Macos, &["darwin", "macos", "osx"]),
            (
                System::Windows,
                &["windows", "win32", "win64", "mingw", "visual c++"],
            ),
            (System::FreeBsd, &["freebsd"]),
            (System::NetBsd, &["netbsd"]),
            (System::OpenBsd, &["openbsd"]),
        ];
        let text = text.to_lowercase();
        let is_mentioned = |words: &[&str]| words.iter().any(|word| text.contains(word));
        let row = WORDS.iter().find(|(_, words)| is_mentioned(words));
        row.map_or(System::Other, |(system, _)| *system)
    }

    /// The one that this program was built for.
    pub fn current() -> Self {
        System::named(std::env::consts::OS)
    }

    pub fn facts(self) -> SystemFacts {
        match self {
            System::Linux => SystemFacts {
                title: Some("Linux"),
                storage_tools: "`lsblk -s` and `losetup`",
                has_linux_kernel: true,
                declares_fdatasync: Some(true),
                ..NOTHING_KNOWN
            },
            System::Android => SystemFacts {
                has_linux_kernel: true,
                ..NOTHING_KNOWN
            },
            System::Macos => SystemFacts {
                title: Some("macOS"),
                storage_tools: "`diskutil info` and `hdiutil info`",
                declares_fdatasync: Some(false),
                takes_unaligned_direct_writes: true,
                ..NOTHING_KNOWN
            },
            System::Windows => SystemFacts {
                title: Some("Windows"),
                storage_tools: "PowerShell's `Get-Disk` and `Get-DiskImage`",
                // Microsoft's reference for CreateFileW, on FILE_FLAG_OVERLAPPED.
                reads_one_at_a_time: true,
                declares_fdatasync: Some(false),
                ..NOTHING_KNOWN
            },
            System::FreeBsd => SystemFacts {
                title: Some("FreeBSD"),
                storage_tools: "`geom -t` and `mdconfig -lv`",
                declares_fdatasync: Some(true),
                devices_in_memory_or_file: &["/dev/md"],
                ..NOTHING_KNOWN
            },
            System::NetBsd => SystemFacts {
                title: Some("NetBSD"),
                storage_tools: "`mount` and `vndconfig -l`",
                declares_fdatasync: Some(true),
                devices_in_memory: &["/dev/md"],
                devices_in_memory_or_file: &["/dev/vnd"],
                ..NOTHING_KNOWN
            },
            System::OpenBsd => SystemFacts {
                title: Some("OpenBSD"),
                storage_tools: "`mount` and `vnconfig -l`",
                // MS_INVALIDATE frees a mapping's pages, and `ffs_read` uses the buffer cache.
                can_drop_cached_file: false,
                declares_fdatasync: Some(true),
                devices_in_memory: &["/dev/rd"],
                devices_in_memory_or_file: &["/dev/vnd"],
                ..NOTHING_KNOWN
            },
            System::Illumos => SystemFacts {
                storage_tools: "`diskinfo` and `lofiadm`",
                declares_fdatasync: Some(true),
                devices_in_memory: &["/dev/ramdisk/"],
                devices_in_memory_or_file: &["/dev/lofi/"],
                ..NOTHING_KNOWN
            },
            System::Ios | System::Solaris | System::Other => NOTHING_KNOWN,
        }
    }
}
