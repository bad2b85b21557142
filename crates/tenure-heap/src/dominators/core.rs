//! A shortcut for heaps that are mostly trees, as tables of records and strings are.
//!
//! A *private* node has one referrer, and leads only to private nodes. Its referrer is its dominator, and
//! it has no bearing on any other's. So dominators are found for the rest, the *core*, in which a leaf
//! stands for each run of edges to private nodes. `expansion` then puts those nodes back, on all cores.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use crate::{Bits, Column, Edges, List, Node, Reachability, Result, Workspace, prefetch};

/// With more than one node in this many in the core, copying it would cost more than it saves.
const MAX_SHARE: usize = 3;
/// Edges. A run is one piece of work.
const MAX_RUN: usize = 64;
/// Nodes or edges, for a thread to take.
const BATCH: usize = 1 << 16;
/// How many members ahead memory is asked for.
const AHEAD: usize = 16;

pub struct Core {
    /// Its nodes are the members and then the runs. All its edges count, and so it has no links.
    pub edges: Edges,
    members: List<u32>,
    runs: List<[u32; 2]>,
}

pub enum Part {
    Member(u32),
    /// The rows of edges to private nodes.
    Run(Range<usize>),
}

/// Each edge beyond a tree's brings at least its source into the core.
pub fn may_be_small(edges: &Edges) -> bool {
    edges.targets.len() < edges.first.len() + edges.first.len() / 2
}

impl Core {
    /// `None` unless it is small.
    pub fn find(
        workspace: &Workspace,
        edges: &Edges,
        counted: &Bits,
        reach: &Reachability,
    ) -> Result<Option<Self>> {
        let count = edges.first.len() - 1;
        let (referrers, mut members) = sole_referrers(workspace, edges, counted)?;
        // A ring of garbage has one referrer each, and no core node above it.
        members.0.iter_mut().zip(reach.unproven()).for_each(|(word, more)| *word |= more);
        members.keep_below(count);
        members.insert(Node::ROOT.index());
        add_referrers(workspace, edges, &mut members)?;
        let Some(size) = add_ancestors(&referrers, &mut members) else { return Ok(None) };
        drop(referrers);
        Self::copy(workspace, edges, counted, (&members, size)).map(Some)
    }

    #[inline]
    pub fn part(&self, node: u32) -> Part {
        match (node as usize).checked_sub(self.members.len()) {
            None => Part::Member(self.members[node as usize]),
            Some(run) => Part::Run(self.runs[run][0] as usize..self.runs[run][1] as usize),
        }
    }

    fn copy(
        workspace: &Workspace,
        edges: &Edges,
        counted: &Bits,
        (set, size): (&Bits, usize),
    ) -> Result<Self> {
        let mut before = Column::<u32>::new(workspace, set.0.len())?;
        for at in 1..before.len() {
            before[at] = before[at - 1] + set.0[at - 1].count_ones();
        }
        let rank = |node: usize| {
            before[node / 64] + (set.0[node / 64] & ((1 << (node % 64)) - 1)).count_ones()
        };
        let (mut members, mut first) =
            (List::new(workspace, size)?, List::new(workspace, size + 1)?);
        let (mut targets, mut runs) =
            (List::new(workspace, 2 * size)?, List::new(workspace, size)?);
        first.push(0);
        set.iter().for_each(|member| members.push(member as u32));
        for (at, &member) in members.iter().enumerate() {
            if let Some(&later) = members.get(at + 2 * AHEAD) {
                prefetch(&edges.first, later as usize);
                prefetch(&edges.targets, edges.first[members[at + AHEAD] as usize] as usize);
            }
            let Range { mut start, end } = edges.rows(Node(member));
            while start < end {
                targets.reserve(workspace, 1)?;
                let rest = edges.targets[start..end].iter().take(MAX_RUN);
                let private = rest.take_while(|&&target| !set.contains(target as usize)).count();
                if private > 0 {
                    targets.push((size + runs.len()) as u32);
                    runs.reserve(workspace, 1)?;
                    runs.push([start as u32, (start + private) as u32]);
                } else if counted.contains(start) {
                    targets.push(rank(edges.targets[start] as usize));
                }
                start += private.max(1);
            }
            first.push(targets.len() as u32);
        }
        first.reserve(workspace, runs.len())?;
        runs.iter().for_each(|_| first.push(targets.len() as u32));
        let (first, targets) = (first.into_column(), targets.into_column());
        Ok(Self {
            edges: Edges { first, targets, links: Column::new(workspace, 0)? },
            members,
            runs,
        })
    }
}

/// These are put in the core, at random but for the numbering. Few private nodes lie between two of
/// them in any order, which keeps each piece of work small.
#[inline]
pub fn is_landmark(node: u32) -> bool {
    node == landmark(node >> LANDMARK_BITS)
}

const LANDMARK_BITS: u32 = 10;

#[inline]
fn landmark(number: u32) -> u32 {
    let mixed = number.wrapping_mul(0x9e37_79b9);
    number << LANDMARK_BITS
        | (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> (32 - LANDMARK_BITS)
}

/// One more than some referrer of each node, and the nodes to which several edges lead, or one that does not count.
fn sole_referrers(
    workspace: &Workspace,
    edges: &Edges,
    counted: &Bits,
) -> Result<(Column<u32>, Bits)> {
    let count = edges.first.len() - 1;
    let (first, targets) = (&edges.first[..], &edges.targets[..]);
    // A swap would take most of the time. Without one, two threads may both be first at a node, which
    // shows in the count. One thread then does it all again.
    for batch in [BATCH, count] {
        let (mut referrers, mut shared) =
            (Column::<u32>::new(workspace, count)?, Bits::new(workspace, count)?);
        let (cells, words) = (referrers.shared(), shared.0.shared());
        let claims = (0..count).into_par_iter().step_by(batch).map(|start| {
            let mut claims = 0;
            for source in start..count.min(start + batch) {
                for edge in first[source] as usize..first[source + 1] as usize {
                    prefetch(cells, targets.get(edge + 32).map_or(0, |&later| later as usize));
                    let target = targets[edge] as usize;
                    let is_first = cells[target].load(Relaxed) == 0;
                    if is_first {
                        cells[target].store(source as u32 + 1, Relaxed);
                        claims += 1;
                    }
                    let (word, bit) = (&words[target / 64], 1 << (target % 64));
                    if !(is_first && counted.contains(edge)) && word.load(Relaxed) & bit == 0 {
                        word.fetch_or(bit, Relaxed);
                    }
                }
            }
            claims
        });
        let claims: usize = claims.sum();
        let claimed =
            referrers.par_chunks(BATCH).map(|part| part.iter().filter(|&&it| it != 0).count());
        if claims == claimed.sum() {
            return Ok((referrers, shared));
        }
    }
    unreachable!("one thread has nobody to race")
}

fn add_referrers(workspace: &Workspace, edges: &Edges, members: &mut Bits) -> Result<()> {
    let mut sources = Bits::new(workspace, edges.first.len() - 1)?;
    sources.0.par_chunks_mut(BATCH / 64).enumerate().for_each(|(batch, words)| {
        let first = &edges.first[batch * BATCH..edges.first.len().min((batch + 1) * BATCH + 1)];
        let (rows, mut source) = (first[0]..first[first.len() - 1], 0);
        let targets = &edges.targets[rows.start as usize..rows.end as usize];
        for (edge, _) in rows.zip(targets).filter(|&(_, &to)| members.contains(to as usize)) {
            while first[source + 1] <= edge {
                source += 1;
            }
            words[source / 64] |= 1 << (source % 64);
        }
    });
    members.0.iter_mut().zip(sources.0.iter()).for_each(|(word, more)| *word |= more);
    Ok(())
}

/// Also adds the landmarks. Returns how many members there are then, or gives up if they are too many.
fn add_ancestors(referrers: &[u32], members: &mut Bits) -> Option<usize> {
    let count = referrers.len();
    let landmarks = (0..=count as u32 >> LANDMARK_BITS).map(|number| landmark(number) as usize);
    landmarks.filter(|&node| node < count).for_each(|node| _ = members.insert(node));
    let (mut size, mut next) = (members.count(), 0);
    while let Some(mut node) = members.first_from(next) {
        next = node + 1;
        prefetch(referrers, node + 512);
        while let Some(above) = referrers[node].checked_sub(1)
            && size <= count / MAX_SHARE
            && members.insert(above as usize)
        {
            (node, size) = (above as usize, size + 1);
        }
        (size <= count / MAX_SHARE).then_some(())?;
    }
    Some(size)
}
