//! Stops the program at its end, before its shutdown hooks, and when it first runs out of memory.
//!
//! JVMTI's own event comes after the hooks, when ZGC can no longer collect. So `exit`, `halt` and
//! signals are caught in the native method that they all call first, and the last thread's end in
//! the slot from which the JDK runs the program's hooks.

use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::sys::tables::event;
use crate::sys::{Code, Global, Handle, Jni, Jvmti, Local, Method, NativeCode, Object};
use crate::{AGENT, main_method, samples, waits};

/// The slot of `java.lang.Shutdown.hooks` that runs the program's own.
const SLOT: i32 = 1;
const OUT_OF_MEMORY_ERROR: i32 = 1;
/// The hooks must begin within three seconds.
const MAX_MICROSECONDS_AFTER_SIGTERM: u64 = 2_700_000;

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
/// On the agent's clock, if SIGTERM has come.
pub static DEADLINE: OnceLock<u64> = OnceLock::new();
pub static OUT_OF_MEMORY: AtomicBool = AtomicBool::new(false);
/// What was in the slot.
static THEIR_HOOKS: OnceLock<Global> = OnceLock::new();
static BEFORE_HALT: OnceLock<NativeCode> = OnceLock::new();

pub fn end(jni: Jni) {
    let Some(agent) = AGENT.get() else { return };
    // The JDK runs each signal's handler on a thread that is named for it.
    if agent.jvmti.thread(jni, None).is_some_and(|(name, _)| name == b"SIGTERM handler") {
        DEADLINE.get_or_init(|| agent.microseconds() + MAX_MICROSECONDS_AFTER_SIGTERM);
    }
    ENDING.store(true, SeqCst);
    let has_time = || DEADLINE.get().is_none_or(|&deadline| agent.microseconds() < deadline);
    waits::wait_while(|| has_time() && !agent.link.is_release_next());
    waits::close();
}

/// Returns false if another copy of the agent is at work.
pub fn install(jvmti: Jvmti, jni: Jni) -> Option<bool> {
    // An earlier `attach` may have left the class.
    jni.define(HOOK, HOOK_FILE).or_else(|| jni.class(HOOK))?;
    jni.class(c"java/lang/ApplicationShutdownHooks")?;
    let theirs = hook(jni)?;
    if jni.is_instance(&theirs, HOOK) {
        return Some(false);
    }
    jni.register(HOOK, c"run", run_hooks)?;
    jni.register(HOOK, c"enter", main_method::entered)?;
    jni.register(HOOK, c"leave", main_method::returning)?;
    jni.register(HOOK, c"fail", main_method::throwing)?;
    THEIR_HOOKS.set(jni.global(&theirs)?).ok()?;
    jni.set_element(&*slots(jni)?, SLOT, &*jni.allocate(HOOK)?)?;
    jvmti.set_event(event::NativeMethodBind, true);
    Some(true)
}

pub fn remove(jni: Jni) -> Option<()> {
    let theirs = THEIR_HOOKS.get()?;
    jni.set_element(&*slots(jni)?, SLOT, theirs)
}

/// What is in the slot: our hook, once it is installed.
pub fn hook(jni: Jni) -> Option<Local> {
    jni.element(&*slots(jni)?, SLOT)
}

fn slots(jni: Jni) -> Option<Local> {
    jni.get_static(c"java/lang/Shutdown", c"hooks", c"[Ljava/lang/Runnable;")
}

extern "C" fn run_hooks(jni: Jni, _: Object) {
    end(jni);
    // The JDK ignores what they throw too.
    // SAFETY: The descriptor has no arguments and no result.
    THEIR_HOOKS.get().and_then(|theirs| unsafe { jni.call_void(theirs, (c"run", c"()V"), &[]) });
}

/// Registering a method of the JDK's anew would make the JVM warn. This way it does not.
pub extern "C" fn native_binding(
    jvmti: Jvmti,
    jni: Jni,
    _thread: Handle,
    method: Method,
    code: NativeCode,
    replacement: &mut Code,
) {
    let class = || jvmti.signature(&*jvmti.class_of(jni, method)?);
    if jvmti.method_name(method).is_some_and(|name| name == b"beforeHalt")
        && class().is_some_and(|class| class == b"Ljava/lang/Shutdown;")
    {
        BEFORE_HALT.get_or_init(|| code);
        *replacement = before_halt as Code;
    }
}

extern "C" fn before_halt(jni: Jni, class: Object) {
    end(jni);
    BEFORE_HALT.get().inspect(|theirs| theirs(jni, class));
}

/// Called before the error is thrown, so the stack still holds all that it did.
pub extern "C" fn exhausted(_: Jvmti, _: Jni, kind: i32, _: usize, _description: usize) {
    static SEEN: AtomicBool = AtomicBool::new(false);
    if kind & OUT_OF_MEMORY_ERROR != 0 && !samples::is_ours() && !SEEN.swap(true, SeqCst) {
        waits::wait_to_resume(|| OUT_OF_MEMORY.store(true, SeqCst));
    }
}
