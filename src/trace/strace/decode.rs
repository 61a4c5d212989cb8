//! Which action each system call is, by its name and arguments.

use super::action::{
    Action, DescriptorAction, FileAction, Kind, NameAction, Opening, Place, Shared, ThreadAction,
};
use super::line::{Call, Descriptor, Outcome, field, has_flag, number, string};
use crate::sys::WriteSync;
use crate::sys::tracing::OpenFlags;

/// `None` if the arguments are not as that call has them.
pub(crate) fn action_of<'a>(call: &Call<'a>) -> Option<Action<'a>> {
    let given = Arguments(&call.arguments);
    let write = |descriptor, offset, flags| {
        let syncs = has_flag(flags, "RWF_DSYNC") || has_flag(flags, "RWF_SYNC");
        let appends = has_flag(flags, "RWF_APPEND");
        given.on_file(
            descriptor,
            FileAction::Write {
                offset,
                appends,
                syncs,
            },
        )
    };
    let open = |place, flags| Some(Action::Open(place, opening(flags)));
    match call.name {
        "write" | "writev" | "sendfile" | "sendfile64" | "vmsplice" => write(0, None, ""),
        "pwrite64" | "pwritev" => write(0, Some(given.number(3)?), ""),
        // An offset of -1 stands for the file's position.
        "pwritev2" => write(0, given.number(3), given.text(4)?),
        "splice" | "copy_file_range" => write(
            2,
            given.number(3).filter(|_| given.text(3) != Some("NULL")),
            "",
        ),
        "tee" => write(1, None, ""),
        "ftruncate" | "ftruncate64" => given.on_file(0, FileAction::Resize(given.number(1)?)),
        "truncate" | "truncate64" => Some(Action::Truncate(given.place(0)?, given.number(1)?)),
        "fallocate" => given.on_file(0, allocation(given)?),

        "fsync" | "fdatasync" => given.on_file(0, FileAction::Sync),
        "sync_file_range" | "sync_file_range2" | "arm_sync_file_range" => {
            given.on_file(0, FileAction::StartWriteback)
        }
        "syncfs" => given.on_file(0, FileAction::SyncFilesystem),
        "sync" => Some(Action::SyncEverything),

        "open" => open(given.place(0)?, given.text(1)?),
        "creat" => open(given.place(0)?, "O_WRONLY|O_CREAT|O_TRUNC"),
        "openat" => open(given.place_at(0)?, given.text(2)?),
        "openat2" => open(given.place_at(0)?, field(given.text(2)?, "flags")?),
        "utime" | "utimes" => Some(Action::Touch(given.place(0)?)),
        "utimensat" | "utimensat_time64" | "futimesat" => Some(Action::Touch(given.place_at(0)?)),

        "fcntl" | "fcntl64" => of_fcntl(given),
        "ioctl" => of_ioctl(given),
        "bind" => of_bind(given),
        "mmap" | "mmap2" | "mremap" | "mprotect" | "pkey_mprotect" | "msync" => {
            of_memory(call.name, given)
        }
        "io_uring_setup" if !has_flag(field(given.text(1)?, "flags")?, "IORING_SETUP_SQPOLL") => {
            Some(Action::SetUpRing)
        }
        "io_uring_setup" | "io_uring_enter" | "io_submit" => Some(Action::Submit),
        // The descriptor that it gives is recognised when it is used.
        "pidfd_getfd" => Some(Action::Nothing),
        _ => of_names(call, given),
    }
}

fn of_names<'a>(call: &Call<'a>, given: Arguments<'_, 'a>) -> Option<Action<'a>> {
    let symlink = || Some(Kind::Symlink(string(given.text(0)?)?));
    let node = |mode: &str| match mode.contains("S_IF") && !has_flag(mode, "S_IFREG") {
        true => Kind::Special,
        false => Kind::File,
    };
    Some(Action::OnNames(match call.name {
        "mkdir" => NameAction::Make(given.place(0)?, Kind::Directory),
        "mkdirat" => NameAction::Make(given.place_at(0)?, Kind::Directory),
        "symlink" => NameAction::Make(given.place(1)?, symlink()?),
        "symlinkat" => NameAction::Make(given.place_at(1)?, symlink()?),
        "mknod" => NameAction::Make(given.place(0)?, node(given.text(1)?)),
        "mknodat" => NameAction::Make(given.place_at(0)?, node(given.text(2)?)),
        "unlink" | "rmdir" => NameAction::Remove(given.place(0)?),
        "unlinkat" => NameAction::Remove(given.place_at(0)?),
        "rename" => NameAction::Rename(given.place(0)?, given.place(1)?),
        "renameat2" if given.has(4, "RENAME_EXCHANGE") => {
            NameAction::Exchange(given.place_at(0)?, given.place_at(2)?)
        }
        "renameat" | "renameat2" => NameAction::Rename(given.place_at(0)?, given.place_at(2)?),
        "link" => NameAction::Link {
            from: given.place(0)?,
            to: given.place(1)?,
            follows: false,
        },
        "linkat" => NameAction::Link {
            from: given.place_at(0)?,
            to: given.place_at(2)?,
            follows: given.has(4, "AT_SYMLINK_FOLLOW"),
        },
        _ => return of_descriptors(call, given),
    }))
}

fn of_descriptors<'a>(call: &Call<'a>, given: Arguments<'_, 'a>) -> Option<Action<'a>> {
    let first = || Some(given.descriptor(0)?.number);
    let range = || Some(first()?..=given.descriptor(1).map_or(i32::MAX, |last| last.number));
    Some(Action::OnDescriptors(match call.name {
        "close" => DescriptorAction::Close {
            numbers: first()?..=first()?,
            unshares: false,
        },
        "close_range" if given.has(2, "CLOSE_RANGE_CLOEXEC") => {
            DescriptorAction::SetCloseOnExec(range()?, true)
        }
        "close_range" => DescriptorAction::Close {
            numbers: range()?,
            unshares: given.has(2, "CLOSE_RANGE_UNSHARE"),
        },
        "dup" | "dup2" | "dup3" => DescriptorAction::Duplicate {
            of: given.descriptor(0)?,
            closes_on_exec: given.has(2, "O_CLOEXEC"),
        },
        "lseek" => DescriptorAction::Seek(
            first()?,
            match call.outcome {
                Outcome::Returned(position, _) => Some(position),
                _ => None,
            },
        ),
        "_llseek" => DescriptorAction::Seek(first()?, given.number(2)),
        _ => return of_threads(call, given),
    }))
}

fn of_threads<'a>(call: &Call<'a>, given: Arguments<'_, 'a>) -> Option<Action<'a>> {
    let shared = |flags: &str| Shared {
        descriptors: has_flag(flags, "CLONE_FILES"),
        directories: has_flag(flags, "CLONE_FS"),
        memory: has_flag(flags, "CLONE_VM"),
    };
    Some(Action::OnThread(match call.name {
        "fork" => ThreadAction::Spawn(Shared::default()),
        "vfork" => ThreadAction::Spawn(shared("CLONE_VM")),
        "clone" => ThreadAction::Spawn(shared(given.0.iter().find(|it| it.starts_with("flags="))?)),
        "clone3" => ThreadAction::Spawn(shared(field(given.text(0)?, "flags")?)),
        "unshare" => ThreadAction::Unshare(shared(given.text(0)?)),
        "execve" | "execveat" => ThreadAction::Exec,
        "chdir" => ThreadAction::ChangeDirectory(given.place(0)?),
        "fchdir" => ThreadAction::ChangeDirectory(Place {
            from: Some(given.descriptor(0)?),
            path: Vec::new(),
        }),
        "chroot" => ThreadAction::ChangeRoot(given.place(0)?),
        _ => return Some(Action::Unknown),
    }))
}

fn of_memory<'a>(name: &str, given: Arguments<'_, 'a>) -> Option<Action<'a>> {
    let (start, length) = (given.number(0)?, given.number(1)?);
    let addresses = start..start.saturating_add(length);
    let is_writable = given.has(2, "PROT_WRITE");
    let is_shared_file = (given.has(3, "MAP_SHARED") || given.has(3, "MAP_SHARED_VALIDATE"))
        && !given.has(3, "MAP_ANONYMOUS");
    Some(match name {
        "mmap" | "mmap2" if is_shared_file => {
            return given.on_file(
                4,
                FileAction::Map {
                    length,
                    offset: given.number(5)?,
                    is_writable,
                },
            );
        }
        "mmap" | "mmap2" => Action::OnThread(ThreadAction::MapPrivately(length)),
        "mremap" => Action::OnThread(ThreadAction::Remap {
            from: start,
            length: given.number(2)?,
        }),
        "msync" if given.has(2, "MS_SYNC") => Action::SyncMapping(addresses),
        "mprotect" | "pkey_mprotect" if is_writable => Action::Unprotect(addresses),
        _ => Action::Nothing,
    })
}

fn of_fcntl<'a>(given: Arguments<'_, 'a>) -> Option<Action<'a>> {
    let of = given.descriptor(0)?;
    Some(Action::OnDescriptors(match given.text(1)? {
        "F_DUPFD" => DescriptorAction::Duplicate {
            of,
            closes_on_exec: false,
        },
        "F_DUPFD_CLOEXEC" => DescriptorAction::Duplicate {
            of,
            closes_on_exec: true,
        },
        "F_SETFD" => {
            DescriptorAction::SetCloseOnExec(of.number..=of.number, given.has(2, "FD_CLOEXEC"))
        }
        "F_SETFL" => DescriptorAction::SetFlags(of.number, opening(given.text(2)?).flags),
        _ => return Some(Action::Nothing),
    }))
}

fn of_ioctl<'a>(given: Arguments<'_, 'a>) -> Option<Action<'a>> {
    const HARMLESS: &[&str] = &[
        "FIONBIO",
        "FIOASYNC",
        "FIONREAD",
        "FIBMAP",
        "FS_IOC_FIEMAP",
        "FIDEDUPERANGE",
        "FS_IOC_SETFLAGS",
        "FS_IOC_FSSETXATTR",
    ];
    let (number, request) = (given.descriptor(0)?.number, given.text(1)?);
    let is = |names: &[&str]| names.iter().any(|name| has_flag(request, name));
    match request {
        "FIOCLEX" | "FIONCLEX" => Some(Action::OnDescriptors(DescriptorAction::SetCloseOnExec(
            number..=number,
            request == "FIOCLEX",
        ))),
        _ if is(&["FICLONE", "FICLONERANGE"]) => given.on_file(0, FileAction::Overwrite),
        _ if is(HARMLESS) || request.contains("GET") => Some(Action::Nothing),
        _ => given.on_file(0, FileAction::UnknownControl),
    }
}

fn of_bind<'a>(given: Arguments<'_, 'a>) -> Option<Action<'a>> {
    Some(match field(given.text(1)?, "sun_path").and_then(string) {
        Some(path) => Action::OnNames(NameAction::Make(Place { from: None, path }, Kind::Special)),
        None => Action::Nothing,
    })
}

fn allocation(given: Arguments) -> Option<FileAction> {
    let end = given.number(2)?.saturating_add(given.number(3)?);
    Some(match given.text(1)? {
        "0" | "FALLOC_FL_ALLOCATE_RANGE" => FileAction::Allocate {
            end,
            keeps_size: false,
        },
        "FALLOC_FL_KEEP_SIZE" => FileAction::Allocate {
            end,
            keeps_size: true,
        },
        // It punches a hole, or zeroes, removes or inserts a range.
        _ => FileAction::Overwrite,
    })
}

fn opening(flags: &str) -> Opening {
    let has = |flag| has_flag(flags, flag);
    Opening {
        flags: OpenFlags {
            each_write: (has("O_SYNC").then_some(WriteSync::Full))
                .or(has("O_DSYNC").then_some(WriteSync::Data)),
            append: has("O_APPEND"),
            direct: has("O_DIRECT"),
        },
        is_read_only: has("O_RDONLY"),
        is_write_only: has("O_WRONLY"),
        creates: has("O_CREAT") && !has("O_PATH"),
        must_be_new: has("O_CREAT") && has("O_EXCL"),
        truncates: has("O_TRUNC") && !has("O_PATH"),
        is_unnamed: has("O_TMPFILE"),
        closes_on_exec: has("O_CLOEXEC"),
    }
}

#[derive(Clone, Copy)]
struct Arguments<'list, 'a>(&'list [&'a str]);

impl<'a> Arguments<'_, 'a> {
    fn text(self, at: usize) -> Option<&'a str> {
        self.0.get(at).copied()
    }

    fn has(self, at: usize, flag: &str) -> bool {
        self.text(at).is_some_and(|flags| has_flag(flags, flag))
    }

    fn number(self, at: usize) -> Option<u64> {
        number(self.text(at)?)
    }

    fn descriptor(self, at: usize) -> Option<Descriptor<'a>> {
        Descriptor::parse(self.text(at)?)
    }

    fn on_file(self, at: usize, action: FileAction) -> Option<Action<'a>> {
        Some(Action::OnFile(self.descriptor(at)?, action))
    }

    fn place(self, at: usize) -> Option<Place<'a>> {
        let path = string(self.text(at)?)?;
        Some(Place { from: None, path })
    }

    /// A directory's descriptor, and then a path.
    fn place_at(self, at: usize) -> Option<Place<'a>> {
        let path = match self.text(at + 1)? {
            "NULL" => Vec::new(),
            path => string(path)?,
        };
        Some(Place {
            from: self.descriptor(at),
            path,
        })
    }
}
