//! What users know of heaps in this format: V8's, with Node's and the browser's libraries, and
//! those that our own recorder writes for Lua.

use tenure_heap::Suspect::{DetachedDom, Listeners, PendingPromise, SlicedString, Timers};
use tenure_heap::{Keys, Pattern, ReferencePattern as Reference, RuntimeRules};

pub const RULES: RuntimeRules = RuntimeRules {
    parts: &[
        Reference("*", "*", "(array)|(system)|upvalue"),
        Reference("*", "*", "system / Context*|system / PromiseReaction|system / OrderedHash*"),
        Reference("*", "*", "InternalNode|blink::BasicHeapVector*|blink::HeapVectorBacking*"),
    ],
    private: &[
        Reference("TimersList|Timeout|Immediate", "_idleNext|_idlePrev", "*"),
        Reference("*", "next", "Listener"),
        Reference("Module", "children|exports", "*"),
        Reference("process", "mainModule", "*"),
        Reference("*", "(main module)|__proto__", "*"),
    ],
    runtime_owned: &[
        Reference("(synthetic)", "overhead", "*"),
        Reference("*", "*", "BuiltinModule"),
        Reference("(compiled code)|(object shape)", "*", "*"),
    ],
    suspects: &[
        (Listeners, Reference("*", "_events|<symbol kEvents>", "*")),
        (Listeners, Reference("*", "*", "EventListener|V8EventListener|blink::EventListenerMap")),
        (Timers, Reference("*", "*", "TimersList|Timeout|DOMTimer|blink::DOMTimer")),
        (PendingPromise, Reference("Promise", "reactions_or_result", "(system)|system / Promise*")),
        (SlicedString, Reference("(sliced string)", "*", "*")),
        (
            DetachedDom,
            Reference("*", "*", "Detached <*|Detached HTML*|Detached SVG*|Detached Text"),
        ),
    ],
    roots: Pattern("(synthetic)"),
    statics: Pattern(""),
    named: Pattern("Function|(synthetic)"),
    frames: (Pattern("Generator|AsyncGenerator"), "function"),
    known_by_key: (Pattern(""), &[]),
    dictionaries: Pattern("Object|{*}|*@*"),
    wrappers: Pattern("Listener|Promise|Generator|Timeout|TimersList|function@*|function *"),
    outside: (Pattern(""), ""),
    closable: Pattern(""),
    keys: Keys::SlotBefore(Pattern("Map"), false),
    collections: Pattern("Array|Map|Set"),
    string_limits: Some(
        "A snapshot keeps 1,024 characters of a string, and none of a slice. A long concatenation \
         is read as its pieces.",
    ),
};
