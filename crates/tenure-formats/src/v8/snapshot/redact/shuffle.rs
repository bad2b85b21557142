//! V8's table of strings is in the order of their hashes, and so are their nodes and ids. The hash
//! of a string of digits is its number. So strings that look alike in the copy trade places.

use rustc_hash::FxHashMap;
use tenure_heap::{Column, Node, Sizes, Workspace};

use crate::Result;
use crate::v8::snapshot::kinds::{edge, node};
use crate::v8::snapshot::view::View;

pub struct Shuffle {
    table: Node,
    /// For each node, one more than its group, and the node that has taken its place.
    group_of: Column<u32>,
    place_of: Column<u32>,
    /// The members of each group whose places are free.
    free: Vec<Vec<Node>>,
}

impl Shuffle {
    /// `sites` gives each node's allocation site, and `stays` tells those that must not move.
    pub fn new(
        workspace: &Workspace,
        view: View,
        sizes: &Sizes,
        stays: impl Fn(Node) -> bool,
        sites: impl Fn(&[usize]) -> Result<Vec<u64>>,
    ) -> Result<Option<Self>> {
        let Some(table) = view.named(node::SYNTHETIC, "(Internalized strings)").next() else {
            return Ok(None);
        };
        let map = |string| view.follow(string, edge::INTERNAL, "map");
        // An external string's characters are an object of their own, with their own size.
        let is_external =
            |string| map(string).is_some_and(|map| view.name(map).contains("External"));
        let members = view.references(table).map(|one| one.target).filter(|&string| {
            let is_text = view.kind(string) == node::STRING && !view.name(string).is_empty();
            is_text && !stays(string) && !is_external(string)
        });
        let mut members: Vec<_> = members.map(Node::index).collect();
        members.sort_unstable();
        members.dedup();

        let count = view.kinds.len();
        let (mut group_of, place_of) =
            (Column::new(workspace, count)?, Column::new(workspace, count)?);
        let (mut groups, mut free) = (FxHashMap::default(), Vec::new());
        for (&member, site) in members.iter().zip(sites(&members)?) {
            let member = Node(member as u32);
            let group =
                *groups.entry((sizes.get(member), map(member), site)).or_insert_with(|| {
                    free.push(Vec::new());
                    free.len()
                });
            group_of[member.index()] = group as u32;
            free[group - 1].push(member);
        }
        Ok(Some(Self { table, group_of, place_of, free }))
    }

    /// Strings take their group's places in the order in which they are first referred to.
    pub fn next(&mut self, source: Node, target: Node) -> Option<Node> {
        let group =
            self.group_of[target.index()].checked_sub(1).filter(|_| source != self.table)?;
        let place = &mut self.place_of[target.index()];
        if *place == 0 {
            *place = self.free[group as usize].pop().unwrap_or(target).0;
        }
        Some(Node(*place))
    }
}
