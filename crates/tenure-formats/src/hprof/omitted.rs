//! What classes hold in their own fields. HotSpot writes a class's statics, but not the fields of
//! its `java.lang.Class` object, so whatever hangs from those would seem to be garbage.
//!
//! The file does not say which class held such an object. So it hangs from the root, by an edge
//! that counts only for what nothing else holds.

use rustc_hash::FxHashSet;
use tenure_heap::{Bits, EdgeKind, Edges, Hold, Link, Node, Pattern, Result, Workspace};

use super::classes::Classes;
use super::references::{Names, Reference};

/// The types that only those fields hold. Most are caches, which the JVM could fill again.
const FIELD_TYPES: [(Pattern, Hold, &str); 2] = [
    (Pattern("java.lang.ClassValue$ClassValueMap"), Hold::Owning, "ClassValues of a class"),
    (
        Pattern(
            "java.lang.Class$*Data|sun.reflect.annotation.AnnotationType|\
             sun.reflect.generics.repository.ClassRepository",
        ),
        Hold::Soft,
        "reflection data of a class",
    ),
];

/// What nothing refers to even just after a full collection: the values of the other fields, the
/// JVM's own threads, and the collector's filler.
const JVM_INTERNALS: Pattern = Pattern(
    "java.lang.String|java.lang.ref.SoftReference|java.lang.reflect.Constructor|java.lang.Class|\
     java.lang.Thread|int[]",
);
const HIDDEN_CLASSES: Pattern = Pattern("*+0x*|*/0x*|*.0x*");
const JDK_CLASSES: Pattern =
    Pattern("java.*|jdk.*|sun.*|*$$Lambda*|*$$TypeSwitch*|*$$StringConcat*|*$$InjectedInvoker*");

/// For each class, the root edge that its instances get, without their id.
pub fn by_type(classes: &Classes, names: &mut Names) -> Vec<Option<Reference>> {
    let edges = classes.list.iter().map(|class| {
        let &(_, hold, label) = FIELD_TYPES.iter().find(|row| row.0.matches(&class.name))?;
        Some(names.reference(0, Link::new(EdgeKind::Omitted, hold), label))
    });
    edges.collect()
}

/// How many objects of any type classes can hold, if the program has hidden classes of its own.
/// Each of those has its class data, and an enum has its constants in an array and a map.
pub fn untyped_fields(classes: &Classes) -> usize {
    let hidden = || classes.matching(HIDDEN_CLASSES);
    if hidden().all(|class| JDK_CLASSES.matches(&class.name)) {
        return 0;
    }
    let parents = classes.list.iter().filter_map(|class| class.parent);
    hidden().count() + 2 * parents.filter(|&at| classes.list[at].name == "java.lang.Enum").count()
}

/// Points the root's last `slots` edges, which lead nowhere, at the objects that nothing refers to.
/// If there are more of those, the dump was taken without a collection, and they stay garbage.
pub fn link_class_data(
    workspace: &Workspace,
    classes: &Classes,
    class_of: &[u32],
    edges: &mut Edges,
    slots: usize,
) -> Result<()> {
    let mut referred = Bits::new(workspace, class_of.len())?;
    edges.targets.iter().for_each(|&target| _ = referred.insert(target as usize));
    let internal = (0..).zip(&classes.list).filter(|(_, class)| JVM_INTERNALS.matches(&class.name));
    let internal: FxHashSet<u32> = internal.map(|(at, _)| at).collect();
    let is_loose = |&at: &usize| !referred.contains(at) && !internal.contains(&class_of[at]);
    let loose: Vec<_> = (1..class_of.len()).filter(is_loose).take(slots + 1).collect();
    if loose.len() <= slots {
        for (row, node) in edges.rows(Node::ROOT).rev().zip(loose) {
            edges.targets[row] = node as u32;
            edges.links[row] = Link::new(EdgeKind::Omitted, Hold::Owning).0;
        }
    }
    Ok(())
}
