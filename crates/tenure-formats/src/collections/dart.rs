//! The collections of `dart:core` and `dart:collection`. The fields of those that the VM itself
//! declares end in an underscore.

use super::Layout;
use super::layout::Shape::{self, Array, Buckets, Chain, Elements, Ring, Table, Tree, View};

const COMPACT: Shape = Table { array: "data_|_data", used: "used_data_|_usedData" };
const HASHED: Shape = Buckets { array: "_buckets", next: "next", backwards: false };
const SPLAY: Shape = Tree { root: "_root", left: "_left", right: "_right" };

pub const LAYOUTS: &[Layout] = &[
    Layout::list("_List|_ImmutableList", Elements),
    Layout::list("_GrowableList", Array("data_")).size("length_"),
    Layout::list("ListQueue", Ring { array: "_table", head: "_head", tail: "_tail" }),
    Layout::list("DoubleLinkedQueue", Chain { first: "_sentinel._nextLink", next: "_nextLink" })
        .value("element")
        .size("_elementCount"),
    Layout::list("UnmodifiableListView", View("_source")),
    Layout::set("_Set|_ConstSet|CompactLinked*Set|_CompactLinked*Set", COMPACT),
    Layout::set("_HashSet|_IdentityHashSet|_CustomHashSet", HASHED).size("_elementCount"),
    Layout::set("SplayTreeSet", SPLAY).size("_count"),
    Layout::set("UnmodifiableSetView", View("_source")),
    Layout::map("_Map|_ConstMap|CompactLinked*Map|_CompactLinked*Map", COMPACT),
    Layout::map("_HashMap|_IdentityHashMap|_CustomHashMap", HASHED).size("_elementCount"),
    Layout::map("SplayTreeMap", SPLAY).size("_count"),
    Layout::map("MapView|UnmodifiableMapView", View("_map")),
];
