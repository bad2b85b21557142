//! Counts a thread's collections as V8 makes them, however busy the program is.
//!
//! Node's `GCProfiler` can too, but each reading leaves blocks with `malloc` until the next major
//! collection. Among a program's buffers, those made the process grow by megabytes a second.

use std::cell::RefCell;
use std::ffi::{CStr, c_int};
use std::iter::zip;
use std::ptr::null_mut;

use crate::interrupts::Pointer;
use crate::loader::find;

/// From `v8::GCType`: a scavenge, a minor mark-sweep, and a major collection.
const MINOR: c_int = 1 | 2;
const MAJOR: c_int = 4;
/// A program that is not asked for a long time keeps only its first ones.
const MAX_MAJORS: usize = 1024;

const ADD: [&CStr; 2] = [
    c"_ZN2v87Isolate21AddGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_S2_",
    c"_ZN2v87Isolate21AddGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_S2_",
];
const REMOVE: [&CStr; 2] = [
    c"_ZN2v87Isolate24RemoveGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_",
    c"_ZN2v87Isolate24RemoveGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_",
];
const CALLBACKS: [Callback; 2] = [before, after];

type Callback = extern "C" fn(Pointer, c_int, c_int, Pointer);
type Add = unsafe extern "C" fn(Pointer, Callback, Pointer, c_int);
type Remove = unsafe extern "C" fn(Pointer, Callback, Pointer);
/// With room to spare for a `v8::HeapStatistics`, whose fifth word is the bytes in use.
type GetStatistics = unsafe extern "C" fn(Pointer, &mut [u64; 32]);

struct Log {
    isolate: Pointer,
    statistics: GetStatistics,
    remove: [Remove; 2],
    used_before: u64,
    freed: u64,
    minors: u64,
    /// What each left.
    majors: Vec<u64>,
}

thread_local! {
    static LOG: RefCell<Option<Log>> = const { RefCell::new(None) };
}

/// For a function that JavaScript has called. `None` if this V8 lacks something.
pub fn watch() -> Option<()> {
    unwatch();
    // SAFETY: The names spell out the types. JavaScript is calling, so there is an isolate.
    unsafe {
        let isolate = find::<extern "C" fn() -> Pointer>(c"_ZN2v87Isolate10GetCurrentEv")?();
        let statistics = find(c"_ZN2v87Isolate17GetHeapStatisticsEPNS_14HeapStatisticsE")?;
        let add: [Add; 2] = [find(ADD[0])?, find(ADD[1])?];
        let (remove, majors) = ([find(REMOVE[0])?, find(REMOVE[1])?], Vec::new());
        LOG.set(Some(Log {
            isolate,
            statistics,
            remove,
            used_before: 0,
            freed: 0,
            minors: 0,
            majors,
        }));
        zip(add, CALLBACKS).for_each(|(add, it)| add(isolate, it, null_mut(), MINOR | MAJOR));
    }
    Some(())
}

pub fn unwatch() {
    if let Some(Log { isolate, remove, .. }) = LOG.take() {
        // SAFETY: They were added to this thread's isolate, which is calling us.
        zip(remove, CALLBACKS).for_each(|(remove, it)| unsafe { remove(isolate, it, null_mut()) });
    }
}

/// Those since the last call, as JSON.
pub fn take() -> Option<String> {
    LOG.with_borrow_mut(|log| {
        let Log { freed, minors, majors, .. } = log.as_mut()?;
        let json = format!(r#"{{"freed":{freed},"minors":{minors},"majors":{majors:?}}}"#);
        (*freed, *minors) = (0, 0);
        majors.clear();
        Some(json)
    })
}

/// A thread that is ending may collect after it has lost its log.
fn with_used(note: impl FnOnce(&mut Log, u64)) {
    let _ = LOG.try_with(|log| {
        if let Some(log) = &mut *log.borrow_mut() {
            let mut words = [0; 32];
            // SAFETY: V8 allows this in a callback, and there is room.
            unsafe { (log.statistics)(log.isolate, &mut words) };
            note(log, words[4]);
        }
    });
}

extern "C" fn before(_: Pointer, _: c_int, _: c_int, _: Pointer) {
    with_used(|log, used| log.used_before = used);
}

extern "C" fn after(_: Pointer, kind: c_int, _: c_int, _: Pointer) {
    with_used(|log, used| {
        log.freed += log.used_before.saturating_sub(used);
        log.minors += u64::from(kind != MAJOR);
        log.majors.extend((kind == MAJOR && log.majors.len() < MAX_MAJORS).then_some(used));
    });
}
