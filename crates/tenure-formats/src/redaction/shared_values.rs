//! Objects that a runtime shares among all who hold one value: characters, small numbers, booleans.
//!
//! Blanking such an object hides nothing, since its place in the runtime's table says what it was,
//! and equal references spell a text as a cipher does. So each reference to a member of a pool is
//! pointed at a member that depends only on how many references came before it.

use tenure_heap::{Column, Node, Workspace};

use crate::Result;

const ANCHORED: u8 = 0x80;

pub struct SharedValues {
    /// For each node, one more than its pool, and whether it is anchored.
    cells: Column<u8>,
    pools: Vec<Pool>,
}

#[derive(Clone, Default)]
struct Pool {
    first: Option<Node>,
    /// Every member before this node has been given a reference, or needs none.
    unreferenced: usize,
}

impl SharedValues {
    pub fn new(workspace: &Workspace, node_count: usize) -> Result<Self> {
        Ok(Self { cells: Column::new(workspace, node_count)?, pools: Vec::new() })
    }

    /// An anchored member stays reachable by references that the caller leaves alone, such as those
    /// of the runtime's table. The others take the first strong references, one each.
    pub fn add(&mut self, member: Node, pool: u8, is_anchored: bool) {
        self.cells[member.index()] = (pool + 1) | if is_anchored { ANCHORED } else { 0 };
        self.pools.resize(self.pools.len().max(usize::from(pool) + 1), Pool::default());
        self.pools[usize::from(pool)].first.get_or_insert(member);
    }

    pub fn contains(&self, node: Node) -> bool {
        self.cells[node.index()] != 0
    }

    pub fn is_anchored(&self, node: Node) -> bool {
        self.cells[node.index()] & ANCHORED != 0
    }

    /// The member that most references to `pool` end up at.
    pub fn representative(&self, pool: u8) -> Option<Node> {
        self.pools.get(usize::from(pool))?.first
    }

    /// Where the next reference to `target` leads in the copy.
    #[inline]
    pub fn redirect(&mut self, target: Node, is_strong: bool) -> Node {
        let cell = self.cells[target.index()] & !ANCHORED;
        let Some(pool) = cell.checked_sub(1).map(|pool| &mut self.pools[usize::from(pool)]) else {
            return target;
        };
        if is_strong {
            let start = std::mem::replace(&mut pool.unreferenced, self.cells.len());
            if let Some(skipped) = memchr::memchr(cell, &self.cells[start..]) {
                pool.unreferenced = start + skipped + 1;
                return Node((start + skipped) as u32);
            }
        }
        pool.first.unwrap_or(target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_lead_to_the_same_members_whatever_they_spelt_and_leave_none_out() {
        let redirect = |references: [u32; 6]| {
            let mut shared = SharedValues::new(&Workspace::new(None), 6).unwrap();
            (1..5).for_each(|member| shared.add(Node(member), 0, member == 3));
            references.map(|target| shared.redirect(Node(target), true).0)
        };
        assert_eq!(redirect([4, 4, 5, 2, 1, 3]), [1, 2, 5, 4, 1, 1]);
        assert_eq!(redirect([3, 1, 5, 2, 2, 4]), [1, 2, 5, 4, 1, 1]);
    }
}
