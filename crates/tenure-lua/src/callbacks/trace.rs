//! The calls for `--trace`.

use tenure_recorder::{Handle, Space};

use crate::tracker::Tracker;

/// A handle, or `TENURE_NO_HANDLE`.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct MaybeHandle(u32);

impl MaybeHandle {
    fn get(self) -> Option<Handle> {
        (self.0 != u32::MAX).then(|| Handle::from_bits(self.0))
    }
}

#[unsafe(no_mangle)]
extern "C" fn tracker_placed(tracker: &mut Tracker, object: Handle, address: usize) {
    // Lua's generations are not places, and nothing ever moves.
    tracker.recorder.placed(object, address as u64, Space::Old);
}

#[unsafe(no_mangle)]
extern "C" fn tracker_store(
    tracker: &mut Tracker,
    holder: Handle,
    offset: u64,
    target: MaybeHandle,
    key: MaybeHandle,
) {
    match (key.get(), target.get()) {
        (Some(key), Some(value)) => tracker.recorder.store_ephemeron(holder, offset, key, value),
        (_, target) => tracker.recorder.store(holder, offset, target),
    }
}

#[unsafe(no_mangle)]
extern "C" fn tracker_cleared(tracker: &mut Tracker, holder: Handle, offset: u64) {
    tracker.recorder.cleared(holder, offset);
}

#[unsafe(no_mangle)]
extern "C" fn tracker_root(tracker: &mut Tracker, slot: u64, target: MaybeHandle) {
    tracker.recorder.root(slot, target.get());
}

#[unsafe(no_mangle)]
extern "C" fn tracker_revived(tracker: &mut Tracker, object: Handle) {
    tracker.recorder.revived(object);
}
