//! Objects by address, and heap walks.

use tenure_recorder::{ClassId, Handle};

use crate::arguments::*;
use crate::guard::{TenureRecorder, with};

/// Remembers a newborn object's handle by its address, for a VM that has no room for it.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_track(
    recorder: Option<&TenureRecorder>,
    address: u64,
    object: TenureHandle,
) {
    with(recorder, |state| {
        state.addresses.insert(&mut state.recorder, address, Handle::from_bits(object))
    });
}

/// The handle of the object at `address`, or `TENURE_NO_HANDLE`. From `TENURE_LEVEL_ALLOCATIONS`
/// on, an unknown address is misuse.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_find(recorder: Option<&TenureRecorder>, address: u64) -> TenureHandle {
    let found = with(recorder, |state| state.addresses.find(&mut state.recorder, address));
    found.flatten().map_or(TENURE_NO_HANDLE, Handle::to_bits)
}

/// `tenure_free` for a tracked object.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_free_at(recorder: Option<&TenureRecorder>, address: u64) -> u64 {
    let death = with(recorder, |state| {
        state.expect_marking_ended();
        state.addresses.free(&mut state.recorder, address)
    });
    death.flatten().map_or(0, |death| death.tick)
}

/// Notes that a tracked object moves. It takes effect in `tenure_moves_ended`.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_moved(recorder: Option<&TenureRecorder>, from: u64, to: u64) {
    with(recorder, |state| state.moves.push((from, to)));
}

/// Applies a collection's moves as if at once, so that one object may take the address that
/// another leaves. An object that is landed on is freed; from `TENURE_LEVEL_EXACT` on, that is
/// misuse.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_moves_ended(recorder: Option<&TenureRecorder>) {
    with(recorder, |state| {
        state.addresses.moved(&mut state.recorder, &state.moves);
        state.moves.clear();
    });
}

/// At `TENURE_LEVEL_CENSUS`, notes one object in a walk of the whole heap.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_census_object(
    recorder: Option<&TenureRecorder>,
    address: u64,
    class_id: TenureClass,
    bytes: u64,
) {
    with(recorder, |state| state.walked.push((address, ClassId(class_id), bytes)));
}

/// Ends a walk and closes the timeline's current interval. The objects that are new get ids, and
/// those that the walk did not see are freed.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_census_ended(recorder: Option<&TenureRecorder>) {
    with(recorder, |state| {
        let mut walk = state.addresses.walk(&mut state.recorder);
        for (address, class, bytes) in std::mem::take(&mut state.walked) {
            walk.object(address, class, bytes);
        }
        drop(walk);
        state.recorder.push_stats();
    });
}
