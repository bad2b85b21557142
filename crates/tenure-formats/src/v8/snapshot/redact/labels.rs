//! What each edge is called in the copy.

use std::sync::LazyLock;

use regex::Regex;
use tenure_heap::{NameKind, Node};

use super::strings::{Role, Strings};
use super::targets::Targets;
use crate::Result;
use crate::v8::header::Dialect;
use crate::v8::snapshot::code::{Naming, is_weak_map_entry};
use crate::v8::snapshot::kinds::{edge, node};
use crate::v8::snapshot::links::weak_map_table;
use crate::v8::snapshot::view::{Reference, View};

const KEY: Role = Role::Name(Naming::Program(NameKind::Key));

/// Names the edges of one node, in order.
pub struct Labels<'a> {
    view: View<'a>,
    source: Node,
    is_ours: bool,
    /// The number of the next element, if they are counted afresh. An index may be data, such as an
    /// account's number or a digit in a trie, and counting changes none in a full array.
    element: Option<usize>,
    slot: Option<usize>,
}

impl<'a> Labels<'a> {
    pub fn new(view: View<'a>, source: Node, targets: &Targets, dialect: Dialect) -> Self {
        let (kind, is_ours) = (view.kind(source), dialect != Dialect::V8);
        let first = usize::from(dialect == Dialect::Recorder);
        let element = matches!(kind, node::OBJECT | node::CLOSURE).then_some(first);
        let is_store = kind == node::ARRAY && view.name(source) == "(object elements)";
        let slot = (is_store || targets.value_tables.contains(source.index())).then_some(0);
        Self { view, source, is_ours, element, slot }
    }

    /// `moved_to` is the id of the edge's new target, if it has one.
    pub fn next(
        &mut self,
        edge: Reference,
        moved_to: Option<u64>,
        strings: &mut Strings,
    ) -> Result<u32> {
        let take = |next: &mut Option<usize>| next.as_mut().map(|n| std::mem::replace(n, *n + 1));
        let label = || self.view.label(edge);
        let role = match edge.kind {
            edge::ELEMENT => return Ok(take(&mut self.element).map_or(edge.name, |n| n as u32)),
            edge::HIDDEN => return Ok(take(&mut self.slot).map_or(edge.name, |n| n as u32)),
            edge::CONTEXT => Role::Variable,
            edge::WEAK if self.is_ours => KEY,
            // The name of a Python module, which may be a number too.
            edge::SHORTCUT if self.is_ours => Role::Variable,
            edge::SHORTCUT if self.source == Node::ROOT && label().parse::<u32>().is_ok() => {
                Role::Internal
            }
            edge::SHORTCUT => Role::Variable,
            edge::INTERNAL | edge::WEAK if self.is_ours => Role::Internal,
            edge::INTERNAL | edge::WEAK => {
                let label = label();
                if is_weak_map_entry(&label) {
                    return strings.add(&weak_map_entry(&label, moved_to));
                }
                if self.slot.is_some() && label.parse::<u32>().is_ok() {
                    return strings.number(take(&mut self.slot).unwrap_or(0));
                }
                // A root such as a slot of the stack is named after the constant that it holds.
                let is_root = self.view.kind(self.source) == node::SYNTHETIC;
                if is_root && moved_to.is_some() && label.parse::<u32>().is_err() {
                    return strings.number(0);
                }
                Role::Internal
            }
            _ => KEY,
        };
        strings.index(role, edge.name)
    }
}

/// Keeps the ids, by which tools pair the two edges to an entry's value.
fn weak_map_entry(label: &str, moved_to: Option<u64>) -> String {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([0-9]+) / .* @([0-9]+)\) -> value .* @([0-9]+)\) pair in WeakMap").unwrap()
    });
    let Some((table, pair)) = weak_map_table(label.as_bytes()).zip(PAIR.captures(label)) else {
        return "WeakMap entry".to_owned();
    };
    let value = moved_to.map_or(pair[3].to_owned(), |id| id.to_string());
    let (number, key) = (&pair[1], &pair[2]);
    format!(
        "{number} / part of key (* @{key}) -> value (* @{value}) pair in WeakMap (table @{table})"
    )
}
