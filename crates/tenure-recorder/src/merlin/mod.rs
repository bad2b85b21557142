//! Exact death times, by the Merlin algorithm (Hertz and others, 2002).
//!
//! An object is stamped with the clock when it is born and whenever it loses a reference. When the
//! collector finds objects dead, their stamps are pushed along their edges, latest first. Each
//! stamp is then the last tick at which its object was reachable.

mod marking;
mod propagation;
mod stamp;

pub use marking::{Marking, Precision};
use propagation::DeadGraph;
use stamp::Stamp;

use crate::Handle;

/// When an object was last strongly reachable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Death {
    /// The last tick at which it was reachable, or its birth if there was no later one.
    pub tick: u64,
    /// False if weak references may have made `tick` too late. It is never too early.
    pub exact: bool,
}

#[derive(Default)]
pub(crate) struct Merlin {
    stamps: Vec<Stamp>,
    dead: DeadGraph,
    /// The last tick at which a weak reference may have brought something back.
    last_revival: Option<u64>,
}

impl Merlin {
    #[inline]
    pub fn born(&mut self, handle: Handle, tick: u64) {
        match self.stamps.get_mut(handle.index()) {
            Some(stamp) => *stamp = Stamp::certain(tick),
            None => self.stamps.push(Stamp::certain(tick)),
        }
    }

    /// Returns false for a handle that was never given out.
    #[inline]
    pub fn dropped(&mut self, handle: Handle, tick: u64) -> bool {
        self.raise(handle, Stamp::certain(tick))
    }

    pub fn dropped_if_reachable(&mut self, handle: Handle, tick: u64) -> bool {
        self.last_revival = Some(tick);
        self.raise(handle, Stamp::doubtful(tick))
    }

    #[inline]
    fn raise(&mut self, handle: Handle, to: Stamp) -> bool {
        self.stamps.get_mut(handle.index()).map(|stamp| stamp.raise(to)).is_some()
    }

    #[inline]
    pub fn death(&self, handle: Handle, born: u64) -> Death {
        let stamp = self.stamps[handle.index()];
        Death { tick: stamp.tick(), exact: !stamp.is_doubtful() || stamp.tick() == born }
    }
}
