use rayon::prelude::*;

use crate::{Bits, Graph, Hold, Link, Node, Reach, Reachability, Result, Workspace};

/// The edges that count for dominance.
pub fn edges(workspace: &Workspace, graph: &Graph, reach: &Reachability) -> Result<Bits> {
    let edges = &graph.edges;
    let mut credited = Bits::new(workspace, edges.links.len())?;
    let words = credited.0.par_iter_mut().zip(edges.links.par_chunks(64));
    words.enumerate().for_each(|(at, (word, links))| {
        *word = with_hold(links, Hold::Owning);
        let mut soft = with_hold(links, Hold::Soft);
        while soft != 0 {
            let bit = soft.trailing_zeros();
            let target = Node(edges.targets[at * 64 + bit as usize]);
            *word |= u64::from(reach.of(target) != Reach::Strong) << bit;
            soft &= soft - 1;
        }
    });

    if !graph.garbage_shares {
        for source in graph.nodes().filter(|&node| reach.of(node) != Reach::Strong) {
            for (edge, target, _) in edges.leaving(source) {
                if reach.of(target) < reach.of(source) {
                    credited.remove(edge.0 as usize);
                }
            }
        }
    }
    Ok(credited)
}

fn with_hold(links: &[u8], hold: Hold) -> u64 {
    let bits =
        links.iter().enumerate().map(|(at, &link)| u64::from(Link(link).hold() == hold) << at);
    bits.fold(0, |word, bit| word | bit)
}
