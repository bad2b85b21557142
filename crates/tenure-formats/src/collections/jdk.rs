//! The JDK's collections, from version 8 on. A subclass has the layout of its superclass.

use super::Layout;
use super::layout::Shape::{
    Array, Bits, Buckets, Chain, ConcurrentBuckets, Elements, Fields, LooseChain, Parallel, Ring,
    Table, Tree, View,
};

pub const LAYOUTS: &[Layout] = &[
    Layout::list("*[]", Elements),
    Layout::list("java.util.ArrayList", Array("elementData")).size("size"),
    Layout::list("java.util.Vector", Array("elementData")).size("elementCount"),
    Layout::list("java.util.Arrays$ArrayList", Array("a")),
    Layout::list("java.util.concurrent.CopyOnWriteArrayList", Array("array")),
    Layout::list("java.util.ImmutableCollections$ListN", Array("elements")),
    Layout::list(
        "java.util.PriorityQueue|java.util.concurrent.PriorityBlockingQueue|\
         java.util.concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue",
        Array("queue"),
    )
    .size("size"),
    Layout::list("java.util.ArrayDeque", Ring { array: "elements", head: "head", tail: "tail" }),
    Layout::list(
        "java.util.concurrent.ArrayBlockingQueue",
        Ring { array: "items", head: "takeIndex", tail: "" },
    )
    .size("count"),
    Layout::list(
        "java.util.LinkedList|java.util.concurrent.LinkedBlockingDeque",
        Chain { first: "first", next: "next" },
    )
    .value("item")
    .size("size|count"),
    Layout::list(
        "java.util.concurrent.LinkedBlockingQueue",
        Chain { first: "head.next", next: "next" },
    )
    .value("item")
    .size("count.value"),
    Layout::list(
        "java.util.concurrent.ConcurrentLinkedQueue",
        Chain { first: "head", next: "next" },
    )
    .value("item")
    .unless_null(&["item"]),
    Layout::list(
        "java.util.concurrent.ConcurrentLinkedDeque",
        LooseChain { near_first: "head", previous: "prev", next: "next" },
    )
    .value("item")
    .unless_null(&["item"]),
    Layout::list("java.util.ImmutableCollections$List12", Fields(&["e0", "e1"]))
        .placeholder("java.util.ImmutableCollections.EMPTY"),
    Layout::list("java.util.Collections$SingletonList", Fields(&["element"])),
    Layout::list("java.util.Collections$EmptyList", Fields(&[])),
    Layout::list("java.util.concurrent.DelayQueue", View("q")),
    Layout::list(
        "java.util.Collections$UnmodifiableCollection|java.util.Collections$SynchronizedCollection|\
         java.util.Collections$CheckedCollection",
        View("c"),
    ),
    Layout::set("java.util.HashSet|java.util.concurrent.ConcurrentHashMap$KeySetView", View("map")),
    Layout::set(
        "java.util.TreeSet|java.util.concurrent.ConcurrentSkipListSet|java.util.Collections$SetFromMap",
        View("m"),
    ),
    Layout::set("java.util.concurrent.CopyOnWriteArraySet", View("al")),
    Layout::set("java.util.RegularEnumSet", Bits { members: "universe", bits: "elements" }),
    Layout::set("java.util.ImmutableCollections$SetN", Table { array: "elements", used: "" }),
    Layout::set("java.util.ImmutableCollections$Set12", Fields(&["e0", "e1"]))
        .placeholder("java.util.ImmutableCollections.EMPTY"),
    Layout::set("java.util.Collections$SingletonSet", Fields(&["element"])),
    Layout::set("java.util.Collections$EmptySet", Fields(&[])),
    Layout::map("java.util.LinkedHashMap", Chain { first: "head", next: "after" }).size("size"),
    Layout::map("java.util.HashMap", Buckets { array: "table", next: "next", backwards: false })
        .size("size"),
    // Since JDK 9 it leaves the table that it inherits empty.
    Layout::map("java.util.Properties", View("map")),
    Layout::map("java.util.Hashtable", Buckets { array: "table", next: "next", backwards: true })
        .size("count"),
    Layout::map("java.util.WeakHashMap", Buckets { array: "table", next: "next", backwards: true })
        .key("referent")
        .unless_null(&["referent"])
        .placeholder("java.util.WeakHashMap.NULL_KEY"),
    // An entry whose key is gone still keeps its value, which is how thread locals leak.
    Layout::map(
        "java.lang.ThreadLocal$ThreadLocalMap",
        Buckets { array: "table", next: "", backwards: false },
    )
    .key("referent")
    .size("size"),
    Layout {
        size_cells: "counterCells",
        ..Layout::map(
            "java.util.concurrent.ConcurrentHashMap",
            ConcurrentBuckets {
                array: "table",
                next: "next",
                chain: "first",
                moved_to: "nextTable",
            },
        )
        .value("val")
        .size("baseCount")
        .unless_null(&["key"])
    },
    Layout::map(
        "java.util.concurrent.ConcurrentSkipListMap",
        Chain { first: "head.node", next: "next" },
    )
    .value("val|value")
    .unless_null(&["key", "val|value"]),
    Layout::map("java.util.TreeMap", Tree { root: "root", left: "left", right: "right" })
        .size("size"),
    Layout::map("java.util.IdentityHashMap", Table { array: "table", used: "" })
        .size("size")
        .placeholder("java.util.IdentityHashMap.NULL_KEY"),
    Layout::map("java.util.EnumMap", Parallel { keys: "keyUniverse", values: "vals" })
        .placeholder("java.util.EnumMap.NULL"),
    Layout::map("java.util.ImmutableCollections$MapN", Table { array: "table", used: "" }),
    Layout::map("java.util.ImmutableCollections$Map1", Fields(&["k0", "v0"])),
    Layout::map("java.util.Collections$SingletonMap", Fields(&["k", "v"])),
    Layout::map("java.util.Collections$EmptyMap", Fields(&[])),
    Layout::map(
        "java.util.Collections$UnmodifiableMap|java.util.Collections$SynchronizedMap|\
         java.util.Collections$CheckedMap",
        View("m"),
    ),
];
