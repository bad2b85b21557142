//! `holder` and `path`, which follow an object's best path from a root.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tenure_heap::{Edge, Hop, Node, Ownership};

use super::Heap;
use crate::Result;

/// For the inner parts of collections: the field that has them, and whether an entry lies between.
/// Without it, each entry of a linked map would climb the whole list.
pub type Known = FxHashMap<Node, (Rc<str>, bool)>;

impl Heap<'_> {
    /// The nearest field or variable on the path, such as `User.name` or `Cache.entries[*]`.
    pub(super) fn holder(&self, mut node: Node) -> Result<Option<String>> {
        let mut known = self.holders.borrow_mut();
        let mut climbed = Vec::new();
        let (name, mut is_inside) = loop {
            if let Some(found) = known.get(&node) {
                break found.clone();
            }
            let Some((source, edge)) = self.way_in(node)? else { return Ok(None) };
            let ownership = Ownership::of(self.graph, (source, edge), self.label(source, edge)?);
            let name: Rc<str> = match self.dump.checked(ownership)? {
                Ownership::Root => "a root".into(),
                Ownership::Named(name) => name.into(),
                Ownership::Inner { is_entry, .. } => {
                    climbed.push((std::mem::replace(&mut node, source), is_entry));
                    continue;
                }
            };
            known.extend(climbed.first().map(|_| (node, (Rc::clone(&name), false))));
            break (name, false);
        };
        while let Some((node, is_entry)) = climbed.pop() {
            is_inside |= is_entry;
            known.extend(climbed.first().map(|_| (node, (Rc::clone(&name), is_inside))));
        }
        Ok(Some(format!("{name}{}", if is_inside { "[*]" } else { "" })))
    }

    /// The first path that `path` shows, on one line.
    pub(super) fn path(&self, mut node: Node) -> Result<Option<String>> {
        let mut hops = Vec::new();
        while let Some((source, edge)) = self.way_in(node)? {
            hops.push(Hop { edge, label: self.label(source, edge)?, node, skipped: 0 });
            node = source;
        }
        hops.reverse();
        let steps = self.dump.checked(self.dump.explorer(None).steps(&hops))?;
        let mut words =
            steps.iter().filter(|step| !step.part && !step.object.grouping).map(|step| {
                let skipped = if step.skipped > 0 { "… → " } else { "" };
                let is_class = self.graph.about.rules.statics.matches(&step.object.class);
                let name = step.object.value.as_ref().filter(|_| is_class);
                let edge = step.entry.as_ref().unwrap_or(&step.edge);
                format!("{skipped}{edge}: {}", name.unwrap_or(&step.object.class))
            });
        Ok((!hops.is_empty()).then(|| words.join(" → ")))
    }

    fn way_in(&self, node: Node) -> Result<Option<(Node, Edge)>> {
        let Self { dump, graph, .. } = *self;
        let paths = dump.checked(dump.explorer(None).paths())?;
        let edges =
            dump.lookups.last_edges.get_or_try_init(|| paths.last_edges(&dump.workspace, graph));
        let edge = Edge(dump.checked(edges)?[node.index()]);
        Ok(paths.predecessor(node).map(|source| (source, edge)))
    }
}
