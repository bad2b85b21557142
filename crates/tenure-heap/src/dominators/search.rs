use super::backward::BackwardEdges;
use super::batch::Batch;
use super::counted::Flowgraph;
use super::hub::HubChildren;
use crate::{Bits, Column, List, Node, Result, Workspace, prefetch};

/// The root's number. Zero is left for "not met yet".
pub const FIRST: u32 = 1;

const DEEP: usize = 1 << 12;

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

/// The columns that a search fills whole.
pub struct SearchColumns {
    numbers: Column<u32>,
    forest: Column<[u32; 2]>,
}

impl SearchColumns {
    pub fn new(workspace: &Workspace, nodes: usize) -> Result<Self> {
        Ok(Self {
            numbers: Column::new(workspace, nodes)?,
            forest: Column::new(workspace, nodes + 1)?,
        })
    }

    pub fn populate(&self) {
        self.numbers.populate();
        self.forest.populate();
    }
}

struct Searcher<'a> {
    flow: Flowgraph<'a>,
    /// Further edges, which are followed once their hub has no others left.
    children: Option<HubChildren>,
    found: Search,
    /// The number, next edge and end of edges of each suspended node.
    stack: List<[u32; 3]>,
    /// The target and source of edges to earlier nodes, and to later ones that were met already.
    backward: Batch,
    forward: Batch,
    met: u32,
    step: usize,
}

pub fn run(
    flow: Flowgraph,
    children: Option<HubChildren>,
    SearchColumns { numbers, forest }: SearchColumns,
) -> Result<Search> {
    let Flowgraph { workspace, edges, counted } = flow;
    let count = edges.first.len() - 1;
    let found = Search {
        numbers,
        forest,
        backward_edges: BackwardEdges::new(workspace, count, counted)?,
        tour: Bits::new(workspace, 2 * count)?,
    };
    let stack = List::new(workspace, count)?;
    let (backward, forward) = (Batch::new(), Batch::new());
    let mut searcher =
        Searcher { flow, children, found, stack, backward, forward, met: 0, step: 0 };
    searcher.descend(Node::ROOT, 0);
    if (searcher.met as usize) < count {
        searcher.adopt_unreached()?;
    }
    searcher.found.backward_edges.add(searcher.backward.take());
    note_forward(&mut searcher.found.forest, searcher.forward.take());
    Ok(searcher.found)
}

fn note_forward(forest: &mut [[u32; 2]], edges: &[[u32; 2]]) {
    for &[target, source] in edges {
        forest[target as usize][1] = source.min(forest[target as usize][1]);
    }
}

impl Searcher<'_> {
    fn descend(&mut self, start: Node, parent: u32) {
        let Flowgraph { workspace, edges, counted } = self.flow;
        let (first, targets) = (&edges.first[..], &edges.targets[..]);
        let Search { numbers, forest, backward_edges, tour } = &mut self.found;
        let (numbers, forest) = (&mut numbers[..], &mut forest[..]);
        let (mut met, mut step) = (self.met, self.step);
        let (mut node, mut current) = (start.index(), parent);
        let (hub, mut hub_number, mut next_child) =
            (self.children.as_ref().map(|s| s.hub.index()), 0, 0);
        // Nearly all the edges have been cut if there is a hub, and fetching their targets would be waste.
        let look_ahead = |next: u32, end: u32, numbers: &[u32]| {
            let edges = next as usize..(end as usize).min(next as usize + 16);
            let fetch = |&target: &u32| {
                prefetch(numbers, target as usize);
                prefetch(first, target as usize);
            };
            match hub {
                Some(_) => counted.among(edges).for_each(|edge| fetch(&targets[edge])),
                None => targets[edges].iter().for_each(fetch),
            }
        };
        'enter: loop {
            met += 1;
            numbers[node] = met;
            forest[met as usize] = [current; 2];
            tour.insert(step);
            step += 1;
            workspace.tick(met as usize);
            current = met;
            if hub == Some(node) {
                hub_number = met;
            }
            let (mut next, mut end) = (first[node], first[node + 1]);
            // The search waits on memory most of the time, and these are what it will want next.
            prefetch(&counted.0, next as usize / 64);
            look_ahead(next, end, numbers);
            loop {
                for edge in next..end {
                    if !counted.contains(edge as usize) {
                        continue;
                    }
                    node = targets[edge as usize] as usize;
                    let number = numbers[node];
                    if number == 0 {
                        self.stack.push([current, edge + 1, end]);
                        continue 'enter;
                    }
                    self.backward
                        .offer([number, current], number < current, |all| backward_edges.add(all));
                    self.forward.offer([number, current], number > current, |all| {
                        note_forward(forest, all)
                    });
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
                if let [.., [_, further, _], _, [_, next, end], _] = self.stack[..]
                    && self.stack.len() > DEEP
                {
                    prefetch(targets, further as usize);
                    prefetch(&counted.0, further as usize / 64);
                    look_ahead(next, end, numbers);
                }
            }
        }
        (self.met, self.step) = (met, step);
    }

    /// Goes on as if the root had further edges, to whatever it has not reached.
    fn adopt_unreached(&mut self) -> Result<()> {
        // Take back the step that left the root.
        self.step -= 1;
        let count = self.found.numbers.len();
        let mut pointed_at = Bits::new(self.flow.workspace, count)?;
        for node in (0..count).filter(|&node| self.found.numbers[node] == 0) {
            let others = self.flow.targets(Node(node as u32)).filter(|to| to.index() != node);
            others.for_each(|target| _ = pointed_at.insert(target.index()));
        }
        for in_cycles in [false, true] {
            for node in 0..count {
                if self.found.numbers[node] == 0 && pointed_at.contains(node) == in_cycles {
                    self.descend(Node(node as u32), FIRST);
                }
            }
        }
        Ok(())
    }
}
