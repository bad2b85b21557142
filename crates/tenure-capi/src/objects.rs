//! Births, changes and frees.

use tenure_recorder::{ClassId, Handle, StackId};

use crate::arguments::*;
use crate::guard::{State, TenureRecorder, with};

/// Whether to report the birth of an object of this size. At `TENURE_LEVEL_SAMPLED`, ask for every
/// allocation. At other levels the answer is yes.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_sample(recorder: Option<&TenureRecorder>, bytes: u64) -> bool {
    with(recorder, |state| state.recorder.sample(bytes)).unwrap_or(false)
}

/// Reports a new object, and moves the clock on by one tick.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_birth(
    recorder: Option<&TenureRecorder>,
    class_id: TenureClass,
    bytes: u64,
    stack: TenureStack,
) -> TenureHandle {
    with(recorder, |state| state.recorder.birth(ClassId(class_id), bytes, StackId(stack)).to_bits())
        .unwrap_or(TENURE_NO_HANDLE)
}

/// The object's id, which is never given to another, or 0 if there is no such object.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_id(recorder: Option<&TenureRecorder>, object: TenureHandle) -> u64 {
    with(recorder, |state| state.recorder.id(Handle::from_bits(object))).flatten().unwrap_or(0)
}

/// Reports the object's new size, with whatever storage it alone owns.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_resize(
    recorder: Option<&TenureRecorder>,
    object: TenureHandle,
    bytes: u64,
) {
    with(recorder, |state| state.recorder.resize(Handle::from_bits(object), bytes));
}

/// Reports the object's new class.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_reclass(
    recorder: Option<&TenureRecorder>,
    object: TenureHandle,
    class_id: TenureClass,
) {
    with(recorder, |state| state.recorder.reclass(Handle::from_bits(object), ClassId(class_id)));
}

/// Reports that the object's memory was reclaimed, which ends its handle. From
/// `TENURE_LEVEL_EXACT` on, returns the tick at which it died. Otherwise returns 0.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_free(recorder: Option<&TenureRecorder>, object: TenureHandle) -> u64 {
    let death = with(recorder, |state| {
        state.expect_marking_ended();
        state.recorder.free(Handle::from_bits(object))
    });
    death.flatten().map_or(0, |death| death.tick)
}

/// Sets the size of memory that belongs to no object, such as an intern table. It appears in the
/// histogram as one object of the class, which must have no others.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_overhead(
    recorder: Option<&TenureRecorder>,
    class_id: TenureClass,
    bytes: u64,
) {
    with(recorder, |state| state.recorder.overhead(ClassId(class_id), bytes));
}

impl State {
    /// An object that is freed before its death has been worked out gets one that is too early.
    #[inline]
    pub(crate) fn expect_marking_ended(&mut self) {
        self.recorder.misused(u64::from(!self.dead.is_empty()));
    }
}
