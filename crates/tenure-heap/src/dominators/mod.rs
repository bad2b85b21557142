//! Who keeps what alive: the dominator tree, in O(m log n) time and three or four words a node.
//!
//! 1. `credit` chooses the edges that count, and `tangle` drops most of them if they lead all over.
//! 2. `search` numbers the nodes depth first, and settles tree and forward edges on the way.
//! 3. `semi` finds semidominators from the remaining edges, which `late` reverses.
//! 4. `immediate` replays the search, and finds each dominator by bisection. (Climbing to it, as
//!    Semi-NCA does, is quadratic on a long list whose end shares objects with its head.)
//! 5. `layout` makes it a `tree` in which whatever an object retains is one run of rows.

mod batch;
mod colours;
mod credit;
mod gathering;
mod immediate;
mod late;
mod layout;
mod search;
mod semi;
mod sums;
mod tangle;
mod tree;

use late::{Grouped, Late, Sorted};
use search::Room;
pub use tree::{DominatorTree, Place, PlaceIndex};

use crate::{Bits, Graph, Reachability, Result, Workspace};

/// What is alive, and what keeps it so.
pub struct Retention {
    /// Every node has a place. What the root cannot reach hangs from it all the same: first the
    /// nodes that nothing points to, then the first node of each remaining cycle.
    pub tree: DominatorTree,
    /// How each node can be reached.
    pub reach: Reachability,
}

impl Retention {
    /// Analyses the graph.
    pub fn new(workspace: &Workspace, graph: &Graph) -> Result<Self> {
        workspace.begin("Working out retained sizes", 3 * graph.node_count() as u64);
        let (mut credited, has_soft_edges) = credit::owning(workspace, graph)?;
        let reach = || Reachability::new(workspace, graph);
        let room = Room::new(workspace, graph.node_count())?;
        if graph.garbage_shares && !has_soft_edges {
            let (tree, reach) = rayon::join(|| dominators(workspace, graph, credited, room), reach);
            return Ok(Self { tree: tree?, reach: reach? });
        }
        let reach = rayon::join(reach, || room.populate()).0?;
        credit::adjust(graph, &reach, &mut credited);
        Ok(Self { tree: dominators(workspace, graph, credited, room)?, reach })
    }
}

fn dominators(
    workspace: &Workspace,
    graph: &Graph,
    mut credited: Bits,
    room: Room,
) -> Result<DominatorTree> {
    let spokes = tangle::cut(workspace, &graph.edges, &mut credited)?;
    let search::Search { numbers, mut forest, late_edges, turns } =
        search::run(workspace, &graph.edges, &credited, spokes, room)?;
    match late_edges {
        Late::Counted(counts) => {
            let sources = Grouped::new(workspace, &graph.edges, &credited, &numbers, counts)?;
            semi::dominators(workspace, &mut forest, sources)?;
        }
        Late::Listed(list) => {
            let are_few = list.len() < numbers.len() / 16;
            let sources = Sorted::new(workspace, numbers.len(), list)?;
            match are_few {
                true => semi::of_few(workspace, &mut forest, sources),
                false => semi::dominators(workspace, &mut forest, sources)?,
            }
        }
    }
    immediate::from_semidominators(workspace, &turns, &mut forest)?;
    drop((credited, turns));
    layout::in_preorder(workspace, graph, numbers, forest)
}
