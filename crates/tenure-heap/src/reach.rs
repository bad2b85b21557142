use crate::{Bits, ClassTotal, Graph, List, Node, Result, Workspace};

/// How an object can be reached from the roots, firmest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// By strong references alone.
    Strong,
    /// Only by way of a soft or weak reference.
    WeakOnly,
    /// Not at all: garbage that had not been collected yet.
    Unreachable,
}

/// Every node's [`Reach`].
pub struct Reachability {
    strong: Bits,
    weak_only: Bits,
}

impl Reachability {
    /// Walks the graph.
    pub fn new(workspace: &Workspace, graph: &Graph) -> Result<Self> {
        let count = graph.node_count();
        let mut strong = Bits::new(workspace, count)?;
        let mut weak_only = Bits::new(workspace, count)?;
        let mut pending = List::new(workspace, count)?;

        strong.insert(Node::ROOT.index());
        pending.push(Node::ROOT.0);
        let mut visited = 0;
        while let Some(node) = pending.pop() {
            for (_, target, link) in graph.edges.leaving(Node(node)) {
                if !link.is_strong() {
                    weak_only.insert(target.index());
                } else if strong.insert(target.index()) {
                    pending.push(target.0);
                }
            }
            workspace.tick(visited);
            visited += 1;
        }

        weak_only.0.iter_mut().zip(strong.0.iter()).for_each(|(weak, strong)| *weak &= !strong);
        weak_only.iter().for_each(|node| pending.push(node as u32));
        while let Some(node) = pending.pop() {
            for (_, target, _) in graph.edges.leaving(Node(node)) {
                if !strong.contains(target.index()) && weak_only.insert(target.index()) {
                    pending.push(target.0);
                }
            }
        }
        Ok(Self { strong, weak_only })
    }

    /// How `node` can be reached.
    #[inline]
    pub fn of(&self, node: Node) -> Reach {
        if self.strong.contains(node.index()) {
            Reach::Strong
        } else if self.weak_only.contains(node.index()) {
            Reach::WeakOnly
        } else {
            Reach::Unreachable
        }
    }

    /// The strong, weak-only and unreachable parts of the heap, which add up to the whole.
    pub fn totals(&self, graph: &Graph) -> [ClassTotal; 3] {
        let mut totals = [ClassTotal::default(); 3];
        totals[Reach::Strong as usize].bytes = graph.about.unattributed_bytes;
        for node in graph.nodes() {
            totals[self.of(node) as usize].add(graph.sizes.get(node));
        }
        totals
    }
}
