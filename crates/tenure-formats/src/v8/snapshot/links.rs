//! Which edges keep their targets alive, and which of those count for retained sizes.

use std::sync::LazyLock;

use rayon::prelude::*;
use regex::bytes::Regex;
use tenure_heap::{Bits, Column, Edge, EdgeKind, Hold, Link, Node, Texts, Workspace, split};

use super::columns::Columns;
use super::kinds::{edge, node};
use super::view::{Reference, View};
use crate::Result;

const DOCUMENTS: &str = "(Document DOM trees)";
const STACKS: [&str; 2] = ["(Stack roots)", "(Registers)"];

/// What the program's globals can reach. The stack and the engine's handles get no share in it.
pub fn page_owned(workspace: &Workspace, view: View) -> Result<Bits> {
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

/// Turns the edges' kinds into the graph's links, in place.
pub fn settle(
    workspace: &Workspace,
    columns: &mut Columns,
    strings: &Texts,
    page_owned: &Bits,
) -> Result<()> {
    const BATCH: usize = 1 << 12;
    let mut links = std::mem::replace(&mut columns.edges.links, Column::new(workspace, 0)?);
    let view = columns.view(strings);
    let is_pair = |&name: &u32| strings.get(name).and_then(weak_map_table).is_some();
    let pairs = (0..strings.count() as u32).filter(is_pair).map(Node);
    let pairs = Bits::of(workspace, strings.count() + 1, pairs)?;

    let (first, count) = (&view.edges.first, view.kinds.len());
    let batches: Vec<_> = (0..count).step_by(BATCH).map(|at| at..count.min(at + BATCH)).collect();
    let parts = split(&mut links, batches.iter().map(|b| (first[b.end] - first[b.start]) as usize));
    batches.into_par_iter().zip(parts).for_each(|(batch, links)| {
        let (start, sources) = (first[batch.start] as usize, batch.map(|at| Node(at as u32)));
        let own = |source| view.edges.rows(source).map(|row| row - start);
        // The variables of a block have only numbers.
        for at in sources.clone().filter(|&source| view.is_context(source)).flat_map(own) {
            links[at] = if links[at] == edge::HIDDEN { edge::CONTEXT } else { links[at] };
        }
        let (names, last) = (&view.edge_names[start..][..links.len()], strings.count() as u32);
        for ((row, cell), name) in (start..).zip(&mut *links).zip(names) {
            // Few names are pairs', so the kind is looked at last.
            *cell = match pairs.contains(last.min(*name) as usize) {
                true => of_pair(view, row, *cell).0,
                false => USUAL[usize::from(*cell & 7)].0,
            };
        }
        for at in sources.filter(|source| !page_owned.contains(source.index())).flat_map(own) {
            let (link, target) = (Link(links[at]), view.edges.targets[start + at]);
            if link.hold() == Hold::Owning && page_owned.contains(target as usize) {
                links[at] = Link::new(link.kind(), Hold::Shared).0;
            }
        }
    });
    mark_roots(view, &mut links);
    columns.edges.links = links;
    Ok(())
}

/// The key's reference needs the table too, so another path explains more.
#[cold]
fn of_pair(view: View, row: usize, kind: u8) -> Link {
    if kind != edge::INTERNAL {
        return USUAL[usize::from(kind & 7)];
    }
    let table = view.strings.get(view.edge_names[row]).and_then(weak_map_table);
    match table == Some(view.ids.of(view.edges.source(Edge(row as u32)))) {
        true => Link::new(EdgeKind::Internal, Hold::Weak),
        false => Link::new(EdgeKind::Handle, Hold::Owning),
    }
}

fn mark_roots(view: View, links: &mut [u8]) {
    for row in view.edges.rows(Node::ROOT) {
        let (link, target) = (Link(links[row]), Node(view.edges.targets[row]));
        let kind = if is_user_root(view, target) { link.kind() } else { EdgeKind::Handle };
        links[row] = Link::new(kind, if link.is_strong() { Hold::Owning } else { Hold::Weak }).0;
    }
    let rows = |name| view.named(node::SYNTHETIC, name).flat_map(|roots| view.edges.rows(roots));
    let is_compilers = |&row: &usize| {
        view.strings.get(view.edge_names[row]).is_some_and(|it| it.ends_with(b"/ IdentityMapBase"))
    };
    let locals = STACKS.into_iter().flat_map(rows).map(|row| (row, EdgeKind::Stack));
    let handled = rows("(Handle scope)").chain(rows("(Strong roots)").filter(is_compilers));
    for (row, kind) in locals.chain(handled.map(|row| (row, EdgeKind::Transient))) {
        links[row] = Link::new(kind, Link(links[row]).hold()).0;
    }
}
