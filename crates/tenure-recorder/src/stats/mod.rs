//! Heap statistics: how much is left of the objects born in each time interval.

mod intervals;
mod pending;

use std::ops::ControlFlow;

pub(crate) use intervals::{IntervalSlot, Intervals};
pub(crate) use pending::PendingUpdates;
use tenure_recording::IntervalUpdate;

/// Takes interval statistics as the program runs. It is called on the VM's thread.
pub trait StatsConsumer: Send {
    /// The most updates to hand over in one call.
    fn chunk_size(&self) -> usize {
        1024
    }

    /// Takes some of a push's updates, in ascending order of interval.
    ///
    /// `Break` refuses the chunk and ends the push. Nothing is lost: the next push offers the
    /// same intervals again, with their figures at that time.
    fn updates(&mut self, push: Push, updates: &[IntervalUpdate]) -> ControlFlow<()>;

    /// Follows the last chunk of a push that was taken whole, even if it had no updates.
    fn end(&mut self, push: Push) {
        let _ = push;
    }
}

/// The closing of one interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Push {
    /// The interval that closed.
    pub interval: u64,
    /// When, since the recorder was made.
    pub ms: u64,
    /// The highest id that belongs to it or to an earlier interval.
    pub last_id: u64,
    /// The program has ended, so a refused chunk will not be offered again.
    pub last: bool,
}
