//! Which edges keep their targets alive, and which of those count for retained sizes.

use std::sync::LazyLock;

use rayon::prelude::*;
use regex::bytes::Regex;
use tenure_heap::{Bits, Column, EdgeKind, Hold, Link, Node, Workspace, split};

use super::kinds::{edge, node};
use super::view::{Reference, View};
use crate::Result;

const DOCUMENTS: &str = "(Document DOM trees)";
const STACKS: [&str; 3] = ["(Stack roots)", "(Handle scope)", "(Registers)"];

/// What the program's globals can reach. The stack and the engine's handles get no share in it.
fn page_owned(workspace: &Workspace, view: View) -> Result<Bits> {
    let mut owned = Bits::new(workspace, view.kinds.len())?;
    for Reference { target, kind, .. } in view.references(Node::ROOT) {
        let is_document = kind == edge::ELEMENT && view.is(target, node::SYNTHETIC, DOCUMENTS);
        if kind == edge::SHORTCUT || is_document {
            owned.insert(target.index());
        }
    }
    view.edges.flood(workspace, &mut owned, |kind, _| kind.0 != edge::WEAK)?;
    Ok(owned)
}

/// V8 links a WeakMap's value from both its key and the table, by edges that name the table's id.
pub fn weak_map_table(name: &[u8]) -> Option<u64> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        let object = r"\([^\n\r\u2028\u2029]* @[0-9]+\)";
        let table = r"pair in WeakMap \(table @([0-9]+)\)";
        Regex::new(&format!("^[0-9]+ / part of key {object} -> value {object} {table}$")).unwrap()
    });
    if !name.first()?.is_ascii_digit() || !name.ends_with(b")") {
        return None;
    }
    std::str::from_utf8(&PAIR.captures(name)?[1]).ok()?.parse().ok()
}

/// The link for each kind of edge, unless a rule says otherwise.
const USUAL: [Link; 8] = {
    let mut links = [Link::new(EdgeKind::Internal, Hold::Owning); 8];
    links[edge::ELEMENT as usize] = Link::new(EdgeKind::Element, Hold::Owning);
    links[edge::CONTEXT as usize] = Link::new(EdgeKind::Variable, Hold::Owning);
    links[edge::PROPERTY as usize] = Link::new(EdgeKind::Field, Hold::Owning);
    // A shortcut repeats a real path, such as that to a bound function's arguments.
    links[edge::SHORTCUT as usize] = Link::new(EdgeKind::Field, Hold::Shared);
    links[edge::WEAK as usize] = Link::new(EdgeKind::Internal, Hold::Weak);
    links
};

/// Whether this child of the root belongs to the program, not the engine.
pub fn is_user_root(view: View, child: Node) -> bool {
    view.kind(child) != node::SYNTHETIC || view.name_bytes(child) == DOCUMENTS.as_bytes()
}

/// The graph's links.
pub fn settle(workspace: &Workspace, view: View) -> Result<Column<u8>> {
    const BATCH: usize = 1 << 14;
    let page_owned = page_owned(workspace, view)?;
    let mut pairs = Bits::new(workspace, view.strings.count() + 1)?;
    for name in 0..view.strings.count() {
        if view.strings.get(name as u32).and_then(weak_map_table).is_some() {
            pairs.insert(name);
        }
    }

    let mut links = Column::new(workspace, view.edges.links.len())?;
    let (first, count) = (&view.edges.first, view.kinds.len());
    let batches: Vec<_> = (0..count).step_by(BATCH).map(|at| at..count.min(at + BATCH)).collect();
    let parts = split(&mut links, batches.iter().map(|b| (first[b.end] - first[b.start]) as usize));
    batches.into_par_iter().zip(parts).for_each(|(batch, links)| {
        let (start, strings) = (first[batch.start] as usize, view.strings.count());
        for source in batch.map(|source| Node(source as u32)) {
            let is_outsider = !page_owned.contains(source.index());
            for Reference { row, kind, name, target } in view.references(source) {
                let mut link = USUAL[usize::from(kind & 7)];
                if pairs.contains(strings.min(name as usize)) && kind == edge::INTERNAL {
                    let table = view.strings.get(name).and_then(weak_map_table);
                    // The key's reference needs the table too, so another path explains more.
                    link = match table == Some(view.ids[source.index()]) {
                        true => Link::new(link.kind(), Hold::Weak),
                        false => Link::new(EdgeKind::Handle, link.hold()),
                    };
                }
                // Those of a block have only numbers.
                if kind == edge::HIDDEN && view.is_context(source) {
                    link = USUAL[usize::from(edge::CONTEXT)];
                }
                if is_outsider && link.hold() == Hold::Owning && page_owned.contains(target.index())
                {
                    link = Link::new(link.kind(), Hold::Shared);
                }
                links[row - start] = link.0;
            }
        }
    });
    mark_roots(view, &mut links);
    Ok(links)
}

fn mark_roots(view: View, links: &mut [u8]) {
    for Reference { row, target, .. } in view.references(Node::ROOT) {
        let link = Link(links[row]);
        let kind = if is_user_root(view, target) { link.kind() } else { EdgeKind::Handle };
        links[row] = Link::new(kind, if link.is_strong() { Hold::Owning } else { Hold::Weak }).0;
    }
    let stacks = STACKS.into_iter().flat_map(|name| view.named(node::SYNTHETIC, name));
    for Reference { row, .. } in stacks.flat_map(|stack| view.references(stack)) {
        links[row] = Link::new(EdgeKind::Stack, Link(links[row]).hold()).0;
    }
}
