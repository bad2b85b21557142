//! Takes the program's end just before `main` returns or throws, while its variables still hold
//! their objects.
//!
//! That needs a call in its bytecode. A breakpoint would keep it from being compiled, and would
//! leave none for a debugger.

mod class_file;
mod code;
mod instructions;

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::time::Duration;

use crate::sys::tables::event;
use crate::sys::{Handle, Jni, Jvmti, Object};
use crate::{AGENT, exit, waits};

/// A `main` in these packages only starts the real one.
const LAUNCHERS: [&[u8]; 4] =
    [b"com/sun/", b"jdk/", b"org/codehaus/mojo/exec/", b"org/springframework/boot/loader/"];

/// A pool that `main` has just shut down takes a moment to end its threads.
const SLEEPS_FOR_A_THREAD: u32 = 100;
const SLEEP: Duration = Duration::from_millis(5);

thread_local! {
    /// A `main` may call itself.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Rewrites the first class with a `main` that the main thread loads.
pub unsafe extern "C" fn class_loading(
    jvmti: Jvmti,
    jni: Jni,
    redefined: Handle,
    loader: Handle,
    name: *const c_char,
    _domain: Handle,
    length: i32,
    file: *const u8,
    new_length: &mut i32,
    new_file: &mut *mut u8,
) {
    if redefined != 0 || loader == 0 || name.is_null() {
        return;
    }
    // SAFETY: The JVM lends both for the length of the call.
    let (name, file) =
        unsafe { (CStr::from_ptr(name), std::slice::from_raw_parts(file, length as usize)) };
    let is_launcher = LAUNCHERS.iter().any(|package| name.to_bytes().starts_with(package));
    if is_launcher || !on_main_thread(jvmti, jni) {
        return;
    }
    if let Some(rewritten) = class_file::with_hooks(file, exit::HOOK.to_bytes())
        && !in_java_agent(jvmti, jni)
        && let Some(copy) = jvmti.give(&rewritten)
    {
        (*new_length, *new_file) = (rewritten.len() as i32, copy);
        jvmti.set_event(event::ClassFileLoadHook, false);
    }
}

/// It also has the JVM find our class now, since at the end there may be no memory for that.
pub extern "C" fn entered(_: Jni, _: Object) {
    DEPTH.set(DEPTH.get().saturating_add(1));
}

pub extern "C" fn returning(jni: Jni, _: Object) {
    leave(jni, SLEEPS_FOR_A_THREAD);
}

/// It waits for no thread, since one that called `exit` meanwhile would lose the error's message.
pub extern "C" fn throwing(jni: Jni, _: Object) {
    leave(jni, 0);
}

/// This is the end if the other threads have ended, or do so within `max_sleeps` sleeps of each other.
fn leave(jni: Jni, max_sleeps: u32) -> Option<()> {
    DEPTH.set(DEPTH.get().saturating_sub(1));
    let jvmti = AGENT.get().filter(|a| DEPTH.get() == 0 && on_main_thread(a.jvmti, jni))?.jvmti;
    let (mut fewest, mut sleeps) = (other_threads(jvmti, jni)?, 0);
    while fewest > 0 && sleeps < max_sleeps && !waits::is_closed() {
        std::thread::sleep(SLEEP);
        let others = other_threads(jvmti, jni)?;
        (fewest, sleeps) = if others < fewest { (others, 0) } else { (fewest, sleeps + 1) };
    }
    (fewest == 0).then(|| exit::end(jni))
}

/// A `-javaagent` starts on the main thread, and often has a `main` of its own.
fn in_java_agent(jvmti: Jvmti, jni: Jni) -> bool {
    let mut room = [MaybeUninit::uninit(); 256];
    let outermost = jvmti.stack(&mut room).last();
    let class = outermost.and_then(|frame| jvmti.signature(&*jvmti.class_of(jni, frame.method)?));
    class.is_some_and(|class| class.starts_with(b"Lsun/instrument/"))
}

fn on_main_thread(jvmti: Jvmti, jni: Jni) -> bool {
    let thread = jvmti.thread(jni, None).zip(AGENT.get());
    thread.is_some_and(|((name, _), agent)| name.ends_with(agent.config.main_thread.as_bytes()))
}

/// Those that keep the JVM alive. Under Maven, its own main thread only waits for this one.
fn other_threads(jvmti: Jvmti, jni: Jni) -> Option<usize> {
    let expected = if AGENT.get()?.config.main_thread == "main" { 1 } else { 2 };
    let threads = jvmti.threads(jni)?.into_iter().filter_map(|each| jvmti.thread(jni, Some(&each)));
    Some(threads.filter(|&(_, is_daemon)| !is_daemon).count().saturating_sub(expected))
}
