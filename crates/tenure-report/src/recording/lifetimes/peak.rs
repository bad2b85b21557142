//! The exact peak of the live size, in one pass, although deaths are known late and out of order.
//!
//! A death lowers the whole curve after it. So a tick that is no higher than some earlier tick can
//! never become the peak, and only the ticks that set a new record are kept, each with the amount
//! by which it did. Those amounts add up to the peak, which bounds their number by the heap's size.

use crate::recording::pages::{PAGE, Pages, RecentPages, bisect};

/// Its places are relative, so that the pages of a steady rise are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Record {
    /// Since the first of its page.
    ticks: u64,
    /// 0 once deaths have taken the record away.
    rise: u64,
    /// For such a record: how far on to go on looking.
    skip: usize,
}

#[derive(Default)]
pub struct Peak {
    records: Pages<Record>,
    /// For each page.
    first_ticks: Vec<u64>,
    recent: RecentPages<Record>,
    lost: usize,
    /// How far the curve's end lies below its peak.
    slack: u64,
    /// Where the last search ended. Neighbours die together.
    cursor: usize,
}

impl Peak {
    /// Raises the curve from `tick`, which is the latest so far.
    #[inline]
    pub fn rise(&mut self, tick: u64, bytes: u64) {
        if bytes > self.slack {
            self.push(tick, bytes - self.slack);
        }
        self.slack = self.slack.saturating_sub(bytes);
    }

    /// Lowers the curve at every tick after `tick`.
    #[inline]
    pub fn fall(&mut self, tick: u64, mut bytes: u64) {
        let mut at = self.first_after(tick);
        while bytes > 0 {
            at = self.standing_from(at);
            if at == self.records.len() {
                break;
            }
            let record = self.records.get_mut(at);
            let taken = bytes.min(record.rise);
            (record.rise, bytes) = (record.rise - taken, bytes - taken);
            self.lost += usize::from(record.rise == 0);
        }
        self.slack = self.slack.saturating_add(bytes);
        if self.lost > self.records.len() / 2 {
            let mut old = std::mem::replace(self, Self { slack: self.slack, ..Self::default() });
            std::mem::swap(&mut self.recent, &mut old.recent);
            old.standing().for_each(|(tick, rise)| self.push(tick, rise));
        }
    }

    /// The first tick at which the curve is highest, and that height.
    pub fn highest(&self) -> (u64, u64) {
        self.standing().fold((0, 0), |(_, bytes), (tick, rise)| (tick, bytes.saturating_add(rise)))
    }

    #[inline]
    fn push(&mut self, tick: u64, rise: u64) {
        let at = self.records.len();
        self.first_ticks.extend(at.is_multiple_of(PAGE).then_some(tick));
        let ticks = tick.wrapping_sub(self.first_ticks[at / PAGE]);
        self.records.push(Record { ticks, rise, skip: 1 }, &mut self.recent);
    }

    #[inline]
    fn tick(&self, at: usize) -> u64 {
        self.first_ticks[at / PAGE].wrapping_add(self.records.get(at).ticks)
    }

    fn standing(&self) -> impl Iterator<Item = (u64, u64)> {
        let all = (0..self.records.len()).map(|at| (self.tick(at), self.records.get(at).rise));
        all.filter(|&(_, rise)| rise != 0)
    }

    /// Searches outwards from the cursor, in steps that double.
    #[inline]
    fn first_after(&mut self, tick: u64) -> usize {
        let len = self.records.len();
        let (mut low, mut high, mut step) = (self.cursor, self.cursor, 1);
        while low > 0 && self.tick(low - 1) > tick {
            (high, low, step) = (low, low.saturating_sub(step), step * 2);
        }
        while high < len && self.tick(high) <= tick {
            (low, high, step) = (high, len.min(high + step), step * 2);
        }
        self.cursor = bisect(low..high, |at| self.tick(at) <= tick);
        self.cursor
    }

    /// Skips lost records, halving the path for the next search.
    #[inline]
    fn standing_from(&mut self, mut at: usize) -> usize {
        let len = self.records.len();
        while at < len
            && let Record { rise: 0, mut skip, .. } = self.records.get(at)
        {
            if at + skip < len
                && let Record { rise: 0, skip: further, .. } = self.records.get(at + skip)
            {
                skip += further;
                self.records.get_mut(at).skip = skip;
            }
            at += skip;
        }
        at
    }
}
