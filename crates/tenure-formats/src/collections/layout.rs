//! The ways in which a collection keeps its entries. Every name is a path for
//! [`Parts::path`](super::Parts::path), and an empty one is not used.

use tenure_heap::{CollectionKind, Pattern};

type Path = &'static str;

#[derive(Clone, Copy)]
pub enum Shape {
    /// The object is itself an array.
    Elements,
    /// The first slots of an array, as many as the size says.
    Array(Path),
    /// Slots from `head` on, around the array's end: up to `tail`, or as many as the size says.
    Ring { array: Path, head: Path, tail: Path },
    /// Keys in an array, each followed by its value if this is a map. The first `used` slots count,
    /// and one that refers to the array was deleted. Without `used`, those that are not null count.
    Table { array: Path, used: Path },
    /// Nodes that each lead to the next, as far as one that has no item.
    Chain { first: Path, next: Path },
    /// The same, but `near_first` may have nodes before it.
    LooseChain { near_first: Path, previous: Path, next: Path },
    /// An array of chains.
    Buckets { array: Path, next: Path, backwards: bool },
    /// The same, but a bucket may be a tree that leads to its chain, or have moved to a new array.
    ConcurrentBuckets { array: Path, next: Path, chain: Path, moved_to: Path },
    /// A binary search tree.
    Tree { root: Path, left: Path, right: Path },
    /// Keys and values in two arrays. A key whose value is null is not in the map.
    Parallel { keys: Path, values: Path },
    /// The members of an array whose bits are set in a number.
    Bits { members: Path, bits: Path },
    /// Fields of the object itself: its elements, or a key and a value.
    Fields(&'static [Path]),
    /// The entries of another collection, or only the keys if that is a map and this is not.
    View(Path),
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub classes: Pattern,
    pub kind: CollectionKind,
    pub shape: Shape,
    /// Without a size, the entries are counted.
    pub size: Path,
    /// An array of objects whose `value` adds to the size.
    pub size_cells: Path,
    /// The fields of a node.
    pub key: Path,
    pub value: Path,
    /// A field that is null in the nodes that are no entries.
    pub unless_null: &'static [Path],
    /// The static whose object stands for null, or among [`Shape::Fields`] for no element.
    pub placeholder: &'static str,
}

impl Layout {
    pub const fn list(classes: &'static str, shape: Shape) -> Self {
        Self {
            classes: Pattern(classes),
            kind: CollectionKind::List,
            shape,
            size: "",
            size_cells: "",
            key: "",
            value: "",
            unless_null: &[],
            placeholder: "",
        }
    }

    pub const fn set(classes: &'static str, shape: Shape) -> Self {
        Self { kind: CollectionKind::Set, value: "key", ..Self::list(classes, shape) }
    }

    pub const fn map(classes: &'static str, shape: Shape) -> Self {
        Self { kind: CollectionKind::Map, key: "key", value: "value", ..Self::list(classes, shape) }
    }

    pub const fn size(self, size: Path) -> Self {
        Self { size, ..self }
    }

    pub const fn key(self, key: Path) -> Self {
        Self { key, ..self }
    }

    pub const fn value(self, value: Path) -> Self {
        Self { value, ..self }
    }

    pub const fn unless_null(self, unless_null: &'static [Path]) -> Self {
        Self { unless_null, ..self }
    }

    pub const fn placeholder(self, placeholder: &'static str) -> Self {
        Self { placeholder, ..self }
    }

    /// The field that an object must have for this layout to be its own.
    pub(super) fn telling_field(&self) -> Option<Path> {
        use Shape::*;
        match self.shape {
            Elements => None,
            Fields(fields) => fields.first().copied(),
            Array(path) | View(path) | Chain { first: path, .. } | Tree { root: path, .. } => {
                Some(path)
            }
            Ring { array, .. } | Table { array, .. } | Buckets { array, .. } => Some(array),
            LooseChain { near_first, .. } => Some(near_first),
            ConcurrentBuckets { array, .. } => Some(array),
            Parallel { values: path, .. } | Bits { bits: path, .. } => Some(path),
        }
    }
}
