use super::{Hop, Stop};
use crate::{Bits, Column, Edge, EdgeKind, Graph, Label, Link, List, Node, Result, Workspace};

/// The best path to every reachable node: the shortest among those whose worst edge is least bad.
pub struct PathTree {
    /// One more than each node's predecessor, and zero where there is no path.
    before: Column<u32>,
    /// The reachable nodes, each after its predecessor.
    pub(super) order: List<u32>,
    /// How many of those have a strong path. They come first.
    strong: usize,
}

/// The last two levels of [`penalty`].
const WEAK: usize = 4;
const DESCRIPTIVE: usize = 5;

/// How reluctantly a path takes an edge. A global or a static is something that the programmer
/// can look up and clear, whereas a stack slot says only that the object was in use.
#[inline]
pub(super) fn penalty(link: Link) -> usize {
    match link.kind() {
        EdgeKind::Omitted if !link.is_strong() => DESCRIPTIVE,
        _ if !link.is_strong() => WEAK,
        EdgeKind::Omitted | EdgeKind::Transient => 3,
        EdgeKind::Stack => 2,
        EdgeKind::Handle => 1,
        _ => 0,
    }
}

impl PathTree {
    pub fn new(workspace: &Workspace, graph: &Graph) -> Result<Self> {
        Self::search(workspace, graph, |_| false)
    }

    /// Paths to `goals` at least, which may take far less time.
    pub fn as_far_as(workspace: &Workspace, graph: &Graph, mut goals: &[Node]) -> Result<Self> {
        Self::search(workspace, graph, |before| {
            while let [goal, rest @ ..] = goals
                && before[goal.index()] != 0
            {
                goals = rest;
            }
            goals.is_empty()
        })
    }

    /// Searches breadth first, and admits the next worse kind of edge only on running dry.
    fn search(
        workspace: &Workspace,
        graph: &Graph,
        mut is_done: impl FnMut(&[u32]) -> bool,
    ) -> Result<Self> {
        workspace.begin("Finding paths", graph.node_count() as u64);
        let mut before = Column::new(workspace, graph.node_count())?;
        let mut order = List::new(workspace, graph.node_count())?;
        // For each level of reluctance, the nodes that have such an edge still to be tried.
        let mut put_off = Vec::new();
        for _ in 0..=DESCRIPTIVE {
            put_off.push(List::<u32>::new(workspace, 1 << 10)?);
        }
        before[0] = 1;
        order.push(Node::ROOT.0);

        let (mut next, mut strong, is_class) = (0, 0, graph.is_of(graph.about.rules.statics));
        for level in 0..put_off.len() {
            if level == WEAK {
                strong = order.len();
            }
            let mut retried = 0;
            while !is_done(&before) {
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
                    if before[target.index()] != 0 || level == DESCRIPTIVE && is_class(target) {
                        continue;
                    }
                    if penalty(link) <= level {
                        before[target.index()] = node + 1;
                        order.push(target.0);
                    } else {
                        soonest = soonest.min(penalty(link));
                    }
                }
                if let Some(later) = put_off.get_mut(soonest) {
                    later.reserve(workspace, 1)?;
                    later.push(node);
                }
            }
        }
        Ok(Self { before, order, strong })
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

    /// For each node that has a predecessor, the edge from there. One path looks through all the
    /// edges of an array on it, which for the paths of all its elements would be quadratic.
    pub fn last_edges(&self, workspace: &Workspace, graph: &Graph) -> Result<Column<u32>> {
        let mut best = Column::<u32>::new(workspace, graph.node_count())?;
        let mut known = Bits::new(workspace, graph.node_count())?;
        for source in graph.nodes() {
            for (edge, target, link) in graph.edges.leaving(source) {
                let best = &mut best[target.index()];
                if self.predecessor(target) == Some(source)
                    && (known.insert(target.index())
                        || penalty(link) < penalty(graph.edges.link(Edge(*best))))
                {
                    *best = edge.0;
                }
            }
        }
        Ok(best)
    }

    /// The path that ends with `edge`.
    pub fn path_by(&self, graph: &Graph, (source, edge): (Node, Edge)) -> Result<Vec<Hop>> {
        let mut edges = self.edges_to(graph, source);
        edges.push((source, edge));
        labelled(graph, &edges)
    }

    /// The path through `stops`, each of which the one before refers to unless some were left out.
    pub(crate) fn along(&self, graph: &Graph, stops: &[Stop]) -> Result<Vec<Hop>> {
        let befores = [Node::ROOT].into_iter().chain(stops.iter().map(|stop| stop.0));
        let edges = stops.iter().zip(befores).map(|(&(node, skipped), before)| {
            best_edge(graph, self.predecessor(node).filter(|_| skipped > 0).unwrap_or(before), node)
        });
        let hops = labelled(graph, &edges.collect::<Vec<_>>())?.into_iter().zip(stops);
        Ok(hops.map(|(hop, &(_, skipped))| Hop { skipped, ..hop }).collect())
    }

    /// The edges by which `node` is held, one for each referrer and the best first. Only that one
    /// can lie on a weak path, and only when no path is strong.
    pub fn holders(
        &self,
        workspace: &Workspace,
        graph: &Graph,
        node: Node,
    ) -> Result<Vec<(Node, Edge)>> {
        let Some(best) = self.edges_to(graph, node).pop() else { return Ok(Vec::new()) };
        let mut others = graph.edges.arriving(node);
        others.retain(|&(source, edge)| source != best.0 && graph.edges.link(edge).is_strong());
        others.dedup_by_key(|&mut (source, _)| source);

        // A referrer that is itself reached through `node` explains nothing.
        let mut through = Bits::new(workspace, graph.node_count())?;
        through.insert(node.index());
        let mut holders = vec![best];
        for source in self.order[..self.strong].iter().map(|&source| Node(source)) {
            if self.predecessor(source).is_some_and(|before| through.contains(before.index())) {
                through.insert(source.index());
            }
            let found = others.binary_search_by_key(&source, |&(source, _)| source);
            holders.extend(
                found.ok().filter(|_| !through.contains(source.index())).map(|at| others[at]),
            );
        }
        Ok(holders)
    }

    fn edges_to(&self, graph: &Graph, mut node: Node) -> Vec<(Node, Edge)> {
        let mut edges = Vec::new();
        while let Some(source) = self.predecessor(node) {
            edges.push(best_edge(graph, source, node));
            node = source;
        }
        edges.reverse();
        edges
    }
}

fn best_edge(graph: &Graph, source: Node, node: Node) -> (Node, Edge) {
    let candidates = graph.edges.leaving(source).filter(|&(_, target, _)| target == node);
    let best = candidates.min_by_key(|&(_, _, link)| penalty(link));
    (source, best.expect("the search came by an edge").0)
}

fn labelled(graph: &Graph, edges: &[(Node, Edge)]) -> Result<Vec<Hop>> {
    let labels = graph.details.labels(graph, edges)?;
    let hop = |(&(source, edge), label)| {
        let label = match (graph.edges.link(edge).kind(), label) {
            (EdgeKind::Variable, Label::Index(number)) => {
                graph.details.variable(graph, source, number)?.unwrap_or(label)
            }
            _ => label,
        };
        Ok(Hop { edge, label, node: graph.edges.target(edge), skipped: 0 })
    };
    edges.iter().zip(labels).map(hop).collect()
}
