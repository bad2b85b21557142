//! Stops the program at its end, before its shutdown hooks, and when it first runs out of memory.
//!
//! JVMTI's own event comes after the hooks, when ZGC can no longer collect. So `exit`, `halt` and
//! signals are caught in the native method that they all call first, and the last thread's end in
//! the slot from which the JDK runs the program's hooks.

use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::sys::tables::event;
use crate::sys::{Code, Jni, Jvmti, Method, Object};
use crate::{main_method, samples, waits};

/// The slot of `java.lang.Shutdown.hooks` that runs the program's own.
const SLOT: i32 = 1;
const OUT_OF_MEMORY_ERROR: i32 = 1;

pub const HOOK: &CStr = c"tenure/Hook";
/// `public final class Hook implements Runnable`, with `run` and three static methods, all native,
/// and the field `Object[] (tenure)`.
const HOOK_FILE: &[u8] = b"\xca\xfe\xba\xbe\0\0\0\x34\0\x0e\
    \x01\0\x0btenure/Hook\x07\0\x01\
    \x01\0\x10java/lang/Object\x07\0\x03\
    \x01\0\x12java/lang/Runnable\x07\0\x05\
    \x01\0\x03()V\x01\0\x03run\x01\0\x05enter\x01\0\x05leave\x01\0\x04fail\
    \x01\0\x08(tenure)\x01\0\x13[Ljava/lang/Object;\
    \0\x31\0\x02\0\x04\0\x01\0\x06\
    \0\x01\0\x02\0\x0c\0\x0d\0\0\
    \0\x04\
    \x01\x01\0\x08\0\x07\0\0\
    \x01\x09\0\x09\0\x07\0\0\
    \x01\x09\0\x0a\0\x07\0\0\
    \x01\x09\0\x0b\0\x07\0\0\
    \0\0";

pub static ENDING: AtomicBool = AtomicBool::new(false);
pub static OUT_OF_MEMORY: AtomicBool = AtomicBool::new(false);
/// What was in the slot, and its `run`.
static THEIR_HOOKS: OnceLock<(Object, Method)> = OnceLock::new();
static BEFORE_HALT: OnceLock<extern "C" fn(Jni, Object)> = OnceLock::new();

pub fn end() {
    ENDING.store(true, SeqCst);
    if !waits::wait_while(|| true) {
        waits::close();
    }
}

/// Returns false if another copy of the agent is at work.
pub fn install(jvmti: Jvmti, jni: Jni) -> Option<bool> {
    // An earlier `attach` may have left the class.
    let class = jni.define(HOOK, HOOK_FILE).or_else(|| jni.class(HOOK))?;
    jni.class(c"java/lang/ApplicationShutdownHooks")?;
    let theirs = jni.element(slots(jni)?, SLOT)?;
    if jni.is_instance(theirs, class) {
        return Some(false);
    }
    jni.register(class, c"run", c"()V", run_hooks as Code)?;
    jni.register(class, c"enter", c"()V", main_method::entered as Code)?;
    jni.register(class, c"leave", c"()V", main_method::returning as Code)?;
    jni.register(class, c"fail", c"()V", main_method::throwing as Code)?;
    let run = jni.method(c"java/lang/Runnable", c"run", c"()V")?;
    THEIR_HOOKS.set((jni.global(theirs)?, run)).ok()?;
    jni.set_element(slots(jni)?, SLOT, jni.blank(class)?)?;
    jvmti.set_event(event::NativeMethodBind, true);
    Some(true)
}

pub fn remove(jni: Jni) -> Option<()> {
    let &(theirs, _) = THEIR_HOOKS.get()?;
    jni.set_element(slots(jni)?, SLOT, theirs)
}

/// Our hook, once it is installed.
pub fn hook(jni: Jni) -> Option<Object> {
    jni.element(slots(jni)?, SLOT)
}

fn slots(jni: Jni) -> Option<Object> {
    jni.get_static(c"java/lang/Shutdown", c"hooks", c"[Ljava/lang/Runnable;")
}

extern "C" fn run_hooks(jni: Jni, _: Object) {
    end();
    // The JDK ignores what they throw too.
    THEIR_HOOKS.get().and_then(|&(theirs, run)| jni.call_void(theirs, run, &[]));
}

/// Registering a method of the JDK's anew would make the JVM warn. This way it does not.
pub extern "C" fn native_binding(
    jvmti: Jvmti,
    _: Jni,
    _thread: Object,
    method: Method,
    code: extern "C" fn(Jni, Object),
    replacement: &mut Code,
) {
    let class = || jvmti.signature(jvmti.class_of(method)?);
    if jvmti.method_name(method).is_some_and(|name| name == b"beforeHalt")
        && class().is_some_and(|class| class == b"Ljava/lang/Shutdown;")
    {
        BEFORE_HALT.get_or_init(|| code);
        *replacement = before_halt as Code;
    }
}

extern "C" fn before_halt(jni: Jni, class: Object) {
    end();
    BEFORE_HALT.get().inspect(|theirs| theirs(jni, class));
}

/// Called before the error is thrown, so the stack still holds all that it did.
pub extern "C" fn exhausted(_: Jvmti, _: Jni, kind: i32, _: usize, _description: usize) {
    static SEEN: AtomicBool = AtomicBool::new(false);
    if kind & OUT_OF_MEMORY_ERROR != 0 && !samples::is_ours() && !SEEN.swap(true, SeqCst) {
        waits::wait_to_resume(|| OUT_OF_MEMORY.store(true, SeqCst));
    }
}
