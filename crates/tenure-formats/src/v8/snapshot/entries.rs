//! JavaScript's arrays, maps and sets.
//!
//! A snapshot has an edge for each slot of a table that holds an object, labelled with the slot's
//! number. A `Map`'s table is three counts, a slot for each bucket, and then twice as many entries
//! in the order that they were added: a key, a value and a link. A `Set`'s have no value. A weak
//! collection's table is three counts, and then keys each followed by its value.

use tenure_heap::CollectionKind::{self, List, Map, Set};
use tenure_heap::{Collection, EdgeKind, EntryVisitor, Label, Node, Result, Value};

use super::kinds::node;
use super::objects::{Labelled, SnapshotObjects};
use crate::collections::Sink;

const COUNTS: u64 = 3;
/// An array's header takes as much as this many slots.
const HEADER: u64 = 2;
/// Without and with pointer compression.
const SLOT_BYTES: [u64; 2] = [8, 4];
const MAX_PROTOTYPES: usize = 32;

const TABLE_CAVEAT: &str = "A snapshot leaves small integers, booleans, null and undefined out of \
    a Map or Set. An entry that has nothing else is not listed or counted.";
const ARRAY_CAVEAT: &str = "A snapshot leaves most numbers out of an array, and has no length. \
    Those after its last object are not listed or counted.";

impl SnapshotObjects<'_> {
    pub fn collection(
        &self,
        node: Node,
        skip: u64,
        visit: EntryVisitor,
    ) -> Result<Option<Collection>> {
        let has_table = self.graph.edges.leaving(node).any(|edge| self.kind(edge.1) == node::ARRAY);
        if !has_table && !self.graph.class(node).name.ends_with("Array") {
            return Ok(None);
        }
        let edges = self.edges(node)?;
        let (kind, is_weak) = match self.builtin(node, &edges)? {
            Some("Array") => return self.array(&edges, Sink::new(List, skip, visit)).map(Some),
            Some(name @ ("Map" | "WeakMap")) => (Map, name != "Map"),
            Some(name) => (Set, name != "Set"),
            None => return Ok(None),
        };
        let Some(table) = self.store(&edges, "table") else { return Ok(None) };
        let (first, width) = match (is_weak, if kind == Map { 3 } else { 2 }) {
            (true, _) => (COUNTS, 2),
            (false, width) => match buckets(self.file.rows.own_size(table)?, width) {
                Some(buckets) => (COUNTS + buckets, width),
                None => return Ok(None),
            },
        };
        self.table(table, kind, [first, width], Sink::new(kind, skip, visit)).map(Some)
    }

    /// The built-in class that an object is of, or extends. A program's own `Map` has no table.
    fn builtin(&self, mut node: Node, edges: &[Labelled]) -> Result<Option<&'static str>> {
        let mut edges = edges.to_vec();
        for _ in 0..MAX_PROTOTYPES {
            let name = self.file.name_bytes(node);
            let known = ["Array", "Map", "Set", "WeakMap", "WeakSet"];
            if let Some(found) = known.into_iter().find(|known| known.as_bytes() == name) {
                return Ok(Some(found));
            }
            let prototype = edges.iter().find(|edge| self.is_called(edge, "__proto__"));
            let Some(prototype) = prototype.filter(|_| name != b"Object") else { break };
            node = prototype.target;
            edges = self.edges(node)?;
        }
        Ok(None)
    }

    fn store(&self, edges: &[Labelled], name: &str) -> Option<Node> {
        let is_it =
            |edge: &&Labelled| edge.link.kind() == EdgeKind::Internal && self.is_called(edge, name);
        edges.iter().find(is_it).map(|edge| edge.target)
    }

    /// What a deleted entry holds.
    fn is_hole(&self, node: Node) -> bool {
        self.kind(node) == node::HIDDEN
            && (self.file.name_bytes(node).ends_with(b"Hole")
                || self.literal(node).is_some_and(|name| name.ends_with("hole")))
    }

    fn table(
        &self,
        table: Node,
        kind: CollectionKind,
        [first, width]: [u64; 2],
        mut sink: Sink,
    ) -> Result<Collection> {
        let slots = self.edges(table)?.into_iter().filter_map(|edge| {
            let Label::Index(slot) = edge.label else { return None };
            let slot = u64::from(slot).checked_sub(first)?;
            let is_wanted = slot % width < if kind == Map { 2 } else { 1 };
            (is_wanted && !self.is_hole(edge.target)).then_some((
                slot / width,
                slot % width,
                edge.target,
            ))
        });
        let mut slots: Vec<_> = slots.collect();
        slots.sort_unstable();
        for entry in slots.chunk_by(|a, b| a.0 == b.0) {
            let part = |wanted| {
                let found = entry.iter().find(|slot| slot.1 == wanted);
                found.map_or(Value::Missing, |slot| Value::of_target(slot.2))
            };
            sink.add(|| Ok((Some(part(0)), part(1))))?;
        }
        sink.caveat = Some(TABLE_CAVEAT);
        Ok(sink.finish())
    }

    /// A gap is a hole or a number. Those of a sparse array, whose store has no room for them, are
    /// not listed.
    fn array(&self, edges: &[Labelled], mut sink: Sink) -> Result<Collection> {
        let elements = edges.iter().filter_map(|edge| match (edge.label, edge.link.kind()) {
            (Label::Index(index), EdgeKind::Element) => Some((u64::from(index), edge.target)),
            _ => None,
        });
        let mut elements: Vec<_> = elements.collect();
        elements.sort_unstable();
        let store = self.store(edges, "elements");
        let bytes = store.map(|store| self.file.rows.own_size(store)).transpose()?.unwrap_or(0);
        // No size that a damaged file claims can make more gaps than the file has bytes.
        let room = (bytes / SLOT_BYTES[1]).min(self.file.rows.input.len());
        let is_dense = elements.last().is_none_or(|last| last.0 < room);
        let mut next = 0;
        for (index, element) in elements {
            for gap in (next..index).take_while(|_| is_dense) {
                sink.add_at(gap, || Ok((None, Value::Missing)))?;
            }
            sink.add_at(index, || Ok((None, Value::of_target(element))))?;
            next = index + 1;
        }
        sink.caveat = store.map(|_| ARRAY_CAVEAT);
        Ok(sink.finish())
    }
}

/// The snapshot does not have the count, but only one power of two gives a table its size.
fn buckets(table_bytes: u64, width: u64) -> Option<u64> {
    SLOT_BYTES.into_iter().find_map(|slot| {
        let buckets = (table_bytes / slot).checked_sub(HEADER + COUNTS)? / (1 + 2 * width);
        let bytes = (HEADER + COUNTS + buckets * (1 + 2 * width)) * slot;
        (buckets.is_power_of_two() && (bytes..=bytes.next_multiple_of(8)).contains(&table_bytes))
            .then_some(buckets)
    })
}

#[test]
fn a_tables_size_gives_its_buckets_with_either_width_of_slot() {
    for (width, count) in [2, 3].into_iter().flat_map(|width| (1..28).map(move |n| (width, 1 << n)))
    {
        for slot in SLOT_BYTES {
            assert_eq!(buckets((5 + count + 2 * count * width) * slot, width), Some(count));
        }
    }
    assert_eq!(buckets(0, 3), None);
}
