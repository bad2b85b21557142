//! The recorded objects by their addresses, and what is known of when each was last reachable.

use rustc_hash::FxHashMap;
use tenure_recorder::{ClassId, Handle, RecordedObject, StackId, WatchedRecorder};
use tenure_recording::Died;

use super::shared::addresses::AddressTable;

#[derive(Default)]
pub struct Ledger {
    handles: AddressTable,
    /// By handle. Zero if that is not in use.
    addresses: Vec<u64>,
    /// All that has no entry in `garbage` was reachable at this time, if it had been born.
    reachable_at: u64,
    /// What a measurement has found to be garbage, and when it was last known not to be.
    garbage: FxHashMap<u64, u64>,
    /// While a child reports: the newest id that it can know, and those of its objects that have died since.
    forked_at: u64,
    departed: FxHashMap<u64, (RecordedObject, Handle)>,
}

impl Ledger {
    #[inline(always)]
    pub fn birth(
        &mut self,
        address: u64,
        (class, bytes, stack): (ClassId, u64, StackId),
        recorder: &mut WatchedRecorder,
    ) -> Handle {
        let handle = recorder.birth(class, bytes, stack);
        if let Some(old) = self.handles.insert(address, handle.to_bits()) {
            self.free(Handle::from_bits(old), Died::NotAfter(recorder.now()), recorder);
        }
        let at = handle.to_bits() as usize;
        if at >= self.addresses.len() {
            self.addresses.resize(at + 1, 0);
        }
        self.addresses[at] = address;
        handle
    }

    /// `bytes` is its last size, if that is known. One that was born before the recording is passed over.
    #[inline(always)]
    pub fn death(
        &mut self,
        address: u64,
        bytes: u64,
        is_collected: bool,
        recorder: &mut WatchedRecorder,
    ) {
        let Some(handle) = self.handles.remove(address).map(Handle::from_bits) else { return };
        // The collector empties a container first.
        if bytes != 0 && recorder.recorded(handle).is_some_and(|it| it.bytes < bytes) {
            recorder.resize(handle, bytes);
        }
        let died = match is_collected {
            true => {
                Died::NotBefore(self.garbage.get(&address).copied().unwrap_or(self.reachable_at))
            }
            false => Died::At(recorder.now()),
        };
        self.free(handle, died, recorder);
    }

    /// For one that turns out to have died unseen, by `time`.
    pub fn missed_death(&mut self, handle: Handle, time: u64, recorder: &mut WatchedRecorder) {
        self.handles.remove(self.addresses[handle.to_bits() as usize]);
        self.free(handle, Died::NotAfter(time), recorder);
    }

    #[inline(always)]
    fn free(&mut self, handle: Handle, died: Died, recorder: &mut WatchedRecorder) {
        let address = std::mem::take(&mut self.addresses[handle.to_bits() as usize]);
        if self.forked_at != 0 {
            let known = recorder.recorded(handle).filter(|it| it.id <= self.forked_at);
            self.departed.extend(known.map(|object| (address, (object, handle))));
        }
        if !self.garbage.is_empty() {
            self.garbage.remove(&address);
        }
        recorder.free_as(handle, died);
    }

    /// All but the known garbage was reachable at that time.
    pub fn was_reachable(&mut self, time: u64) {
        self.reachable_at = self.reachable_at.max(time);
    }

    /// The same, from a measurement, with the addresses that it found to be garbage.
    pub fn measured(&mut self, time: u64, garbage: impl Iterator<Item = u64>) {
        let since =
            |address| self.garbage.get(&address).copied().unwrap_or(self.reachable_at.min(time));
        self.garbage = garbage.map(|address| (address, since(address))).collect();
        self.was_reachable(time);
    }

    /// At the end, so that it does not count as alive.
    pub fn free_garbage(&mut self, recorder: &mut WatchedRecorder) {
        let mut addresses: Vec<_> = self.garbage.keys().copied().collect();
        addresses.sort_unstable();
        addresses.into_iter().for_each(|address| self.death(address, 0, true, recorder));
    }

    pub fn forked(&mut self, recorder: &WatchedRecorder) {
        (self.forked_at, self.departed) = (recorder.newest(), FxHashMap::default());
    }

    /// The object that was at an address at the fork, and its handle if it is still there.
    #[inline]
    pub fn take_at_fork(
        &mut self,
        address: u64,
        recorder: &WatchedRecorder,
    ) -> Option<(RecordedObject, Option<Handle>)> {
        let handle = self.handles.get(address).filter(|&it| self.addresses[it as usize] == address);
        let live =
            handle.map(Handle::from_bits).and_then(|it| Some((recorder.recorded(it)?, Some(it))));
        let live = live.filter(|(object, _)| object.id <= self.forked_at);
        live.or_else(|| Some((self.departed.remove(&address)?.0, None)))
    }

    /// Ends what the fork began. Gives the objects of that time that `take_at_fork` has not, where
    /// `is_taken` tells by handle.
    pub fn others_at_fork(
        &mut self,
        is_taken: &[bool],
        recorder: &WatchedRecorder,
    ) -> Vec<(RecordedObject, Option<Handle>)> {
        let forked_at = std::mem::take(&mut self.forked_at);
        let is_left = |it: &Handle| is_taken.get(it.to_bits() as usize) != Some(&true);
        let handles = (0..self.addresses.len() as u32).map(Handle::from_bits).filter(is_left);
        let live = handles.filter_map(|it| Some((recorder.recorded(it)?, Some(it))));
        // One may have died after it was taken.
        let departed = std::mem::take(&mut self.departed).into_values();
        let departed = departed.filter(|it| is_left(&it.1)).map(|(object, _)| (object, None));
        live.filter(|(object, _)| object.id <= forked_at).chain(departed).collect()
    }

    pub fn forget_fork(&mut self) {
        (self.forked_at, self.departed) = (0, FxHashMap::default());
    }
}
