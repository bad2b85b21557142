//! The first walk: HPROF gives each class fixed fields and one size, so find those.

use std::io;

use rustc_hash::FxHashMap;

use crate::dump::walk::Pass;
use crate::objects::Object;
use crate::{EdgeName, Handle};

/// Every instance pays for every field, so a table of data must not make thousands.
const MOST_FIELDS: usize = 24;

pub struct Shape {
    /// Each field's place.
    pub fields: FxHashMap<Box<str>, usize>,
    /// The size of the smallest instance.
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
pub struct Survey {
    pub roots: Vec<Handle>,
    /// By class, for the classes that have instances.
    pub shapes: Vec<Option<Shape>>,
    /// By handle.
    pub seen: Vec<bool>,
    pub current: usize,
}

impl Pass for Survey {
    fn root(&mut self, _: &str, target: Handle) {
        self.roots.push(target);
    }

    fn object(&mut self, handle: Handle, object: &Object, _: Option<&[u8]>) -> io::Result<()> {
        if std::mem::replace(&mut self.seen[handle.index()], true) {
            return Err(io::Error::other("the walk reported an object twice"));
        }
        self.current = object.class.index();
        let shape = self.shapes[self.current]
            .get_or_insert_with(|| Shape { fields: FxHashMap::default(), bytes: u64::MAX });
        shape.bytes = shape.bytes.min(object.bytes);
        Ok(())
    }

    fn edge(&mut self, name: EdgeName, _: Handle, weak: bool) -> io::Result<()> {
        if let (Some(Shape { fields, .. }), Some(name), false) =
            (&mut self.shapes[self.current], field_name(name), weak)
            && fields.len() < MOST_FIELDS
            && !fields.contains_key(name)
        {
            fields.insert(name.into(), fields.len());
        }
        Ok(())
    }
}
