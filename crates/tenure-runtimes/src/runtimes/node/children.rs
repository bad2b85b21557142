//! Lets a process that is about to kill its child wait for the child's last dump.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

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
        let (kill, mut heaps) = (Arc::default(), self.heaps());
        heaps.retain(|(_, flag)| flag.strong_count() > 0);
        heaps.push((process, Arc::downgrade(&kill)));
        kill
    }

    pub fn has(&self, process: u32) -> bool {
        self.heaps().iter().any(|heap| heap.0 == process)
    }

    /// Returns once every heap of the process has been released.
    pub fn finish(&self, process: u32, catchable: bool) {
        let states = || -> Vec<_> {
            let heaps = self.heaps();
            heaps
                .iter()
                .filter(|heap| heap.0 == process)
                .filter_map(|heap| heap.1.upgrade())
                .collect()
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

    fn heaps(&self) -> MutexGuard<'_, Heaps> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
