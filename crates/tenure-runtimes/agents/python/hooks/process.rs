//! The program's end, its forks, and the end that it puts to its children.
//!
//! We replace functions in the `posix` module's table. The objects that the program sees stay the
//! same, also those that it has imported by name already.

use std::ffi::{CStr, c_int};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::cpython::methods::{
    ARRAY, ARRAY_AND_KEYWORDS, BuiltIn, Method, ModuleDefinition, NO_ARGUMENTS,
};
use crate::cpython::{Object, Thread, python, read};
use crate::link::{self, Entrance};
use crate::{agent, service};

/// Any of them is passed on with all that a call of either convention can have.
type Function = unsafe extern "C" fn(usize, usize, usize, usize) -> Option<Object>;

const WRAPPED: [(&CStr, c_int, Function); 6] = [
    (c"_exit", ARRAY_AND_KEYWORDS, exit::<0>),
    (c"fork", NO_ARGUMENTS, alone::<1>),
    (c"forkpty", NO_ARGUMENTS, alone::<2>),
    // The system refuses some of what these do to a process that has threads.
    (c"unshare", ARRAY_AND_KEYWORDS, alone::<3>),
    (c"setns", ARRAY_AND_KEYWORDS, alone::<4>),
    (c"kill", ARRAY, kill::<5>),
];
static ORIGINALS: [AtomicUsize; WRAPPED.len()] = [const { AtomicUsize::new(0) }; WRAPPED.len()];
static EXIT_FUNCTION: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    safe fn pthread_atfork(before: usize, in_parent: usize, in_child: extern "C" fn()) -> c_int;
}

pub fn hook(thread: Thread, posix: &ModuleDefinition) -> Option<()> {
    register_at_exit(thread)?;
    (pthread_atfork(0, 0, forked) == 0).then_some(())?;
    for ((name, convention, ours), original) in WRAPPED.into_iter().zip(&ORIGINALS) {
        if let Some(method) = posix.method(name).filter(|it| it.convention() == convention) {
            original.store(method.function.swap(ours as usize, Relaxed), Relaxed);
        }
    }
    Some(())
}

/// Ours is the first, so it runs after the program's own, while its modules are still whole.
fn register_at_exit(_: Thread) -> Option<()> {
    let api = &python().api;
    // SAFETY: We have the lock. `register` keeps its state in the interpreter, and needs no module.
    unsafe {
        let register = BuiltIn::named(c"atexit")?.definition()?.method(c"register")?;
        let ours = Method::leak(c"tenure", at_exit as *const () as usize, NO_ARGUMENTS);
        let [register, ours] = [register, ours].map(|method| (api.new_function)(method, 0, 0));
        EXIT_FUNCTION.store(ours.map_or(0, Object::address), Relaxed);
        let result = register.zip(ours).and_then(|(it, ours)| (api.call_with)(it, ours, 0_usize));
        [register, ours, result].into_iter().for_each(|object| (api.release)(object));
        (api.clear_error)();
        result.map(drop)
    }
}

/// The address that our `atexit` function has, or had until the program cleared them.
pub fn exit_function() -> usize {
    EXIT_FUNCTION.load(Relaxed)
}

extern "C" fn at_exit(_: usize, _: usize) -> Object {
    let api = &python().api;
    (api.current_thread)().into_iter().for_each(service::serve_last);
    (api.retain)(api.none);
    api.none
}

/// After any fork, also one that C code makes.
extern "C" fn forked() {
    // SAFETY: It is a child that has just been forked.
    unsafe { agent::forget() };
    service::forget();
}

unsafe fn original<const AT: usize>([a, b, c, d]: [usize; 4]) -> Option<Object> {
    // SAFETY: It is the function that ours replaced, and these are its arguments.
    unsafe { std::mem::transmute::<usize, Function>(ORIGINALS.get(AT)?.load(Relaxed))(a, b, c, d) }
}

/// `multiprocessing` ends its workers so.
unsafe extern "C" fn exit<const AT: usize>(
    a: usize,
    b: usize,
    c: usize,
    d: usize,
) -> Option<Object> {
    (python().api.current_thread)().into_iter().for_each(service::serve_last);
    // SAFETY: The arguments are passed on.
    unsafe { original::<AT>([a, b, c, d]) }
}

/// A child that SIGTERM ends at once has no end of its own, at which to be measured.
unsafe extern "C" fn kill<const AT: usize>(
    a: usize,
    arguments: usize,
    count: usize,
    d: usize,
) -> Option<Object> {
    const SIGTERM: i64 = 15;
    let api = &python().api;
    // SAFETY: There are that many arguments. We have the lock, and need none of its objects without it.
    unsafe {
        let given = (count == 2).then(|| read::<[Object; 2]>(arguments).map(Object::integer));
        if let Some([Some(child), Some(SIGTERM)]) = given
            && let Ok(child @ 1..) = u32::try_from(child)
            && child != std::process::id()
            && agent::with(|_, _| ()).is_some()
        {
            let saved = (api.save_thread)();
            link::announce_termination(child);
            (api.restore_thread)(saved);
        }
        original::<AT>([a, arguments, count, d])
    }
}

/// Makes the call without our thread. A child that it makes gets a recording of its own.
unsafe extern "C" fn alone<const AT: usize>(
    a: usize,
    b: usize,
    c: usize,
    d: usize,
) -> Option<Object> {
    let is_main = |thread: &Thread| thread.interpreter() == (python().api.main_interpreter)();
    let (thread, parent) = ((python().api.current_thread)().filter(is_main), std::process::id());
    thread.into_iter().for_each(service::suspend);
    // SAFETY: The arguments are passed on.
    let result = unsafe { original::<AT>([a, b, c, d]) };
    match thread {
        Some(thread) if std::process::id() == parent => service::resume(thread),
        Some(thread) => agent::connect(thread, Entrance::Fork),
        None => {}
    }
    result
}
