//! What users know of the Dart VM's classes and those of `dart:` libraries.

use tenure_heap::Suspect::{Listeners, PendingPromise, Queue, Timers};
use tenure_heap::{Keys, Lore, Pattern, Sign};

pub const LORE: Lore = Lore {
    parts: &[
        Sign("*", "*", "Context|_HashMapEntry|_HashSetEntry|_SplayTree*Node|_FutureListener"),
        Sign("*", "*", "_DoubleLinkedQueueElement|_DoubleLinkedQueueSentinel|_DelayedData"),
        Sign("_GrowableList|_Map|_Set|_HashMap|_HashSet|_Compact*", "*", "_List|_Uint32List"),
        Sign("ListQueue|_TimerHeap|Expando", "*", "_List"),
    ],
    private: &[
        Sign("_*StreamController", "_firstSubscription|_lastSubscription|_varData", "*"),
        Sign("_*Subscription", "_pending", "*"),
        Sign("_AsyncCompleter|_SyncCompleter", "future", "*"),
    ],
    foreign: &[
        Sign("*", "*", "ObjectStore|Read-Only Pages|Class|Library|Function|Code|ObjectPool"),
        Sign("*", "*", "KernelProgramInfo|Script|Instructions|Field"),
    ],
    suspects: &[
        (Listeners, Sign("*", "listeners|*_listeners|*Listeners", "*")),
        (Listeners, Sign("*", "*", "_BroadcastSubscription")),
        (Queue, Sign("*", "*", "_PendingEvents")),
        (Timers, Sign("*", "*", "_TimerHeap|_Timer")),
        (PendingPromise, Sign("_Future", "_resultOrListeners", "_FutureListener")),
    ],
    roots: Pattern("Root|Root slice|Isolate"),
    statics: Pattern(""),
    named: Pattern("Class|Field|Function|Library"),
    frames: (Pattern(""), ""),
    known_by_key: (Pattern(""), &[]),
    dictionaries: Pattern(""),
    wrappers: Pattern("_Closure|_List|_GrowableList|_Map|_Set|_Future|_Timer|_*Subscription"),
    outside: (Pattern(""), ""),
    closable: Pattern(""),
    keys: Keys::SlotBefore(Pattern("_Map"), true),
    collections: Pattern("_GrowableList|_Map|_Set|ListQueue"),
    string_limits: Some("A Dart snapshot keeps 128 characters of a string."),
};
