//! Who keeps what alive: the dominator tree, in O(m log n) time and three or four words a node.
//!
//! 1. `counted` chooses the edges that count, and `hub` drops most of them if they lead all over.
//! 2. `search` numbers the nodes depth first, and settles tree and forward edges on the way.
//! 3. `semi` finds semidominators from the remaining edges, which `backward` reverses.
//! 4. `immediate` replays the search, and finds each dominator by bisection. (Climbing to it, as
//!    Semi-NCA does, is quadratic on a long list whose end shares objects with its head.)
//! 5. `layout` makes it a `tree` in which whatever an object retains is one run of rows.

mod backward;
mod batch;
mod colours;
mod counted;
mod hub;
mod immediate;
mod layout;
mod search;
mod semi;
mod sums;
mod tree;

use backward::{BackwardEdges, Grouped, Sorted};
use search::SearchColumns;
pub use tree::{DominatorTree, RowIndex, TreeRow};

use crate::{Bits, Graph, Reach, Reachability, Result, Workspace};

/// What is alive, and what keeps it so.
pub struct Retention {
    /// Every node has a row. What the root cannot reach hangs from it all the same: first the
    /// nodes that nothing points to, then the first node of each remaining cycle.
    pub tree: DominatorTree,
    pub reach: Reachability,
}

impl Retention {
    pub fn new(workspace: &Workspace, graph: &Graph) -> Result<Self> {
        workspace.begin("Working out retained sizes", 3 * graph.node_count() as u64);
        let (mut counted, has_soft_edges) = counted::owning(workspace, graph)?;
        let reach = || Reachability::new(workspace, graph);
        let columns = SearchColumns::new(workspace, graph.node_count())?;
        if graph.garbage_shares && !has_soft_edges {
            let (tree, reach) =
                rayon::join(|| dominators(workspace, graph, counted, columns), reach);
            return Ok(Self { tree: tree?, reach: reach? });
        }
        let reach = rayon::join(reach, || columns.populate()).0?;
        counted::adjust(graph, &reach, &mut counted);
        Ok(Self { tree: dominators(workspace, graph, counted, columns)?, reach })
    }

    /// The size of the heap without its garbage.
    pub fn reachable_bytes(&self) -> u64 {
        let (tree, all) = (&self.tree, self.tree.retained(TreeRow::ROOT));
        let is_garbage = |&row: &TreeRow| self.reach.of(tree.node(row)) == Reach::Unreachable;
        let garbage = tree.children(TreeRow::ROOT).filter(is_garbage);
        all - garbage.map(|row| tree.retained(row)).sum::<u64>()
    }
}

fn dominators(
    workspace: &Workspace,
    graph: &Graph,
    mut counted: Bits,
    columns: SearchColumns,
) -> Result<DominatorTree> {
    let children = hub::cut(workspace, &graph.edges, &mut counted)?;
    let flow = counted::Flowgraph { workspace, edges: &graph.edges, counted: &counted };
    let search::Search { numbers, mut forest, backward_edges, tour } =
        search::run(flow, children, columns)?;
    match backward_edges {
        BackwardEdges::Counted(counts) => {
            let sources = Grouped::new(flow, &numbers, counts)?;
            semi::dominators(workspace, &mut forest, sources)?;
        }
        BackwardEdges::Listed(list) => {
            let are_few = list.len() < numbers.len() / 16;
            let sources = Sorted::new(workspace, numbers.len(), list)?;
            match are_few {
                true => semi::of_few(workspace, &mut forest, sources),
                false => semi::dominators(workspace, &mut forest, sources)?,
            }
        }
    }
    immediate::from_semidominators(workspace, &tour, &mut forest)?;
    drop((counted, tour));
    layout::in_preorder(workspace, graph, numbers, forest)
}
