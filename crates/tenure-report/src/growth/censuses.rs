//! A few censuses from all through a run, which tell what classes its growth is made of.

use tenure_recording::ClassTotal;

use crate::recording::entry;
use crate::recording::thinned::Thinned;

const MAX_KEPT: usize = 16;

#[derive(Default)]
pub struct Censuses {
    /// Each class's bytes now.
    latest: Vec<u64>,
    /// Times, whole sizes, and those of the classes.
    kept: Vec<(u64, u64, Vec<u64>)>,
    pub totals: Thinned<u64, 1024, 0>,
    total: u64,
}

impl Censuses {
    pub fn add(&mut self, ms: u64, changes: &[ClassTotal]) {
        for change in changes {
            let bytes = entry(&mut self.latest, change.class.index());
            self.total = self.total.wrapping_sub(*bytes).wrapping_add(change.bytes);
            *bytes = change.bytes;
        }
        self.totals.add(ms, self.total, |old, new| *old = new);
        if self.kept.last().is_none_or(|&(last, ..)| ms > last + last / 8) {
            self.kept.push((ms, self.total, self.latest.clone()));
            self.kept.drain(..self.kept.len().saturating_sub(MAX_KEPT));
        }
    }

    /// What the heap and each class have gained since the census at which the former is nearest to `bytes`.
    pub fn gains(&self, bytes: u64) -> Option<(u64, Vec<u64>)> {
        let gain = |total: &u64| self.total.saturating_sub(*total);
        let (_, total, earlier) = self.kept.iter().min_by_key(|it| gain(&it.1).abs_diff(bytes))?;
        let before = earlier.iter().chain(std::iter::repeat(&0));
        let gains = self.latest.iter().zip(before).map(|(now, then)| now.saturating_sub(*then));
        Some((gain(total), gains.collect()))
    }
}
