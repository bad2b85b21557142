//! Who keeps what alive: the dominator tree, in O(m log n) time and two to four words a node.
//!
//! 1. `counted` chooses the edges that count. If they nearly form a tree, only its `core` goes through
//!    the next steps. If they lead all over, `hub` drops most of them.
//! 2. `search` lists the nodes depth first. `numbering` follows it, and settles tree and forward edges.
//! 3. `semi` finds semidominators from the remaining edges, which `backward` keeps by target.
//! 4. `immediate` replays the search, and finds each dominator by bisection. (Climbing to it, as
//!    Semi-NCA does, is quadratic on a long list whose end shares objects with its head.)
//! 5. `layout` makes it a `tree` in which whatever an object retains is one run of rows,
//!    and `totals` adds up its sizes.

mod backward;
mod batch;
mod colours;
mod core;
mod counted;
mod expansion;
mod hub;
mod immediate;
mod layout;
mod numbering;
mod search;
mod semi;
mod totals;
mod tree;

use self::core::Core;
use layout::Preorder;
use search::Search;
pub use tree::{DominatorTree, RowIndex, TreeRow};

use crate::{Bits, Edges, Graph, Reach, Reachability, Result, Workspace};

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
        let (edges, reach) = (&graph.edges, || Reachability::new(workspace, graph));
        let is_sparse = core::may_be_small(edges);
        let (tree, reach) = if graph.garbage_shares && !has_soft_edges && !is_sparse {
            let found = search(workspace, edges, counted)?;
            let (tree, reach) = rayon::join(|| dominators(workspace, found), reach);
            (tree?, reach?)
        } else {
            let reach = reach()?;
            counted::adjust(graph, &reach, &mut counted);
            let core = is_sparse.then(|| Core::find(workspace, edges, &counted, &reach));
            let tree = match core.transpose()?.flatten() {
                Some(core) => by_way_of(core, workspace, edges)?,
                None => dominators(workspace, search(workspace, edges, counted)?)?,
            };
            (tree, reach)
        };
        Ok(Self { tree: DominatorTree::new(workspace, graph, tree)?, reach })
    }

    /// The size of the heap without its garbage.
    pub fn reachable_bytes(&self) -> u64 {
        let (tree, all) = (&self.tree, self.tree.retained(TreeRow::ROOT));
        let is_garbage = |&row: &TreeRow| self.reach.of(tree.node(row)) == Reach::Unreachable;
        let garbage = tree.children(TreeRow::ROOT).filter(is_garbage);
        all - garbage.map(|row| tree.retained(row)).sum::<u64>()
    }
}

fn by_way_of(core: Core, workspace: &Workspace, edges: &Edges) -> Result<Preorder> {
    let all = Bits::full(workspace, core.edges.targets.len())?;
    let tree = dominators(workspace, search(workspace, &core.edges, all)?)?;
    expansion::expand(workspace, edges, &core, &tree)
}

fn search(workspace: &Workspace, edges: &Edges, mut counted: Bits) -> Result<Search> {
    let children = hub::cut(workspace, edges, &mut counted)?;
    search::run(counted::Flowgraph { workspace, edges, counted: &counted }, children)
}

fn dominators(workspace: &Workspace, search: Search) -> Result<Preorder> {
    let Search { numbers, mut forest, backward_edges, tour } = search;
    let semis = semi::dominators(workspace, &mut forest, backward_edges)?;
    immediate::from_semidominators(workspace, &tour, &semis, &mut forest)?;
    drop((semis, tour));
    layout::in_preorder(workspace, numbers, forest)
}
