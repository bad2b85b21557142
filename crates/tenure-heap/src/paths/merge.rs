//! Merges the paths to many objects by their shape: the classes and labels along them.

use rustc_hash::FxHashMap;

use super::tree::penalty;
use super::{Hop, PathTree};
use crate::linked::links;
use crate::{Bits, ClassTotal, Column, Edge, Graph, Label, Node, Result, Workspace};

/// An object that leads to this many of one class, each by another name, is used as a dictionary.
const MIN_KEYS: usize = 12;
/// One object that happens to refer to another of its class is not yet a list.
const MIN_LINKS: u32 = 3;
/// Shapes are joined at the first repeat, so longer links would join maps within maps as well.
const LINK_LENGTH: usize = 4;
/// How many labels are asked of the reader at once.
const BATCH: usize = 1 << 16;

/// Objects whose paths have one shape.
pub struct PathGroup {
    /// How many they are, and their own bytes.
    pub total: ClassTotal,
    /// The member with the best path.
    pub example: Node,
    shape: u32,
}

/// A step in a shape. `label` is `None` where it varies, as array indexes and dictionary keys do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    class: u32,
    label: Option<u32>,
}

struct Shape {
    before: u32,
    step: Step,
    /// The label of the links, if objects of this shape lead to more of the same.
    linked_by: Option<Label>,
    /// How many objects came to this shape by such a link.
    links: u32,
}

impl Shape {
    fn new(before: u32, step: Step) -> Self {
        Self { before, step, linked_by: None, links: 0 }
    }

    fn list(&self) -> Option<Label> {
        self.linked_by.filter(|_| self.links >= MIN_LINKS)
    }
}

/// The groups, and what their paths have in common.
pub struct MergedPaths {
    /// The largest first.
    pub groups: Vec<PathGroup>,
    /// The members that have no path.
    pub unreachable: ClassTotal,
    shapes: Vec<Shape>,
    shape_of: Column<u32>,
}

impl PathTree {
    pub fn merge(
        &self,
        workspace: &Workspace,
        graph: &Graph,
        is_member: impl Fn(Node) -> bool,
    ) -> Result<MergedPaths> {
        let mut on_path = Bits::new(workspace, graph.node_count())?;
        let mut unreachable = ClassTotal::default();
        for member in graph.nodes().skip(1).filter(|&node| is_member(node)) {
            if self.predecessor(member).is_none() {
                unreachable += ClassTotal { count: 1, bytes: graph.sizes.get(member) };
                continue;
            }
            let mut next = Some(member);
            while let Some(node) = next.filter(|node| on_path.insert(node.index())) {
                next = self.predecessor(node);
            }
        }

        // A node's cell holds its label until its turn comes, and then its shape.
        let mut cells = self.names(workspace, graph, &on_path)?;
        let root = Step { class: u32::MAX, label: None };
        let mut shapes = vec![Shape::new(0, root)];
        let (mut known, kinds) = (FxHashMap::default(), graph.kinds());
        let mut groups = FxHashMap::default();
        for node in self.order.iter().map(|&node| Node(node)) {
            let Some(source) = self.predecessor(node).filter(|_| on_path.contains(node.index()))
            else {
                continue;
            };
            let before = cells[source.index()];
            let label = cells[node.index()].checked_sub(1);
            let step = Step { class: kinds[graph.class_of[node.index()] as usize], label };
            let shape = *known
                .entry((before, step))
                .or_insert_with(|| extend(&mut shapes, before, step, graph.class(node).catch_all));
            cells[node.index()] = shape;
            shapes[shape as usize].links += u32::from(shape <= before);
            if is_member(node) {
                let new = PathGroup { total: ClassTotal::default(), example: node, shape };
                let own = ClassTotal { count: 1, bytes: graph.sizes.get(node) };
                groups.entry(shape).or_insert(new).total += own;
            }
        }
        let mut groups = join_ends(&shapes, groups.into_values().collect());
        groups.sort_by_key(|g| (std::cmp::Reverse((g.total.count, g.total.bytes)), g.shape));
        Ok(MergedPaths { groups, unreachable, shapes, shape_of: cells })
    }

    /// For each node on a path, one more than the name that leads to it, or zero if that varies.
    fn names(&self, workspace: &Workspace, graph: &Graph, on_path: &Bits) -> Result<Column<u32>> {
        let mut names = Column::new(workspace, graph.node_count())?;
        let mut named = Bits::new(workspace, graph.node_count())?;
        let mut batch = Vec::new();
        let mut sources = on_path.iter().map(|source| Node(source as u32)).peekable();
        while let Some(source) = sources.next() {
            let start = batch.len();
            batch.extend(graph.edges.leaving(source).filter_map(|(edge, target, link)| {
                let wanted = on_path.contains(target.index())
                    && self.predecessor(target) == Some(source)
                    && link.kind() != crate::EdgeKind::Element;
                wanted.then_some((source, edge))
            }));
            batch[start..].sort_by_key(|&(_, edge)| penalty(graph.edges.link(edge)));
            if batch.len() >= BATCH || sources.peek().is_none() {
                batch.retain(|&(_, edge)| named.insert(graph.edges.target(edge).index()));
                store_names(graph, &batch, &mut names)?;
                batch.clear();
            }
        }
        Ok(names)
    }
}

fn store_names(graph: &Graph, edges: &[(Node, Edge)], names: &mut [u32]) -> Result<()> {
    let labels = graph.details.labels(graph, edges)?;
    let targets = edges.iter().map(|&(source, edge)| (source, graph.edges.target(edge)));
    let mut steps: Vec<_> = targets.zip(labels).collect();
    let sibling_key =
        |&((source, target), _): &((Node, Node), Label)| (source, graph.class_of[target.index()]);
    steps.sort_unstable_by_key(sibling_key);
    for siblings in steps.chunk_by(|a, b| sibling_key(a) == sibling_key(b)) {
        for &((source, target), label) in siblings {
            let is_key = siblings.len() >= MIN_KEYS && source != Node::ROOT;
            if let (Label::Name(name), false) = (label, is_key) {
                names[target.index()] = name + 1;
            }
        }
    }
    Ok(())
}

/// The shape that `step` makes of `before`. Going round a linked structure leads back to a shape
/// already seen, so that a list of any length, or a tree of any depth, is one shape.
fn extend(shapes: &mut Vec<Shape>, before: u32, step: Step, catch_all: bool) -> u32 {
    let is_link = shapes[before as usize].step.class == step.class && !catch_all;
    let recent = std::iter::successors(Some(before), |&shape| Some(shapes[shape as usize].before));
    let repeats = || links(recent.clone(), LINK_LENGTH, |&at| shapes[at as usize].step == step);
    // Arrays within arrays repeat a step without being a list, so an unnamed one must do so often.
    let is_list = step.label.is_some() || repeats().nth(3).is_some();
    let earlier = is_link.then_some(before).or(repeats().next());
    match earlier.filter(|_| is_list) {
        Some(shape) => {
            let linked_by = &mut shapes[shape as usize].linked_by;
            *linked_by = linked_by.or(step.label.map(Label::Name));
            shape
        }
        None => {
            shapes.push(Shape::new(before, step));
            shapes.len() as u32 - 1
        }
    }
}

/// Half of a doubly linked list is nearest to each of its ends, but it is one list.
fn join_ends(shapes: &[Shape], mut groups: Vec<PathGroup>) -> Vec<PathGroup> {
    let (mut same, mut by_step, mut lists) = (vec![0], FxHashMap::default(), FxHashMap::default());
    for (at, shape) in (0..).zip(shapes).skip(1) {
        let before = same[shape.before as usize];
        let other_end = shape.list().and_then(|link| {
            let (other, its_link) = *lists.entry((before, shape.step.class)).or_insert((at, link));
            (its_link != link).then(|| same[other as usize])
        });
        same.push(other_end.unwrap_or_else(|| *by_step.entry((before, shape.step)).or_insert(at)));
    }
    groups.sort_by_key(|group| (same[group.shape as usize], group.shape));
    groups.dedup_by(|later, first| {
        let is_same = same[later.shape as usize] == same[first.shape as usize];
        if is_same {
            first.total += later.total;
        }
        is_same
    });
    groups
}

impl MergedPaths {
    /// Whether the label of a hop on an example's path differs from member to member.
    pub fn varies(&self, hop: &Hop) -> bool {
        self.shape(hop).step.label.is_none()
    }

    /// The label by which other members' paths go on through more objects like this hop's.
    pub fn linked_by(&self, hop: &Hop) -> Option<Label> {
        self.shape(hop).list()
    }

    fn shape(&self, hop: &Hop) -> &Shape {
        &self.shapes[self.shape_of[hop.node.index()] as usize]
    }
}
