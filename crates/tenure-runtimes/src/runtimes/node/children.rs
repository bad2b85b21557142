//! Lets a process that is about to kill its child wait for the child's last dump.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use crate::lock::lock;

/// Dropping it lets a kill go ahead.
#[derive(Default)]
pub struct KillState {
    pub requested: AtomicBool,
    /// It handles signals, and so will end in its own way, or not at all.
    pub catches: AtomicBool,
}

type Heaps = Vec<(u32, Weak<KillState>)>;

#[derive(Clone, Default)]
pub struct Children(Arc<Mutex<Heaps>>);

impl Children {
    pub fn register(&self, process: u32) -> Arc<KillState> {
        let (kill, mut heaps) = (Arc::default(), lock(&self.0));
        heaps.retain(|(_, flag)| flag.strong_count() > 0);
        heaps.push((process, Arc::downgrade(&kill)));
        kill
    }

    pub fn has(&self, process: u32) -> bool {
        lock(&self.0).iter().any(|heap| heap.0 == process)
    }

    /// Returns once every heap of the process has been released.
    pub fn finish(&self, process: u32, catchable: bool) {
        let states = || -> Vec<_> {
            let heaps = lock(&self.0);
            let own = heaps.iter().filter(|heap| heap.0 == process);
            own.filter_map(|heap| heap.1.upgrade()).collect()
        };
        if catchable && states().iter().any(|kill| kill.catches.load(Relaxed)) {
            return;
        }
        let request =
            || states().iter().inspect(|kill| kill.requested.store(true, Relaxed)).count();
        while request() > 0 {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
