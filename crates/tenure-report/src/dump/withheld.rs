//! What is left of an inspection, or of a runtime's state, for someone who must not see the program's data.

use tenure_heap::{Graph, NameKind, Node, Result, Value as HeapValue, may_tell_text};

use super::Object;
use super::entries::EntryRow;
use super::inspect::{Inspection, Value};
use super::object::Held;
use super::runtime::RuntimeReport;

/// Stands for a value that the asker may not see.
pub const WITHHELD: &str = "(withheld)";

impl Inspection {
    /// Itself, unless the graph has a vocabulary. Its lists begin at `offset`.
    pub fn into_shown(mut self, graph: &Graph, node: Node, offset: usize) -> Result<Self> {
        if graph.vocabulary.is_none() {
            return Ok(self);
        }
        // Every field is named, so that a new one cannot pass without a thought. Those that are
        // left alone are figures, or are made of `Object`s and of names that are shown already.
        let Self {
            object,
            library,
            values,
            omitted_values,
            allocated_at,
            defined_at,
            entries,
            data,
            caveat: _,
            dump: _,
            length: _,
            retained: _,
            reach: _,
            dominator: _,
            retains: _,
            references: _,
            omitted_references: _,
            referrers: _,
            omitted_referrers: _,
        } = &mut self;
        let show = |kind, name: &mut String| *name = graph.shown(kind, name).into_owned();
        *object = Object::one(graph, node)?;
        library.iter_mut().for_each(|file| show(NameKind::File, file));
        for site in allocated_at.iter_mut().chain(defined_at) {
            show(NameKind::Function, &mut site.function);
            site.file.iter_mut().for_each(|file| show(NameKind::File, file));
        }
        let count = values.len();
        // Any box may be a map's key.
        let whole = graph.details.objects(graph).unbox(node)?;
        let is_box = matches!(whole, HeapValue::Integer(_) | HeapValue::Float(_));
        values.retain(|Value { name, value }| {
            let is_plain =
                value.parse::<f64>().is_ok() || ["true", "false", "null"].contains(&&**value);
            is_plain && !is_box && !may_tell_text(name) && graph.shown(NameKind::Key, name) == *name
        });
        *omitted_values += count - values.len();
        *data = None;
        // A sparse array's index may be an account's number.
        entries
            .entries
            .iter_mut()
            .zip(offset as u64..)
            .for_each(|(row, place)| row.withhold(place));
        Ok(self)
    }
}

impl EntryRow {
    fn withhold(&mut self, place: u64) {
        let Self { index, key, value, key_object, value_object } = self;
        let name = |held: &Option<Held>| match held {
            Some(Held { object, .. }) => format!("{} {}", object.class, object.id),
            None => WITHHELD.into(),
        };
        *index = place;
        key.iter_mut().for_each(|key| *key = name(key_object));
        value.iter_mut().for_each(|value| *value = name(value_object));
    }
}

impl RuntimeReport {
    /// Itself, unless the graph has a vocabulary.
    pub fn into_shown(mut self, graph: &Graph) -> Self {
        // A program may make up a property's key, as well as its value.
        if graph.vocabulary.is_some() {
            self.omitted_properties += std::mem::take(&mut self.properties).len();
        }
        self
    }
}
