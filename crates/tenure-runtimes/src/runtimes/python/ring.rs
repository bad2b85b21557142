//! Our side of the memory that we share with one agent. Dropping it lets the program go.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use memmap2::MmapRaw;
use rustix::fs::{FlockOperation, MemfdFlags, SealFlags, fcntl_add_seals, flock, memfd_create};
use rustix::thread::futex;

use super::shared::memory::{RING_WORDS, SharedMemory, UNSEEN};
use crate::fork::Invitation;

pub const BYTES: u64 = size_of::<SharedMemory>() as u64;

pub struct Ring {
    file: File,
    map: MmapRaw,
    taken: u64,
    /// The word by which we are woken, as it was before the last read.
    seen: u32,
}

impl Ring {
    /// Also gives the descriptor for the agent. Its lock lasts for as long as the agent's mapping.
    pub fn new(interval: u64, sees_us: bool) -> io::Result<(Self, OwnedFd)> {
        let file =
            File::from(memfd_create("tenure", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
        if tenure_system::largest_file().is_some_and(|limit| limit < BYTES) {
            return Err(io::Error::other("`ulimit -f` allows less than the 5 MB that it takes"));
        }
        file.set_len(BYTES)?;
        fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::SEAL)?;
        let theirs = File::options()
            .read(true)
            .write(true)
            .open(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
        flock(&theirs, FlockOperation::LockExclusive)?;
        let ring = Self { map: MmapRaw::map_raw(&file)?, file, taken: 0, seen: 0 };
        ring.memory().tenure.store(if sees_us { std::process::id() } else { UNSEEN }, Relaxed);
        ring.memory().interval.store(interval, Relaxed);
        Ok((ring, theirs.into()))
    }

    #[allow(unsafe_code)]
    fn memory(&self) -> &SharedMemory {
        // SAFETY: The map is aligned to a page, and its file is of that size and cannot shrink. It is
        // all atomics, for which any bytes will do.
        unsafe { &*self.map.as_ptr().cast() }
    }

    /// Replaces `words` with the records that have been written since the last time.
    pub fn read(&mut self, words: &mut Vec<u64>) {
        let memory = self.memory();
        let (seen, written) = (memory.wakes_tenure.load(Acquire), memory.written.0.load(Acquire));
        let count = written.saturating_sub(self.taken).min(RING_WORDS as u64) as usize;
        let (before, after) = memory.ring.split_at(self.taken as usize % RING_WORDS);
        let after = &after[..count.min(after.len())];
        words.clear();
        for part in [after, &before[..count - after.len()]] {
            words.extend(part.iter().map(|word| word.load(Relaxed)));
        }
        memory.taken.0.store(written, Release);
        (self.taken, self.seen) = (written, seen);
    }

    /// Until the agent has written a batch since the last read, or something urgent.
    pub fn wait(&self, timeout: Duration) {
        let timeout = timeout.try_into().ok();
        let _ = futex::wait(
            &self.memory().wakes_tenure,
            futex::Flags::empty(),
            self.seen,
            timeout.as_ref(),
        );
    }

    /// Whether the program has ended, replaced itself, or let go of us.
    pub fn is_deserted(&self) -> bool {
        flock(&self.file, FlockOperation::NonBlockingLockShared).is_ok()
    }

    /// Whether the agent gave up waiting for room.
    pub fn is_abandoned(&self) -> bool {
        self.memory().tenure.load(Relaxed) == 0
    }

    /// How much of it is in the program's memory.
    pub fn resident(&self) -> u64 {
        BYTES.min(8 * self.taken)
    }

    pub fn ask_for_fork(&self, invitation: &Invitation, options: u32) {
        let memory = self.memory();
        memory.invite(&invitation.token, &invitation.socket.to_string_lossy());
        memory.fork_options.store(options, Relaxed);
        memory.forks.fetch_add(1, Release);
        self.wake();
    }

    fn wake(&self) {
        self.memory().wakes_agent.fetch_add(1, Release);
        let _ = futex::wake(&self.memory().wakes_agent, futex::Flags::empty(), i32::MAX as u32);
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        self.memory().tenure.store(0, Relaxed);
        self.wake();
    }
}
