//! What `atexit` keeps. That is in the interpreter's state, and no object leads to it.
//!
//! Its place there moves between patch releases, so it is known by the function that we registered.

use super::pointers::Pointers;
use crate::cpython::{Object, python};
use crate::hooks::process::exit_function;

/// Every version has it well within this, and a state that is larger.
const SEARCHED_BYTES: usize = 32 << 10;

pub enum ExitFunctions {
    /// From 3.14 on: a list of tuples, and the copy that the interpreter goes through at the end.
    Listed { list: Object, copy: Option<Object> },
    /// The functions and their arguments, from an array in C.
    Loose(Vec<Object>),
}

impl ExitFunctions {
    /// `tracked` are the collector's objects.
    pub fn find(interpreter: usize, tracked: &[Object], pointers: &Pointers) -> Option<Self> {
        let mut fields = (interpreter..interpreter + SEARCHED_BYTES).step_by(8);
        fields.find_map(|at| match python().minor {
            14.. => Self::listed(pointers.object_at(pointers.word(at)?)?, tracked),
            _ => Self::loose(at, pointers),
        })
    }

    pub fn objects(&self) -> Vec<Object> {
        match self {
            Self::Listed { list, copy } => copy.iter().chain([list]).copied().collect(),
            Self::Loose(objects) => objects.clone(),
        }
    }

    fn listed(list: Object, tracked: &[Object]) -> Option<Self> {
        let is_list = |object: &Object| object.is(python().api.list_type);
        let mut entries = Some(list).filter(is_list)?.items().iter().flatten();
        let function = |entry: &Object| entry.items().first().copied().flatten();
        entries.rfind(|entry| function(entry).map(Object::address) == Some(exit_function()))?;
        // The oldest entry is last.
        let is_copy =
            |other: &Object| *other != list && other.items().last() == list.items().last();
        Some(Self::Listed { list, copy: tracked.iter().copied().filter(is_list).find(is_copy) })
    }

    /// The array's length follows it. An entry is a function, its arguments and its keywords.
    fn loose(field: usize, pointers: &Pointers) -> Option<Self> {
        let array = pointers.word(field)?;
        pointers.word(pointers.word(array)?).filter(|&first| first == exit_function())?;
        let count = pointers.word(field + 8)? as u32 as usize;
        let entries = (0..count).map_while(|at| pointers.word(array + 8 * at));
        let words = entries.flat_map(|entry| [0, 8, 16].map(|at| pointers.word(entry + at)));
        Some(Self::Loose(words.filter_map(|word| pointers.object_at(word?)).collect()))
    }
}
