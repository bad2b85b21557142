//! Names for the variables of a block, which a snapshot only numbers.
//!
//! The scope lists their names in order. The numbers pass over small integers, so where a block may
//! have some, a variable is one of a few.

use std::sync::{Mutex, PoisonError};

use itertools::Itertools;
use tenure_heap::{EdgeKind, Label, Node, Result};

use super::kinds::node;
use super::objects::SnapshotObjects;

const MAX_CHOICES: usize = 3;
/// Labels from this on are of `Choices`. No file has as many strings.
const FIRST_CHOICE: u32 = u32::MAX - (1 << 20);

/// Labels such as `(cache|hits)`.
#[derive(Default)]
pub struct Choices(Mutex<Vec<String>>);

impl Choices {
    fn label(&self, text: String) -> Label {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let at = all.iter().position(|other| *other == text).unwrap_or(all.len());
        if at == all.len() {
            all.push(text);
        }
        Label::Name(FIRST_CHOICE.saturating_add(at as u32))
    }

    pub fn text(&self, name: u32) -> Option<String> {
        let at = name.checked_sub(FIRST_CHOICE)?;
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(at as usize).cloned()
    }
}

impl SnapshotObjects<'_> {
    pub fn block_variable(&self, context: Node, number: u32) -> Result<Option<Label>> {
        let Some(scope) = self.internal(context, "scope_info")? else { return Ok(None) };
        let variables = self.edges(context)?.into_iter();
        let numbers = variables.filter(|edge| edge.link.kind() == EdgeKind::Variable).map(|edge| {
            if let Label::Index(number) = edge.label { Some(number as usize) } else { None }
        });
        let Some(numbers) = numbers.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let names = self.graph.edges.leaving(scope).map(|edge| edge.1);
        let names = Vec::from_iter(names.filter(|&name| self.kind(name) == node::STRING));
        let last = numbers.into_iter().max().unwrap_or(0);
        let Some(passed) = names.len().checked_sub(last + 1) else { return Ok(None) };
        Ok(match names.get(number as usize..=number as usize + passed) {
            None => None,
            Some([only]) => Some(Label::Name(self.file.names[only.index()])),
            Some(several) => {
                let shown = several.iter().take(MAX_CHOICES).map(|&name| self.file.text(name));
                let more = (several.len() > MAX_CHOICES).then_some("…".into());
                Some(self.file.choices.label(format!("({})", shown.chain(more).join("|"))))
            }
        })
    }
}
