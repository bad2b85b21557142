use crate::{Bits, ClassTotal, EdgeKind, Graph, Link, Node, Result, Workspace};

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
        let mut source = 0;
        for (row, &link) in
            edges.links.iter().enumerate().filter(|&(_, &link)| !Link(link).is_strong())
        {
            while edges.first[source + 1] as usize <= row {
                source += 1;
            }
            let target = edges.targets[row] as usize;
            if strong.contains(source) && !strong.contains(target) && !is_omitted(Link(link)) {
                weak_only.insert(target);
            }
        }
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

/// What the root's omitted edges of one strength lead to, by edges that `follow` accepts.
fn behind_omitted(
    workspace: &Workspace,
    graph: &Graph,
    is_strong: bool,
    follow: impl Fn(Link, Node) -> bool,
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
