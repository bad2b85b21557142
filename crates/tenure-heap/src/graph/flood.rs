//! Marks all that some nodes lead to, on all cores.
//!
//! The nodes are cut into stripes. In each round, every stripe follows its newly marked nodes as far as
//! they lead within it, which takes no atomic instruction, and marks what they lead to in other stripes.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::{Edges, Frontier, Link, Node};
use crate::{Bits, Result, Workspace, prefetch};

/// Each for 64 nodes.
const STRIPE_WORDS: usize = 256;
/// A round reads a bit for each node, so these cost as much as a word each. A list that crosses
/// between stripes more often is left to one core.
const MAX_ROUNDS: usize = 64;

impl Edges {
    /// Adds to `marked` all that its members lead to by edges that `follow` accepts.
    pub fn flood(
        &self,
        workspace: &Workspace,
        marked: &mut Bits,
        follow: impl Fn(Link, Node) -> bool + Sync,
    ) -> Result<()> {
        let mut followed = Bits::new(workspace, self.first.len() - 1)?;
        let shared = marked.0.shared();
        for _ in 0..MAX_ROUNDS {
            let stripes = followed.0.par_chunks_mut(STRIPE_WORDS).enumerate();
            let had_work = stripes.map_init(Vec::new, |behind, (at, own)| {
                self.flood_stripe(shared, (at * STRIPE_WORDS, own), behind, &follow)
            });
            if had_work.max() != Some(true) {
                return Ok(());
            }
        }

        let mut frontier = Frontier::new(workspace, self)?;
        followed.0.iter_mut().zip(marked.0.iter()).for_each(|(word, all)| *word ^= all);
        followed.iter().for_each(|node| frontier.add(Node(node as u32)));
        while let Some(source) = frontier.take() {
            for (edge, target, link) in self.leaving(source) {
                let later = self.targets.get(edge.0 as usize + 24);
                prefetch(&marked.0, later.map_or(0, |&later| later as usize / 64));
                if follow(link, target) && marked.insert(target.index()) {
                    frontier.add(target);
                }
            }
        }
        Ok(())
    }

    /// `own` is what has been followed in the stripe, which begins at word `start`. Says whether that grew.
    fn flood_stripe(
        &self,
        marked: &[AtomicU64],
        (start, own): (usize, &mut [u64]),
        behind: &mut Vec<u32>,
        follow: &impl Fn(Link, Node) -> bool,
    ) -> bool {
        let (first, targets, links) = (&self.first[..], &self.targets[..], &self.links[..]);
        let (mut found, mut had_work) = ([0; STRIPE_WORDS], false);
        let found = &mut found[..own.len()];
        // Sweeping in order reads the edges in order.
        for at in 0..own.len() {
            found[at] |= marked[start + at].load(Relaxed);
            while let fresh @ 1.. = found[at] & !own[at] {
                (own[at], had_work) = (found[at], true);
                let mut fresh = fresh;
                loop {
                    let node = if fresh != 0 {
                        let node = (start + at) * 64 + fresh.trailing_zeros() as usize;
                        fresh &= fresh - 1;
                        node
                    } else if let Some(node) = behind.pop() {
                        node as usize
                    } else {
                        break;
                    };
                    let rows = first[node] as usize..first[node + 1] as usize;
                    for (&target, &link) in targets[rows.clone()].iter().zip(&links[rows]) {
                        let (word, bit) = (target as usize / 64, 1 << (target % 64));
                        if marked[word].load(Relaxed) & bit != 0
                            || !follow(Link(link), Node(target))
                        {
                            continue;
                        }
                        let local = word.wrapping_sub(start);
                        if local >= found.len() {
                            marked[word].fetch_or(bit, Relaxed);
                        } else if local >= at {
                            found[local] |= bit;
                        } else if own[local] & bit == 0 {
                            own[local] |= bit;
                            behind.push(target);
                        }
                    }
                }
            }
        }
        for (all, &word) in marked[start..].iter().zip(&*own).filter(|_| had_work) {
            if word & !all.load(Relaxed) != 0 {
                all.fetch_or(word, Relaxed);
            }
        }
        had_work
    }
}
