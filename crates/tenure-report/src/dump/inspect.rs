//! One object: its values, what it refers to, and what refers to it.

use serde::Serialize;
use tenure_heap::{Node, Reach, Result, Retention, TreeRow};

use super::data::Data;
use super::entries::Entries;
use super::explore::Explorer;
use super::histogram::{ClassRow, contents};
pub use super::references::Reference;
use super::{About, Object};
use crate::recording::CodePosition;
use crate::words;
use crate::{Page, Selection};

/// How much of a string is shown for each row that the limit allows.
const CHARACTERS_A_ROW: usize = 100;

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Inspection {
    pub dump: About,
    #[serde(flatten)]
    pub object: Object,
    pub library: Option<String>,
    /// The entries of a collection or the characters of a string, where the format tells.
    pub length: Option<u64>,
    pub retained: u64,
    pub reach: words::Reach,
    /// Null under the root.
    pub dominator: Option<Object>,
    /// The largest classes among what it retains.
    pub retains: Vec<ClassRow>,
    /// The fields and elements that are not references to other objects.
    pub values: Vec<Value>,
    pub omitted_values: usize,
    /// Which values the format leaves out.
    pub caveat: Option<&'static str>,
    #[serde(flatten)]
    pub entries: Entries,
    /// Null unless it holds bytes, or more text than `value` has.
    pub data: Option<Data>,
    pub references: Vec<Reference>,
    pub omitted_references: usize,
    pub referrers: Vec<Reference>,
    pub omitted_referrers: usize,
    /// Null unless the dump says.
    pub allocated_at: Option<CodePosition>,
    /// Of a function, if the dump says.
    pub defined_at: Option<CodePosition>,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Value {
    pub name: String,
    pub value: String,
}

impl Explorer<'_> {
    /// The selection and the offset apply to each of the object's lists.
    pub fn inspect(self, node: Node, selection: &Selection, offset: usize) -> Result<Inspection> {
        let Self { workspace, graph, .. } = self;
        let Retention { tree, reach } = self.retention()?;
        let row = self.rows()?.of(node);
        let above =
            Some(tree.dominators(workspace, &[row])?[0]).filter(|&above| above != TreeRow::ROOT);
        let limit = selection.limit.unwrap_or(usize::MAX);
        let mut object = Object::one(graph, node)?;
        let characters = limit.saturating_mul(CHARACTERS_A_ROW);
        object.value = graph.details.summary(graph, node, characters)?;

        let held = graph.details.contents(graph, node, offset, limit)?;
        let admitted =
            held.values.into_iter().filter(|(name, value)| selection.admits([&**name, value]));
        let mut values = admitted.map(|(name, value)| Value { name, value }).collect();
        let omitted_values = selection.cut(&mut values) + held.unread as usize;

        let page = Page { offset, limit };
        let (references, omitted_references) = self.references(node, selection, page)?;
        let (referrers, omitted_referrers) = self.referrers(node, selection, page)?;
        let entries = self.entries(node, selection, page)?;
        let whole = entries.collection.as_ref().filter(|collection| collection.caveat.is_none());
        Ok(Inspection {
            dump: About::from(&graph.about),
            object,
            library: graph.class(node).origin.clone(),
            length: whole.map(|collection| collection.size).or(held.length),
            retained: tree.retained(row),
            reach: match reach.of(node) {
                Reach::Strong => words::Reach::Strong,
                Reach::WeakOnly => words::Reach::WeakOnly,
                Reach::Unreachable => words::Reach::Unreachable,
            },
            dominator: above.map(|above| Object::one(graph, tree.node(above))).transpose()?,
            retains: contents(graph, tree, row),
            values,
            omitted_values,
            caveat: held.caveat.filter(|_| entries.collection.is_none()),
            entries,
            data: Data::of(graph, node, characters, selection, page)?,
            defined_at: graph.details.objects(graph).definition(node)?.map(CodePosition::from),
            references,
            omitted_references,
            referrers,
            omitted_referrers,
            allocated_at: graph.details.sites(&[node])?.pop().map(CodePosition::from),
        })
    }
}
