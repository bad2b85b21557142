use super::search::FIRST;
use crate::{Bits, Column, List, Result, Workspace};

/// Puts a zero and its immediate dominator in each node's cell.
///
/// That is the last of its parent's dominators (the parent included) that is no later than the
/// semidominator. `chain` holds those in rising order. Entering a node cuts the chain and writes
/// one cell, so leaving it has one cell and one length to restore.
pub fn from_semidominators(
    workspace: &Workspace,
    tour: &Bits,
    semis: &[u32],
    nodes: &mut [[u32; 2]],
) -> Result<()> {
    let mut chain = Column::<u32>::new(workspace, nodes.len())?;
    let mut undo = List::<[u32; 2]>::new(workspace, nodes.len())?;
    chain[0] = FIRST;
    let (mut len, mut step) = (1, 1);
    for (node, (cell, &semi)) in nodes.iter_mut().zip(semis).enumerate().skip(FIRST as usize + 1) {
        while !tour.contains(step) {
            let [old_len, overwritten] = undo.pop().expect("the root is left last");
            chain[len - 1] = overwritten;
            len = old_len as usize;
            step += 1;
        }
        step += 1;

        let kept = if chain[len - 1] == semi {
            len
        } else {
            chain[..len].partition_point(|&dominator| dominator <= semi)
        };
        *cell = [0, chain[kept - 1]];
        undo.push([len as u32, chain[kept]]);
        chain[kept] = node as u32;
        len = kept + 1;
    }
    Ok(())
}
