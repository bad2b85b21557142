//! How long the VM takes to collect, count and dump its heap.

use std::time::Duration;

use tenure_recording::Purpose;

use crate::runtimes::work::{Amount, Rate};

const COLLECTION: Rate = Rate { base_ms: 5.0, object_ns: 25.0, byte_ns: 0.02 };
const COUNTING: Rate = Rate { base_ms: 0.0, object_ns: 20.0, byte_ns: 0.0 };
/// A dump holds only the start of each string, and none of typed data.
const WRITING: Rate = Rate { base_ms: 40.0, object_ns: 170.0, byte_ns: 0.0 };

#[derive(Default)]
pub struct Cost {
    /// What the last collection that we forced left.
    known: Amount,
    quickest_collection: Option<Duration>,
    /// How the last collection or census compared with its estimate.
    slowness: f64,
}

impl Cost {
    /// On an idle machine.
    pub fn estimate(&self, purpose: Purpose, heap: u64) -> Duration {
        let held = self.held(heap);
        // Listing the classes takes about six times as long as collecting a heap with little else
        // in it. Both follow the size of the program and the speed of the machine.
        let listing = self.quickest_collection.unwrap_or_default() * 6;
        let listing = listing.clamp(Duration::from_millis(60), Duration::from_millis(400));
        COLLECTION.of(held)
            + match purpose {
                Purpose::Collection => Duration::ZERO,
                Purpose::Census => listing + COUNTING.of(held),
                _ => WRITING.of(held),
            }
    }

    /// At the speed of the last measurement.
    pub fn expected(&self, purpose: Purpose, heap: u64) -> Duration {
        self.estimate(purpose, heap).mul_f64(self.slowness.max(1.0))
    }

    /// The same for a dump that follows a collection.
    pub fn of_writing(&self) -> Duration {
        WRITING.of(self.known).mul_f64(self.slowness.max(1.0))
    }

    /// `objects` is known after a census.
    pub fn learn(&mut self, took: Duration, live: u64, objects: Option<u64>) {
        let guess = self.held(live);
        self.known = match objects {
            Some(objects) => Amount { objects: objects as f64, ..guess },
            None => COLLECTION.at_most(guess, took),
        };
        let purpose = objects.map_or(Purpose::Collection, |_| Purpose::Census);
        self.slowness = took.div_duration_f64(self.estimate(purpose, live));
        if objects.is_none() {
            self.quickest_collection = Some(self.quickest_collection.map_or(took, |t| t.min(took)));
        }
    }

    /// What has gone since may have been the largest objects, and what has come may be the smallest.
    fn held(&self, heap: u64) -> Amount {
        let [all, growth] = [0.0, self.known.bytes]
            .map(|known| Amount::of_small_objects((heap as f64 - known).max(0.0)));
        let objects = self.known.objects + growth.objects;
        // No object is smaller than half of a small one.
        Amount { objects: objects.min(2.0 * all.objects), ..all }
    }
}
