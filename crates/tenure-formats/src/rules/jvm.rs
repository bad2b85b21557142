//! What users know of the JDK's classes.

use tenure_heap::Suspect::{
    ClassLoader, Listeners, PendingFuture, Queue, ScheduledTasks, SoftReferences, ThreadLocal,
    Threads, WeakKeys,
};
use tenure_heap::{Keys, Pattern, ReferencePattern as Reference, RuntimeRules};

use crate::Unproven;

pub const RECORDINGS: super::Recordings =
    &[(Pattern("Java *|Flight Recorder*"), Unproven::Nothing)];

pub const RULES: RuntimeRules = RuntimeRules {
    parts: &[
        Reference(
            "*",
            "*",
            "java.util.*$Node|java.util.*$Entry|java.util.*$TreeNode|java.util.*$TreeBin",
        ),
        Reference("*", "*", "java.util.*$Index|java.util.*$HashEntry|java.util.*$Segment"),
        Reference("*", "*", "java.util.*$DualNode|java.lang.ThreadLocal$ThreadLocalMap$Entry"),
        Reference(
            "java.util.*|java.lang.ThreadLocal$*",
            "table|tab|queue|array|items|segments",
            "*[]",
        ),
        Reference("java.util.*", "elementData|elements|vals", "*[]"),
        Reference("java.lang.StringBuilder|java.lang.StringBuffer|java.io.*", "value|buf", "*[]"),
        Reference(
            "java.util.*Set|java.util.*$KeySetView|java.util.Properties",
            "map|m|al",
            "java.util.*",
        ),
        Reference("java.util.Collections$*", "c|m|s|list", "java.util.*"),
        Reference("java.util.concurrent.DelayQueue", "q", "*"),
        Reference("java.lang.ClassValue$*", "cacheArray|table", "*[]"),
        Reference("*", "*", "java.lang.ClassValue$Entry"),
        Reference(
            "*Loader",
            "classes|parallelLockMap|packages|package2certs|pdcache",
            "java.util.*",
        ),
        Reference("*Loader", "ucp|closeables|resourceEntries", "*"),
    ],
    private: &[
        Reference("java.lang.Thread|java.lang.Thread$FieldHolder", "target|holder|task", "*"),
        Reference("*", "this$0", "*"),
        Reference("java.util.concurrent.Executors$*", "e", "*"),
        Reference("java.util.concurrent.atomic.AtomicReference", "value", "*"),
        Reference("java.util.concurrent.CompletableFuture", "stack", "*"),
    ],
    captures: (Pattern("arg$*"), Some("val$")),
    realms: Pattern("*Loader"),
    places: &[(Reference("*", "*", "java.lang.ref.Finalizer"), "the finalizer queue")],
    threads: Pattern("thread"),
    runtime_owned: &[
        Reference("jdk.internal.ref.Cleaner|sun.misc.Cleaner", "*", "*"),
        Reference("*", "*", "java.lang.Module|java.lang.ModuleLayer|java.lang.module.*"),
        Reference("*", "*", "java.lang.invoke.MethodType*|jdk.internal.module.*"),
    ],
    suspects: &[
        (SoftReferences, Reference("*", "*", "java.lang.ref.SoftReference")),
        (WeakKeys, Reference("java.util.WeakHashMap", "*", "*")),
        (Listeners, Reference("*", "listeners|*Listeners|*LISTENERS|observers|subscribers", "*")),
        (Listeners, Reference("*", "*", "*Listener|java.beans.PropertyChangeSupport")),
        (Queue, Reference("*", "workQueue", "java.util.*Queue|java.util.*Deque")),
        (ScheduledTasks, Reference("*", "*", "java.util.*$DelayedWorkQueue|java.util.TaskQueue")),
        (PendingFuture, Reference("java.util.concurrent.CompletableFuture", "stack", "*")),
        (ThreadLocal, Reference("*", "*", "java.lang.ThreadLocal$ThreadLocalMap")),
        (ClassLoader, Reference("java.lang.Class", "<loader>", "*")),
        (ClassLoader, Reference("*", "*", "*Loader")),
    ],
    pool_owners: &[(ClassLoader, "metaspace"), (Threads, "native memory")],
    catch_all: Pattern("java.lang.Class|*$$Lambda*"),
    roots: Pattern("(root)"),
    statics: Pattern("java.lang.Class"),
    named: Pattern("java.lang.Class"),
    known_by_key: (
        Pattern("java.lang.ThreadLocal$ThreadLocalMap$Entry|java.lang.ClassValue$Entry"),
        &["version", "referent"],
    ),
    wrappers: Pattern(
        "*[]|java.util.*List|java.util.*Map|java.util.*Set|java.lang.Class|java.lang.String|\
         java.util.concurrent.*|java.lang.ref.Finalizer",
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
    // Other runtimes share these. Fingerprints depend on them, and users keep those in files.
    generated: &["$$", "/0x", "$Proxy", "$Mockito"],
    ..RuntimeRules::NONE
};
