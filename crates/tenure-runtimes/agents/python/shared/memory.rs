//! The memory that the agent and Tenure both map: a ring of [records](super::records) one way, and
//! one request at a time the other way.
//!
//! It is all that they share. A socket could be closed by the program, and its number used again.
//! The agent's mapping holds a lock on the file, by which Tenure sees that the program is there.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

/// Both sides come from one build, unless a program outlives its Tenure and meets another.
pub const VERSION: u32 = 2;
/// It takes a program at its fastest over ten milliseconds to fill these.
pub const RING_WORDS: usize = 1 << 19;

/// In place of Tenure's process, if that has no id in the program's namespace. The agent then cannot see
/// it die, and so waits less for it.
pub const UNSEEN: u32 = u32::MAX;

/// The child is to leave every core to whoever else wants it.
pub const WHEN_IDLE: u32 = 1;
/// The program is to stay stopped until the child has ended.
pub const HOLD: u32 = 2;

/// On a cache line of its own, so that the two sides do not fight over one.
#[repr(C, align(128))]
pub struct Position(pub AtomicU64);

#[repr(C)]
pub struct SharedMemory {
    /// How many words have been written, and how many taken. Only whole records count.
    pub written: Position,
    pub taken: Position,
    /// Futexes. Whoever has news for a side adds one to its word, and wakes it.
    pub wakes_tenure: AtomicU32,
    pub wakes_agent: AtomicU32,
    /// Tenure's process, or zero once it has let go.
    pub tenure: AtomicU32,
    /// How many forks have been asked for, and how the latest is to be made.
    pub forks: AtomicU32,
    pub fork_options: AtomicU32,
    /// The mean number of bytes between two samples, or zero for every birth.
    pub interval: AtomicU64,
    /// The child's token, a space and its socket, up to a zero.
    invitation: [AtomicU8; 256],
    pub ring: [AtomicU64; RING_WORDS],
}

impl SharedMemory {
    pub fn invite(&self, token: &str, socket: &str) {
        let text = token.bytes().chain([b' ']).chain(socket.bytes()).chain([0]);
        self.invitation.iter().zip(text).for_each(|(slot, byte)| slot.store(byte, Relaxed));
    }

    /// The token and the socket.
    pub fn invitation(&self) -> Option<(String, String)> {
        let bytes = self.invitation.iter().map(|byte| byte.load(Relaxed));
        let text = String::from_utf8(bytes.take_while(|&byte| byte != 0).collect()).ok()?;
        text.split_once(' ').map(|(token, socket)| (token.into(), socket.into()))
    }
}
