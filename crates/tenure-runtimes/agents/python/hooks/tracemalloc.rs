//! `tracemalloc` takes the tracer's slot as it starts, and empties it as it stops. We stand in front of
//! those two functions, and take the slot back before any object can come or go.

use std::ffi::{CStr, c_int};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::tracer;
use crate::agent;
use crate::cpython::methods::{ARRAY, BuiltIn, NO_ARGUMENTS};
use crate::cpython::{Object, python};

type Initialiser = unsafe extern "C" fn() -> Option<Object>;
/// Either is passed on with all that a call of either convention can have.
type Function = unsafe extern "C" fn(usize, usize, usize) -> Option<Object>;

const WRAPPED: [(&CStr, c_int, Function); 2] =
    [(c"start", ARRAY, switch::<0>), (c"stop", NO_ARGUMENTS, switch::<1>)];
static ORIGINALS: [AtomicUsize; WRAPPED.len()] = [const { AtomicUsize::new(0) }; WRAPPED.len()];
static INITIALISE: AtomicUsize = AtomicUsize::new(0);

/// Before the interpreter starts. Only its import leads to the module's table of functions.
pub fn hook_when_imported() {
    if let Some(module) = BuiltIn::named(c"_tracemalloc") {
        INITIALISE
            .store(module.initialise.swap(initialise as *const () as usize, Relaxed), Relaxed);
    }
}

unsafe extern "C" fn initialise() -> Option<Object> {
    // SAFETY: It is the function that this replaced. Our caller has the lock.
    let module = unsafe { std::mem::transmute::<usize, Initialiser>(INITIALISE.load(Relaxed))() };
    module.inspect(|&module| hook(module))
}

pub fn hook(module: Object) {
    let api = &python().api;
    let definition = module.is(api.module_type).then(|| (api.module_definition)(module));
    // SAFETY: It is null, or the definition of a built-in module.
    let Some(definition) = definition.and_then(|it| unsafe { it.as_ref() }) else { return };
    for ((name, convention, ours), original) in WRAPPED.into_iter().zip(&ORIGINALS) {
        let method = definition.method(name).filter(|it| it.convention() == convention);
        // Each interpreter imports it anew, and they share the table.
        if let Some(method) = method.filter(|_| original.load(Relaxed) == 0) {
            original.store(method.function.swap(ours as usize, Relaxed), Relaxed);
        }
    }
}

unsafe extern "C" fn switch<const AT: usize>(a: usize, b: usize, c: usize) -> Option<Object> {
    let take_slot = |is_prompt| {
        agent::with(|agent, thread| {
            agent.sampler.is_none().then(|| tracer::hook(thread, agent, is_prompt))
        })
    };
    take_slot(false);
    // SAFETY: It is the function that ours replaced, and these are its arguments.
    let result = unsafe {
        std::mem::transmute::<usize, Function>(ORIGINALS.get(AT)?.load(Relaxed))(a, b, c)
    };
    take_slot(true);
    result
}
