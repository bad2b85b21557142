use crate::{Bits, ClassTotal, Graph, Link, Node, Result, Workspace};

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
        let mut strong = Bits::new(workspace, graph.node_count())?;
        strong.insert(Node::ROOT.index());
        graph.edges.flood(workspace, &mut strong, |link, _| link.is_strong())?;

        let mut weak_only = Bits::new(workspace, graph.node_count())?;
        let mut source = 0;
        for (row, _) in
            graph.edges.links.iter().enumerate().filter(|&(_, &link)| !Link(link).is_strong())
        {
            while graph.edges.first[source + 1] as usize <= row {
                source += 1;
            }
            let target = graph.edges.targets[row] as usize;
            if strong.contains(source) && !strong.contains(target) {
                weak_only.insert(target);
            }
        }
        graph
            .edges
            .flood(workspace, &mut weak_only, |_, target| !strong.contains(target.index()))?;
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
