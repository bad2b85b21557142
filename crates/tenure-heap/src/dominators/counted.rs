//! Which edges count for dominance.

use rayon::prelude::*;

use crate::{Bits, Edges, Graph, Hold, Link, Node, Reach, Reachability, Result, Workspace};

/// The owning edges, and whether there are soft ones too.
pub fn owning(workspace: &Workspace, graph: &Graph) -> Result<(Bits, bool)> {
    let mut counted = Bits::new(workspace, graph.edges.links.len())?;
    let words = counted.0.par_iter_mut().zip(graph.edges.links.par_chunks(64));
    let soft = words.map(|(word, links)| {
        *word = with_hold(links, Hold::Owning);
        with_hold(links, Hold::Soft)
    });
    let has_soft_edges = soft.max() > Some(0);
    Ok((counted, has_soft_edges))
}

/// Adds soft edges to what has no strong path, and drops edges to what is held more firmly.
pub fn adjust(graph: &Graph, reach: &Reachability, counted: &mut Bits) {
    let edges = &graph.edges;
    let words = counted.0.par_iter_mut().zip(edges.links.par_chunks(64));
    words.enumerate().for_each(|(at, (word, links))| {
        let mut soft = with_hold(links, Hold::Soft);
        while soft != 0 {
            let bit = soft.trailing_zeros();
            let target = Node(edges.targets[at * 64 + bit as usize]);
            *word |= u64::from(reach.of(target) != Reach::Strong) << bit;
            soft &= soft - 1;
        }
    });

    if !graph.garbage_shares {
        for source in graph.nodes().filter(|&node| !reach.is_proven(node)) {
            for (edge, target, _) in edges.leaving(source) {
                let (from, to) = (reach.of(source), reach.of(target));
                // Only a class's description can be reachable and lead to garbage.
                if reach.is_proven(target) || to < from || to > from && to == Reach::Unreachable {
                    counted.remove(edge.0 as usize);
                }
            }
        }
    }
}

/// What each stage works on: the edges, and the rows of those that count.
#[derive(Clone, Copy)]
pub struct Flowgraph<'a> {
    pub workspace: &'a Workspace,
    pub edges: &'a Edges,
    pub counted: &'a Bits,
}

impl Flowgraph<'_> {
    /// Where the counted edges of `node` lead.
    #[inline]
    pub fn targets(self, node: Node) -> impl Iterator<Item = Node> {
        self.counted.among(self.edges.rows(node)).map(move |edge| Node(self.edges.targets[edge]))
    }
}

/// A bit for each of up to 64 links.
#[inline]
fn with_hold(links: &[u8], hold: Hold) -> u64 {
    let mut flags = [0; 64];
    for (flag, &link) in flags.iter_mut().zip(links) {
        *flag = u8::from(Link(link).hold() == hold);
    }
    // The product gathers the low bit of each of eight bytes in its top byte.
    let gather =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |word, eight| word << 8 | gather(eight))
}
