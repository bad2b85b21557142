//! Handles by address, for a VM that has no room for one beside each object.

use rustc_hash::FxHashMap;
use tenure_recording::{ClassId, StackId};

use crate::{Handle, Recorder};

/// Follows objects by address, through moves.
///
/// An object that lands on a tracked address proves that the occupant died, so the occupant is
/// freed and its id is not inherited.
#[derive(Default)]
pub struct AddressMap {
    handles: FxHashMap<u64, Handle>,
}

impl AddressMap {
    /// An empty map.
    pub fn new() -> Self {
        Self::default()
    }

    /// The object at `address`, if it is tracked.
    pub fn get(&self, address: u64) -> Option<Handle> {
        self.handles.get(&address).copied()
    }

    /// Tracks a newborn object.
    pub fn insert(&mut self, recorder: &mut Recorder, address: u64, handle: Handle) {
        if let Some(occupant) = self.handles.insert(address, handle) {
            recorder.free(occupant);
        }
    }

    /// Stops tracking an address, and returns the handle for the VM to free.
    pub fn remove(&mut self, address: u64) -> Option<Handle> {
        self.handles.remove(&address)
    }

    /// Applies `(from, to)` moves as if at once, since a compacting collector moves objects onto
    /// addresses that others leave in the same collection. A mover need not be tracked.
    pub fn moved(&mut self, recorder: &mut Recorder, moves: &[(u64, u64)]) {
        let movers: Vec<_> = moves.iter().map(|&(from, _)| self.remove(from)).collect();
        for (&(_, to), mover) in moves.iter().zip(movers) {
            if let Some(occupant) = self.remove(to) {
                recorder.free(occupant);
            }
            self.handles.extend(mover.map(|handle| (to, handle)));
        }
    }

    /// Starts a walk over the whole heap, at [`Level::Census`](crate::Level::Census).
    pub fn walk<'a>(&'a mut self, recorder: &'a mut Recorder) -> Walk<'a> {
        Walk { unseen: std::mem::take(&mut self.handles), map: self, recorder }
    }
}

/// A heap walk in progress. When it is dropped, the objects that it did not see are freed.
///
/// An object gets its id when a walk first sees it. One that is born where another died between
/// two walks takes that one's id only if it has the same class and the VM did not
/// [`remove`](AddressMap::remove) the address.
pub struct Walk<'a> {
    map: &'a mut AddressMap,
    recorder: &'a mut Recorder,
    unseen: FxHashMap<u64, Handle>,
}

impl Walk<'_> {
    /// Reports one object.
    pub fn object(&mut self, address: u64, class: ClassId, bytes: u64) {
        let handle = match self.unseen.remove(&address) {
            Some(known) if self.recorder.class_of(known) == Some(class) => {
                self.recorder.resize(known, bytes);
                known
            }
            occupant => {
                if let Some(occupant) = occupant {
                    self.recorder.free(occupant);
                }
                self.recorder.birth(class, bytes, StackId::EMPTY)
            }
        };
        self.map.insert(self.recorder, address, handle);
    }
}

impl Drop for Walk<'_> {
    fn drop(&mut self) {
        for &handle in self.unseen.values() {
            self.recorder.free(handle);
        }
    }
}
