//! One object, as every report names it.

use std::fmt;

use serde::{Serialize, Serializer};
use tenure_heap::{Graph, IdStyle, NameKind, Node, Result};

/// Values are read again from the file one at a time, so a longer list has them only this far.
const MAX_VALUES: usize = 1000;
const MAX_VALUE_LENGTH: usize = 60;
/// Enough for a query or an address in a frame.
const MAX_HELD_LENGTH: usize = 400;

/// Serialises as the runtime's own tools spell it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ts_rs::TS)]
#[ts(type = "string")]
pub struct Id(IdStyle, u64);

impl Id {
    pub(crate) fn of(graph: &Graph, nodes: &[Node]) -> Result<Vec<Self>> {
        Ok(graph.details.ids(nodes)?.into_iter().map(|id| Self(graph.about.id_style, id)).collect())
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.spell(self.1))
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

#[derive(Clone, Debug, Serialize, ts_rs::TS)]
#[ts(rename = "HeapObject")]
pub struct Object {
    pub id: Id,
    pub class: String,
    pub bytes: u64,
    /// The start of a string in quotes, a number, or the name of a function, class or thread.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub value: Option<String>,
    /// It only groups roots, so its value is its name and its class says nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub grouping: bool,
}

impl Object {
    pub(super) fn all(graph: &Graph, nodes: &[Node]) -> Result<Vec<Self>> {
        Self::with_values(graph, nodes, MAX_VALUES, MAX_VALUE_LENGTH)
    }

    /// Only the first `values` have theirs.
    fn with_values(
        graph: &Graph,
        nodes: &[Node],
        values: usize,
        length: usize,
    ) -> Result<Vec<Self>> {
        let object = |(row, (&node, id))| {
            let value = (row < values).then(|| graph.shown_summary(node, length));
            let (value, bytes) = (value.transpose()?.flatten(), graph.sizes.get(node));
            let grouping = bytes == 0 && value.as_ref().is_some_and(|name| name.starts_with('('));
            let class = graph.shown(NameKind::Class, &graph.class(node).name).into();
            Ok(Self { id, class, bytes, value, grouping })
        };
        nodes.iter().zip(Id::of(graph, nodes)?).enumerate().map(object).collect()
    }

    pub(super) fn one(graph: &Graph, node: Node) -> Result<Self> {
        Ok(Self::all(graph, &[node])?.remove(0))
    }
}

/// An object in a frame or a collection.
#[derive(Clone, Debug, Serialize, ts_rs::TS)]
pub struct Held {
    #[serde(flatten)]
    pub object: Object,
    pub retained: u64,
}

impl Held {
    pub(super) fn all(graph: &Graph, nodes: &[Node], retained: &[u64]) -> Result<Vec<Self>> {
        let objects = Object::with_values(graph, nodes, usize::MAX, MAX_HELD_LENGTH)?
            .into_iter()
            .zip(retained);
        Ok(objects.map(|(object, &retained)| Self { object, retained }).collect())
    }
}
