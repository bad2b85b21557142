//! Handles by address, for a VM that has no room for one beside each object.

use rustc_hash::FxHashMap;
use tenure_recording::{ClassId, StackId};

use crate::{Death, Handle, Level, Recorder};

/// Follows objects by address, through moves.
///
/// An object that lands on a tracked address proves that the occupant died, so the occupant is
/// freed and its id is not inherited.
///
/// These count as misuse in the [`Summary`](crate::Summary):
///
/// - Two objects moved to one address.
/// - From [`Level::Allocations`] on, where every object is tracked, an address that is not.
/// - From [`Level::Exact`] on, where every death is reported, landing on an occupant.
#[derive(Default)]
pub struct AddressMap {
    entries: FxHashMap<u64, Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    handle: Handle,
    /// The id's low bits. If the VM frees the handle and leaves its address here, the handle soon
    /// names another object, which must not be freed in its place.
    id: u32,
}

impl Entry {
    fn current(self, recorder: &Recorder) -> Option<Handle> {
        recorder.id(self.handle).filter(|&id| id as u32 == self.id).map(|_| self.handle)
    }

    fn evict(self, recorder: &mut Recorder) {
        if let Some(handle) = self.current(recorder) {
            recorder.accepts(!tracks_all(recorder) || recorder.level == Level::Allocations);
            recorder.free(handle);
        }
    }
}

fn tracks_all(recorder: &Recorder) -> bool {
    !matches!(recorder.level, Level::Census | Level::Sampled { .. })
}

/// The handle of an object that the VM takes to exist.
fn expected(recorder: &mut Recorder, entry: Option<Entry>) -> Option<Handle> {
    let handle = entry.and_then(|entry| entry.current(recorder));
    recorder.accepts(handle.is_some() || !tracks_all(recorder));
    handle
}

impl AddressMap {
    /// An empty map.
    pub fn new() -> Self {
        Self::default()
    }

    /// The object at `address`, if it is tracked.
    pub fn get(&self, address: u64) -> Option<Handle> {
        self.entries.get(&address).map(|entry| entry.handle)
    }

    /// Like [`AddressMap::get`], where the VM knows that there is an object at `address`.
    pub fn find(&self, recorder: &mut Recorder, address: u64) -> Option<Handle> {
        expected(recorder, self.entries.get(&address).copied())
    }

    /// Tracks a newborn object.
    pub fn insert(&mut self, recorder: &mut Recorder, address: u64, handle: Handle) {
        let id = recorder.id(handle);
        recorder.accepts(id.is_some());
        if let Some(id) = id
            && let Some(occupant) = self.entries.insert(address, Entry { handle, id: id as u32 })
            && occupant.handle != handle
        {
            occupant.evict(recorder);
        }
    }

    /// Stops tracking an address, and returns the handle for the VM to free.
    pub fn remove(&mut self, address: u64) -> Option<Handle> {
        self.entries.remove(&address).map(|entry| entry.handle)
    }

    /// Stops tracking an address, and [frees](Recorder::free) its object.
    pub fn free(&mut self, recorder: &mut Recorder, address: u64) -> Option<Death> {
        let handle = expected(recorder, self.entries.remove(&address))?;
        recorder.free(handle)
    }

    /// Applies `(from, to)` moves as if at once, since a compacting collector moves objects onto
    /// addresses that others leave in the same collection.
    pub fn moved(&mut self, recorder: &mut Recorder, moves: &[(u64, u64)]) {
        let movers: Vec<_> = moves.iter().map(|(from, _)| self.entries.remove(from)).collect();
        for occupant in moves.iter().filter_map(|(_, to)| self.entries.remove(to)) {
            occupant.evict(recorder);
        }
        for (&(_, to), mover) in moves.iter().zip(movers) {
            if let (Some(_), Some(mover)) = (expected(recorder, mover), mover)
                && let Some(overwritten) = self.entries.insert(to, mover)
            {
                recorder.accepts(false);
                recorder.free(overwritten.handle);
            }
        }
    }

    /// Starts a walk over the whole heap, at [`Level::Census`].
    pub fn walk<'a>(&'a mut self, recorder: &'a mut Recorder) -> Walk<'a> {
        Walk { unseen: std::mem::take(&mut self.entries), map: self, recorder }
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
    unseen: FxHashMap<u64, Entry>,
}

impl Walk<'_> {
    /// Reports one object.
    pub fn object(&mut self, address: u64, class: ClassId, bytes: u64) {
        let known = self.unseen.remove(&address).and_then(|entry| entry.current(self.recorder));
        let handle = match known {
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
        for entry in self.unseen.values() {
            if let Some(handle) = entry.current(self.recorder) {
                self.recorder.free(handle);
            }
        }
    }
}
