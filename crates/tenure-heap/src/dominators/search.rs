//! The depth-first search. It is the longest step that cannot be shared among cores, so it only lists
//! the nodes, and another thread follows it to do the rest.

use std::sync::mpsc::{Sender, channel};

use super::backward::BackwardEdges;
use super::counted::Flowgraph;
use super::hub::HubChildren;
use super::numbering::number;
use crate::{Bits, Column, List, Node, Result, prefetch};

/// The root's number. Zero is left for "not met yet".
pub const FIRST: u32 = 1;

const DEEP: usize = 1 << 12;
/// Nodes are passed on so many at a time.
const BATCH: usize = 1 << 12;

/// What a depth-first search learns. All but `numbers` is indexed by number.
pub struct Search {
    /// When each node was first met.
    pub numbers: Column<u32>,
    /// Each node's parent, and the earliest node with an edge to it.
    pub forest: Column<[u32; 2]>,
    pub backward_edges: BackwardEdges,
    /// Its Euler tour: a member enters the next node, and a gap leaves the current one.
    /// This keeps the tree's shape, in two bits a node, after `forest` has been compressed.
    pub tour: Bits,
}

struct Searcher<'a> {
    flow: Flowgraph<'a>,
    /// Further edges, which are followed once their hub has no others left.
    children: Option<HubChildren>,
    seen: Bits,
    tour: Bits,
    /// The number, next edge and end of edges of each suspended node.
    stack: List<[u32; 3]>,
    /// The cells that have not been passed on. Each gets a parent's number, and a node.
    cells: &'a mut [[u32; 2]],
    batches: Sender<&'a mut [[u32; 2]]>,
    met: u32,
    step: usize,
}

pub fn run(flow: Flowgraph, children: Option<HubChildren>) -> Result<Search> {
    let (workspace, count) = (flow.workspace, flow.edges.first.len() - 1);
    let mut forest = Column::new(workspace, count + 1)?;
    let (batches, listed) = channel();
    let searcher = Searcher {
        flow,
        children,
        seen: Bits::new(workspace, count)?,
        tour: Bits::new(workspace, 2 * count)?,
        stack: List::new(workspace, count)?,
        cells: &mut forest[FIRST as usize..],
        batches,
        met: 0,
        step: 0,
    };
    // The search never waits for the numbering, so one thread can run them in turn.
    let (tour, numbered) = rayon::join(|| searcher.finish(count), || number(flow, listed));
    let (tour, (numbers, backward_edges)) = (tour?, numbered?);
    Ok(Search { numbers, forest, backward_edges, tour })
}

impl Searcher<'_> {
    fn finish(mut self, count: usize) -> Result<Bits> {
        self.descend(Node::ROOT, 0);
        if (self.met as usize) < count {
            self.adopt_unreached(count)?;
        }
        // If the numbering has failed, it will say why.
        let _ = self.batches.send(self.cells);
        Ok(self.tour)
    }

    fn descend(&mut self, start: Node, parent: u32) {
        let Flowgraph { workspace, edges, counted } = self.flow;
        let (first, targets) = (&edges.first[..], &edges.targets[..]);
        let (counted, seen, tour) = (&counted.0[..], &mut self.seen.0[..], &mut self.tour.0[..]);
        let (mut met, mut step) = (self.met, self.step);
        let (mut node, mut current) = (start.index(), parent);
        let (hub, mut hub_number, mut next_child) =
            (self.children.as_ref().map(|s| s.hub.index()), 0, 0);
        'enter: loop {
            self.cells[met as usize % BATCH] = [current, node as u32];
            met += 1;
            if (met as usize).is_multiple_of(BATCH) {
                let _ = self.cells.split_off_mut(..BATCH).map(|full| self.batches.send(full));
                workspace.advance(BATCH as u64);
            }
            seen[node / 64] |= 1 << (node % 64);
            tour[step / 64] |= 1 << (step % 64);
            (step, current) = (step + 1, met);
            if hub == Some(node) {
                hub_number = met;
            }
            let (mut next, mut end) = (first[node], first[node + 1]);
            // The search waits on memory most of the time, and these are what it will want next.
            let nearest = targets[next as usize..].first_chunk::<8>().into_iter().flatten();
            nearest.for_each(|&target| prefetch(first, target as usize));
            loop {
                for edge in next as usize..end as usize {
                    node = targets[edge] as usize;
                    if (counted[edge / 64] >> (edge % 64)) & !(seen[node / 64] >> (node % 64)) & 1
                        == 1
                    {
                        self.stack.push([current, edge as u32 + 1, end]);
                        continue 'enter;
                    }
                }
                if current == hub_number
                    && let Some(child) =
                        self.children.as_ref().and_then(|s| s.nodes.first_from(next_child))
                {
                    (node, next_child) = (child, child + 1);
                    self.stack.push([current, end, end]);
                    continue 'enter;
                }
                step += 1;
                let Some(suspended) = self.stack.pop() else { break 'enter };
                [current, next, end] = suspended;
                // Nodes this deep in the stack were left so long ago that the cache has lost them.
                if let [.., [_, further, _], _, _, _] = self.stack[..]
                    && self.stack.len() > DEEP
                {
                    prefetch(targets, further as usize);
                    prefetch(counted, further as usize / 64);
                }
            }
        }
        (self.met, self.step) = (met, step);
    }

    /// Goes on as if the root had further edges, to whatever it has not reached.
    fn adopt_unreached(&mut self, count: usize) -> Result<()> {
        // Take back the step that left the root.
        self.step -= 1;
        let mut unreached = Bits::full(self.flow.workspace, count)?;
        unreached.0.iter_mut().zip(self.seen.0.iter()).for_each(|(word, seen)| *word &= !seen);
        let mut pointed_at = Bits::new(self.flow.workspace, count)?;
        for node in unreached.iter() {
            let others = self.flow.targets(Node(node as u32)).filter(|to| to.index() != node);
            others.for_each(|target| _ = pointed_at.insert(target.index()));
        }
        for in_cycles in [false, true] {
            for node in unreached.iter().filter(|&node| pointed_at.contains(node) == in_cycles) {
                if !self.seen.contains(node) {
                    self.descend(Node(node as u32), FIRST);
                }
            }
        }
        Ok(())
    }
}
