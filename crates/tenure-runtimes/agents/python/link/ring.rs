//! Writes records for Tenure. Each can be read as soon as it is written, so a kill loses none.

use std::ffi::{c_int, c_void};
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use super::{futex, is_wanted, tries_to_make};
use crate::fork::sys;
use crate::shared::memory::{RING_WORDS, SharedMemory};

/// Tenure is woken after this many words. No record is longer.
const BATCH: u64 = RING_WORDS as u64 / 16;
/// How many words ahead the cache is asked for the ring, which Tenure's core had last.
const AHEAD: usize = 128;
const RETRY: Duration = Duration::from_micros(200);
/// A Tenure that reads nothing for ten seconds has been stopped, and the program must not be. They are
/// counted in tries, since Ctrl-Z stops both.
const MAX_TRIES: u32 = 40_000;
const SHARED: c_int = 1;
const BYTES: usize = size_of::<SharedMemory>();

unsafe extern "C" {
    safe fn __errno_location() -> *mut c_int;
}

#[inline(always)]
fn claim<T>(_place: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: It is only a hint, on any processor and for any address.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) _place, options(nostack, preserves_flags, readonly))
    };
}

pub struct Ring {
    pub memory: &'static SharedMemory,
    position: u64,
    /// Where the batch that there is room for ends.
    limit: u64,
    is_abandoned: bool,
}

impl Ring {
    pub fn map(file: OwnedFd) -> Option<Self> {
        // SAFETY: The file is of that size, any bytes are valid atomics, and the range stays mapped.
        let memory = unsafe {
            let (anywhere, file) = (std::ptr::null_mut(), file.as_raw_fd());
            let start = sys::mmap(anywhere, BYTES, sys::READ_WRITE, SHARED, file, 0);
            (start as isize != -1).then_some(())?;
            // A child must neither write here, nor pass for the program after that has ended.
            sys::madvise(start, BYTES, sys::DONT_FORK);
            &*start.cast::<SharedMemory>()
        };
        Some(Self { memory, position: 0, limit: 0, is_abandoned: false })
    }

    /// Leaves zeros in its place, which say that Tenure has let go.
    pub fn close(self) {
        let start = std::ptr::from_ref(self.memory) as *mut c_void;
        // SAFETY: The range is ours, and is only ever read as atomics.
        unsafe { sys::mmap(start, BYTES, sys::READ_WRITE, sys::ZEROS_IN_PLACE, -1, 0) };
    }

    #[inline(always)]
    pub fn put(&mut self, words: impl AsRef<[u64]>) {
        let words = words.as_ref();
        if self.position + words.len() as u64 > self.limit && !self.make_room() {
            return;
        }
        // In locals, since a store to the ring might change any field for all that the compiler knows.
        let (memory, mut position) = (self.memory, self.position);
        for &word in words {
            if let Some(slot) = memory.ring.get(position as usize % RING_WORDS) {
                slot.store(word, Relaxed);
            }
            position += 1;
        }
        self.position = position;
        claim(memory.ring.as_ptr().wrapping_add(position as usize % RING_WORDS + AHEAD));
        memory.written.0.store(position, Release);
    }

    pub fn put_urgent(&mut self, words: &[u64]) {
        self.put(words);
        futex::wake(&self.memory.wakes_tenure);
    }

    /// Waits until a batch fits, or nobody is reading.
    #[cold]
    fn make_room(&mut self) -> bool {
        if self.is_abandoned {
            return false;
        }
        // SAFETY: It is this thread's. The program may be about to make an `OSError` of it.
        let error = unsafe { *__errno_location() };
        let mut tries = 0..tries_to_make(self.memory, MAX_TRIES);
        futex::wake(&self.memory.wakes_tenure);
        while self.position + BATCH > self.memory.taken.0.load(Acquire) + RING_WORDS as u64 {
            if !is_wanted(self.memory) || tries.next().is_none() {
                self.is_abandoned = true;
                self.memory.tenure.store(0, Relaxed);
                futex::wake(&self.memory.wakes_agent);
                break;
            }
            std::thread::sleep(RETRY);
        }
        self.limit = if self.is_abandoned { 0 } else { self.position + BATCH };
        // SAFETY: As above.
        unsafe { *__errno_location() = error };
        !self.is_abandoned
    }
}
