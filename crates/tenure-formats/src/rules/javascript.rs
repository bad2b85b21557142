//! What users know of V8's heaps, with Node's and the browser's libraries.

use tenure_heap::Suspect::{
    AbortListeners, DetachedDom, Listeners, PendingPromise, PooledBuffer, SlicedString, Timers,
};
use tenure_heap::{Keys, Pattern, ReferencePattern as Reference, RuntimeRules};

use crate::Unproven;

pub const RECORDINGS: super::Recordings = &[
    (Pattern("Node *|V8 sampling profile"), Unproven::ClassesAndEval),
    (Pattern("V8 *"), Unproven::All),
];

/// The label of the global by which the Node agent keeps the main module's variables.
pub const MAIN_MODULE: &str = "(main module)";
/// The label by which that holds the variables that closures use.
pub const MAIN_SCOPE: &str = "(scope)";
/// The keys that the rules go by, which redaction must leave.
pub const KEYS: Pattern = Pattern(
    "__proto__|_events|_idleNext|_idlePrev|<symbol kEvents>|<symbol>|(main module)|mainModule|\
     children|exports|next|__esModule",
);

pub const RULES: RuntimeRules = RuntimeRules {
    parts: &[
        Reference("*", "*", "(array)|(system)"),
        Reference(
            "*",
            "*",
            "system / Context*|system / NativeContext*|system / PromiseReaction|system / OrderedHash*",
        ),
        Reference("*", "*", "InternalNode|blink::BasicHeapVector*|blink::HeapVectorBacking*"),
        Reference(
            "*",
            "*",
            "blink::EventTargetData|blink::RegisteredEventListener|blink::EventListenerMap",
        ),
        Reference("*", "*", "EventListener|V8EventListener"),
    ],
    private: &[
        Reference("TimersList|Timeout|Immediate", "_idleNext|_idlePrev", "*"),
        Reference("*", "next", "Listener"),
        Reference("Module", "children|exports", "*"),
        Reference("process", "mainModule", "*"),
        Reference("*", "(main module)|__proto__", "*"),
    ],
    clearable: &[Reference("Module", "children", "*")],
    exports: (&[Reference("Module|BuiltinModule", "exports", "*")], "__esModule"),
    aliases: &[("_process", "process")],
    proxies: Pattern("(system)"),
    globals: Pattern("process"),
    places: &[(Reference("system / Context*", "timerListMap|timerListQueue", "*"), "timers")],
    callbacks: &[(Reference("Timeout", "_onTimeout", "Function"), "timer")],
    slabs: (Pattern("system / JSArrayBufferData"), &[8 << 10, 64 << 10]),
    chained: Pattern("Function"),
    runtime_owned: &[
        Reference("(synthetic)", "overhead", "*"),
        Reference("*", "*", "BuiltinModule"),
        Reference("(compiled code)|(object shape)", "*", "*"),
        Reference("*", "*", "(object shape)"),
    ],
    suspects: &[
        (Listeners, Reference("*", "_events|<symbol kEvents>", "*")),
        (Listeners, Reference("*", "*", "EventListener|V8EventListener|blink::EventListenerMap")),
        (
            AbortListeners,
            Reference("AbortSignal", "<symbol kEvents>|<symbol kDependantSignals>", "*"),
        ),
        (Timers, Reference("*", "*", "TimersList|Timeout|DOMTimer|blink::DOMTimer")),
        (PendingPromise, Reference("Promise", "reactions_or_result", "(system)|system / Promise*")),
        // Node marks its pool, so that it cannot be transferred.
        (PooledBuffer, Reference("ArrayBuffer", "[*", "(symbol)|(system)")),
        (SlicedString, Reference("(sliced string)", "*", "(string)")),
        (
            DetachedDom,
            Reference("*", "*", "Detached <*|Detached HTML*|Detached SVG*|Detached Text"),
        ),
    ],
    catch_all: Pattern("Object|Array|system / *"),
    roots: Pattern("(synthetic)"),
    named: Pattern("Function|(synthetic)"),
    frames: (Pattern("Generator|AsyncGenerator"), "function"),
    dictionaries: Pattern("Object|{*}"),
    wrappers: Pattern("Listener|Promise|Generator|Timeout|TimersList"),
    keys: Keys::SlotBefore(Pattern("Map"), false),
    collections: Pattern("Array|Map|Set"),
    string_limits: Some(
        "A snapshot keeps 1,024 characters of a string, and none of a slice. A long concatenation \
         is read as its pieces.",
    ),
    shapes: (Pattern("{*"), "Object"),
    strings: (Pattern("(string)|(concatenated string)"), "(string)"),
    // A scope has an id, and a window its address.
    generated: &["$$", "/0x", "$Proxy", "$Mockito", " / scope @", " / http", " / file:"],
    brackets: &['(', ')'],
    ..RuntimeRules::NONE
};
