//! Heap dumps.

use std::ffi::{c_char, c_void};

use tenure_recorder::{DumpEvent, EdgeName, Handle, HeapWalk};

use crate::arguments::*;
use crate::errors;
use crate::guard::{TenureRecorder, checked, contain, with};

/// No event: `tenure_dump` does nothing.
pub const TENURE_DUMP_NONE: u32 = 0;
/// The program is about to start.
pub const TENURE_DUMP_START: u32 = 1;
/// The program is ending.
pub const TENURE_DUMP_EXIT: u32 = 2;
/// An allocation has failed.
pub const TENURE_DUMP_OUT_OF_MEMORY: u32 = 3;
/// Another process has asked.
pub const TENURE_DUMP_SIGNAL: u32 = 4;
/// The program has asked. This is always wanted.
pub const TENURE_DUMP_REQUEST: u32 = 5;

/// The events without a constant only pass from `tenure_dump_due` to `tenure_dump`.
const EVENTS: [(u32, DumpEvent); 10] = [
    (TENURE_DUMP_START, DumpEvent::Start),
    (TENURE_DUMP_EXIT, DumpEvent::Exit),
    (TENURE_DUMP_OUT_OF_MEMORY, DumpEvent::OutOfMemory),
    (TENURE_DUMP_SIGNAL, DumpEvent::Signal),
    (TENURE_DUMP_REQUEST, DumpEvent::Request),
    (100, DumpEvent::Peak),
    (101, DumpEvent::Collection),
    (102, DumpEvent::Size),
    (103, DumpEvent::Resident),
    (104, DumpEvent::Every),
];

/// A field or a key.
pub const TENURE_EDGE_FIELD: u32 = 0;
/// A local or captured variable.
pub const TENURE_EDGE_VARIABLE: u32 = 1;
/// Part of the VM's machinery.
pub const TENURE_EDGE_INTERNAL: u32 = 2;

/// Takes a heap's roots, and then each object followed by its references. A root or reference that
/// is `TENURE_NO_HANDLE` is left out.
pub struct TenureWalk<'a, 'b> {
    heap: &'a mut HeapWalk<'b>,
    recorder: &'a TenureRecorder,
    panicked: bool,
}

/// Reports the whole heap to `walk`, which lasts until it returns. It is called several times for
/// one dump, and must report the same each time. It may call only the `tenure_walk_` functions.
pub type TenureWalker = Option<unsafe extern "C" fn(context: *mut c_void, walk: &mut TenureWalk)>;

/// An event for `tenure_dump` that the recorder has noticed, or `TENURE_DUMP_NONE`. Ask wherever
/// the heap can be walked: after a collection, and now and then as the program allocates.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_dump_due(recorder: Option<&TenureRecorder>) -> u32 {
    let due = with(recorder, |state| state.recorder.dump_due()).flatten();
    let found = due.and_then(|due| EVENTS.iter().find(|&&(_, event)| event == due));
    found.map_or(TENURE_DUMP_NONE, |&(number, _)| number)
}

/// Writes a dump, if the options ask for one on this event. If that fails, it leaves no file, sets
/// an error and returns false, and the recording goes on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_dump(
    recorder: Option<&TenureRecorder>,
    event: u32,
    walker: TenureWalker,
    context: *mut c_void,
) -> bool {
    let Some(owner) = recorder.filter(|_| event != TENURE_DUMP_NONE) else { return true };
    let written = checked(recorder, |state| {
        let (&(_, event), walker) = EVENTS.iter().find(|known| known.0 == event).zip(walker)?;
        Some(state.recorder.dump(event, |heap| {
            let mut walk = TenureWalk { heap, recorder: owner, panicked: false };
            // SAFETY: the caller gave this function for this context.
            unsafe { walker(context, &mut walk) };
            // It could not unwind through the VM's frames, so it goes on from here.
            assert!(!walk.panicked, "a heap walk panicked");
        }))
    });
    let refused = "the event or the walker is wrong, or the recorder cannot be used";
    errors::attempt(|| Ok(written.ok_or(refused)??)).is_some()
}

/// Runs `call`, which returns `None` to reject its arguments.
fn step(walk: Option<&mut TenureWalk>, call: impl FnOnce(&mut HeapWalk) -> Option<()>) {
    let Some(walk) = walk else { return };
    match contain(|| call(walk.heap)) {
        Some(Some(())) => {}
        Some(None) => walk.recorder.misused(),
        None => walk.panicked = true,
    }
}

fn link(heap: &mut HeapWalk, name: EdgeName, target: Handle, weak: bool) {
    if weak { heap.weak_edge(name, target) } else { heap.edge(name, target) }
}

/// Reports a root.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_walk_root(
    walk: Option<&mut TenureWalk>,
    name: *const c_char,
    target: TenureHandle,
) {
    let Some(target) = optional(target) else { return };
    // SAFETY: the caller passes null or a string.
    step(walk, |heap| unsafe { text(name) }.map(|name| heap.root(&name, target)));
}

/// Reports an object.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_walk_object(walk: Option<&mut TenureWalk>, object: TenureHandle) {
    step(walk, |heap| {
        heap.object(Handle::from_bits(object));
        Some(())
    });
}

/// Reports an object that is a string. `bytes` may be null if `count` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_walk_string(
    walk: Option<&mut TenureWalk>,
    object: TenureHandle,
    bytes: *const c_char,
    count: usize,
) {
    step(walk, |heap| {
        // SAFETY: the caller passes null or `count` bytes.
        let bytes = unsafe { array(bytes.cast::<u8>(), count) };
        // Even without its text, since the edges that follow are its own.
        heap.string(Handle::from_bits(object), bytes.unwrap_or_default());
        bytes.map(drop)
    });
}

/// Reports a named reference from the last object. `kind` is a `TENURE_EDGE_` constant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_walk_edge(
    walk: Option<&mut TenureWalk>,
    kind: u32,
    name: *const c_char,
    target: TenureHandle,
    weak: bool,
) {
    let Some(target) = optional(target) else { return };
    step(walk, |heap| {
        // SAFETY: the caller passes null or a string.
        let name = unsafe { text(name) }?;
        let name = match kind {
            TENURE_EDGE_FIELD => EdgeName::Field(&name),
            TENURE_EDGE_VARIABLE => EdgeName::Variable(&name),
            TENURE_EDGE_INTERNAL => EdgeName::Internal(&name),
            _ => return None,
        };
        link(heap, name, target, weak);
        Some(())
    });
}

/// Reports an element of the last object.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_walk_element(
    walk: Option<&mut TenureWalk>,
    index: u32,
    target: TenureHandle,
    weak: bool,
) {
    step(walk, |heap| {
        link(heap, EdgeName::Index(index), Handle::from_bits(target), weak);
        Some(())
    });
}
