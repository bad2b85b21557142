//! What a session and one of its watches tell each other.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::HeapStatus;
use crate::lock::lock;

#[derive(Default)]
pub struct WatchControl {
    /// Since when, and by when the program must be free.
    stopping: Mutex<Option<(Instant, Option<Instant>)>>,
    was_stopped: AtomicBool,
    has_let_go: AtomicBool,
    dump: AtomicBool,
    status: Mutex<HeapStatus>,
}

impl WatchControl {
    /// Asks for the last census and dump, while the program still runs.
    pub fn stop(&self, deadline: Option<Instant>) {
        lock(&self.stopping).get_or_insert((Instant::now(), deadline));
        self.was_stopped.store(true, Relaxed);
    }

    /// Even if that was declined.
    pub fn was_stopped(&self) -> bool {
        self.was_stopped.load(Relaxed)
    }

    pub fn stopping_since(&self) -> Option<Instant> {
        lock(&self.stopping).map(|(since, _)| since)
    }

    /// Until the program gets SIGTERM, if that is being held for it.
    pub fn time_left(&self) -> Option<Duration> {
        let (_, deadline) = (*lock(&self.stopping))?;
        Some(deadline?.saturating_duration_since(Instant::now()))
    }

    /// The watch goes on until the program ends, or it is asked to stop again.
    pub fn decline_stop(&self) {
        lock(&self.stopping).take();
    }

    /// A signal need not wait for this watch any more, though it may have a dump to finish.
    pub fn let_go(&self) {
        self.has_let_go.store(true, Relaxed);
    }

    pub fn has_let_go(&self) -> bool {
        self.has_let_go.load(Relaxed)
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
