//! What users know of the Dart VM's classes and those of `dart:` libraries.

use tenure_heap::Suspect::{Listeners, PendingFuture, Queue, Timers};
use tenure_heap::{Keys, Pattern, ReferencePattern as Reference, RuntimeRules};

use crate::Unproven;

pub const RECORDINGS: super::Recordings = &[(Pattern("Dart *"), Unproven::Nothing)];

pub const RULES: RuntimeRules = RuntimeRules {
    parts: &[
        Reference("*", "*", "Context|_HashMapEntry|_HashSetEntry|_SplayTree*Node|_FutureListener"),
        Reference("*", "*", "_DoubleLinkedQueueElement|_DoubleLinkedQueueSentinel|_DelayedData"),
        Reference("_GrowableList|_Map|_Set|_HashMap|_HashSet|_Compact*", "*", "_List|_Uint32List"),
        Reference("ListQueue|_TimerHeap|Expando", "*", "_List"),
    ],
    private: &[
        Reference("_*StreamController", "_firstSubscription|_lastSubscription|_varData", "*"),
        Reference("_*Subscription", "_pending", "*"),
        Reference("_AsyncCompleter|_SyncCompleter", "future", "*"),
    ],
    runtime_owned: &[
        Reference("*", "*", "ObjectStore|Read-Only Pages|Class|Library|Function|Code|ObjectPool"),
        Reference("ObjectStore", "canonical_*|*_table_", "*"),
        Reference("*", "*", "KernelProgramInfo|Script|Instructions|Field"),
    ],
    places: &[(Reference("*", "*", "_TimerHeap"), "timers")],
    suspects: &[
        (Listeners, Reference("*", "listeners|*_listeners|*Listeners", "*")),
        (Listeners, Reference("*", "*", "_BroadcastSubscription")),
        (Queue, Reference("*", "*", "_PendingEvents")),
        (Timers, Reference("*", "*", "_TimerHeap|_Timer")),
        (PendingFuture, Reference("_Future", "_resultOrListeners", "_FutureListener")),
    ],
    roots: Pattern("Root|Root slice|Isolate"),
    named: Pattern("Class|Field|Function|Library"),
    wrappers: Pattern("_Closure|_List|_GrowableList|_Map|_Set|_Future|_Timer|_*Subscription"),
    keys: Keys::SlotBefore(Pattern("_Map"), true),
    collections: Pattern("_GrowableList|_Map|_Set|ListQueue"),
    string_limits: Some("A Dart snapshot keeps 128 characters of a string."),
    generated: super::jvm::RULES.generated,
    ..RuntimeRules::NONE
};
