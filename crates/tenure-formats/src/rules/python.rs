//! What users know of Python's heaps, as Tenure's agent writes them.
//!
//! Attributes are references from the object itself, also those of a module or a class. So what a
//! program calls `cache.entries` is one step from `cache`, whether or not there is a `__dict__`.

use tenure_heap::Suspect::{
    ContextVariable, ExitFunctions, FunctionCache, LogHandlers, Loggers, Queue, Tasks, ThreadData,
    Timers, Tracebacks, WeakKeys,
};
use tenure_heap::{Package, Pattern, ReferencePattern as Reference, RuntimeRules};

use crate::Unproven;

pub const RECORDINGS: super::Recordings = &[(Pattern("Python *"), Unproven::Nothing)];

/// What the files of the standard library begin with, in place of the folder that it is installed in.
pub const STANDARD_LIBRARY: &str = "<stdlib>/";

pub const RULES: RuntimeRules = RuntimeRules {
    parts: &[
        Reference("*", "*", "cell"),
        Reference("*", "__dict__|__closure__", "*"),
        Reference("functools._lru_cache_wrapper", "[*", "dict"),
        Reference("*", "*", "functools._lru_list_elem|hamt|hamt_*"),
        Reference("_thread._local", "[*", "dict"),
    ],
    private: &[
        Reference("traceback", "tb_next|tb_frame", "*"),
        Reference("queue.*|asyncio.queues.*", "queue|_queue", "*"),
        Reference("collections.UserDict|collections.UserList|weakref.Weak*", "data", "*"),
        Reference("method", "__self__", "*"),
    ],
    chained: Pattern("function"),
    // Each module is a root, so `sys.modules` is the holder only of code that was loaded.
    runtime_owned: &[
        Reference("code", "*", "*"),
        Reference("module", "modules", "dict"),
        // These only mirror what something else keeps.
        Reference("_weakrefset.WeakSet|weakref.WeakValueDictionary", "data", "*"),
    ],
    places: &[
        (Reference("asyncio.*Loop", "_scheduled", "list"), "the event loop's timers"),
        (Reference("*", "*", "_contextvars.Context"), "a context variable"),
    ],
    suspects: &[
        (Queue, Reference("queue.*|asyncio.queues.*|_queue.SimpleQueue", "*", "*")),
        (Timers, Reference("*", "*", "asyncio.events.TimerHandle|threading.Timer|sched.Event")),
        (Tasks, Reference("*", "*", "_asyncio.Task|asyncio.tasks.Task")),
        (Tracebacks, Reference("*", "__traceback__", "traceback")),
        (Tracebacks, Reference("traceback", "*", "*")),
        (FunctionCache, Reference("functools._lru_cache_wrapper", "[*", "*")),
        (Loggers, Reference("logging.Manager", "loggerDict", "dict")),
        (LogHandlers, Reference("logging.Logger|logging.RootLogger", "handlers|filters", "list")),
        (ThreadData, Reference("_thread._local", "*", "dict")),
        (ContextVariable, Reference("_contextvars.Context", "*", "hamt")),
        (WeakKeys, Reference("weakref.WeakKeyDictionary", "data", "dict")),
        (ExitFunctions, Reference("dict", "*", "weakref.finalize._Info")),
        (ExitFunctions, Reference("module", "exit_functions", "list")),
    ],
    catch_all: Pattern("dict|list|tuple|set|frozenset|cell|method"),
    roots: Pattern("(synthetic)"),
    statics: Pattern("module|type"),
    named: Pattern(
        "function|code|module|type|frame|generator|coroutine|async_generator|(synthetic)",
    ),
    dictionaries: Pattern(
        "dict|collections.defaultdict|collections.OrderedDict|collections.Counter",
    ),
    recycled: Pattern("dict|list|tuple|float"),
    wrappers: Pattern(
        "method|functools.partial|functools._lru_list_elem|weakref.*|traceback|frame|\
         asyncio.events.*Handle|_asyncio.Future|builtin_function_or_method",
    ),
    string_limits: Some("A dump keeps 1,024 bytes of a string."),
    ..RuntimeRules::NONE
};

/// A class is named after its module, unless that is `builtins` or `__main__`.
pub fn package(class: &str) -> Package {
    Package::named(match class.split_once('.') {
        Some((package, _)) if !package.starts_with(char::is_uppercase) => package,
        _ => "(built in, or the main module)",
    })
}
