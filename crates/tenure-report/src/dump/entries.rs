//! A page of a collection's entries, in its own order.

use std::ops::ControlFlow;

use serde::Serialize;
use tenure_heap::{CollectionKind, Entry, Graph, Node, Result, Value};

use super::explore::Explorer;
use super::object::Held;
use crate::words::words;
use crate::{Page, Selection};

/// How much of a key or value is shown, and how much is searched.
const MAX_SHOWN: usize = 200;
const MAX_SEARCHED: usize = 1 << 16;

words! {
    EntriesKind { List = "list", Set = "set", Map = "map" }
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct CollectionAbout {
    pub kind: EntriesKind,
    /// How many entries the dump has of it, whatever the filter.
    pub size: u64,
    /// Why the program may have had more.
    pub caveat: Option<&'static str>,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct EntryRow {
    pub index: u64,
    /// As a program would print it, or else an object's class and id. Only a map's differs from the
    /// index. Null if the dump leaves it out.
    pub key: Option<String>,
    pub value: Option<String>,
    /// Null for what is no object.
    pub key_object: Option<Held>,
    pub value_object: Option<Held>,
}

#[derive(Debug, Default, Serialize, ts_rs::TS)]
pub struct Entries {
    /// Null unless the object is a list, a set or a map.
    pub collection: Option<CollectionAbout>,
    pub entries: Vec<EntryRow>,
    pub omitted_entries: u64,
}

impl Explorer<'_> {
    /// The filter searches each key's and value's text, or its class if it has none.
    pub fn entries(self, node: Node, selection: &Selection, page: Page) -> Result<Entries> {
        let graph = self.graph;
        let is_search = selection.filter.is_some();
        let skip = if is_search { 0 } else { page.offset };
        let (mut kept, mut passed) = (Vec::new(), skip);
        let collection = graph.details.objects(graph).entries(node, skip as u64, &mut |entry| {
            if !is_search || matches(graph, &entry, selection)? {
                kept.extend((page.offset..page.end()).contains(&passed).then_some(entry));
                passed += 1;
            }
            // A search goes on, to count its matches.
            let is_full = !is_search && passed >= page.end();
            Ok(if is_full { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        let Some(collection) = collection else { return Ok(Entries::default()) };
        let kind = match collection.kind {
            CollectionKind::List => EntriesKind::List,
            CollectionKind::Set => EntriesKind::Set,
            CollectionKind::Map => EntriesKind::Map,
        };
        let count = if is_search { passed as u64 } else { collection.size };
        Ok(Entries {
            collection: Some(CollectionAbout {
                kind,
                size: collection.size,
                caveat: collection.caveat,
            }),
            omitted_entries: count - kept.len() as u64,
            entries: self.entry_rows(&kept)?,
        })
    }

    fn entry_rows(self, entries: &[Entry]) -> Result<Vec<EntryRow>> {
        let values = entries.iter().flat_map(|entry| entry.key.iter().chain([&entry.value]));
        let nodes: Vec<_> = values.filter_map(Value::node).collect();
        let mut held = Held::all(self.graph, &nodes, &self.retained(&nodes)?)?.into_iter();
        let mut spell = |value: &Value| -> Result<_> {
            let held = value.node().and_then(|_| held.next());
            let name = held.as_ref().map(|it| format!("{} {}", it.object.class, it.object.id));
            Ok((value.spell(self.graph, MAX_SHOWN)?.or(name), held))
        };
        let row = |Entry { index, key, value }: &Entry| {
            let (key, key_object) =
                key.as_ref().map_or(Ok((Some(index.to_string()), None)), &mut spell)?;
            let (value, value_object) = spell(value)?;
            Ok(EntryRow { index: *index, key, value, key_object, value_object })
        };
        entries.iter().map(row).collect()
    }
}

fn matches(graph: &Graph, entry: &Entry, selection: &Selection) -> Result<bool> {
    for value in entry.key.iter().chain([&entry.value]) {
        let is_match = match value.spell(graph, MAX_SEARCHED)? {
            // Without its quotes, so that `^` and `$` are the string's own ends.
            Some(text) => selection.admits([text
                .strip_prefix('"')
                .and_then(|it| it.strip_suffix('"'))
                .unwrap_or(&text)]),
            None => value.node().is_some_and(|node| selection.admits([&*graph.class(node).name])),
        };
        if is_match {
            return Ok(true);
        }
    }
    Ok(false)
}
