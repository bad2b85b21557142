//! The two ways in: before the interpreter starts, and as a module of one that is running.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::agent;
use crate::cpython::methods::{BuiltIn, Initialiser, ModuleDefinition};
use crate::cpython::{self, python};
use crate::hooks::{process, tracemalloc};
use crate::link::{self, Entrance};

static INITIALISE_POSIX: AtomicUsize = AtomicUsize::new(0);

/// The launcher calls this before `main`.
///
/// Every interpreter imports `posix` as soon as it can run code, so we stand in front of that
/// module's function. An audit hook would do too, but could not be removed, and slows `id` and `open`.
#[unsafe(no_mangle)]
extern "C" fn tenure_python_preload() {
    match (cpython::load(), BuiltIn::named(c"posix")) {
        (Ok(_), Some(posix)) => {
            let original = posix.initialise.swap(initialise_posix as *const () as usize, Relaxed);
            INITIALISE_POSIX.store(original, Relaxed);
            tracemalloc::hook_when_imported();
        }
        (Ok(_), None) => link::decline("it has no posix module"),
        (Err(why), _) => link::decline(why),
    }
}

unsafe extern "C" fn initialise_posix() -> *const ModuleDefinition {
    static FIRST: std::sync::Once = std::sync::Once::new();
    // SAFETY: It is the function that this replaced, which returns a definition. Our caller has the lock.
    unsafe {
        let posix = std::mem::transmute::<usize, Initialiser>(INITIALISE_POSIX.load(Relaxed))();
        FIRST.call_once(|| start(posix.as_ref(), Entrance::Start));
        posix
    }
}

/// `attach` has the interpreter load us as an extension, which it then drops.
#[unsafe(no_mangle)]
extern "C" fn PyInit__tenure() -> usize {
    let Ok(python) = cpython::load().inspect_err(|why| link::decline(why)) else { return 0 };
    // SAFETY: The interpreter calls this with the lock.
    unsafe {
        let module = |name| (python.api.modules)().and_then(|modules| modules.entry(name));
        module("_tracemalloc").into_iter().for_each(tracemalloc::hook);
        let posix = module("posix");
        start(posix.and_then(|it| (python.api.module_definition)(it).as_ref()), Entrance::Attach);
        (python.api.clear_error)();
        (python.api.define_module)(ModuleDefinition::leak(c"_tenure"))
    }
}

fn start(posix: Option<&ModuleDefinition>, entrance: Entrance) {
    let Some((thread, posix)) = (python().api.current_thread)().zip(posix) else { return };
    // Without these, our thread could outlive the interpreter.
    match process::hook(thread, posix) {
        Some(()) => agent::connect(thread, entrance),
        None => link::decline("its end cannot be waited for"),
    }
}
