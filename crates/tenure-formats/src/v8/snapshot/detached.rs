use tenure_heap::{Bits, List, Node, Workspace};

use super::kinds::{edge, node};
use super::view::{Reference, View};
use crate::Result;

const ATTACHED: u8 = 1;
const DETACHED: u8 = 2;

/// The native nodes that are out of their document. The embedder marks a few, and the mark spreads
/// to the native nodes that they hold, unless an attached one holds those too.
pub fn find(workspace: &Workspace, view: View, states: &[u8]) -> Result<Bits> {
    let is_native = |node| view.kind(node) == node::NATIVE;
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
            for Reference { target, kind, .. } in view.references(Node(source)) {
                let spreads = kind != edge::HIDDEN && kind != edge::WEAK && is_native(target);
                if spreads && states[target.index()] == 0 && reached.insert(target.index()) {
                    pending.push(target.0);
                }
            }
        }
    }
    Ok(detached)
}
