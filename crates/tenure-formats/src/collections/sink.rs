//! Counts a collection's entries, and hands on those that were asked for.

use tenure_heap::{Collection, CollectionKind, Entry, EntryVisitor, Result, Value};

pub struct Sink<'a> {
    kind: CollectionKind,
    skip: u64,
    visit: EntryVisitor<'a>,
    count: u64,
    is_full: bool,
    /// The size that the collection gives itself, which saves walking it to the end.
    pub stated: Option<u64>,
    pub caveat: Option<&'static str>,
}

impl<'a> Sink<'a> {
    pub fn new(kind: CollectionKind, skip: u64, visit: EntryVisitor<'a>) -> Self {
        Self { kind, skip, visit, count: 0, is_full: false, stated: None, caveat: None }
    }

    /// Whether the walk can stop.
    pub fn is_done(&self) -> bool {
        self.is_full && self.stated.is_some()
    }

    /// Counts an entry. Its key and value are read only if it is wanted.
    pub fn add(&mut self, read: impl FnOnce() -> Result<(Option<Value>, Value)>) -> Result<()> {
        self.add_at(self.count, read)
    }

    /// The same for a list with gaps.
    pub fn add_at(
        &mut self,
        index: u64,
        read: impl FnOnce() -> Result<(Option<Value>, Value)>,
    ) -> Result<()> {
        self.count += 1;
        if self.count > self.skip && !self.is_full {
            let (key, value) = match (read()?, self.kind) {
                (pair, CollectionKind::Map) => pair,
                ((key, value), _) => (None, key.unwrap_or(value)),
            };
            self.is_full = (self.visit)(Entry { index, key, value })?.is_break();
        }
        Ok(())
    }

    pub fn finish(self) -> Collection {
        let size = self.stated.filter(|_| self.is_full).unwrap_or(0).max(self.count);
        let lacks_some = self.stated.is_some_and(|stated| stated != size);
        let mismatch = "Its own count differs: it was being changed, or the dump is damaged.";
        Collection { kind: self.kind, size, caveat: self.caveat.or(lacks_some.then_some(mismatch)) }
    }
}
