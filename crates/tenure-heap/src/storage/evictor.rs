//! Holds the resident size under a limit.
//!
//! Pages of a mapped file count as resident until the kernel wants them back, which on a roomy
//! machine is never. So a thread watches the process, and unmaps them as it nears the limit. Their
//! contents stay in the file, or in the kernel's cache of it, and return on the next touch.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use memmap2::MmapRaw;

const MIN_ROOM: u64 = 4 << 20;

type Maps = Mutex<Vec<Weak<MmapRaw>>>;

#[derive(Clone)]
pub struct Evictor {
    maps: Arc<Maps>,
}

impl Evictor {
    /// Starts the watch, which ends when the last clone is dropped.
    pub fn new(limit: u64) -> Self {
        let maps = Arc::new(Maps::default());
        let watched = Arc::downgrade(&maps);
        // The margin is for what the workers touch between two looks.
        let usual = limit / 10 * 7;
        let (mut threshold, resident) = (usual, || tenure_system::Process::own().resident());
        std::thread::spawn(move || {
            while let (Some(maps), Some(now)) = (watched.upgrade(), resident()) {
                if now > threshold {
                    let mut maps = maps.lock().unwrap_or_else(PoisonError::into_inner);
                    maps.retain(|map| map.upgrade().inspect(|map| evict(map)).is_some());
                    // A limit too low to be met must not leave the work without any pages.
                    threshold = usual.max(resident().unwrap_or(0) + MIN_ROOM);
                }
                std::thread::sleep(Duration::from_micros(500));
            }
        });
        Self { maps }
    }

    /// `map` must be a shared map of a file.
    pub fn watch(&self, map: &Arc<MmapRaw>) {
        self.maps.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::downgrade(map));
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn evict(map: &MmapRaw) {
    // SAFETY: the map is shared and backed by a file, so its pages come back with the same
    // contents, and no borrower can tell that they were away.
    let _ = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
}

#[cfg(not(unix))]
fn evict(_: &MmapRaw) {}
