//! What the members of a cluster have in each of their fields, as `users[*].history`.
//!
//! A collection may keep its size while something in each entry grows. One dump cannot show that,
//! so this only measures the fields. The caller says which have grown, and each is then a cluster.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::stats::ClusterStats;
use super::{Accumulation, Holder, join};
use crate::accumulation::{Cluster, RetainedHeap};
use crate::paths::Abridger;
use crate::{AnnotatedPath, Edge, EdgeKind, Graph, Node, PathTree, Result, TreeRow};

/// An object with more references is a table, whose slots have no names.
const MAX_FIELDS: usize = 64;
const MAX_DEPTH: usize = 10;
/// More objects than this are not looked into, unless each is large.
const MAX_SMALL: usize = 100_000;
const SMALL_BYTES: u64 = 1000;

/// The objects of one class that are reached in one way from a cluster's members.
#[derive(Clone, Debug, Default)]
pub struct Field {
    /// The same in every dump. Like collections have it in common.
    pub key: u64,
    /// Whether the last step is a field, and not a slot of a table.
    pub is_named: bool,
    /// How many objects could have one.
    pub owners: u64,
    /// What they retain.
    pub objects: u64,
    pub bytes: u64,
    pub marked: Vec<Node>,
    /// The positions of its own fields.
    pub inner: Range<usize>,
}

/// One cluster's fields. The first stands for the cluster, and has its members as fields.
pub struct Fields {
    pub all: Vec<Field>,
    rows: Vec<Vec<TreeRow>>,
}

/// The objects at one step, and a reference to one of them if the step is a field.
#[derive(Default)]
struct Step {
    rows: Vec<TreeRow>,
    example: Option<(Node, Edge)>,
}

impl Fields {
    /// Nothing under `least` bytes is looked into. The `marked` rows are in order.
    pub(super) fn new(
        heap: RetainedHeap,
        cluster: &Cluster,
        least: u64,
        marked: &[TreeRow],
    ) -> Result<Self> {
        let (graph, tree) = (heap.graph, &heap.retention.tree);
        let name =
            |row| graph.about.rules.stable_name(&graph.classes[heap.class(row) as usize].name);
        let whole = Field { key: FxBuildHasher.hash_one(name(cluster.top)), ..Field::default() };
        let (mut all, mut rows, mut depths) = (vec![whole], vec![Vec::new()], vec![0]);
        let mut at = 0;
        while let Some(&Field { key, owners, bytes, .. }) = all.get(at) {
            let count = rows[at].len();
            let is_worth =
                bytes >= least && (count < MAX_SMALL || bytes / SMALL_BYTES > count as u64);
            let steps = match depths[at] {
                0 => members(heap, cluster),
                1..MAX_DEPTH if is_worth => steps_from(heap, &rows[at])?,
                _ => Vec::new(),
            };
            all[at].inner = all.len()..all.len() + steps.len();
            for (label, step) in steps {
                let count = step.rows.len() as u64;
                let links = || step.rows.iter().map(|&row| links_under(heap, row)).sum::<u64>();
                let within = |&row: &TreeRow| {
                    let rest = &marked[marked.partition_point(|&it| it < row)..];
                    rest.iter().take_while(move |&&it| tree.holds(row, it))
                };
                all.push(Field {
                    key: FxBuildHasher.hash_one((key, &label, name(step.rows[0]))),
                    is_named: label.is_some(),
                    owners: if label.is_some() { count.max(owners) } else { count + links() },
                    objects: step
                        .rows
                        .iter()
                        .map(|&it| 1 + tree.descendants(it).len() as u64)
                        .sum(),
                    bytes: step.rows.iter().map(|&it| heap.retained(it)).sum(),
                    marked: step.rows.iter().flat_map(within).map(|&it| heap.node(it)).collect(),
                    inner: 0..0,
                });
                rows.push(step.rows);
                depths.push(depths[at] + 1);
            }
            at += 1;
        }
        Ok(Self { all, rows })
    }

    /// What is in the field at this position. `None` if it is the collection that the cluster is known by.
    pub(super) fn cluster(
        &self,
        heap: RetainedHeap,
        (at, outer): (usize, &ClusterStats),
        is_marked: &impl Fn(Node) -> bool,
    ) -> Result<Option<FieldCluster>> {
        let (tree, rows) = (&heap.retention.tree, &self.rows[at]);
        let is_sample = |node| outer.samples.iter().any(|sample| sample.0 == node);
        let mut inside = rows.iter().flat_map(|&row| tree.subtree(row));
        if outer.nested.is_some() && inside.any(|row| is_sample(heap.node(row))) {
            return Ok(None);
        }
        let Some(&largest) = rows.iter().max_by_key(|&&row| heap.retained(row)) else {
            return Ok(None);
        };
        // A string or a buffer has no entries, and grows by itself.
        let entries = Vec::from_iter(rows.iter().flat_map(|&row| tree.children(row)));
        let inside: u64 = entries.iter().map(|&row| heap.retained(row)).sum();
        let has_entries = inside > self.all[at].bytes / 2;
        let members = if has_entries { entries } else { rows.clone() };
        let cluster = Cluster::of(largest, members, self.all[at].bytes);
        let stats = ClusterStats::new(heap, &cluster, is_marked)?;
        let example = tree.descendants(largest).find(|&row| heap.class(row) == stats.subject.0);
        let example = heap.node(example.filter(|_| has_entries).unwrap_or(largest));
        let field = Field { marked: Vec::new(), ..self.all[at].clone() };
        Ok(Some(FieldCluster { field, stats, collection: heap.node(largest), example }))
    }
}

/// What all of a cluster's members have in one field.
pub(super) struct FieldCluster {
    field: Field,
    stats: ClusterStats,
    /// The largest, and an object in it.
    collection: Node,
    pub example: Node,
}

impl FieldCluster {
    /// `outer` is the position of the accumulation that it is a part of.
    pub fn accumulation(
        &self,
        graph: &Graph,
        (paths, abridger): (&PathTree, &mut Abridger),
        outer: usize,
    ) -> Result<Option<Accumulation>> {
        let path = AnnotatedPath::new(graph, paths.along(graph, &abridger.path(self.example))?);
        let Some(hub) = path.hops.iter().position(|hop| hop.node == self.collection) else {
            return Ok(None);
        };
        let holder = Holder::new(graph, path, hub, u32::MAX)?;
        Ok(holder.filter(|it| it.is_named() && !it.is_runtime_owned(graph)).map(|holder| {
            let field = Some((self.field.clone(), outer));
            Accumulation { field, ..join(graph, vec![(&self.stats, vec![holder])]) }
        }))
    }
}

impl Accumulation {
    /// Objects that several entries share are dominated by the whole collection. If the way to these
    /// leads through a `field` that has grown, that becomes their holder.
    pub fn blame_field(&mut self, graph: &Graph, field: &Self) -> Result<bool> {
        let first = &self.holders[0];
        for at in first.collection + 1..first.path.hops.len() - 1 {
            let inner = Holder::new(graph, first.path.clone(), at, first.samples)?;
            if let Some(inner) = inner.filter(|it| it.is_like(&field.holders[0])) {
                self.holders[0] = inner;
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn members(heap: RetainedHeap, cluster: &Cluster) -> Vec<(Option<String>, Step)> {
    let mut by_class = FxHashMap::<u32, Step>::default();
    heap.each_piece(cluster, |row, is_whole| {
        if is_whole {
            by_class.entry(heap.class(row)).or_default().rows.push(row);
        }
    });
    largest(heap, by_class.into_values()).map(|step| (None, step)).collect()
}

/// What the `rows` retain directly, by label and class.
fn steps_from(heap: RetainedHeap, rows: &[TreeRow]) -> Result<Vec<(Option<String>, Step)>> {
    let (graph, tree) = (heap.graph, &heap.retention.tree);
    // A label takes a read of the file. Like objects have each field at the same place among their references.
    let mut by_place = FxHashMap::<_, Step>::default();
    let mut pending = rows.to_vec();
    while let Some(row) = pending.pop() {
        let (node, degree) = (heap.node(row), graph.edges.rows(heap.node(row)).len());
        for child in tree.children(row).filter(|&child| heap.is_held(heap.node(child))) {
            if is_link(heap, row, child) {
                pending.push(child);
                continue;
            }
            let edges =
                graph.edges.leaving(node).take(if degree > MAX_FIELDS { 0 } else { degree });
            let edge = edges.enumerate().find(|(_, edge)| edge.1 == heap.node(child));
            let edge = edge.filter(|(_, edge)| edge.2.kind() != EdgeKind::Element);
            let place = edge.map(|(place, _)| (degree, place));
            let step = by_place.entry((place, heap.class(child))).or_default();
            step.example = step.example.or(edge.map(|(_, edge)| (node, edge.0)));
            step.rows.push(child);
        }
    }

    let steps = Vec::from_iter(largest(heap, by_place.into_values()));
    let examples = Vec::from_iter(steps.iter().filter_map(|step| step.example));
    let mut labels = graph.details.labels(graph, &examples)?.into_iter();
    let mut by_label = FxHashMap::<_, Step>::default();
    for step in steps {
        let label = step.example.and_then(|_| labels.next()).map(|it| graph.details.spell(it));
        let is_name = |it: &String| it.contains(char::is_alphabetic);
        let all = by_label.entry((label.filter(is_name), heap.class(step.rows[0]))).or_default();
        all.rows.extend(step.rows);
    }
    let steps = by_label.into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
    Ok(steps.map(|((label, _), step)| (label, step)).collect())
}

/// The next entry in a bucket or list hangs from the one before.
fn is_link(heap: RetainedHeap, row: TreeRow, child: TreeRow) -> bool {
    heap.class(child) == heap.class(row) && !heap.graph.class(heap.node(row)).catch_all
}

fn links_under(heap: RetainedHeap, row: TreeRow) -> u64 {
    let next = |row| heap.retention.tree.children(row).filter(move |&it| is_link(heap, row, it));
    let (mut pending, mut count) = (Vec::from_iter(next(row)), 0);
    while let Some(row) = pending.pop() {
        pending.extend(next(row));
        count += 1;
    }
    count
}

fn largest(heap: RetainedHeap, steps: impl Iterator<Item = Step>) -> impl Iterator<Item = Step> {
    let bytes = |step: &Step| step.rows.iter().map(|&row| heap.retained(row)).sum::<u64>();
    steps.sorted_by_cached_key(|step| (Reverse(bytes(step)), step.rows[0])).take(MAX_FIELDS)
}
