//! What users know of the JDK's classes.

use tenure_heap::Suspect::{ClassLoader, Listeners, PendingPromise, Queue, ThreadLocal, Timers};
use tenure_heap::{Keys, Lore, Pattern, Sign};

pub const LORE: Lore = Lore {
    parts: &[
        Sign(
            "*",
            "*",
            "java.util.*$Node|java.util.*$Entry|java.util.*$TreeNode|java.util.*$TreeBin",
        ),
        Sign("*", "*", "java.util.*$Index|java.util.*$HashEntry|java.util.*$Segment"),
        Sign("*", "*", "java.util.*$DualNode|java.lang.ThreadLocal$ThreadLocalMap$Entry"),
        Sign("java.util.*|java.lang.ThreadLocal$*", "table|tab|queue|array|items|segments", "*[]"),
        Sign("java.util.*", "elementData|elements|vals", "*[]"),
        Sign("java.lang.StringBuilder|java.lang.StringBuffer|java.io.*", "value|buf", "*[]"),
        Sign(
            "java.util.*Set|java.util.*$KeySetView|java.util.Properties",
            "map|m|al",
            "java.util.*",
        ),
        Sign("java.util.Collections$*", "c|m|s|list", "java.util.*"),
        Sign("java.util.concurrent.DelayQueue", "q", "*"),
        Sign("java.lang.ClassValue$*", "cacheArray|table", "*[]"),
        Sign("*", "*", "java.lang.ClassValue$Entry"),
        // As Tenure writes a Lua table.
        Sign("*", "<more>", "*"),
    ],
    private: &[
        Sign("java.lang.Thread|java.lang.Thread$FieldHolder", "target|holder|task", "*"),
        Sign("java.util.concurrent.*", "this$0", "*"),
        Sign("java.util.concurrent.Executors$*", "e", "*"),
        Sign("java.util.concurrent.atomic.AtomicReference", "value", "*"),
        Sign("java.util.concurrent.CompletableFuture", "stack", "*"),
    ],
    foreign: &[
        Sign("jdk.internal.ref.Cleaner|sun.misc.Cleaner", "*", "*"),
        Sign("*", "*", "java.lang.Module|java.lang.ModuleLayer|java.lang.module.*"),
        Sign("*", "*", "java.lang.invoke.MethodType*|jdk.internal.module.*"),
    ],
    suspects: &[
        (Listeners, Sign("*", "listeners|*Listeners|*LISTENERS|observers|subscribers", "*")),
        (Listeners, Sign("*", "*", "*Listener|java.beans.PropertyChangeSupport")),
        (Queue, Sign("*", "workQueue", "java.util.*Queue|java.util.*Deque")),
        (Timers, Sign("*", "*", "java.util.*$DelayedWorkQueue|java.util.TaskQueue")),
        (PendingPromise, Sign("java.util.concurrent.CompletableFuture", "stack", "*")),
        (ThreadLocal, Sign("*", "*", "java.lang.ThreadLocal$ThreadLocalMap")),
        (ClassLoader, Sign("java.lang.Class", "<loader>", "*")),
        (ClassLoader, Sign("*", "*", "*Loader")),
    ],
    roots: Pattern("(root)"),
    statics: Pattern("java.lang.Class"),
    named: Pattern("java.lang.Class"),
    frames: (Pattern(""), ""),
    known_by_key: (
        Pattern("java.lang.ThreadLocal$ThreadLocalMap$Entry|java.lang.ClassValue$Entry"),
        &["version", "referent"],
    ),
    dictionaries: Pattern("*@*"),
    wrappers: Pattern(
        "*[]|java.util.*List|java.util.*Map|java.util.*Set|java.lang.Class|java.util.concurrent.*",
    ),
    outside: (Pattern("java.nio.DirectByteBuffer"), "capacity"),
    closable: Pattern("java.util.zip.Deflater|java.util.zip.Inflater"),
    keys: Keys::Field("key"),
    collections: Pattern(
        "java.util.ArrayList|java.util.Vector|java.util.ArrayDeque|java.util.PriorityQueue|\
         java.util.Hashtable|java.util.HashMap|java.util.LinkedHashMap|java.util.WeakHashMap|\
         java.util.IdentityHashMap|java.util.concurrent.ConcurrentHashMap|java.util.LinkedList|\
         java.util.TreeMap",
    ),
    string_limits: None,
};
