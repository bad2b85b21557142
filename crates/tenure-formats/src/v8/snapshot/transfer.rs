use tenure_heap::{Bits, Column, List, Node, Sizes, Workspace};

use super::kinds::{edge, node};
use super::links::is_user_root;
use super::view::View;
use crate::Result;

const SEVERAL: u32 = u32::MAX;

/// Counts a backing store, or a like part of the engine, as part of the one object that uses it.
pub fn to_sole_owners(workspace: &Workspace, view: View, sizes: &mut Sizes) -> Result<()> {
    if !view.references(Node::ROOT).any(|one| is_user_root(view, one.target)) {
        return Ok(());
    }
    let count = view.kinds.len();
    let kinds = view.of_kind(node::HIDDEN).chain(view.of_kind(node::ARRAY));
    let external = view.named(node::NATIVE, "system / ExternalStringData");
    let parts = Bits::of(workspace, count, kinds.chain(external))?;

    // Each claimed part's owner. It changes at most twice, which bounds the work.
    let mut owners = Column::<u32>::new(workspace, count)?;
    let mut claimed = Bits::new(workspace, count)?;
    // Most edges to parts are to the few that everything shares, and this passes them over.
    let mut unshared = Bits::of(workspace, count, parts.iter().map(|part| Node(part as u32)))?;
    let mut pending = List::new(workspace, 2 * count)?;
    let (first, targets) = (&view.edges.first[..], &view.edges.targets[..]);
    let (mut source, mut start) = (0, 0);
    while let Some(skipped) = targets[start..].iter().position(|&to| unshared.contains(to as usize))
    {
        source +=
            first[source + 1..].iter().take_while(|&&end| end as usize <= start + skipped).count();
        start = first[source + 1] as usize;
        let mut next = (!parts.contains(source)).then_some([source as u32; 2]);
        while let Some([holder, claim]) = next {
            for row in view.edges.rows(Node(holder)) {
                let part = targets[row] as usize;
                if !unshared.contains(part) || view.edge_kinds[row] == edge::WEAK {
                    continue;
                }
                let passed_on = match claimed.insert(part) {
                    true => claim,
                    false if owners[part] == claim => continue,
                    false => SEVERAL,
                };
                owners[part] = passed_on;
                if passed_on == SEVERAL {
                    unshared.remove(part);
                }
                pending.push([part as u32, passed_on]);
            }
            next = pending.pop();
        }
    }

    for part in claimed.iter().filter(|&part| unshared.contains(part)) {
        let owner = Node(owners[part]);
        if owner != Node::ROOT && view.kind(owner) != node::SYNTHETIC {
            sizes.transfer(Node(part as u32), owner);
        }
    }
    Ok(())
}
