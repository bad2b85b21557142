//! The runtime's own state: classes that are loaded twice, finalizers and system properties.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use itertools::Itertools;
use serde::Serialize;
use tenure_heap::{Bits, Census, Graph, Node, Result, TreeRow, Value};

use super::explore::Explorer;
use super::histogram::{ClassRow, Histogram};
use super::{About, Object};
use crate::{Ranking, Selection};

/// So many of a class's loaders are named.
const MAX_LOADERS: usize = 5;

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct RuntimeReport {
    pub dump: About,
    pub loaded_classes: usize,
    /// With the runtime's own.
    pub loaders: usize,
    /// Those with the most copies first.
    pub duplicate_classes: Vec<DuplicateClass>,
    pub omitted_duplicate_classes: usize,
    pub finalizers: Finalizers,
    /// In the order of their keys.
    pub properties: Vec<Property>,
    pub omitted_properties: usize,
}

/// A name that several loaders have each defined.
#[derive(Debug, Serialize, ts_rs::TS)]
pub struct DuplicateClass {
    pub name: String,
    pub copies: usize,
    /// The first few. Null is the runtime's own.
    pub loaders: Vec<Option<Object>>,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Finalizers {
    /// The objects whose finalizer has not run.
    pub registered: u64,
    /// Those of them that are dead, and wait for it to run.
    pub queued: usize,
    pub queued_retained: u64,
    /// Of the queued.
    pub classes: Vec<ClassRow>,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Property {
    pub key: String,
    pub value: String,
}

impl Explorer<'_> {
    /// `None` if the format has none of it. The selection applies to each list.
    pub fn runtime(self, selection: &Selection) -> Result<Option<RuntimeReport>> {
        let graph = self.graph;
        let Some(state) = graph.details.runtime_state(graph)? else { return Ok(None) };
        let mut properties =
            state.properties.map_or(Ok(Vec::new()), |map| properties(graph, map))?;
        properties.retain(|Property { key, value }| selection.admits([&**key, value]));
        let omitted_properties = selection.cut(&mut properties);

        let loaded = graph.details.loaded_classes(graph)?;
        let named = loaded.iter().map(|one| (&*graph.classes[one.class].name, one.loader));
        let mut copies: Vec<_> = named.unique().into_group_map().into_iter().collect();
        // An array's class is copied whenever that of its elements is.
        copies.retain(|(name, all)| {
            all.len() > 1 && !name.ends_with("[]") && selection.admits([*name])
        });
        copies.sort_by_key(|(name, loaders)| (Reverse(loaders.len()), *name));
        let omitted_duplicate_classes = selection.cut(&mut copies);
        let duplicate = |(name, all): (&str, Vec<Option<Node>>)| {
            let object = |loader: &Option<_>| loader.map(|it| Object::one(graph, it)).transpose();
            let loaders = all.iter().take(MAX_LOADERS).map(object).collect::<Result<_>>()?;
            Ok(DuplicateClass { name: name.to_owned(), copies: all.len(), loaders })
        };

        let queue = &state.finalizer_queue;
        let census = Census::of(graph, queue.iter().copied());
        Ok(Some(RuntimeReport {
            dump: About::from(&graph.about),
            loaded_classes: loaded.len(),
            loaders: loaded.iter().map(|one| one.loader).unique().count(),
            duplicate_classes: copies.into_iter().map(duplicate).collect::<Result<_>>()?,
            omitted_duplicate_classes,
            finalizers: Finalizers {
                registered: state.finalizable,
                queued: queue.len(),
                queued_retained: self.retained_together(queue)?,
                classes: Histogram::new(&census, None).page(selection, Ranking::default()).classes,
            },
            properties,
            omitted_properties,
        }))
    }

    /// What they each retain, counting once one that another retains.
    fn retained_together(self, nodes: &[Node]) -> Result<u64> {
        if nodes.is_empty() {
            return Ok(0);
        }
        let wanted = Bits::of(self.workspace, self.graph.node_count(), nodes.iter().copied())?;
        let tree = &self.retention()?.tree;
        let rows = tree.topmost(TreeRow::ROOT, |row| wanted.contains(tree.node(row).index()));
        Ok(rows.map(|row| tree.retained(row)).sum())
    }
}

/// A program may put any object there, and only strings are properties.
fn properties(graph: &Graph, map: Node) -> Result<Vec<Property>> {
    let (mut strings, mut properties) = (graph.details.objects(graph), Vec::new());
    graph.details.objects(graph).entries(map, 0, &mut |entry| {
        if let (Some(Value::Object(key)), Value::Object(value)) = (entry.key, entry.value)
            && let (Value::Text(key), Value::Text(value)) =
                (strings.unbox(key)?, strings.unbox(value)?)
        {
            properties.push(Property { key, value });
        }
        Ok(ControlFlow::Continue(()))
    })?;
    properties.sort_by(|a, b| a.key.cmp(&b.key));
    Ok(properties)
}
