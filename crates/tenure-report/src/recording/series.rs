//! A size over time, in a fixed amount of memory. Changes may arrive in any order.

/// Knows the exact value at up to `N` evenly spaced times. The spacing doubles as time goes on.
#[derive(Clone)]
pub struct Series<const N: usize> {
    /// Entry `i` sums the changes after sample `i - 1`, up to and including sample `i`.
    steps: Box<[i64; N]>,
    shift: u32,
}

impl<const N: usize> Default for Series<N> {
    fn default() -> Self {
        Self { steps: Box::new([0; N]), shift: 0 }
    }
}

impl<const N: usize> Series<N> {
    /// Changes the value at `time` and from then on.
    #[inline]
    pub fn add(&mut self, time: u64, change: i64) {
        while self.index(time) >= N as u64 {
            self.coarsen();
        }
        let step = &mut self.steps[self.index(time) as usize];
        *step = step.wrapping_add(change);
    }

    /// `(time, value)` at each sample up to `end`, then after every change, which is given as `end`.
    pub fn samples(&self, end: u64) -> Vec<(u64, u64)> {
        let mut whole = self.clone();
        whole.add(end + 1, 0);
        let mut value = 0i64;
        let mut samples: Vec<(u64, u64)> = Vec::new();
        for (index, step) in whole.steps.iter().enumerate() {
            value = value.wrapping_add(*step);
            let time = (index as u64) << whole.shift;
            if time < end {
                samples.push((time, value.max(0) as u64));
            }
        }
        samples.push((end, value.max(0) as u64));
        samples
    }

    /// The value at the last sample up to `time`.
    pub fn before(&self, time: u64) -> u64 {
        let last = (time >> self.shift).min(N as u64 - 1) as usize;
        self.steps[..=last].iter().fold(0i64, |sum, step| sum.wrapping_add(*step)).max(0) as u64
    }

    /// The greater of the values at the samples on either side of `time`.
    pub fn around(&self, time: u64) -> u64 {
        self.before(time).max(self.before(self.index(time) << self.shift))
    }

    #[inline]
    fn index(&self, time: u64) -> u64 {
        (time + (1 << self.shift) - 1) >> self.shift
    }

    #[cold]
    fn coarsen(&mut self) {
        let mut coarse = Box::new([0i64; N]);
        for (index, step) in self.steps.iter().enumerate() {
            coarse[index.div_ceil(2)] = coarse[index.div_ceil(2)].wrapping_add(*step);
        }
        self.steps = coarse;
        self.shift += 1;
    }
}
