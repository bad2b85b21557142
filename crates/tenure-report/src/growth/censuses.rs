//! A few censuses from all through a run, which tell what classes its growth is made of.

use tenure_recording::ClassTotal;

use crate::recording::entry;

const MAX_KEPT: usize = 16;
const MAX_TOTALS: usize = 1024;

#[derive(Default)]
pub struct Censuses {
    /// Each class's bytes now.
    latest: Vec<u64>,
    kept: Vec<(u64, Vec<u64>)>,
    /// Times and whole sizes.
    pub totals: Vec<(u64, u64)>,
    total: u64,
}

impl Censuses {
    pub fn add(&mut self, ms: u64, changes: &[ClassTotal]) {
        for change in changes {
            let bytes = entry(&mut self.latest, change.class.index());
            self.total = self.total.wrapping_sub(*bytes).wrapping_add(change.bytes);
            *bytes = change.bytes;
        }
        // The last is always kept, and the others are about evenly spaced.
        if let [.., (before, _), (last, _)] = self.totals[..]
            && last - before <= ms / MAX_TOTALS as u64
        {
            self.totals.pop();
        }
        self.totals.push((ms, self.total));
        if self.kept.last().is_none_or(|&(last, _)| ms > last + last / 8) {
            self.kept.push((ms, self.latest.clone()));
            self.kept.drain(..self.kept.len().saturating_sub(MAX_KEPT));
        }
    }

    /// What the heap and each class have gained since the census at which the former is nearest to `bytes`.
    pub fn gains(&self, bytes: u64) -> Option<(u64, Vec<u64>)> {
        let gain = |earlier: &[u64]| {
            self.total.saturating_sub(earlier.iter().fold(0, |sum, &one| one.saturating_add(sum)))
        };
        let (_, earlier) = self.kept.iter().min_by_key(|(_, kept)| gain(kept).abs_diff(bytes))?;
        let before = earlier.iter().chain(std::iter::repeat(&0));
        let gains = self.latest.iter().zip(before).map(|(now, then)| now.saturating_sub(*then));
        Some((gain(earlier), gains.collect()))
    }

    /// For each class, about how many of its bytes belong to growth that added `late_bytes` in the
    /// last third of `end_ms`. `None` unless a census was taken once start-up was over.
    pub fn grown(&self, end_ms: u64, late_bytes: u64) -> Option<Vec<u64>> {
        let usable = self.kept.iter().filter(|(ms, _)| *ms < end_ms / 10 * 9);
        let (ms, earlier) = usable.min_by_key(|(ms, _)| ms.abs_diff(end_ms / 2))?;
        let scale = end_ms as f64 / (end_ms - ms) as f64;
        let classes = self.latest.iter().enumerate().map(|(class, &bytes)| {
            let growth = bytes.saturating_sub(earlier.get(class).copied().unwrap_or(0));
            bytes.min((growth as f64 * scale * 1.25) as u64)
        });
        let classes: Vec<_> = classes.collect();
        (late_bytes..=late_bytes.saturating_mul(6))
            .contains(&classes.iter().sum())
            .then_some(classes)
    }
}
