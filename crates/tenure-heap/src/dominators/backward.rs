//! The edges that lead to earlier nodes, which are the only ones ever reversed.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::batch::Batch;
use super::counted::Flowgraph;
use crate::{Bits, Column, List, Result, Workspace, prefetch};

/// How many edges ahead memory is asked for.
pub const AHEAD: usize = 24;

/// What the search keeps of them.
pub enum BackwardEdges {
    /// How many lead to each node. Another pass over the edges finds them again.
    Counted(Column<u32>),
    /// Each one's target and source. In a heap that is nearly a tree, that takes less room.
    Listed(List<[u32; 2]>),
}

impl BackwardEdges {
    pub fn new(workspace: &Workspace, nodes: usize, counted: &Bits) -> Result<Self> {
        let edges = counted.0.iter().map(|word| word.count_ones() as usize).sum();
        Ok(match edges < nodes + nodes / 2 {
            true => Self::Listed(List::new(workspace, edges)?),
            false => Self::Counted(Column::new(workspace, nodes + 1)?),
        })
    }

    pub fn add(&mut self, edges: &[[u32; 2]]) {
        match self {
            Self::Counted(counts) => edges.iter().for_each(|&[to, _]| counts[to as usize] += 1),
            Self::Listed(list) => list.extend(edges),
        }
    }
}

/// Their sources in rows, grouped by target. It also keeps the semidominators safe, since the
/// forest's own copy of them is overwritten as its paths are compressed.
pub trait Sources {
    fn rows(&self) -> usize;
    fn source(&self, row: usize) -> u32;
    /// Where the rows of `node` start, given where they end.
    fn start(&self, node: u32, end: usize) -> usize;
    /// Its rows will not be asked for again.
    fn settled(&mut self, _node: u32, _semi: u32) {}
    /// `least` is about to be replaced by a lower one.
    fn lowering(&mut self, _node: u32, _least: u32) {}
    /// Puts each node's semidominator back.
    fn restore(self, forest: &mut [[u32; 2]]);
}

pub struct Grouped {
    /// Each group's start, and then its node's semidominator.
    groups: Column<u32>,
    sources: Column<AtomicU32>,
}

impl Grouped {
    pub fn new(flow: Flowgraph, numbers: &[u32], mut groups: Column<u32>) -> Result<Self> {
        Ok(Self { sources: reverse(flow, numbers, &mut groups)?, groups })
    }
}

impl Sources for Grouped {
    fn rows(&self) -> usize {
        self.sources.len()
    }

    fn source(&self, row: usize) -> u32 {
        self.sources[row].load(Relaxed)
    }

    fn start(&self, node: u32, _: usize) -> usize {
        self.groups[node as usize] as usize
    }

    fn settled(&mut self, node: u32, semi: u32) {
        self.groups[node as usize] = semi;
    }

    fn restore(self, forest: &mut [[u32; 2]]) {
        forest.iter_mut().zip(self.groups.iter()).for_each(|(cell, &semi)| cell[1] = semi);
    }
}

pub struct Sorted {
    edges: Column<[u32; 2]>,
    is_lowered: Bits,
    /// Those nodes, with their semidominators.
    lowered: List<[u32; 2]>,
}

impl Sorted {
    pub fn new(workspace: &Workspace, nodes: usize, edges: List<[u32; 2]>) -> Result<Self> {
        let mut edges = edges.into_column();
        edges.par_sort_unstable_by_key(|&[target, _]| target);
        workspace.advance(nodes as u64);
        let is_lowered = Bits::new(workspace, nodes + 1)?;
        Ok(Self { edges, is_lowered, lowered: List::new(workspace, nodes)? })
    }

    pub fn target(&self, row: usize) -> u32 {
        self.edges[row][0]
    }
}

impl Sources for Sorted {
    fn rows(&self) -> usize {
        self.edges.len()
    }

    fn source(&self, row: usize) -> u32 {
        self.edges[row][1]
    }

    fn start(&self, node: u32, end: usize) -> usize {
        self.edges[..end].iter().rposition(|edge| edge[0] != node).map_or(0, |row| row + 1)
    }

    fn lowering(&mut self, node: u32, least: u32) {
        if self.is_lowered.insert(node as usize) {
            self.lowered.push([node, least]);
        }
    }

    fn restore(self, forest: &mut [[u32; 2]]) {
        self.lowered.iter().for_each(|&[node, semi]| forest[node as usize][1] = semi);
    }
}

/// Lists the sources of the edges that lead to earlier nodes, grouped by target. `groups` comes
/// with the length of each group, and is left with its start.
fn reverse(flow: Flowgraph, numbers: &[u32], groups: &mut [u32]) -> Result<Column<AtomicU32>> {
    let Flowgraph { workspace, edges, counted } = flow;
    let mut total = 0;
    for group in groups.iter_mut() {
        total += std::mem::replace(group, total);
    }
    let sources = Column::<AtomicU32>::new(workspace, total as usize)?;
    // Two threads fill each group from its two ends. With one cursor they would fight over the
    // few objects that nearly everything points to.
    let fill = |nodes: std::ops::Range<usize>, cursors: &mut [u32], step: i32| {
        let mut store = |batch: &mut [[u32; 2]]| {
            for [target, _] in batch.iter_mut() {
                let cursor = &mut cursors[*target as usize];
                *target = std::mem::replace(cursor, cursor.wrapping_add_signed(step));
                prefetch(&sources, *target as usize);
            }
            batch.iter().for_each(|&[at, source]| sources[at as usize].store(source, Relaxed));
        };
        let mut batch = Batch::new();
        let rows = edges.first[nodes.start] as usize..edges.first[nodes.end] as usize;
        let mut later = counted.among(rows.clone()).skip(AHEAD);
        let mut node = nodes.start;
        for edge in counted.among(rows) {
            prefetch(numbers, later.next().map_or(0, |later| edges.targets[later] as usize));
            while edges.first[node + 1] as usize <= edge {
                node += 1;
                workspace.tick(node);
            }
            let (source, target) = (numbers[node], numbers[edges.targets[edge] as usize]);
            batch.offer([target, source], target < source, &mut store);
        }
        store(batch.take());
    };
    if sources.len() < numbers.len() {
        // With so few edges to place, a second thread's cursors would cost more than they save.
        fill(0..numbers.len(), groups, 1);
        groups.copy_within(..numbers.len(), 1);
        return Ok(sources);
    }
    let mut backs = Column::new(workspace, groups.len())?;
    let ends = groups[1..].iter().chain([&total]);
    backs.iter_mut().zip(ends).for_each(|(back, end)| *back = end.wrapping_sub(1));
    let mut fronts = Column::new(workspace, groups.len())?;
    fronts.copy_from_slice(groups);
    let half = edges.targets.len() as u32 / 2;
    let middle = edges.first[..numbers.len()].partition_point(|&first| first < half);
    rayon::join(|| fill(0..middle, &mut fronts, 1), || fill(middle..numbers.len(), &mut backs, -1));
    Ok(sources)
}
