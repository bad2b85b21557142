//! The memory that V8 needs to take a snapshot, as measured on Node 20 and 26.

use serde::Serialize;

const FIXED_BYTES: u64 = 32_000_000;
const BYTES_PER_NODE: u64 = 400;
const BYTES_PER_EDGE: u64 = 24;
/// A heap of the smallest objects needs up to this many times its size for them.
const WORST_FACTOR: u64 = 16;
const BEST_FACTOR: u64 = 4;
/// V8 names a slot by its index, and keeps each different name in a buffer of 1 kB. So the longest
/// array or table has a cost of its own.
const BYTES_PER_INDEX: u64 = 1280;
const SLOT: u64 = 8;
const MIN_OBJECT_BYTES: u64 = 16;

#[derive(Default)]
pub struct Cost {
    /// The heap at the last snapshot, and how many times its size that part may need again.
    dumped: u64,
    factor: u64,
    /// The bytes of all large objects, now and at the last poll.
    large: u64,
    large_at_poll: u64,
    largest_at_poll: u64,
}

/// The sizes up to which a snapshot still fits.
#[derive(Serialize)]
pub struct Limits {
    heap: u64,
    /// Both must be passed for an array to have grown too long.
    large: u64,
    small: u64,
}

impl Cost {
    pub fn measured(&mut self, large: u64) {
        self.large = large;
    }

    /// No object was then larger than `largest`.
    pub fn polled(&mut self, large: u64, largest: u64) {
        (self.large_at_poll, self.largest_at_poll) = (large, largest);
    }

    pub fn dumped(&mut self, heap: u64, nodes: u64, edges: u64) {
        // With a margin, since the heap's objects change.
        let needed = (nodes * BYTES_PER_NODE + edges * BYTES_PER_EDGE) * 3 / 2;
        self.dumped = heap;
        self.factor = needed.div_ceil(heap.max(1)).clamp(BEST_FACTOR, WORST_FACTOR);
    }

    pub fn of(&self, heap: u64) -> u64 {
        // What the heap has gained may be of the smallest objects.
        let known = heap.min(self.dumped);
        let objects = known * self.factor + (heap - known) * WORST_FACTOR;
        FIXED_BYTES + objects + self.indexes(heap) * BYTES_PER_INDEX
    }

    fn indexes(&self, heap: u64) -> u64 {
        let gained = self.large.saturating_sub(self.large_at_poll);
        let largest = self.largest_at_poll.saturating_add(gained).min(self.large);
        // It may as well be a string or numbers, which have no names. Without this bound, one
        // long text would rule out every dump.
        let referents = heap.saturating_sub(self.large) / MIN_OBJECT_BYTES;
        (largest / SLOT).min(referents)
    }

    /// Shares `spare` bytes between the two ways in which the heap may yet grow.
    pub fn limits(&self, heap: u64, spare: u64) -> Limits {
        let more_indexes = spare / 2 / BYTES_PER_INDEX;
        Limits {
            heap: heap + spare / 2 / (WORST_FACTOR + 1),
            large: self.large + more_indexes * SLOT,
            small: (self.indexes(heap) + more_indexes) * MIN_OBJECT_BYTES,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Cost;

    const MB: u64 = 1_000_000;

    fn polled(large: u64, largest: u64) -> Cost {
        let mut cost = Cost::default();
        cost.measured(large);
        cost.polled(large, largest);
        cost
    }

    #[test]
    fn measured_snapshots_are_covered_within_four_times() {
        // In MB: the heap, its one large object, and the most that Node 20 or 26 took.
        let (short_arrays_of_strings, array_of_numbers) = ((34, 0, 443), (15, 5, 746));
        let (map, set, dictionary) = ((62, 30, 2230), (29, 11, 762), (56, 25, 2013));
        for (heap, large, took) in [short_arrays_of_strings, array_of_numbers, map, set, dictionary]
        {
            let need = polled(large * MB, large * MB).of(heap * MB) / MB;
            assert!((took..4 * took).contains(&need), "{need} for {took}");
        }
    }

    #[test]
    fn large_objects_count_as_one_array_until_a_poll_tells_them_apart() {
        let mut cost = polled(8 * MB, MB);
        assert_eq!(cost.indexes(100 * MB), MB / 8);
        cost.measured(15 * MB);
        assert_eq!(cost.indexes(100 * MB), MB);
        cost.polled(15 * MB, 2 * MB);
        assert_eq!(cost.indexes(100 * MB), MB / 4);
    }
}
