use super::Hop;
use crate::{Column, Edge, EdgeKind, Graph, Link, List, Node, Result, Workspace};

/// The best path to every reachable node: the shortest among those whose worst edge is least bad.
pub struct PathTree {
    /// One more than each node's predecessor, and zero where there is no path.
    before: Column<u32>,
    /// The reachable nodes, each after its predecessor.
    pub(super) order: List<u32>,
}

/// How reluctantly a path takes an edge. A global or a static is something that the programmer
/// can look up and clear, whereas a stack slot says only that the object was in use.
#[inline]
pub(super) fn reluctance(link: Link) -> usize {
    match link.kind() {
        _ if !link.is_strong() => 3,
        EdgeKind::Stack => 2,
        EdgeKind::Handle => 1,
        _ => 0,
    }
}

impl PathTree {
    /// Searches breadth first, and admits the next worse kind of edge only on running dry.
    pub fn new(workspace: &Workspace, graph: &Graph) -> Result<Self> {
        workspace.begin("Finding paths", graph.node_count() as u64);
        let mut before = Column::new(workspace, graph.node_count())?;
        let mut order = List::new(workspace, graph.node_count())?;
        // For each level of reluctance, the nodes that have such an edge still to be tried.
        let mut put_off = Vec::new();
        for _ in 0..4 {
            put_off.push(List::<u32>::new(workspace, 1 << 10)?);
        }
        before[0] = 1;
        order.push(Node::ROOT.0);

        let mut next = 0;
        for level in 0..put_off.len() {
            let mut retried = 0;
            loop {
                let node = if let Some(&node) = put_off[level].get(retried) {
                    retried += 1;
                    node
                } else if let Some(&node) = order.get(next) {
                    workspace.tick(next);
                    next += 1;
                    node
                } else {
                    break;
                };
                let mut soonest = usize::MAX;
                for (_, target, link) in graph.edges.leaving(Node(node)) {
                    if before[target.index()] != 0 {
                        continue;
                    }
                    if reluctance(link) <= level {
                        before[target.index()] = node + 1;
                        order.push(target.0);
                    } else {
                        soonest = soonest.min(reluctance(link));
                    }
                }
                if let Some(later) = put_off.get_mut(soonest) {
                    later.reserve(workspace, 1)?;
                    later.push(node);
                }
            }
        }
        Ok(Self { before, order })
    }

    /// The node before `node` on its path. The root and unreachable nodes have none.
    #[inline]
    pub fn predecessor(&self, node: Node) -> Option<Node> {
        self.before[node.index()].checked_sub(1).filter(|_| node != Node::ROOT).map(Node)
    }

    /// The path to `node`, without the root. It is empty if there is none.
    pub fn path(&self, graph: &Graph, node: Node) -> Result<Vec<Hop>> {
        labelled(graph, &self.edges_to(graph, node))
    }

    /// Up to `limit` paths to `node`, the best first, each arriving from a different referrer.
    /// Only the first can be weak, and only when no path is strong.
    pub fn paths(
        &self,
        workspace: &Workspace,
        graph: &Graph,
        node: Node,
        limit: usize,
    ) -> Result<Vec<Vec<Hop>>> {
        let Some(best) = self.predecessor(node) else { return Ok(Vec::new()) };
        let mut paths = vec![self.path(graph, node)?];

        let mut referrers = graph.edges.arriving(node);
        referrers.retain(|&(source, edge)| source != best && graph.edges.link(edge).is_strong());
        referrers.dedup_by_key(|&mut (source, _)| source);
        // A referrer that is itself reached through `node` explains nothing.
        let mut through = crate::Bits::new(workspace, graph.node_count())?;
        through.insert(node.index());
        for source in self.order.iter().map(|&source| Node(source)) {
            if paths.len() >= limit {
                break;
            }
            if self.predecessor(source).is_some_and(|before| through.contains(before.index())) {
                through.insert(source.index());
            }
            let found = referrers.binary_search_by_key(&source, |&(source, _)| source);
            if let (Ok(at), false) = (found, through.contains(source.index())) {
                let mut edges = self.edges_to(graph, source);
                // Weak paths come last in the order, so no strong one is left.
                if edges.iter().any(|&(_, edge)| !graph.edges.link(edge).is_strong()) {
                    break;
                }
                edges.push(referrers[at]);
                paths.push(labelled(graph, &edges)?);
            }
        }
        Ok(paths)
    }

    fn edges_to(&self, graph: &Graph, mut node: Node) -> Vec<(Node, Edge)> {
        let mut edges = Vec::new();
        while let Some(source) = self.predecessor(node) {
            let candidates = graph.edges.leaving(source).filter(|&(_, target, _)| target == node);
            let best = candidates.min_by_key(|&(_, _, link)| reluctance(link));
            edges.push((source, best.expect("the search came by an edge").0));
            node = source;
        }
        edges.reverse();
        edges
    }
}

fn labelled(graph: &Graph, edges: &[(Node, Edge)]) -> Result<Vec<Hop>> {
    let labels = graph.details.labels(graph, edges)?;
    let hop = |(&(_, edge), label)| Hop { edge, label, node: graph.edges.target(edge), skipped: 0 };
    Ok(edges.iter().zip(labels).map(hop).collect())
}
