//! Quantiles from logarithmic buckets: exact below 128, and within 1% above.

/// Each doubling has this many buckets, so a bucket's middle is within 1/128 of its members.
const PER_PAGE: usize = 64;

/// Pages 0 and 1 hold the values below 128, and each later one a doubling.
#[derive(Clone, Default)]
pub struct Distribution {
    /// Made on first use, since most sites fill only a few.
    pages: Vec<Option<Box<[u64; PER_PAGE]>>>,
    count: u64,
    max: u64,
}

impl Distribution {
    #[inline]
    pub fn add(&mut self, value: u64, count: u64) {
        let shift = (value | PER_PAGE as u64).ilog2() - PER_PAGE.ilog2();
        let bucket = shift as usize * PER_PAGE + (value >> shift) as usize;
        let page = crate::recording::entry(&mut self.pages, bucket / PER_PAGE);
        page.get_or_insert_with(|| Box::new([0; PER_PAGE]))[bucket % PER_PAGE] += count;
        self.count += count;
        self.max = self.max.max(value);
    }

    pub fn merge(&mut self, other: &Self) {
        other.buckets().for_each(|(value, count)| self.add(value, count));
        self.max = self.max.max(other.max);
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn max(&self) -> Option<u64> {
        (self.count != 0).then_some(self.max)
    }

    /// The smallest value that at least `percent` of the values do not exceed.
    pub fn quantile(&self, percent: u64) -> Option<u64> {
        let mut rank = (u128::from(self.count) * u128::from(percent)).div_ceil(100) as u64;
        self.buckets().find_map(|(value, count)| {
            rank = rank.saturating_sub(count);
            (rank == 0).then_some(value)
        })
    }

    /// How many values are 0, 1, 2 to 3, 4 to 7, and so on.
    pub fn by_doubling(&self) -> Vec<u64> {
        let mut counts = Vec::new();
        for (value, count) in self.buckets() {
            let doubling = (u64::BITS - value.leading_zeros()) as usize;
            *crate::recording::entry(&mut counts, doubling) += count;
        }
        counts
    }

    /// The middle and the count of each bucket in use, in ascending order.
    fn buckets(&self) -> impl Iterator<Item = (u64, u64)> {
        let pages = self.pages.iter().enumerate().filter_map(|(n, page)| Some((n, page.as_ref()?)));
        pages.flat_map(move |(page, counts)| {
            let (first, shift) = if page == 0 { (0, 0) } else { (PER_PAGE, page - 1) };
            let middle = move |slot| ((first + slot) as u64) << shift | (1 << shift) >> 1;
            (counts.iter().enumerate().filter(|(_, count)| **count != 0))
                .map(move |(slot, &count)| (middle(slot).min(self.max), count))
        })
    }
}
