use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use crate::{Bits, ClassTotal, Edge, EdgeKind, Graph, Link, Node, Result, Workspace};

/// Edges, for a thread to take.
const BATCH: usize = 1 << 16;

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

pub struct Reachability {
    strong: Bits,
    weak_only: Bits,
    /// Those of the strong that only an [`EdgeKind::Omitted`] edge leads to, if there are any such edges.
    presumed: Option<Bits>,
}

impl Reachability {
    pub fn new(workspace: &Workspace, graph: &Graph) -> Result<Self> {
        let edges = &graph.edges;
        let mut strong = Bits::new(workspace, graph.node_count())?;
        strong.insert(Node::ROOT.index());
        let is_omitted = |link: Link| link.kind() == EdgeKind::Omitted;
        edges.flood(workspace, &mut strong, |link, _| link.is_strong() && !is_omitted(link))?;
        let presumed = behind_omitted(workspace, graph, true, |link, target| {
            link.is_strong() && !strong.contains(target.index())
        })?;
        presumed.iter().flat_map(Bits::iter).for_each(|node| _ = strong.insert(node));

        let mut weak_only = Bits::new(workspace, graph.node_count())?;
        let words = weak_only.0.shared();
        // Few such edges lead to what is not strong, so each one's source can be searched for.
        edges.links.par_chunks(BATCH).enumerate().for_each(|(batch, links)| {
            for (row, &link) in (batch * BATCH..).zip(links).filter(|it| !Link(*it.1).is_strong()) {
                let target = edges.targets[row] as usize;
                if !strong.contains(target)
                    && !is_omitted(Link(link))
                    && strong.contains(edges.source(Edge(row as u32)).index())
                {
                    words[target / 64].fetch_or(1 << (target % 64), Relaxed);
                }
            }
        });
        edges.flood(workspace, &mut weak_only, |_, target| !strong.contains(target.index()))?;

        let is_class = graph.is_of(graph.about.rules.statics);
        let described = behind_omitted(workspace, graph, false, |_, target| {
            !strong.contains(target.index())
                && !weak_only.contains(target.index())
                && !is_class(target)
        })?;
        described.iter().flat_map(Bits::iter).for_each(|node| _ = weak_only.insert(node));
        Ok(Self { strong, weak_only, presumed })
    }

    /// Whether `node` is strongly held by references that are all in the dump.
    #[inline]
    pub(crate) fn is_proven(&self, node: Node) -> bool {
        let is_presumed = self.presumed.as_ref().is_some_and(|all| all.contains(node.index()));
        self.strong.contains(node.index()) && !is_presumed
    }

    /// The other nodes, 64 to a word.
    pub(crate) fn unproven(&self) -> impl Iterator<Item = u64> {
        let presumed = |at: usize| self.presumed.as_ref().map_or(0, |all| all.0[at]);
        self.strong.0.iter().enumerate().map(move |(at, strong)| !strong | presumed(at))
    }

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
        // Kept out of the array, where each sum would wait for the one before to be stored.
        let mut strong = ClassTotal { count: 0, bytes: graph.about.unattributed_bytes };
        for node in graph.nodes() {
            match self.of(node) {
                Reach::Strong => strong.add(graph.sizes.get(node)),
                other => totals[other as usize].add(graph.sizes.get(node)),
            }
        }
        totals[Reach::Strong as usize] = strong;
        totals
    }
}

/// What the root's omitted edges of one strength lead to, by edges that `follow` accepts.
fn behind_omitted(
    workspace: &Workspace,
    graph: &Graph,
    is_strong: bool,
    follow: impl Fn(Link, Node) -> bool + Sync,
) -> Result<Option<Bits>> {
    let roots = graph.edges.leaving(Node::ROOT).filter(|&(_, target, link)| {
        link.kind() == EdgeKind::Omitted && link.is_strong() == is_strong && follow(link, target)
    });
    let mut roots = roots.peekable();
    if roots.peek().is_none() {
        return Ok(None);
    }
    let mut found = Bits::of(workspace, graph.node_count(), roots.map(|root| root.1))?;
    graph.edges.flood(workspace, &mut found, follow)?;
    Ok(Some(found))
}

/// A sentence for a heap of which a quarter or more is unreachable, from its [`Reachability::totals`].
pub fn garbage_note(totals: &[ClassTotal; 3]) -> Option<String> {
    let unreachable_bytes = totals[Reach::Unreachable as usize].bytes;
    let total_bytes: u64 = totals.iter().map(|part| part.bytes).sum();
    (unreachable_bytes > 0 && unreachable_bytes >= total_bytes / 4).then(|| {
        let percent = u128::from(unreachable_bytes) * 100 / u128::from(total_bytes);
        format!(
            "No root leads to {percent}% of the dump, so that part counts as garbage and not as live. \
             If the dump followed a full collection, the runtime holds it in a way that dumps do not show."
        )
    })
}
