//! Building the rig, and taking it down.

mod drive;
mod fixture;
mod image;
mod loop_device;
mod options;
mod processes;
mod server;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub(crate) use fixture::{control_rig, run_on_rig};
pub(crate) use options::MountOptions;
pub(crate) use processes::{Processes, guard_rig};
pub(crate) use server::serve_drive;

use super::{Filesystem, Order, Setup, Status};
use crate::support::failure::{Failure, Result};
use crate::sys::mounting::{self, MountFlags, UnmountFlags};
use loop_device::LoopDevice;

/// A formatted model drive. It belongs to the thread that started it, and to that thread's
/// later children: nobody else can see its mounts.
pub(crate) struct Rig {
    filesystem: Filesystem,
    /// The name of the mount namespace that was made for it.
    namespace: PathBuf,
    /// A private tmpfs that holds the mount points.
    base: PathBuf,
    mount_point: PathBuf,
    // Dropped in this order: the device needs its server to the end.
    device: LoopDevice,
    server: Server,
}

impl Rig {
    /// Says what is missing, as far as that can be told without changing anything.
    pub fn check(filesystem: Filesystem) -> Result<()> {
        prerequisites(filesystem).map(drop)
    }

    /// Moves the calling thread into a mount namespace of its own, and leaves the rig unmounted.
    pub fn start(setup: Setup) -> Result<Rig> {
        let (mut mkfs, fuse) = prerequisites(setup.filesystem)?;
        let server = Server::start(&fuse, setup.size).map_err(failed("start the model drive"))?;
        let base = private_base().map_err(|error| {
            missing(format!("it needs a mount namespace of its own: {error}"))
                .remedy("a container must be privileged")
        })?;
        // Not `/proc/self`, which is the main thread: that may still share the machine's.
        let namespace =
            fs::read_link("/proc/thread-self/ns/mnt").map_err(failed("name the new namespace"))?;
        let disk = base.join("disk");
        mount_fuse(fuse, &disk).map_err(failed("mount the model drive"))?;
        server.order(Order::Report)?;
        let backing = open_read_write(&disk).map_err(failed("open the model drive"))?;
        let device = LoopDevice::attach(&backing, setup, &base).map_err(|error| {
            missing(format!("it needs a loop device: {error}"))
                .remedy("run `modprobe loop` on Linux 5.8 or later; a container must be privileged")
        })?;
        let rig = Rig {
            filesystem: setup.filesystem,
            namespace,
            mount_point: base.join("fs"),
            base,
            device,
            server,
        };
        rig.format(&mut mkfs)?;
        Ok(rig)
    }

    fn format(&self, mkfs: &mut Command) -> Result<()> {
        let mut child = mounting::tie_to_this_thread(mkfs.arg(&self.device.path))
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()
            .map_err(failed("run mkfs"))?;
        let said = child
            .stderr
            .take()
            .map(io::read_to_string)
            .and_then(Result::ok);
        if !child.wait().map_err(failed("run mkfs"))?.success() {
            let fact = format!("mkfs.{} failed on the model drive", self.filesystem.name());
            let said = said.unwrap_or_default();
            return Err(
                Failure::broken(fact).why(said.lines().take(3).collect::<Vec<_>>().join(" "))
            );
        }
        fs::create_dir(&self.mount_point).map_err(failed("make a mount point"))?;
        self.first_mount(&MountOptions::default())?;
        self.make_open_dir(&self.mount_point)?;
        self.unmount()?;
        self.order(Order::Persist).map(drop)
    }

    /// Makes `dir` if it is missing, and lets every user write in it.
    pub fn make_open_dir(&self, dir: &Path) -> Result<()> {
        fs::create_dir_all(dir)
            .and_then(|()| fs::set_permissions(dir, fs::Permissions::from_mode(0o1777)))
            .map_err(failed("open the new filesystem to everyone"))
    }

    /// Where the filesystem is, while it is mounted.
    pub fn path(&self) -> &Path {
        &self.mount_point
    }

    pub fn order(&self, order: Order) -> Result<Status> {
        self.server.order(order)
    }

    pub fn mount(&self, options: &MountOptions) -> io::Result<()> {
        // Cached blocks from before a cut would pass for data that survived it.
        mounting::drop_buffers(&self.device.file)?;
        let (name, data) = (self.filesystem.name(), options.data.join(","));
        mounting::mount(
            &self.device.path,
            &self.mount_point,
            name,
            options.flags,
            &data,
        )
    }

    /// Mounts an undamaged filesystem, so that a refusal is due to the options or the kernel.
    pub fn first_mount(&self, options: &MountOptions) -> Result<()> {
        let name = self.filesystem.name();
        self.mount(options)
            .map_err(|error| match error.raw_os_error() {
                Some(libc::ENODEV) => missing(format!("this kernel has no {name}")).remedy(
                    format!("run `modprobe {name}`, or choose another with --fs"),
                ),
                Some(libc::EINVAL | libc::EOPNOTSUPP) if !options.data.is_empty() => {
                    Failure::input(format!("{name} refuses these mount options"))
                        .why(error)
                        .remedy("`dmesg | tail` names the one that it does not take")
                }
                _ => failed("mount the new filesystem")(error),
            })
    }

    /// Returns only once the kernel has let go of the filesystem, and with it of its page cache.
    pub fn unmount(&self) -> Result<()> {
        // A process that is between fork and exec holds our files for a moment.
        while_busy(|| mounting::unmount(&self.mount_point, UnmountFlags::empty()))
            .and_then(|()| {
                let mut exclusively = File::options();
                exclusively.read(true).custom_flags(libc::O_EXCL);
                while_busy(|| exclusively.open(&self.device.path).map(drop))
            })
            .map_err(failed("unmount the model drive's filesystem"))
    }

    fn end_faults(&self) -> Result<()> {
        self.order(Order::Release)?;
        self.order(Order::Fail { after: 0, count: 0 }).map(drop)
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.end_faults();
        let _ = mounting::unmount(&self.base, UnmountFlags::DETACH);
    }
}

/// Our end of the process that serves the drive. That process ends when the socket closes.
struct Server {
    process: Child,
    socket: UnixStream,
}

impl Server {
    fn start(fuse: &File, size: u64) -> io::Result<Server> {
        let (socket, theirs) = UnixStream::pair()?;
        let process = Command::new(std::env::current_exe()?)
            .args(["powercut", "rig", "--serve", "--size", &size.to_string()])
            .stdin(OwnedFd::from(theirs))
            .stdout(fuse.try_clone()?)
            // Ctrl-C must not reach it, since unmounting needs the drive.
            .process_group(0)
            .spawn()?;
        Ok(Server { process, socket })
    }

    fn order(&self, order: Order) -> Result<Status> {
        let exchange = || -> io::Result<Status> {
            (&self.socket).write_all((serde_json::to_string(&order)? + "\n").as_bytes())?;
            let mut line = String::new();
            match BufReader::new(&self.socket).read_line(&mut line)? {
                0 => Err(io::Error::other("its process has ended")),
                _ => Ok(serde_json::from_str(&line)?),
            }
        };
        exchange().map_err(failed("reach the model drive"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn missing(why: impl std::fmt::Display) -> Failure {
    Failure::broken("cannot set up a model drive").why(why)
}

fn failed(action: &str) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::broken(format!("cannot {action}")).why(error)
}

fn open_read_write(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).open(path)
}

fn while_busy(mut attempt: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    let deadline = Instant::now() + Duration::from_secs(5);
    loop {
        match attempt() {
            Err(error)
                if error.raw_os_error() == Some(libc::EBUSY) && Instant::now() < deadline =>
            {
                std::thread::sleep(Duration::from_millis(5));
            }
            outcome => return outcome,
        }
    }
}

fn prerequisites(filesystem: Filesystem) -> Result<(Command, File)> {
    if !mounting::is_root() {
        return Err(
            missing("it needs root, to set up a loop device and to mount")
                .remedy("run it with sudo"),
        );
    }
    let mkfs = mkfs(filesystem)?;
    let fuse = open_read_write(Path::new("/dev/fuse")).map_err(|error| {
        missing(format!(
            "it needs FUSE, and /dev/fuse does not open: {error}"
        ))
        .remedy("run `modprobe fuse`; a container must be privileged")
    })?;
    Ok((mkfs, fuse))
}

fn mkfs(filesystem: Filesystem) -> Result<Command> {
    let (package, arguments) = match filesystem {
        // Lazy initialisation would write and flush during the test.
        Filesystem::Ext4 => (
            "e2fsprogs",
            "-q -F -b 4096 -T default -e remount-ro -E lazy_itable_init=0,lazy_journal_init=0",
        ),
        Filesystem::Xfs => ("xfsprogs", "-q -f"),
        Filesystem::Btrfs => ("btrfs-progs", "-q -f"),
    };
    let name = format!("mkfs.{}", filesystem.name());
    let program = crate::support::process::find_system_tool(&name).ok_or_else(|| {
        missing(format!("it needs {name}, which is not on PATH"))
            .remedy(format!("install {package}"))
    })?;
    let mut command = Command::new(program);
    command.args(arguments.split(' '));
    Ok(command)
}

/// Enters a private namespace and covers a directory there with a tmpfs. A directory of our own
/// making would outlast `SIGKILL`, so it is one that exists and is empty.
fn private_base() -> io::Result<PathBuf> {
    mounting::enter_private_namespace()?;
    let is_empty = |dir: &&str| fs::read_dir(dir).is_ok_and(|mut names| names.next().is_none());
    let base = ["/mnt", "/media", "/srv"].into_iter().find(is_empty);
    let base = Path::new(base.unwrap_or("/dev/shm"));
    mounting::mount(
        Path::new("syncprobe"),
        base,
        "tmpfs",
        MountFlags::empty(),
        "mode=1777",
    )?;
    Ok(base.to_owned())
}

/// Takes the device to close it: with the server its only holder, a dead server fails every
/// request instead of leaving it to wait.
fn mount_fuse(device: File, target: &Path) -> io::Result<()> {
    File::create_new(target)?;
    let data = format!(
        "fd={},rootmode={:o},user_id=0,group_id=0,allow_other,default_permissions",
        device.as_raw_fd(),
        libc::S_IFREG
    );
    mounting::mount(
        Path::new("modeldrive"),
        target,
        "fuse",
        MountFlags::empty(),
        &data,
    )
}
