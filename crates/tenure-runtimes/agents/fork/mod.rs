//! What the agents that fork have in common: a child that has no effect on the program, and is
//! connected to Tenure alone.
#![allow(dead_code, reason = "each agent uses a part")]

pub mod child;
mod seccomp;
pub mod sys;

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

/// For a child that has yet to be given a processor.
const CLOSING_MS: i32 = 100;

pub struct Fork {
    link: UnixStream,
    closed: PipeReader,
    closing: PipeWriter,
}

impl Fork {
    pub fn connect(socket: &str, token: &str) -> io::Result<Self> {
        let mut link = UnixStream::connect(socket)?;
        writeln!(link, "\"{token}\"")?;
        let (closed, closing) = io::pipe()?;
        Ok(Self { link, closed, closing })
    }

    /// Returns the id of a child that runs `prepare`, is confined, tells Tenure its id, and runs
    /// `work`. The caller blocks all signals first, and reaps it.
    pub fn spawn(
        &self,
        prepare: impl FnOnce() -> io::Result<()>,
        work: impl FnOnce(),
    ) -> io::Result<usize> {
        // Unlike the C library's `fork`, this runs none of the program's handlers. With no signal for
        // its end, the child is also hidden from `wait`.
        // SAFETY: The child has its own copy of all memory, and never returns from here.
        match unsafe { sys::syscall(sys::CLONE, 0usize, 0usize, 0usize, 0usize, 0usize) } {
            -1 => Err(io::Error::last_os_error()),
            0 => child::run([self.link.as_raw_fd(), self.closing.as_raw_fd()], prepare, work),
            id => Ok(id as usize),
        }
    }

    /// Until the child has closed its copies, a port or lock that the program gives up stays taken.
    pub fn await_closing(self) {
        drop(self.closing);
        sys::has_hung_up(self.closed.as_raw_fd(), CLOSING_MS);
    }
}
