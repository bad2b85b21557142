//! Every object's size and death, arranged so that a model can jump from collection to collection.
//!
//! A collection at clock `c` happens on entry to allocation `c + 1`. It keeps the objects that were
//! born by `c` and died after it.

/// The death of an object that was never freed.
pub const NEVER: u32 = u32::MAX;

pub struct Lives {
    /// By clock: the bytes allocated so far.
    allocated: Vec<u64>,
    /// By id. Entry 0 stands for no object.
    died: Vec<u32>,
    /// By clock: the bytes that a collection of the whole heap would keep.
    kept: Vec<u64>,
}

impl Lives {
    /// Both are by id, from an entry 0 that stands for no object.
    pub fn new(mut sizes: Vec<u64>, died: Vec<u32>) -> Self {
        let mut total = 0u64;
        for size in &mut sizes {
            total = total.saturating_add(*size);
            *size = total;
        }
        let mut lives = Self { allocated: sizes, died, kept: Vec::new() };
        lives.add_up();
        lives
    }

    fn add_up(&mut self) {
        self.kept.clear();
        self.kept.resize(self.died.len(), 0);
        let mut kept = 0;
        for id in 1..self.died.len() {
            // Entries ahead of the clock hold the bytes that die then.
            let size = self.size(id);
            if let Some(dying) = self.kept.get_mut(self.died[id] as usize) {
                *dying += size;
            }
            kept = kept + size - self.kept[id];
            self.kept[id] = kept;
        }
    }

    /// Puts off each death to the next tick at which the bytes allocated reach a multiple of
    /// `granularity`, as a tracer that finds deaths by collecting that often would.
    pub fn coarsen(&mut self, granularity: u64) {
        let step = |clock: usize| self.allocated[clock] / granularity.max(1);
        let noticed: Vec<_> =
            (1..=self.end()).filter(|&c| step(c) != step(c - 1)).map(|c| c as u32).collect();
        for died in &mut self.died {
            *died = *noticed.get(noticed.partition_point(|c| c < died)).unwrap_or(&NEVER);
        }
        self.add_up();
    }

    /// The last tick.
    pub fn end(&self) -> usize {
        self.died.len() - 1
    }

    pub fn size(&self, id: usize) -> u64 {
        self.allocated_between(id - 1, id)
    }

    pub fn allocated_between(&self, from: usize, to: usize) -> u64 {
        self.allocated[to] - self.allocated[from]
    }

    pub fn kept(&self, clock: usize) -> u64 {
        self.kept[clock]
    }

    /// What a collection at `clock` keeps of the objects born after `since`.
    pub fn kept_since(&self, since: usize, clock: usize) -> u64 {
        let survivors = (since + 1..=clock).filter(|&id| self.died[id] as usize > clock);
        survivors.map(|id| self.size(id)).sum()
    }

    /// The clock at which the next object no longer fits in what was `room` at `from`.
    pub fn full_at(&self, from: usize, room: u64) -> Option<usize> {
        let limit = self.allocated[from].saturating_add(room);
        let clock = self.allocated.partition_point(|&total| total <= limit) - 1;
        (clock < self.end()).then_some(clock)
    }

    /// The most that was reachable at any tick.
    pub fn peak(&self) -> u64 {
        (1..=self.end()).map(|id| self.kept[id - 1] + self.size(id)).max().unwrap_or(0)
    }
}
