//! Lets a process that is about to kill its child wait for the child's last dump.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

type Heaps = Vec<(u32, Weak<AtomicBool>)>;

#[derive(Clone, Default)]
pub struct Children(Arc<Mutex<Heaps>>);

impl Children {
    /// A flag that is set when the process is to be killed. Dropping it lets that go ahead.
    pub fn enrol(&self, process: u32) -> Arc<AtomicBool> {
        let (doomed, mut heaps) = (Arc::default(), self.heaps());
        heaps.retain(|(_, flag)| flag.strong_count() > 0);
        heaps.push((process, Arc::downgrade(&doomed)));
        doomed
    }

    /// Returns once every heap of the process has been released.
    pub fn finish(&self, process: u32) {
        let doom = || {
            let heaps = self.heaps();
            let flags =
                heaps.iter().filter(|heap| heap.0 == process).filter_map(|heap| heap.1.upgrade());
            flags.inspect(|doomed| doomed.store(true, Relaxed)).count()
        };
        while doom() > 0 {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn heaps(&self) -> MutexGuard<'_, Heaps> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
