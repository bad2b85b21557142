//! The calls for dumps.

use std::ffi::{CStr, c_char, c_uint, c_void};

use tenure_recorder::{DumpEvent, EdgeName, Handle, HeapWalk};

use super::Text;
use crate::tracker::Tracker;

/// A key may be any string, and is read once in each of several walks.
const MAX_NAME_LENGTH: usize = 200;

/// In the order of `TenureDumpEvent`, whose last member is the event that is due.
fn event(tracker: &Tracker, code: c_uint) -> Option<DumpEvent> {
    use DumpEvent::{Exit, OutOfMemory, Request, Signal, Start};
    [Start, Exit, OutOfMemory, Signal, Request].get(code as usize).copied().or(tracker.due)
}

#[unsafe(no_mangle)]
extern "C" fn tracker_dump_is_due(tracker: &mut Tracker) -> bool {
    tracker.dump_is_due()
}

#[unsafe(no_mangle)]
extern "C" fn tracker_wants_dump(tracker: &mut Tracker, code: c_uint) -> bool {
    event(tracker, code).is_some_and(|event| tracker.recorder.wants_dump(event))
}

#[unsafe(no_mangle)]
extern "C" fn tracker_dump(
    tracker: &mut Tracker,
    code: c_uint,
    walk: extern "C" fn(&mut HeapWalk, *mut c_void),
    is_late: extern "C" fn(*mut c_void) -> bool,
    context: *mut c_void,
) -> *const c_char {
    let event = event(tracker, code);
    tracker.due.take_if(|due| Some(*due) == event);
    let path = event
        .and_then(|event| tracker.dump(event, &|| is_late(context), |heap| walk(heap, context)));
    path.map_or(std::ptr::null(), CStr::as_ptr)
}

#[unsafe(no_mangle)]
extern "C" fn walk_root(walk: &mut HeapWalk, name: Text, target: Handle) {
    walk.root(&name.get().unwrap_or_default(), target);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn walk_object(
    walk: &mut HeapWalk,
    object: Handle,
    text: *const u8,
    length: usize,
) -> bool {
    if text.is_null() {
        walk.object(object);
    } else {
        // SAFETY: a string's own bytes, which nothing changes during the walk.
        walk.string(object, unsafe { std::slice::from_raw_parts(text, length) });
    }
    walk.wants_edges()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn walk_edge(
    walk: &mut HeapWalk,
    kind: c_uint,
    name: *const u8,
    length: usize,
    target: Handle,
    weak: bool,
) {
    let text = (!name.is_null()).then(|| {
        // SAFETY: a name that is not null has `length` bytes.
        let bytes = unsafe { std::slice::from_raw_parts(name, length.min(MAX_NAME_LENGTH)) };
        // Checking is several times faster than converting.
        std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into)
    });
    // In the order of `TenureEdgeKind`.
    let name = match (kind, text.as_deref()) {
        (_, None) => EdgeName::Index(length as u32),
        (0, Some(text)) => EdgeName::Field(text),
        (2, Some(text)) => EdgeName::Variable(text),
        (_, Some(text)) => EdgeName::Internal(text),
    };
    if weak { walk.weak_edge(name, target) } else { walk.edge(name, target) }
}
