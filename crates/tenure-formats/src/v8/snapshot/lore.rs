//! What users know of heaps in this format: V8's, with Node's and the browser's libraries, and
//! those that our own recorder writes for Lua.

use tenure_heap::Suspect::{DetachedDom, Listeners, PendingPromise, SlicedString, Timers};
use tenure_heap::{Keys, Lore, Pattern, Sign};

pub const LORE: Lore = Lore {
    parts: &[
        Sign("*", "*", "(array)|(system)|upvalue"),
        Sign("*", "*", "system / Context*|system / PromiseReaction|system / OrderedHash*"),
        Sign("*", "*", "InternalNode|blink::BasicHeapVector*|blink::HeapVectorBacking*"),
    ],
    private: &[
        Sign("TimersList|Timeout|Immediate", "_idleNext|_idlePrev", "*"),
        Sign("*", "next", "Listener"),
        Sign("Module", "children|exports", "*"),
        Sign("process", "mainModule", "*"),
        Sign("*", "(main module)|__proto__", "*"),
    ],
    foreign: &[
        Sign("(synthetic)", "overhead", "*"),
        Sign("*", "*", "BuiltinModule"),
        Sign("(compiled code)|(object shape)", "*", "*"),
    ],
    suspects: &[
        (Listeners, Sign("*", "_events|<symbol kEvents>", "*")),
        (Listeners, Sign("*", "*", "EventListener|V8EventListener|blink::EventListenerMap")),
        (Timers, Sign("*", "*", "TimersList|Timeout|DOMTimer|blink::DOMTimer")),
        (PendingPromise, Sign("Promise", "reactions_or_result", "(system)|system / Promise*")),
        (SlicedString, Sign("(sliced string)", "*", "*")),
        (DetachedDom, Sign("*", "*", "Detached <*|Detached HTML*|Detached SVG*|Detached Text")),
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
