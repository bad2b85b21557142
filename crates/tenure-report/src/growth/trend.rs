//! Tells a size that keeps growing from one that stepped, swung or settled.

/// The run is judged in this many windows.
const WINDOWS: usize = 8;

/// A size at evenly spaced times. The last is as late as the size is known.
pub struct Trend<'a>(pub &'a [u64]);

impl Trend<'_> {
    /// The later of the last two samples is the very end, by which a function that held a leak may
    /// have returned.
    pub fn latest(&self) -> u64 {
        self.0.iter().rev().take(2).copied().max().unwrap_or(0)
    }

    /// How far the size ends above its highest in the first two thirds, if it got there by rising
    /// again and again, and lately. A window's lowest value stands for it, so that churn does not count.
    pub fn steady_growth(&self) -> u64 {
        let (latest, regular) = (self.latest(), &self.0[..self.0.len().saturating_sub(1)]);
        let window =
            |n: usize| &regular[n * regular.len() / WINDOWS..(n + 1) * regular.len() / WINDOWS];
        let floors = (0..WINDOWS).map(|n| window(n).iter().copied().min().unwrap_or(0));
        let floors: Vec<_> = floors.chain([latest]).collect();
        let rises: Vec<_> =
            floors.windows(2).map(|pair| pair[1] > pair[0].saturating_add(latest / 200)).collect();
        let among_last = |n: usize| rises[WINDOWS - n..].iter().filter(|&&rose| rose).count();
        if among_last(WINDOWS) < 3 || among_last(4) < 2 || among_last(2) < 1 {
            return 0;
        }
        let (early, late) = regular.split_at(regular.len() * 2 / 3);
        let growth = latest.saturating_sub(early.iter().copied().max().unwrap_or(0));
        // The end may catch the largest of many batches. Then only what outlasts them is growth.
        if largest_fall(regular[regular.len() / 3..].iter().copied()) < growth {
            return growth;
        }
        let least = |sizes: &[u64]| sizes.iter().copied().min().unwrap_or(0);
        // A sample may miss the bottom of a fall by a step or two.
        let floor = least(&early[regular.len() / 3..])
            .saturating_add(usual_step(regular).saturating_mul(2));
        growth.min(least(late).saturating_sub(floor))
    }

    /// The last step of a container that doubles as it fills. One that fills at a steady rate
    /// doubles at twice the time of its last doubling, so it may stand still for half of the run.
    pub fn doubling_growth(&self) -> u64 {
        let regular = &self.0[..self.0.len().saturating_sub(1)];
        let doubled = |&at: &usize| regular[at] / 9 * 5 >= regular[at - 1].max(1);
        let steps: Vec<_> = (1..regular.len()).filter(doubled).collect();
        match steps[..] {
            [.., _, before, last]
                if regular.is_sorted()
                    && last * 2 + 1 >= regular.len()
                    && last.abs_diff(before * 2) <= 2 + last / 8 =>
            {
                regular[last] - regular[last - 1]
            }
            _ => 0,
        }
    }

    /// How far the size ends above its lowest in the last third.
    pub fn late_rise(&self) -> u64 {
        let late =
            &self.0[self.0.len() * 2 / 3..self.0.len().saturating_sub(1).max(self.0.len() * 2 / 3)];
        self.latest().saturating_sub(late.iter().copied().min().unwrap_or(u64::MAX))
    }
}

/// How far a size ever is below an earlier one.
pub fn largest_fall(sizes: impl Iterator<Item = u64>) -> u64 {
    let falls = sizes.scan(0, |highest, size| {
        *highest = size.max(*highest);
        Some(*highest - size)
    });
    falls.max().unwrap_or(0)
}

/// The median rise from one sample to the next.
fn usual_step(sizes: &[u64]) -> u64 {
    let mut steps: Vec<_> = sizes.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).collect();
    steps.sort_unstable();
    steps.get(steps.len() / 2).copied().unwrap_or(0)
}
