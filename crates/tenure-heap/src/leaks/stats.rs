//! What a cluster is made of, which class best describes it, and a few objects that stand for it.

use rustc_hash::FxHashMap;

use super::outside::OutsideEstimate;
use crate::accumulation::{Cluster, ClusterKind, MIN_MEMBERS, RetainedHeap};
use crate::{ClassTotal, Graph, Node, Result, Suspect, TreeRow};

/// As many as a mask has bits.
pub const SAMPLES: usize = u32::BITS as usize;
/// A few objects that each hold this many times more are containers, and those others the leak.
const NESTING_RATIO: u64 = 4;

/// One class's part in a cluster.
#[derive(Clone, Copy, Debug, Default)]
pub struct Share {
    /// Its objects, and their own bytes.
    pub total: ClassTotal,
    /// Those that no other of the class retains, and what they retain within the cluster.
    pub outermost: ClassTotal,
}

pub struct ClusterStats {
    /// In the heap, and outside it.
    pub bytes: u64,
    pub outside_bytes: u64,
    pub classes: FxHashMap<u32, Share>,
    pub marked: Vec<Node>,
    /// The class to name, and how well it describes the cluster.
    pub subject: (u32, u64),
    /// Members, evenly spread by bytes, each with an object of that class if it retains one.
    pub samples: Vec<(Node, Option<Node>)>,
    /// Whether no one object dominates the members as their container.
    pub is_shared: bool,
    /// If the members are containers: the one that the samples are from, and how many there are.
    pub nested: Option<(Node, u64)>,
    /// If it seems to be a list or tree: the last link that retains half of it.
    pub main_link: Option<Node>,
}

impl ClusterStats {
    pub fn new(
        heap: RetainedHeap,
        cluster: &Cluster,
        is_marked: &(impl Fn(Node) -> bool + ?Sized),
    ) -> Result<Self> {
        let (graph, tree) = (heap.graph, &heap.retention.tree);
        let mut shares = vec![(Share::default(), 0); graph.classes.len()];
        let (mut marked, mut seen, mut link) = (Vec::new(), 0, None);
        let mut outside = OutsideEstimate::new(graph);
        heap.each_piece(cluster, |piece, is_whole| {
            for row in tree.subtree(piece).take(if is_whole { usize::MAX } else { 1 }) {
                tree.read_ahead(graph, row);
                let (node, class) = (heap.node(row), heap.class(row) as usize);
                let (bytes, (share, counted_until)) = (graph.sizes.get(node), &mut shares[class]);
                share.total.add(bytes);
                if !is_whole {
                    share.outermost.add(bytes);
                } else if seen >= *counted_until {
                    share.outermost.add(heap.retained(row));
                    *counted_until = seen + 1 + tree.descendants(row).len();
                }
                seen += 1;
                if is_marked(node) {
                    marked.push(node);
                }
                outside.note(node, class);
            }
            // A link counts what hangs from it, but not the rest of its list.
            match (cluster.kind, is_whole, link) {
                (ClusterKind::Linked(_), false, _) => link = Some(heap.class(piece)),
                (_, true, Some(class)) if class != heap.class(piece) => {
                    shares[class as usize].0.outermost.bytes += heap.retained(piece);
                }
                _ => {}
            }
        });
        let outside_bytes = outside.bytes()?;
        outside.class().into_iter().for_each(|at| shares[at].0.outermost.bytes += outside_bytes);
        // A tree's nodes lie within one another, and yet each is a member.
        let top = heap.class(cluster.top) as usize;
        let mut count = cluster.count;
        if matches!(cluster.kind, ClusterKind::Linked(_)) && !graph.classes[top].catch_all {
            count = shares[top].0.total.count;
            shares[top].0.outermost.count = count;
        }
        let present = (0..).zip(shares).filter(|(_, (share, _))| share.total.count > 0);
        let classes: FxHashMap<_, _> = present.map(|(class, (share, _))| (class, share)).collect();

        let (mut members, mut fewest) = (samples(heap, cluster), 0);
        let inner = nested(heap, cluster, &members);
        let alike = |member| classes.get(&heap.class(member)).map_or(1, |it| it.outermost.count);
        let nested = inner.as_ref().map(|&(member, _)| (heap.node(member), alike(member)));
        if let Some((_, inner)) = inner {
            (members, fewest, count) = (samples(heap, &inner), 2 * count, count * inner.count);
        } else if members.len() >= MIN_MEMBERS {
            // The container is not what accumulates, however large its own table.
            fewest = 1;
        }
        let scores = classes.iter().filter(|(_, share)| share.outermost.count > fewest);
        let scores = scores.map(|(&class, share)| (class, score(graph, class, share, count)));
        let best =
            scores.max_by_key(|&(class, score)| (score, &graph.classes[class as usize].name));
        let subject = best.unwrap_or((heap.class(cluster.top), 0));
        let example = |member| nearest(heap, member, subject.0);
        let sample = |member| (heap.node(member), example(member).map(|row| heap.node(row)));
        let samples = members.into_iter().map(sample).collect();
        let is_shared = matches!(cluster.kind, ClusterKind::SameClass(_));
        let is_linked = matches!(cluster.kind, ClusterKind::Linked(_));
        let main_links = is_linked.then(|| heap.links(cluster.top, cluster.bytes / 2));
        Ok(Self {
            main_link: main_links
                .and_then(|links| Some(heap.node(links.take(MIN_MEMBERS).last()?))),
            is_shared,
            nested,
            bytes: cluster.bytes,
            outside_bytes,
            classes,
            marked,
            subject,
            samples,
        })
    }

    /// How many objects of `class` it has that no other of that class retains.
    pub fn count_of(&self, class: u32) -> u64 {
        self.classes.get(&class).map_or(0, |share| share.outermost.count)
    }
}

/// The class that retains most is the one to name, unless what it holds says much more.
/// Of one that outnumbers the `members`, each is only a detail.
fn score(graph: &Graph, class: u32, share: &Share, members: u64) -> u64 {
    let (rules, class) = (&graph.about.rules, &graph.classes[class as usize]);
    let tenths = match () {
        () if rules.is_always_part(&class.name) => 1,
        () if class.catch_all || rules.wrappers.matches(&class.name) => 5,
        () => 10,
    };
    share.outermost.bytes / 10 * tenths / if share.outermost.count > 3 * members { 2 } else { 1 }
}

/// The object of this class that is nearest to `member`, among those that it retains.
fn nearest(heap: RetainedHeap, member: TreeRow, class: u32) -> Option<TreeRow> {
    let mut queue = vec![member];
    for next in 0..256 {
        let row = *queue.get(next)?;
        if heap.class(row) == class && heap.is_held(heap.node(row)) {
            return Some(row);
        }
        queue.extend(heap.retention.tree.children(row).take(24));
    }
    None
}

fn samples(heap: RetainedHeap, cluster: &Cluster) -> Vec<TreeRow> {
    let own = heap.graph.sizes.get(heap.node(cluster.top));
    let bytes = match cluster.kind {
        // Deep enough for a path to show that it is a list, and no deeper.
        ClusterKind::Linked(_) => {
            return heap.links(cluster.top, 0).take(MIN_MEMBERS).last().into_iter().collect();
        }
        ClusterKind::Contents
            if cluster.count < MIN_MEMBERS as u64 || cluster.bytes - own < own / 8 =>
        {
            return vec![cluster.top];
        }
        ClusterKind::Contents => cluster.bytes - own,
        ClusterKind::SameClass(_) | ClusterKind::Listed => cluster.bytes,
    };
    let (mut found, mut passed) = (Vec::new(), 0);
    let stride = bytes.div_ceil(SAMPLES as u64).max(1);
    let mut next = stride / 2;
    heap.each_piece(cluster, |member, is_whole| {
        passed += if is_whole { heap.retained(member) } else { 0 };
        if passed > next {
            found.push(member);
            next += (passed - next).div_ceil(stride) * stride;
        }
    });
    found
}

/// A typical member and the cluster inside it, if the members are few and mostly that.
fn nested(
    heap: RetainedHeap,
    cluster: &Cluster,
    samples: &[TreeRow],
) -> Option<(TreeRow, Cluster)> {
    let mut members = samples.to_vec();
    members.sort_by_key(|&member| heap.retained(member));
    let member = *members.get(members.len() / 2).filter(|_| members.len() > 1)?;
    let inner = heap.clusters(member, heap.retained(member) / 5 * 3).into_iter().next()?;
    // A detached tree is one thing, however many children an element has.
    let names = ["", "", &*heap.graph.class(heap.node(inner.top)).name];
    let mut suspects = heap.graph.about.rules.suspects.iter();
    let is_tree =
        suspects.any(|(suspect, it)| *suspect == Suspect::DetachedDom && it.matches(names));
    (inner.count >= cluster.count * NESTING_RATIO && !is_tree).then_some((member, inner))
}
