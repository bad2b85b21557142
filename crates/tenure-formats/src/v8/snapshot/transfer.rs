use tenure_heap::{Bits, Column, List, Node, Sizes, Workspace};

use super::kinds::{edge, node};
use super::links::is_user_root;
use super::view::{Reference, View};
use crate::Result;

const UNOWNED: u32 = 0;
const SEVERAL: u32 = u32::MAX;

/// Counts a backing store, or a like part of the engine, as part of the one object that uses it.
pub fn to_sole_owners(workspace: &Workspace, view: View, sizes: &mut Sizes) -> Result<()> {
    if !view.references(Node::ROOT).any(|one| is_user_root(view, one.target)) {
        return Ok(());
    }
    let count = view.kinds.len();
    let is_part = |&part: &Node| {
        matches!(view.kind(part), node::HIDDEN | node::ARRAY)
            || view.is(part, node::NATIVE, "system / ExternalStringData")
    };
    let parts = Bits::of(workspace, count, view.nodes().filter(is_part))?;

    // One more than each part's owner. It changes at most twice, which bounds the work.
    let mut owners = Column::<u32>::new(workspace, count)?;
    let mut pending = List::new(workspace, 2 * count)?;
    for owner in view.nodes().filter(|owner| !parts.contains(owner.index())) {
        let mut next = Some((owner, owner.0 + 1));
        while let Some((source, claim)) = next {
            for Reference { target: part, kind, .. } in view.references(source) {
                if parts.contains(part.index()) && kind != edge::WEAK {
                    let cell = &mut owners[part.index()];
                    if *cell != claim && *cell != SEVERAL {
                        *cell = if *cell == UNOWNED { claim } else { SEVERAL };
                        pending.push(part.0);
                    }
                }
            }
            next = pending.pop().map(|part| (Node(part), owners[part as usize]));
        }
    }

    for part in parts.iter().filter(|&part| owners[part] != UNOWNED && owners[part] != SEVERAL) {
        let owner = Node(owners[part] - 1);
        if owner != Node::ROOT && view.kind(owner) != node::SYNTHETIC {
            sizes.transfer(Node(part as u32), owner);
        }
    }
    Ok(())
}
