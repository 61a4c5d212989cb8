//! Running other programs: never as root, apart from our terminal's signals, and no longer than us.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

/// How a program is asked to end.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stop {
    /// `SIGTERM`.
    Terminate,
    /// `SIGQUIT`, on which a PostgreSQL server ends at once and frees its shared memory.
    Quit,
    /// `SIGTERM`, to a program from [`detached`] and to all that it has started.
    TerminateSession,
}

/// A directory of ours, as children see it. When we are root, they run as `nobody`.
pub(crate) struct ChildDir {
    ours: PathBuf,
    theirs: PathBuf,
    access: os::Access,
}

impl ChildDir {
    /// Lets children enter `dir`, though not list or change it. It must be absolute, and both it
    /// and its parent must be directories that we made.
    pub fn enter(dir: &Path) -> io::Result<Self> {
        let (access, theirs) = os::Access::to(dir)?;
        Ok(ChildDir {
            ours: dir.to_owned(),
            theirs,
            access,
        })
    }

    /// The path by which a child reaches `name`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.theirs.join(name)
    }

    /// Makes a subdirectory that belongs to the children alone.
    pub fn make_dir(&self, name: &str) -> io::Result<()> {
        let path = self.ours.join(name);
        std::fs::create_dir(&path)?;
        self.access.hand_over(&path, 0o700)
    }

    /// Writes a file that children can read.
    pub fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let path = self.ours.join(name);
        std::fs::write(&path, text)?;
        self.access.hand_over(&path, 0o600)
    }

    /// The text of all the files that children have left in a subdirectory, which are removed.
    pub fn take_files(&self, name: &str) -> io::Result<String> {
        let mut text = String::new();
        for entry in std::fs::read_dir(self.ours.join(name))? {
            let path = entry?.path();
            text += &std::fs::read_to_string(&path)?;
            std::fs::remove_file(path)?;
        }
        Ok(text)
    }

    /// On Linux the child gets `stop` when the thread that spawned it ends, however it ends.
    pub fn command(&self, program: &Path, stop: Stop) -> Command {
        let mut command = Command::new(program);
        self.access.confine(&mut command, stop);
        command
    }
}

/// A command that runs as a [`ChildDir`]'s would, for a program that needs no directory.
pub(crate) fn unprivileged(program: &Path) -> io::Result<Command> {
    let mut command = Command::new(program);
    os::drop_privileges(&mut command)?;
    Ok(command)
}

/// A command without a terminal, so that it cannot wait there for a password.
pub(crate) fn detached(program: &Path) -> Command {
    let mut command = Command::new(program);
    os::detach(&mut command);
    command
}

/// Whether [`as_owner_of`] would give a command the user who owns `dir`.
pub(crate) fn can_act_as_owner_of(dir: &Path) -> bool {
    os::can_act_as_owner_of(dir)
}

/// Whether root owns `file`.
pub(crate) fn is_roots(file: &Path) -> bool {
    os::is_roots(file)
}

/// When we are root, gives `path` to whoever owns `dir`.
pub(crate) fn give_to_owner_of(dir: &Path, path: &Path) -> io::Result<()> {
    os::give_to_owner_of(dir, path)
}

/// When we are root, `command` will run as whoever owns `dir`. Nobody else can change user.
pub(crate) fn as_owner_of<'c>(dir: &Path, command: &'c mut Command) -> &'c mut Command {
    os::become_owner_of(dir, command);
    command
}

/// Asks `child` to end, unless it has.
pub(crate) fn ask_to_stop(child: &mut Child, stop: Stop) {
    if matches!(child.try_wait(), Ok(None)) {
        os::signal(child, stop);
    }
}

#[cfg(unix)]
mod os {
    use std::fs::{self, File, Permissions};
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    use super::*;

    type User = (libc::uid_t, libc::gid_t);

    pub struct Access {
        dir: File,
        user: Option<User>,
    }

    impl Access {
        pub fn to(path: &Path) -> io::Result<(Self, PathBuf)> {
            let dir = File::open(path)?;
            let user = unprivileged_user()?;
            // An inherited descriptor leads past parents that only we may enter, and its path is
            // short enough for a socket.
            let alias = PathBuf::from(format!("/proc/self/fd/{}", dir.as_raw_fd()));
            let usable = cfg!(target_os = "linux") && alias.is_dir();
            if user.is_some() {
                for dir in path.ancestors().take(if usable { 1 } else { 2 }) {
                    fs::set_permissions(dir, Permissions::from_mode(0o711))?;
                }
            }
            let theirs = if usable { alias } else { path.to_owned() };
            Ok((Access { dir, user }, theirs))
        }

        pub fn hand_over(&self, path: &Path, mode: u32) -> io::Result<()> {
            fs::set_permissions(path, Permissions::from_mode(mode))?;
            self.user.map_or(Ok(()), |(user, group)| {
                std::os::unix::fs::lchown(path, Some(user), Some(group))
            })
        }

        pub fn confine(&self, command: &mut Command, stop: Stop) {
            run_as(command.process_group(0), self.user);
            let (dir, parent) = (self.dir.as_raw_fd(), std::process::id());
            let prepare = move || {
                // SAFETY: takes no pointers. Clearing the flags keeps `dir` open across `exec`.
                if unsafe { libc::fcntl(dir, libc::F_SETFD, 0) } == -1 {
                    return Err(io::Error::last_os_error());
                }
                // This runs after the change of user, which would have cancelled it.
                stop_with_parent(stop);
                match std::os::unix::process::parent_id() == parent {
                    true => Ok(()),
                    false => Err(io::ErrorKind::Interrupted.into()),
                }
            };
            // SAFETY: `prepare` makes only async-signal-safe calls, and does not allocate.
            unsafe { command.pre_exec(prepare) };
        }
    }

    pub fn drop_privileges(command: &mut Command) -> io::Result<()> {
        unprivileged_user().map(|user| run_as(command, user))
    }

    pub fn become_owner_of(dir: &Path, command: &mut Command) {
        if let (true, Ok(dir)) = (is_root(), dir.metadata()) {
            run_as(command, Some((dir.uid(), dir.gid())));
        }
    }

    pub fn can_act_as_owner_of(dir: &Path) -> bool {
        dir.metadata()
            .is_ok_and(|dir| is_root() || dir.uid() == own_user())
    }

    pub fn is_roots(file: &Path) -> bool {
        file.metadata().is_ok_and(|file| file.uid() == 0)
    }

    pub fn give_to_owner_of(dir: &Path, path: &Path) -> io::Result<()> {
        match is_root() {
            true => std::os::unix::fs::lchown(path, Some(dir.metadata()?.uid()), None),
            false => Ok(()),
        }
    }

    pub fn detach(command: &mut Command) {
        let prepare = || {
            stop_with_parent(Stop::Terminate);
            // SAFETY: takes no arguments.
            match unsafe { libc::setsid() } {
                -1 => Err(io::Error::last_os_error()),
                _ => Ok(()),
            }
        };
        // SAFETY: `prepare` makes only async-signal-safe calls, and does not allocate.
        unsafe { command.pre_exec(prepare) };
    }

    fn own_user() -> libc::uid_t {
        // SAFETY: takes no arguments, and cannot fail.
        unsafe { libc::geteuid() }
    }

    fn is_root() -> bool {
        own_user() == 0
    }

    fn run_as(command: &mut Command, user: Option<User>) {
        command.current_dir("/");
        if let Some((user, group)) = user {
            command.uid(user).gid(group);
        }
    }

    /// Who runs children if we are root. Not `postgres`, who could harm a real cluster.
    fn unprivileged_user() -> io::Result<Option<User>> {
        if !is_root() {
            return Ok(None);
        }
        // SAFETY: the name ends in NUL. Nothing else in this program looks up users, so the
        // entry stays as it is until its numbers have been copied.
        let entry = unsafe { libc::getpwnam(c"nobody".as_ptr()).as_ref() };
        entry
            .map(|entry| Some((entry.pw_uid, entry.pw_gid)))
            .ok_or_else(|| io::Error::other("there is no user `nobody` to run as"))
    }

    fn number(stop: Stop) -> libc::c_int {
        match stop {
            Stop::Terminate | Stop::TerminateSession => libc::SIGTERM,
            Stop::Quit => libc::SIGQUIT,
        }
    }

    #[cfg(target_os = "linux")]
    fn stop_with_parent(stop: Stop) {
        // SAFETY: takes no pointers, and fails only for a signal that does not exist.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, number(stop) as libc::c_ulong) };
    }

    #[cfg(not(target_os = "linux"))]
    fn stop_with_parent(_: Stop) {}

    pub fn signal(child: &mut Child, stop: Stop) {
        let id = match stop {
            Stop::TerminateSession => -(child.id() as libc::pid_t),
            Stop::Terminate | Stop::Quit => child.id() as libc::pid_t,
        };
        // SAFETY: takes no pointers. The child has not been reaped, so the id is still its own.
        unsafe { libc::kill(id, number(stop)) };
    }
}

#[cfg(windows)]
mod os {
    use std::os::windows::process::CommandExt;

    use super::*;

    const DETACHED_PROCESS: u32 = 0x8;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

    pub struct Access;

    impl Access {
        pub fn to(path: &Path) -> io::Result<(Self, PathBuf)> {
            // PostgreSQL turns backslashes round, and `//?/C:/` is not the same path.
            let plain = crate::sys::as_people_write_it(&path.to_string_lossy());
            Ok((Access, plain.into()))
        }

        pub fn hand_over(&self, _: &Path, _: u32) -> io::Result<()> {
            Ok(())
        }

        pub fn confine(&self, command: &mut Command, _: Stop) {
            command.creation_flags(CREATE_NEW_PROCESS_GROUP);
        }
    }

    pub fn drop_privileges(_: &mut Command) -> io::Result<()> {
        Ok(())
    }

    pub fn become_owner_of(_: &Path, _: &mut Command) {}

    pub fn can_act_as_owner_of(_: &Path) -> bool {
        false
    }

    pub fn is_roots(_: &Path) -> bool {
        false
    }

    pub fn give_to_owner_of(_: &Path, _: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn detach(command: &mut Command) {
        command.creation_flags(DETACHED_PROCESS);
    }

    /// Windows has no signals. A PostgreSQL server's processes end when their parent does.
    pub fn signal(child: &mut Child, _: Stop) {
        let _ = child.kill();
    }
}
