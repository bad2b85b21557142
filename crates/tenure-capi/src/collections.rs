//! Lost references, marking and collections.

use tenure_recorder::{Collection, Handle, Precision, Recorder};

use crate::arguments::*;
use crate::guard::{TenureRecorder, checked, with};

/// A collection of young objects only.
pub const TENURE_COLLECTION_MINOR: u32 = 0;
/// A collection of the whole heap.
pub const TENURE_COLLECTION_MAJOR: u32 = 1;

/// Every survivor is reachable, as after a full mark with the program stopped.
pub const TENURE_PRECISION_EXACT: u32 = 0;
/// Some survivors may be garbage, as after a minor or incremental collection.
pub const TENURE_PRECISION_CONSERVATIVE: u32 = 1;

/// Reports that a root or a reachable object has just stopped referring to `object`, which may be
/// `TENURE_NO_HANDLE`. Making a reference needs no call.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_dropped(recorder: Option<&TenureRecorder>, object: TenureHandle) {
    stamp(recorder, object, Recorder::dropped);
}

/// Like `tenure_dropped`, where `object` may have been garbage already. Call it for what the
/// program reads through a weak reference, and then in place of `tenure_dropped` until the next
/// birth.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_dropped_if_reachable(
    recorder: Option<&TenureRecorder>,
    object: TenureHandle,
) {
    stamp(recorder, object, Recorder::dropped_if_reachable);
}

/// Reports that the VM has handed the program an object that may have been unreachable, such as an
/// interned string or a finalizer's argument.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_revived(recorder: Option<&TenureRecorder>, object: TenureHandle) {
    stamp(recorder, object, Recorder::revived);
}

/// For speed, the recorder stamps a handle without asking whether it has been freed.
#[inline]
fn stamp(
    recorder: Option<&TenureRecorder>,
    object: TenureHandle,
    call: impl FnOnce(&mut Recorder, Handle),
) {
    if let Some(object) = optional(object) {
        checked(recorder, |state| {
            state.recorder.id(object).map(|_| call(&mut state.recorder, object))
        });
    }
}

/// Reports the start of a major collection that lets the program run while it marks.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_marking_started(recorder: Option<&TenureRecorder>) {
    with(recorder, |state| state.recorder.marking_started());
}

/// Notes an unmarked object and the targets of its strong references, marked or not. Entries that
/// are `TENURE_NO_HANDLE` are skipped, and `targets` may be null if `count` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_dead(
    recorder: Option<&TenureRecorder>,
    object: TenureHandle,
    targets: *const TenureHandle,
    count: usize,
) {
    checked(recorder, |state| {
        // SAFETY: the caller passes null or `count` handles.
        let targets = unsafe { array(targets, count) }?;
        state.recorder.id(Handle::from_bits(object))?;
        let before = state.targets.len();
        state.targets.extend(targets.iter().copied().filter_map(optional));
        state.dead.push((Handle::from_bits(object), state.targets.len() - before));
        Some(())
    });
}

/// Notes that `target` has been reachable for as long as both holders were, through a reference
/// that ends with this collection. For an ephemeron whose table or key is unmarked, those are the
/// holders.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_joint(
    recorder: Option<&TenureRecorder>,
    first_holder: TenureHandle,
    second_holder: TenureHandle,
    target: TenureHandle,
) {
    with(recorder, |state| {
        let holders = [first_holder, second_holder].map(Handle::from_bits);
        state.joints.push((holders, Handle::from_bits(target)));
    });
}

/// Works out when the objects given to `tenure_dead` died. Call it before any of them is freed.
/// `precision` is a `TENURE_PRECISION_` constant.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_marking_ended(recorder: Option<&TenureRecorder>, precision: u32) {
    checked(recorder, |state| {
        // The deaths are needed whatever the argument, and the weaker claim is always true.
        let mut marking = state.recorder.marking_ended(match precision {
            TENURE_PRECISION_EXACT => Precision::Exact,
            _ => Precision::Conservative,
        });
        let mut rest = &state.targets[..];
        for (object, count) in state.dead.drain(..) {
            let targets;
            (targets, rest) = rest.split_at(count);
            marking.dead(object, targets);
        }
        state.joints.drain(..).for_each(|(holders, target)| marking.joint(holders, target));
        marking.finish();
        state.targets.clear();
        matches!(precision, TENURE_PRECISION_EXACT | TENURE_PRECISION_CONSERVATIVE).then_some(())
    });
}

/// Reports that a collection has freed what it found. `kind` is a `TENURE_COLLECTION_` constant. A
/// major collection is a sample of the histogram.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_collected(recorder: Option<&TenureRecorder>, kind: u32) {
    checked(recorder, |state| {
        state.recorder.collected(match kind {
            TENURE_COLLECTION_MINOR => Collection::Minor,
            TENURE_COLLECTION_MAJOR => Collection::Major,
            _ => return None,
        });
        Some(())
    });
}
