//! How a [`RootFs`](crate::RootFs) reaches into another process's file system.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, ResolveFlags, open, openat2};
use rustix::io::Errno;
use rustix::process::{Gid, Uid};
use rustix::thread::{self, CapabilitySet};

use crate::{Credentials, Process};

/// A rename or mount anywhere makes the kernel refuse a `..` that it was resolving.
const MAX_TRIES: usize = 16;

pub struct ForeignRoot {
    root: OwnedFd,
    /// Keeps its mounts in place after it has ended, so that we can still clear up.
    _mounts: File,
    user: Credentials,
}

impl ForeignRoot {
    pub fn open(process: &Process) -> io::Result<Self> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let root = Self {
            root: open(process.file("root"), flags, Mode::empty())?,
            _mounts: File::open(process.file("ns/mnt"))?,
            user: process.credentials().ok_or(io::ErrorKind::NotFound)?,
        };
        match root.with("/".as_ref(), |_| Ok(())) {
            Err(error) if Errno::from_io_error(&error) == Some(Errno::NOSYS) => {
                Err(io::Error::other("that needs Linux 5.6 or later"))
            }
            tried => tried.map(|()| root),
        }
    }

    /// Each thread has rights of its own, so one is started for the purpose.
    pub fn with<T: Send>(
        &self,
        path: &Path,
        act: impl FnOnce(&Path) -> io::Result<T> + Send,
    ) -> io::Result<T> {
        let work = || {
            assume(&self.user)?;
            let file = resolve(&self.root, path)?;
            act(&name_of(&file))
        };
        std::thread::scope(|scope| {
            std::thread::Builder::new()
                .spawn_scoped(scope, work)?
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

pub fn resolve(root: &OwnedFd, path: &Path) -> io::Result<OwnedFd> {
    let within = ResolveFlags::IN_ROOT | ResolveFlags::NO_MAGICLINKS;
    let attempt = |_| openat2(root, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), within);
    let mut attempts = (0..MAX_TRIES).map(attempt);
    Ok(attempts.find(|opened| !matches!(opened, Err(Errno::AGAIN))).unwrap_or(Err(Errno::AGAIN))?)
}

/// It leads to that very file, whatever has become of its path.
pub fn name_of(file: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Only the effective ids change. With the others, the process could send this thread signals.
fn assume(user: &Credentials) -> io::Result<()> {
    let ours = Process::own().credentials().ok_or(io::ErrorKind::NotFound)?;
    if ours.user == 0 && (user.user, user.group, &user.groups) != (0, ours.group, &ours.groups) {
        thread::set_thread_groups(&Vec::from_iter(user.groups.iter().copied().map(Gid::from_raw)))?;
        thread::set_thread_res_gid(None, Gid::from_raw(user.group), None)?;
        thread::set_thread_res_uid(None, Uid::from_raw(user.user), None)?;
    }
    let mut sets = thread::capabilities(None)?;
    sets.effective &= CapabilitySet::from_bits_retain(user.capabilities);
    Ok(thread::set_capabilities(None, sets)?)
}
