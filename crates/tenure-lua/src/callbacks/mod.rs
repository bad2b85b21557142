//! The functions that `c/recorder.h` declares.
//!
//! The C side passes back the tracker that `host::run` gave it, from that same thread, and never
//! calls in while a call is running, except on the `Marking` or `HeapWalk` that it is handed. So the references
//! in these signatures are unique. Arrays and strings are valid for the length of the call.

mod dumps;
mod trace;

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;

use tenure_recorder::{
    ClassId, Collection, Frame, FrameId, Handle, Marking, Origin, Precision, StackId,
};

use crate::names::Position;
use crate::tracker::{Overhead, Tracker};

/// A C array of handles. The pointer may be null if the count is 0.
unsafe fn handles<'a>(first: *const Handle, count: usize) -> &'a [Handle] {
    // SAFETY: the caller promises `count` handles there, and a `Handle` is any `u32`.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}

/// A C string, or null.
#[repr(transparent)]
struct Text(*const c_char);

impl Text {
    fn get(&self) -> Option<Cow<'_, str>> {
        // SAFETY: only the C side makes a `Text`, from a terminated string that outlives the call.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_string_lossy())
    }
}

#[repr(C)]
struct RawPosition {
    function: Text,
    file: Text,
    from_string: bool,
    in_program: bool,
    function_line: c_int,
    line: c_int,
}

impl RawPosition {
    fn get(&self) -> Position<'_> {
        Position {
            function: self.function.get(),
            file: self.file.get().unwrap_or_default(),
            from_string: self.from_string,
            in_program: self.in_program,
            function_line: self.function_line.try_into().unwrap_or(0),
            line: self.line.try_into().unwrap_or(0),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tracker_birth(
    tracker: &mut Tracker,
    drops: *const Handle,
    count: usize,
    class: ClassId,
    bytes: usize,
    stack: StackId,
    dump_is_due: &mut MaybeUninit<bool>,
) -> Handle {
    // SAFETY: see the top of the file.
    unsafe { tracker_drops(tracker, drops, count, false) };
    let object = tracker.recorder.birth(class, bytes as u64, stack);
    dump_is_due.write(tracker.dump_is_due());
    object
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tracker_drops(
    tracker: &mut Tracker,
    drops: *const Handle,
    count: usize,
    doubtful: bool,
) {
    // SAFETY: see the top of the file.
    for &object in unsafe { handles(drops, count) } {
        if doubtful {
            tracker.recorder.dropped_if_reachable(object);
        } else {
            tracker.recorder.dropped(object);
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn tracker_resize(tracker: &mut Tracker, object: Handle, bytes: usize) {
    tracker.recorder.resize(object, bytes as u64);
}

#[unsafe(no_mangle)]
extern "C" fn tracker_reclass(tracker: &mut Tracker, object: Handle, class: ClassId) {
    tracker.recorder.reclass(object, class);
}

#[unsafe(no_mangle)]
extern "C" fn tracker_free(tracker: &mut Tracker, object: Handle, seen: u64) {
    let id = tracker.recorder.id(object);
    let death = tracker.recorder.free(object);
    if let (Some(verification), Some(id), Some(death)) = (&mut tracker.verification, id, death) {
        verification.check_death(id, death, seen);
    }
}

#[unsafe(no_mangle)]
extern "C" fn tracker_survivor(tracker: &mut Tracker, object: Handle, seen: u64, reachable: bool) {
    if let (Some(verification), Some(id)) = (&mut tracker.verification, tracker.recorder.id(object))
    {
        verification.check_survivor(id, seen, reachable);
    }
}

#[unsafe(no_mangle)]
extern "C" fn tracker_marking(
    tracker: &mut Tracker,
    exact: bool,
    walk: extern "C" fn(&mut Marking, *mut c_void),
    context: *mut c_void,
) {
    let precision = if exact { Precision::Exact } else { Precision::Conservative };
    let mut marking = tracker.recorder.marking_ended(precision);
    walk(&mut marking, context);
    marking.finish();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn marking_dead(
    marking: &mut Marking,
    object: Handle,
    targets: *const Handle,
    count: usize,
) {
    // SAFETY: see the top of the file.
    marking.dead(object, unsafe { handles(targets, count) });
}

#[unsafe(no_mangle)]
extern "C" fn marking_joint(marking: &mut Marking, holder: Handle, other: Handle, target: Handle) {
    marking.joint([holder, other], target);
}

#[unsafe(no_mangle)]
extern "C" fn tracker_overhead(tracker: &mut Tracker, overhead: &Overhead) {
    tracker.overhead(overhead);
}

#[unsafe(no_mangle)]
extern "C" fn tracker_collected(tracker: &mut Tracker, major: bool) {
    tracker.recorder.collected(if major { Collection::Major } else { Collection::Minor });
}

#[unsafe(no_mangle)]
extern "C" fn tracker_code_name(tracker: &mut Tracker, name: Text) {
    tracker.recorder.code_name(&name.get().unwrap_or_default());
}

#[unsafe(no_mangle)]
extern "C" fn tracker_literal(tracker: &mut Tracker, text: Text) {
    tracker.names.literal(&text.get().unwrap_or_default());
}

#[unsafe(no_mangle)]
extern "C" fn tracker_lua_frame(tracker: &mut Tracker, position: &RawPosition) -> FrameId {
    tracker.names.frame(&mut tracker.recorder, &position.get())
}

#[unsafe(no_mangle)]
extern "C" fn tracker_c_frame(tracker: &mut Tracker, name: Text) -> FrameId {
    let name = name.get().unwrap_or_default();
    tracker.names.classify(&mut tracker.recorder, &name);
    tracker.recorder.frame(Frame::new(name, Origin::Runtime))
}

#[unsafe(no_mangle)]
extern "C" fn tracker_push(tracker: &mut Tracker, stack: StackId, frame: FrameId) -> StackId {
    tracker.recorder.push(stack, frame)
}

#[unsafe(no_mangle)]
extern "C" fn tracker_site_class(
    tracker: &mut Tracker,
    position: &RawPosition,
    function: bool,
    label: Text,
) -> ClassId {
    let label = label.get().unwrap_or_default();
    tracker.names.site_class(&mut tracker.recorder, &position.get(), function, &label)
}

#[unsafe(no_mangle)]
extern "C" fn tracker_metatable_class(tracker: &mut Tracker, made: ClassId, name: Text) -> ClassId {
    tracker.names.metatable_class(&mut tracker.recorder, made, name.get().as_deref())
}
