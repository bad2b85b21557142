//! Keeps count of the native memory that only our collections free.
//!
//! A `Deflater` that is dropped unclosed keeps its memory until a collection finds it. Forcing
//! collections hides just the growth that the user came to see, so what they free goes on counting. The
//! compiler's memory falls too, but it does not first rise with nearly every measure.

const MIN_STEP: u64 = 100_000;
/// Less than this may have fallen by chance.
const NOTABLE_TOTAL: u64 = 16_000_000;
/// The cleaners run on a thread of their own, and take a moment.
const MEASURES: u8 = 3;

#[derive(Default)]
pub struct Cleaners {
    latest: u64,
    /// The least since the last forced collection.
    floor: Option<u64>,
    /// Since then: the measures that rose, less those that did not.
    lead: i32,
    /// How much of the rise before that collection may yet be freed, and within how many measures.
    pending: (u64, u8),
    pub freed: u64,
}

impl Cleaners {
    /// `native` was measured as the collection ended.
    pub fn forced(&mut self, native: u64) {
        let rise = self.latest.max(native) - self.floor.unwrap_or(native).min(native);
        let is_even = self.lead + i32::from(native >= self.latest + MIN_STEP) > 0;
        self.pending = (if is_even { rise } else { 0 }, MEASURES);
        self.measured(native);
        // The next measure comes at once, and the one after it may be level with the fall.
        (self.floor, self.lead) = (Some(native), 2);
    }

    pub fn measured(&mut self, native: u64) {
        let (rise, measures) = self.pending;
        let fall = self.latest.saturating_sub(native).min(if measures > 0 { rise } else { 0 });
        self.freed += fall;
        self.pending = (rise - fall, measures.saturating_sub(1));
        self.lead += if native >= self.latest + MIN_STEP { 1 } else { -i32::from(fall == 0) };
        (self.latest, self.floor) =
            (native, Some(self.floor.map_or(native, |floor| floor.min(native))));
    }

    pub fn notable(&self) -> Option<u64> {
        Some(self.freed).filter(|&freed| freed >= NOTABLE_TOTAL)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each slice has the megabytes from one forced collection to the next.
    fn undisturbed(runs: &[&[u64]]) -> u64 {
        let mut cleaners = Cleaners::default();
        for run in runs {
            run.iter().for_each(|megabytes| cleaners.measured(megabytes * 1_000_000));
            cleaners.forced(cleaners.latest);
        }
        (cleaners.latest + cleaners.freed) / 1_000_000
    }

    #[test]
    fn only_a_fall_after_an_even_rise_counts() {
        assert_eq!(undisturbed(&[&[8, 12, 16, 20], &[8, 12, 16, 20], &[8, 12]]), 36);
        assert_eq!(
            undisturbed(&[&[8, 8, 8, 8, 60, 60], &[8, 8, 8, 8, 8, 8, 50], &[9, 9]]),
            9,
            "compiling"
        );
        assert_eq!(undisturbed(&[&[10, 20], &[30, 40], &[50, 60]]), 60, "kept");
    }
}
