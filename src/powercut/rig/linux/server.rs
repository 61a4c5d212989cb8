//! The process that serves the model drive to the kernel, as a FUSE mount of a single file.

use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use fuser::{
    Errno, FileAttr, FileHandle, FileType, FopenFlags, INodeNo, LockOwner, OpenFlags, ReplyAttr,
    ReplyData, ReplyEmpty, ReplyOpen, ReplyWrite, Request, WriteFlags,
};

use super::drive::{Drive, Refused};
use crate::support::failure::{Failure, Result};
use crate::sys::mounting;

struct Shared {
    drive: Mutex<Drive>,
    ordered: Condvar,
}

impl Shared {
    fn drive(&self) -> MutexGuard<'_, Drive> {
        self.drive.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn flush(&self) -> Result<(), Refused> {
        let mut drive = self.drive();
        while drive.holds_flush() {
            // A killed owner unmounts before its end of the socket closes, and so waits for us.
            let owner = std::os::unix::process::parent_id();
            if std::fs::read_link(format!("/proc/{owner}/exe")).is_err() {
                return Err(Refused);
            }
            let woken = self.ordered.wait_timeout(drive, Duration::from_millis(100));
            drive = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        let time = drive.begin_flush()?;
        drop(drive);
        std::thread::sleep(time);
        self.drive().finish_flush()
    }
}

struct Disk {
    size: u64,
    shared: Arc<Shared>,
}

fn answer(reply: ReplyEmpty, outcome: Result<(), Refused>) {
    match outcome {
        Ok(()) => reply.ok(),
        Err(Refused) => reply.error(Errno::EIO),
    }
}

impl fuser::Filesystem for Disk {
    fn getattr(&self, _: &Request, ino: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        let never = SystemTime::UNIX_EPOCH;
        let attributes = FileAttr {
            ino,
            size: self.size,
            blocks: self.size / 512,
            atime: never,
            mtime: never,
            ctime: never,
            crtime: never,
            kind: FileType::RegularFile,
            perm: 0o600,
            nlink: 1,
            uid: 0,
            gid: 0,
            rdev: 0,
            blksize: 4096,
            flags: 0,
        };
        reply.attr(&Duration::from_secs(3600), &attributes);
    }

    fn open(&self, _: &Request, _: INodeNo, _: OpenFlags, _: bool, reply: ReplyOpen) {
        // Pages cached above the drive would outlive a cut.
        reply.opened(FileHandle(0), FopenFlags::FOPEN_DIRECT_IO);
    }

    fn read(
        &self,
        _: &Request,
        _: INodeNo,
        _: FileHandle,
        offset: u64,
        size: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        let length = self.size.saturating_sub(offset).min(size.into());
        match self.shared.drive().read(offset, length) {
            Ok(data) => reply.data(&data),
            Err(Refused) => reply.error(Errno::EIO),
        }
    }

    fn write(
        &self,
        _: &Request,
        _: INodeNo,
        _: FileHandle,
        offset: u64,
        data: &[u8],
        _: WriteFlags,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        match self.shared.drive().write(offset, data) {
            Ok(()) => reply.written(data.len() as u32),
            Err(Refused) => reply.error(Errno::EIO),
        }
    }

    /// The loop device turns each flush into this.
    fn fsync(&self, _: &Request, _: INodeNo, _: FileHandle, _: bool, reply: ReplyEmpty) {
        answer(reply, self.shared.flush());
    }

    /// The loop device turns discards and requests for zeros into this.
    fn fallocate(
        &self,
        _: &Request,
        _: INodeNo,
        _: FileHandle,
        offset: u64,
        length: u64,
        mode: i32,
        reply: ReplyEmpty,
    ) {
        if mode & (libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_ZERO_RANGE) == 0 {
            return reply.error(Errno::EOPNOTSUPP);
        }
        answer(reply, self.shared.drive().zero(offset, length));
    }
}

/// Serves a drive of `size` bytes until its owner goes. Standard input is a socket to the owner,
/// and standard output is the FUSE device.
pub(crate) fn serve_drive(size: u64) -> Result<()> {
    serve(size).or_else(|error| match error.kind() {
        io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => Ok(()),
        _ => Err(Failure::broken("the model drive failed").why(error)),
    })
}

fn serve(size: u64) -> io::Result<()> {
    mounting::prepare_to_serve_io();
    let owner = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let shared = Arc::new(Shared {
        drive: Mutex::new(Drive::new()),
        ordered: Condvar::new(),
    });
    let mut unserved = Some(Disk {
        size,
        shared: shared.clone(),
    });
    for line in BufReader::new(&owner).lines() {
        let order = serde_json::from_str(&line?)?;
        // The device cannot be read until it is mounted, which the first order tells us.
        if let Some(disk) = unserved.take() {
            let device = io::stdout().as_fd().try_clone_to_owned()?;
            let (everyone, config) = (fuser::SessionACL::All, fuser::Config::default());
            let session = fuser::Session::from_fd(disk, device, everyone, config)?;
            // If serving ends, the process must exit, or the kernel's requests would wait for ever.
            std::thread::Builder::new()
                .spawn(move || std::process::exit(session.run().is_err().into()))?;
        }
        let status = shared.drive().obey(order);
        shared.ordered.notify_all();
        (&owner).write_all((serde_json::to_string(&status)? + "\n").as_bytes())?;
    }
    Ok(())
}
