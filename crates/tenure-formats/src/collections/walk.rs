//! Walks a collection by its layout.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use tenure_heap::{Collection, CollectionKind, EntryVisitor, Node, Result, Value};

use super::layout::Shape;
use super::{Layout, Parts, Sink};

/// Views of views go no deeper, unless they form a cycle.
const MAX_VIEWS: usize = 64;

pub fn entries<'a>(
    parts: &mut impl Parts<'a>,
    mut node: Node,
    skip: u64,
    visit: EntryVisitor,
) -> Result<Option<Collection>> {
    let mut kind = None;
    for _ in 0..MAX_VIEWS {
        let Some(layout) = layout_of(parts, node)? else { break };
        // A view of just any collection is a set if that is one.
        let is_set = kind == Some(CollectionKind::List) && layout.kind == CollectionKind::Set;
        let outer = *kind.insert(kind.filter(|_| !is_set).unwrap_or(layout.kind));
        if let Shape::View(inner) = layout.shape {
            let Some(inner) = parts.object(node, inner)? else { break };
            node = inner;
            continue;
        }
        let placeholder = match layout.placeholder {
            "" => None,
            name => parts.constant(name)?.map(Value::Object),
        };
        let (sink, seen) = (Sink::new(outer, skip, visit), FxHashSet::default());
        let mut walk = Walk { parts, layout, placeholder, sink, seen };
        walk.sink.stated = walk.size(node)?;
        walk.all(node)?;
        return Ok(Some(walk.sink.finish()));
    }
    Ok(None)
}

fn layout_of<'a>(parts: &mut impl Parts<'a>, node: Node) -> Result<Option<&'static Layout>> {
    for layout in parts.layouts(node) {
        match layout.telling_field() {
            Some(field) if parts.path(node, field)?.is_none() => {}
            _ => return Ok(Some(layout)),
        }
    }
    Ok(None)
}

pub(super) struct Walk<'w, P> {
    pub parts: &'w mut P,
    pub layout: &'static Layout,
    pub placeholder: Option<Value>,
    pub sink: Sink<'w>,
    pub seen: FxHashSet<Node>,
}

impl<'a, P: Parts<'a>> Walk<'_, P> {
    fn size(&mut self, node: Node) -> Result<Option<u64>> {
        let Some(mut size) = self.parts.number(node, self.layout.size)? else { return Ok(None) };
        for &cell in self.array(node, self.layout.size_cells)?.iter() {
            if let Some(cell) = self.parts.slot(cell).node() {
                size = size.saturating_add(self.parts.number(cell, "value")?.unwrap_or(0));
            }
        }
        Ok(size.try_into().ok())
    }

    pub fn array(&mut self, node: Node, path: &str) -> Result<Cow<'a, [u32]>> {
        self.parts.object(node, path)?.map_or(Ok(Cow::default()), |array| self.parts.slots(array))
    }

    fn position(&mut self, node: Node, path: &str) -> Result<Option<usize>> {
        Ok(self.parts.number(node, path)?.and_then(|number| number.try_into().ok()))
    }

    fn all(&mut self, node: Node) -> Result<()> {
        let stated = self.sink.stated.map(|size| size as usize);
        match self.layout.shape {
            Shape::Elements => {
                let slots = self.parts.slots(node)?;
                self.elements(slots.len(), slots.iter())
            }
            Shape::Array(array) => {
                let slots = self.array(node, array)?;
                self.elements(stated.unwrap_or(usize::MAX).min(slots.len()), slots.iter())
            }
            Shape::Ring { array, head, tail } => {
                let slots = self.array(node, array)?;
                let head = self.position(node, head)?.unwrap_or(0).min(slots.len());
                let between =
                    |tail: usize| tail.checked_sub(head).unwrap_or(tail + slots.len() - head);
                let count = self.position(node, tail)?.map(between).or(stated).unwrap_or(0);
                self.elements(count.min(slots.len()), slots[head..].iter().chain(&slots[..head]))
            }
            Shape::Table { array, used } => self.table(node, array, used),
            Shape::Chain { first, next } => {
                let first = self.parts.object(node, first)?;
                self.chain(first, next)
            }
            Shape::LooseChain { near_first, previous, next } => {
                let mut first = self.parts.object(node, near_first)?;
                while let Some(node) = first.filter(|&node| self.seen.insert(node))
                    && let Some(earlier) = self.parts.object(node, previous)?
                {
                    first = Some(earlier);
                }
                self.seen.clear();
                self.chain(first, next)
            }
            Shape::Buckets { array, next, backwards } => {
                let mut slots = self.array(node, array)?;
                if backwards {
                    slots.to_mut().reverse();
                }
                self.each_bucket(&slots, |walk, at| {
                    walk.chain(walk.parts.slot(slots[at]).node(), next)
                })
            }
            Shape::ConcurrentBuckets { array, next, chain, moved_to } => {
                let slots = self.array(node, array)?;
                self.concurrent_buckets(&slots, [next, chain, moved_to])
            }
            Shape::Tree { root, left, right } => self.tree(node, root, left, right),
            Shape::Parallel { keys, values } => {
                let (keys, values) = (self.array(node, keys)?, self.array(node, values)?);
                self.each(keys.len().min(values.len()), |walk, at| {
                    match walk.parts.slot(values[at]) {
                        Value::Null => Ok(()),
                        value => walk.add(Some(walk.parts.slot(keys[at])), value),
                    }
                })
            }
            Shape::Bits { members, bits } => {
                let (members, bits) = (self.array(node, members)?, self.parts.number(node, bits)?);
                let chosen =
                    members.iter().zip(0..64).filter(|m| bits.unwrap_or(0) >> m.1 & 1 == 1);
                self.elements(chosen.clone().count(), chosen.map(|member| member.0))
            }
            Shape::Fields(fields) => self.fields(node, fields),
            Shape::View(_) => Ok(()),
        }
    }

    pub fn each(
        &mut self,
        count: usize,
        mut visit: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        for at in 0..count {
            if self.sink.is_done() {
                break;
            }
            visit(self, at)?;
        }
        Ok(())
    }

    fn add(&mut self, key: Option<Value>, value: Value) -> Result<()> {
        let plain = |value| unmasked(value, &self.placeholder);
        self.sink.add(|| Ok((key.map(plain), plain(value))))
    }

    fn elements<'s>(
        &mut self,
        count: usize,
        mut slots: impl Iterator<Item = &'s u32>,
    ) -> Result<()> {
        self.sink.stated.get_or_insert(count as u64);
        self.each(count, |walk, _| {
            slots.next().map_or(Ok(()), |&slot| walk.add(None, walk.parts.slot(slot)))
        })
    }

    fn fields(&mut self, node: Node, fields: &[&str]) -> Result<()> {
        let mut values = Vec::new();
        for field in fields {
            values.push(self.parts.path(node, field)?.unwrap_or(Value::Missing));
        }
        if let (CollectionKind::Map, [key, value]) = (self.layout.kind, &values[..]) {
            return self.add(Some(key.clone()), value.clone());
        }
        // Before there was a placeholder for no element, null stood for that.
        let vacant = self.placeholder.clone().or((fields.len() > 1).then_some(Value::Null));
        values.retain(|value| Some(value) != vacant.as_ref());
        values.into_iter().try_for_each(|value| self.add(None, value))
    }

    fn table(&mut self, node: Node, array: &str, used: &str) -> Result<()> {
        let Some(array) = self.parts.object(node, array)? else { return Ok(()) };
        let (slots, used) = (self.parts.slots(array)?, self.position(node, used)?);
        let vacant = if used.is_some() { Value::Object(array) } else { Value::Null };
        let width = if self.layout.kind == CollectionKind::Map { 2 } else { 1 };
        self.each(used.unwrap_or(usize::MAX).min(slots.len()) / width, |walk, at| {
            let (key, value) = (slots[at * width], slots[at * width + width - 1]);
            match walk.parts.slot(key) {
                key if key == vacant => Ok(()),
                key => walk.add(Some(key), walk.parts.slot(value)),
            }
        })
    }
}

pub(super) fn unmasked(value: Value, placeholder: &Option<Value>) -> Value {
    if Some(&value) == placeholder.as_ref() { Value::Null } else { value }
}
