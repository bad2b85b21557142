use tenure_heap::{Bits, List, Node, Workspace};

use super::columns::Snapshot;
use super::kinds::{edge, node};
use crate::Result;

const ATTACHED: u8 = 1;
const DETACHED: u8 = 2;

/// The native nodes that are out of their document. The embedder marks a few, and the mark spreads
/// to the native nodes that they hold, unless an attached one holds those too.
pub fn find(workspace: &Workspace, heap: Snapshot) -> Result<Bits> {
    let states = &heap.columns.detachedness;
    let is_native = |node| heap.kind(node) == node::NATIVE;
    let mut reached = Bits::new(workspace, states.len())?;
    let mut detached = Bits::new(workspace, states.len())?;
    let mut pending = List::new(workspace, states.len())?;
    for state in [ATTACHED, DETACHED] {
        let marked = memchr::memchr_iter(state, states).map(|at| Node(at as u32));
        marked.filter(|&node| is_native(node)).for_each(|node| pending.push(node.0));
        while let Some(source) = pending.pop() {
            if state == DETACHED {
                detached.insert(source as usize);
            }
            for (_, target, kind) in heap.edges(Node(source)) {
                let spreads = kind != edge::HIDDEN && kind != edge::WEAK && is_native(target);
                if spreads && states[target.index()] == 0 && reached.insert(target.index()) {
                    pending.push(target.0);
                }
            }
        }
    }
    Ok(detached)
}
