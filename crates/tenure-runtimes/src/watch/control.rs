//! What a session and one of its watches tell each other.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::Instant;

use crate::HeapStatus;
use crate::lock::lock;

#[derive(Default)]
pub struct WatchControl {
    stopping: OnceLock<Instant>,
    dump: AtomicBool,
    status: Mutex<HeapStatus>,
}

impl WatchControl {
    /// Asks for the last census and dump, while the program still runs.
    pub fn stop(&self) {
        self.stopping.get_or_init(Instant::now);
    }

    pub fn stopping_since(&self) -> Option<Instant> {
        self.stopping.get().copied()
    }

    pub fn ask_for_dump(&self) {
        self.dump.store(true, Relaxed);
    }

    pub fn take_dump_request(&self) -> bool {
        self.dump.swap(false, Relaxed)
    }

    pub fn status(&self) -> MutexGuard<'_, HeapStatus> {
        lock(&self.status)
    }
}
