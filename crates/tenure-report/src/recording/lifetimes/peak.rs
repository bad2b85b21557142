//! The exact peak of the live size, in one pass, although deaths are known late and out of order.
//!
//! A death lowers the whole curve after it. So a tick that is no higher than some earlier tick can
//! never become the peak, and only the ticks that set a new record are kept, each with the amount
//! by which it did. Those amounts add up to the peak, which bounds their number by the heap's size.

#[derive(Clone, Copy)]
struct Record {
    tick: u64,
    /// 0 once deaths have taken the record away.
    rise: u64,
    /// For such a record: a later one from which to go on looking.
    next: usize,
}

#[derive(Default)]
pub struct Peak {
    records: Vec<Record>,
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
            let next = self.records.len() + 1;
            self.records.push(Record { tick, rise: bytes - self.slack, next });
        }
        self.slack = self.slack.saturating_sub(bytes);
    }

    /// Lowers the curve at every tick after `tick`.
    #[inline]
    pub fn fall(&mut self, tick: u64, mut bytes: u64) {
        let mut at = self.first_after(tick);
        while bytes > 0 {
            at = self.standing_from(at);
            let Some(record) = self.records.get_mut(at) else { break };
            let taken = bytes.min(record.rise);
            (record.rise, bytes) = (record.rise - taken, bytes - taken);
            self.lost += usize::from(record.rise == 0);
        }
        self.slack = self.slack.saturating_add(bytes);
        if self.lost > self.records.len() / 2 {
            self.records.retain(|record| record.rise != 0);
            (1..).zip(&mut self.records).for_each(|(next, record)| record.next = next);
            (self.lost, self.cursor) = (0, 0);
        }
    }

    /// The first tick at which the curve is highest, and that height.
    pub fn highest(&self) -> (u64, u64) {
        let standing = self.records.iter().filter(|record| record.rise != 0);
        standing.fold((0, 0), |(_, bytes), record| (record.tick, bytes.saturating_add(record.rise)))
    }

    /// Searches outwards from the cursor, in steps that double.
    #[inline]
    fn first_after(&mut self, tick: u64) -> usize {
        let records = &self.records;
        let (mut low, mut high, mut step) = (self.cursor, self.cursor, 1);
        while low > 0 && records[low - 1].tick > tick {
            (high, low, step) = (low, low.saturating_sub(step), step * 2);
        }
        while high < records.len() && records[high].tick <= tick {
            (low, high, step) = (high, records.len().min(high + step), step * 2);
        }
        self.cursor = low + records[low..high].partition_point(|record| record.tick <= tick);
        self.cursor
    }

    /// Skips lost records, halving the path for the next search.
    #[inline]
    fn standing_from(&mut self, mut at: usize) -> usize {
        while let Some(&Record { rise: 0, next, .. }) = self.records.get(at) {
            if let Some(&Record { rise: 0, next: further, .. }) = self.records.get(next) {
                self.records[at].next = further;
            }
            at = self.records[at].next;
        }
        at
    }
}
