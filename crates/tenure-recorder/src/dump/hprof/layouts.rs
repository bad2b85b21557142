//! The first walk: HPROF gives each class fixed fields and one size, so find those.

use std::io;

use rustc_hash::FxHashMap;

use crate::dump::walk::Pass;
use crate::objects::Object;
use crate::{EdgeName, Handle};

/// Every instance pays for every field, so a table of data must not make thousands.
const MAX_FIELDS: usize = 24;

/// What Java tools take an array with so many bytes of contents to weigh.
pub fn array_bytes(contents: u64) -> u64 {
    24 + contents
}

pub struct ClassLayout {
    /// Each field's index.
    pub fields: FxHashMap<Box<str>, usize>,
    /// The size of the smallest instance, less that of its arrays.
    pub bytes: u64,
}

/// The name of a reference that can be a field. The VM's own are many to a name, and cannot.
pub fn field_name(name: EdgeName<'_>) -> Option<&str> {
    match name {
        EdgeName::Field(name) | EdgeName::Variable(name) => Some(name),
        _ => None,
    }
}

#[derive(Default)]
pub struct Layouts {
    pub roots: Vec<Handle>,
    /// By class, for the classes that have instances.
    pub classes: Vec<Option<ClassLayout>>,
    /// By handle.
    pub seen: Vec<bool>,
    /// The last object's class, what is left of its size, and whether it has unnamed references.
    pub current: (usize, u64, bool),
}

impl Pass for Layouts {
    fn root(&mut self, _: &str, target: Handle) {
        self.roots.push(target);
    }

    fn object(&mut self, handle: Handle, object: &Object, text: Option<&[u8]>) -> io::Result<()> {
        if std::mem::replace(&mut self.seen[handle.index()], true) {
            return Err(io::Error::other("the walk reported an object twice"));
        }
        self.current = (object.class.index(), object.bytes, false);
        self.classes[object.class.index()]
            .get_or_insert_with(|| ClassLayout { fields: FxHashMap::default(), bytes: u64::MAX });
        self.move_to_arrays(text.map_or(0, |text| array_bytes(text.len() as u64)));
        Ok(())
    }

    fn edge(&mut self, name: EdgeName, _: Handle, weak: bool) -> io::Result<()> {
        let (Some(ClassLayout { fields, .. }), false) = (&mut self.classes[self.current.0], weak)
        else {
            return Ok(());
        };
        match field_name(name) {
            Some(name) if fields.contains_key(name) => {}
            Some(name) if fields.len() < MAX_FIELDS => _ = fields.insert(name.into(), fields.len()),
            _ if std::mem::replace(&mut self.current.2, true) => self.move_to_arrays(8),
            _ => self.move_to_arrays(array_bytes(8)),
        }
        Ok(())
    }
}

impl Layouts {
    fn move_to_arrays(&mut self, bytes: u64) {
        let (class, left, _) = &mut self.current;
        *left = left.saturating_sub(bytes);
        if let Some(layout) = &mut self.classes[*class] {
            // A size of 0 would make tools work one out from the fields.
            layout.bytes = layout.bytes.min((*left).max(8));
        }
    }
}
