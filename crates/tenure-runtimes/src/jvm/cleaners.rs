//! Notices native memory that only our collections free.
//!
//! A `Deflater` that is dropped unclosed keeps its memory until a collection finds it. Forcing
//! collections hides just the growth that the user came to see, so the report must say so.

const NOTABLE_FALL: u64 = 1_000_000;
const NOTABLE_TOTAL: u64 = 32_000_000;
/// The cleaners run on a thread of their own, and take a moment.
const MEASURES: u8 = 2;

#[derive(Default)]
pub struct Cleaners {
    latest: u64,
    /// For each forced collection, how far native memory fell after it.
    falls: Vec<u64>,
    /// Its size before the last one, and how many measures still count.
    before: u64,
    measures: u8,
}

impl Cleaners {
    /// `native` was measured as the collection ended.
    pub fn forced(&mut self, native: u64) {
        (self.before, self.measures) = (self.latest.max(native), MEASURES);
        self.falls.push(0);
        self.measured(native);
        self.measures = MEASURES;
    }

    pub fn measured(&mut self, native: u64) {
        self.latest = native;
        if let Some(fall) = self.falls.last_mut().filter(|_| self.measures > 0) {
            *fall = self.before.saturating_sub(native).max(*fall);
            self.measures -= 1;
        }
    }

    /// The total, if it was a habit. The compiler's memory falls too, but only now and then.
    pub fn freed(&self) -> Option<u64> {
        let falls: Vec<_> = self.falls.iter().filter(|&&fall| fall >= NOTABLE_FALL).collect();
        let is_habit = falls.len() >= 3 && falls.len() * 3 >= self.falls.len() * 2;
        Some(falls.into_iter().sum()).filter(|&total| is_habit && total >= NOTABLE_TOTAL)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each pair is megabytes before and after a collection.
    fn freed(collections: &[(u64, u64)]) -> Option<u64> {
        let mut cleaners = Cleaners::default();
        for &(before, after) in collections {
            cleaners.measured(before * 1_000_000);
            cleaners.forced(before * 1_000_000);
            (0..3).for_each(|_| cleaners.measured(after * 1_000_000));
        }
        cleaners.freed()
    }

    #[test]
    fn only_a_fall_after_most_collections_counts() {
        assert_eq!(freed(&[(20, 8), (20, 8), (20, 8), (8, 8)]), Some(36_000_000));
        assert_eq!(freed(&[(60, 8), (8, 8), (50, 9), (9, 9), (12, 9), (9, 9)]), None);
        assert_eq!(freed(&[(20, 22), (40, 42), (60, 62)]), None);
    }
}
