//! Each class's total over time, from censuses. That is the timeline of a recording with no births.

use std::cmp::Reverse;

use serde::Serialize;
use tenure_recording::ClassTotal;

use super::entry;
use super::replay::Run;
use super::timeline::Interval;
use crate::Selection;

const MAX_CENSUSES: usize = 256;

/// One figure for each of the timeline's intervals, at its end.
#[derive(Debug, Serialize, ts_rs::TS)]
pub struct ClassHistory {
    pub name: String,
    pub library: Option<String>,
    pub counts: Vec<u64>,
    pub bytes: Vec<u64>,
}

#[derive(Default)]
pub(crate) struct ClassTotals {
    /// The time, and each class's count and bytes. The last is always the latest census.
    censuses: Vec<(u64, Vec<(u64, u64)>)>,
    seen: u64,
    /// One census in two to this power is kept.
    thinning: u32,
}

impl ClassTotals {
    pub fn census(&mut self, ms: u64, changes: &[ClassTotal]) {
        let keeps_last = self.seen.saturating_sub(1).is_multiple_of(1 << self.thinning);
        let last = if keeps_last { self.censuses.last().cloned() } else { self.censuses.pop() };
        let (_, mut totals) = last.unwrap_or_default();
        for change in changes {
            *entry(&mut totals, change.class.index()) = (change.count, change.bytes);
        }
        if self.censuses.len() == MAX_CENSUSES {
            self.censuses = self.censuses.drain(..).step_by(2).collect();
            self.thinning += 1;
        }
        self.censuses.push((ms, totals));
        self.seen += 1;
    }

    /// The time of each census, and the bytes of all classes.
    pub fn sizes(&self) -> impl Iterator<Item = (u64, u64)> {
        let sum = |all: &[(u64, u64)]| all.iter().fold(0u64, |sum, it| sum.saturating_add(it.1));
        self.censuses.iter().map(move |(ms, totals)| (*ms, sum(totals)))
    }

    /// What the heap and each class have gained since the census at which the former is nearest to `bytes`.
    pub fn gains(&self, bytes: u64) -> Option<(u64, impl Iterator<Item = u64>)> {
        let sizes = Vec::from_iter(self.sizes().map(|(_, bytes)| bytes));
        let (last, (_, now)) = (sizes.last()?, self.censuses.last()?);
        let gains = sizes.iter().map(|&size| last.saturating_sub(size)).zip(&self.censuses);
        let (gain, (_, then)) = gains.min_by_key(|it| it.0.abs_diff(bytes))?;
        let then = then.iter().chain(std::iter::repeat(&(0, 0)));
        Some((gain, now.iter().zip(then).map(|(now, then)| now.1.saturating_sub(then.1))))
    }

    pub fn is_thinned(&self) -> bool {
        self.thinning > 0
    }

    /// An interval for each census, with what it added for good to the classes that pass the
    /// filter. The classes that grew most come first.
    pub fn finish(&self, run: &Run, selection: &Selection) -> (Vec<Interval>, Vec<ClassHistory>) {
        let mut gains = vec![Interval::default(); self.censuses.len()];
        let mut start_ms = 0;
        for (gain, &(end_ms, _)) in gains.iter_mut().zip(&self.censuses) {
            (gain.start_ms, gain.end_ms, start_ms) = (start_ms, end_ms, end_ms);
        }
        let mut histories = Vec::new();
        for (index, class) in run.catalog.classes.iter().enumerate() {
            let totals = self.censuses.iter().map(|c| c.1.get(index).copied().unwrap_or_default());
            let (counts, bytes): (Vec<_>, Vec<_>) = totals.unzip();
            if !selection.admits_class(class) || counts.iter().all(|&count| count == 0) {
                continue;
            }
            for ((gain, count), bytes) in
                gains.iter_mut().zip(lasting(&counts)).zip(lasting(&bytes))
            {
                gain.live_count = gain.live_count.saturating_add(count);
                gain.live_bytes = gain.live_bytes.saturating_add(bytes);
            }
            let (name, library) = (class.name.clone(), class.library.clone());
            histories.push(ClassHistory { name, library, counts, bytes });
        }
        histories.sort_by_key(|ClassHistory { bytes, .. }| {
            let last = bytes[bytes.len() - 1];
            Reverse((i128::from(last) - i128::from(bytes[0]), last))
        });
        selection.cut(&mut histories);
        (gains, histories)
    }
}

/// Shares the last total out among the steps, as if the youngest objects always died first.
fn lasting(totals: &[u64]) -> Vec<u64> {
    let mut floors = totals.to_vec();
    for index in (1..floors.len()).rev() {
        floors[index - 1] = floors[index - 1].min(floors[index]);
        floors[index] -= floors[index - 1];
    }
    floors
}

#[cfg(test)]
mod tests {
    use tenure_recording::ClassId;

    use super::*;

    #[test]
    fn a_rise_counts_only_as_far_as_it_lasts() {
        assert_eq!(lasting(&[10, 50, 20, 20, 35]), [10, 10, 0, 0, 15]);
        assert_eq!(lasting(&[10, 4]), [4, 0]);
    }

    #[test]
    fn a_long_run_keeps_even_steps_and_its_last_census() {
        let mut totals = ClassTotals::default();
        for ms in 0..=1001 {
            totals.census(ms, &[ClassTotal { class: ClassId(0), count: ms, bytes: 8 * ms }]);
        }
        let times: Vec<_> = totals.censuses.iter().map(|census| census.0).collect();
        assert_eq!(times, Vec::from_iter((0..=1000).step_by(4).chain([1001])));
        assert!(totals.censuses.iter().all(|(ms, totals)| totals == &[(*ms, 8 * ms)]));
    }
}
