//! Walks the collections that keep each entry in a node.

use tenure_heap::{Node, Result, Value};

use super::Parts;
use super::walk::{Walk, unmasked};

const BATCH: usize = 256;
const CYCLE: &str = "Its links form a cycle, so only the entries before that are listed.";

impl<'a, P: Parts<'a>> Walk<'_, P> {
    fn is_new(&mut self, node: Node) -> bool {
        let is_new = self.seen.insert(node);
        self.sink.caveat = self.sink.caveat.or((!is_new).then_some(CYCLE));
        is_new
    }

    /// Adds the entry that a node holds, if it holds one.
    fn node(&mut self, node: Node) -> Result<()> {
        let Self { parts, layout, placeholder, sink, .. } = self;
        for field in layout.unless_null {
            if parts.path(node, field)?.is_none_or(|value| value == Value::Null) {
                return Ok(());
            }
        }
        let mut read = |field| -> Result<_> {
            Ok(parts.path(node, field)?.map(|value| unmasked(value, placeholder)))
        };
        sink.add(|| Ok((read(layout.key)?, read(layout.value)?.unwrap_or(Value::Missing))))
    }

    pub fn chain(&mut self, mut link: Option<Node>, next: &'static str) -> Result<()> {
        while let Some(node) = link.filter(|_| !self.sink.is_done()) {
            // A ring ends at its sentinel, which has no item.
            let Some(after) = self.parts.link(node, [self.layout.value, next])? else { break };
            // Most buckets have one link, which can be in no cycle.
            if after.is_some() && !self.is_new(node) {
                break;
            }
            self.node(node)?;
            link = after;
        }
        Ok(())
    }

    /// A table's links lie all over memory, and a batch of them comes much faster than one after another.
    pub fn each_bucket(
        &mut self,
        slots: &[u32],
        mut visit: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        self.each(slots.len(), |walk, at| {
            if at % BATCH == 0 {
                walk.parts.prefetch(&slots[at..slots.len().min(at + BATCH)]);
            }
            visit(walk, at)
        })
    }

    /// A bucket that has moved is now two, at its own index and as far again beyond.
    pub fn concurrent_buckets(&mut self, slots: &[u32], names: [&'static str; 3]) -> Result<()> {
        let [next, chain, moved_to] = names;
        let mut larger = None;
        let bucket = |walk: &mut Self, slot: u32| {
            let Some(head) = walk.parts.slot(slot).node() else { return Ok(()) };
            let first = walk.parts.part(head, chain)?.map_or(Some(head), |first| first.node());
            walk.chain(first, next)
        };
        self.each_bucket(slots, |walk, at| match walk.parts.slot(slots[at]).node() {
            Some(head) if walk.parts.has(head, moved_to) => {
                if larger.is_none() {
                    larger = Some(walk.array(head, moved_to)?);
                }
                let halves = [at, at + slots.len()].map(|at| larger.as_ref()?.get(at).copied());
                halves.into_iter().flatten().try_for_each(|slot| bucket(walk, slot))
            }
            _ => bucket(walk, slots[at]),
        })
    }

    pub fn tree(&mut self, node: Node, root: &str, left: &str, right: &str) -> Result<()> {
        let (mut above, mut below) = (Vec::new(), self.parts.object(node, root)?);
        while !self.sink.is_done() {
            while let Some(node) = below.filter(|&node| self.is_new(node)) {
                above.push(node);
                below = self.parts.object(node, left)?;
            }
            let Some(node) = above.pop() else { break };
            self.node(node)?;
            below = self.parts.object(node, right)?;
        }
        Ok(())
    }
}
