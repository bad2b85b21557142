//! What the complete heap trace needs.

use tenure_recorder::{Handle, Permanent, Space};

use crate::arguments::*;
use crate::guard::{TenureRecorder, checked, with};

/// The space that minor collections empty.
pub const TENURE_SPACE_YOUNG: u32 = 0;
/// The rest of the heap, or all of a heap that has no generations.
pub const TENURE_SPACE_OLD: u32 = 1;

/// One of the VM's well-known objects.
pub const TENURE_PERMANENT_OBJECT_STORE: u32 = 0;
/// An object that stands for a class.
pub const TENURE_PERMANENT_CLASS: u32 = 1;

/// Reports where an object is, straight after its birth and after each move. Report moves in an
/// order in which they could have happened. `space` is a `TENURE_SPACE_` constant.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_placed(
    recorder: Option<&TenureRecorder>,
    object: TenureHandle,
    address: u64,
    space: u32,
) {
    checked(recorder, |state| {
        let space = match space {
            TENURE_SPACE_YOUNG => Space::Young,
            TENURE_SPACE_OLD => Space::Old,
            _ => return None,
        };
        state.recorder.placed(Handle::from_bits(object), address, space);
        Some(())
    });
}

/// Reports that a newborn is part of the initial heap. It comes before `tenure_placed`.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_preexisting(recorder: Option<&TenureRecorder>, object: TenureHandle) {
    with(recorder, |state| state.recorder.preexisting(Handle::from_bits(object)));
}

/// Reports a store to a strong field. `target` may be `TENURE_NO_HANDLE`.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_store(
    recorder: Option<&TenureRecorder>,
    object: TenureHandle,
    offset: u64,
    target: TenureHandle,
) {
    with(recorder, |state| {
        state.recorder.store(Handle::from_bits(object), offset, optional(target))
    });
}

/// Reports a store of `value`, which `table` holds only for as long as `key` lives.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_store_ephemeron(
    recorder: Option<&TenureRecorder>,
    table: TenureHandle,
    offset: u64,
    key: TenureHandle,
    value: TenureHandle,
) {
    let [table, key, value] = [table, key, value].map(Handle::from_bits);
    with(recorder, |state| state.recorder.store_ephemeron(table, offset, key, value));
}

/// Reports that the collector, not the program, removed a reference.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_cleared(
    recorder: Option<&TenureRecorder>,
    object: TenureHandle,
    offset: u64,
) {
    with(recorder, |state| state.recorder.cleared(Handle::from_bits(object), offset));
}

/// Reports a root's new value, which may be `TENURE_NO_HANDLE`. `slot` is any number that tells
/// this root from the others.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_root(recorder: Option<&TenureRecorder>, slot: u64, target: TenureHandle) {
    with(recorder, |state| state.recorder.root(slot, optional(target)));
}

/// Reports that an object is a root from now on. `reason` is a `TENURE_PERMANENT_` constant.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_permanent(
    recorder: Option<&TenureRecorder>,
    object: TenureHandle,
    reason: u32,
) {
    checked(recorder, |state| {
        let reason = match reason {
            TENURE_PERMANENT_OBJECT_STORE => Permanent::ObjectStore,
            TENURE_PERMANENT_CLASS => Permanent::Class,
            _ => return None,
        };
        state.recorder.permanent(Handle::from_bits(object), reason);
        Some(())
    });
}

/// Opens a zone inside the current one. Its handles are roots until it closes.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_zone_opened(recorder: Option<&TenureRecorder>, zone: u64) {
    with(recorder, |state| state.recorder.zone_opened(zone));
}

/// Reports a scoped handle in the current zone.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_scoped_handle(recorder: Option<&TenureRecorder>, object: TenureHandle) {
    with(recorder, |state| state.recorder.scoped_handle(Handle::from_bits(object)));
}

/// Reports a handle that the current zone keeps at the address `slot`.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_zone_handle(
    recorder: Option<&TenureRecorder>,
    slot: u64,
    object: TenureHandle,
) {
    with(recorder, |state| state.recorder.zone_handle(slot, Handle::from_bits(object)));
}

/// Closes the current zone.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_zone_closed(recorder: Option<&TenureRecorder>) {
    with(recorder, |state| state.recorder.zone_closed());
}

/// Reports that a copying collection has left the addresses from `start` up to `end`. It comes
/// after the moves and before the frees.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_vacated(recorder: Option<&TenureRecorder>, start: u64, end: u64) {
    with(recorder, |state| state.recorder.vacated(start, end));
}
