//! Counts the objects that are alike in class and length, so that few have to find their tally.

use super::memo::slot;
use super::tally::Gap;
use super::walker::{Form, Object};

const BITS: u32 = 12;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    Instance,
    ObjectArray,
    PrimitiveArray,
    /// These have no tally.
    #[default]
    Class,
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Alike {
    pub kind: Kind,
    /// As in a tally.
    pub class: u64,
    pub len: u32,
    pub count: u64,
    pub first: (u64, u64),
    pub gap: Gap,
}

pub struct Recent(Box<[Alike; 1 << BITS]>);

impl Recent {
    pub fn new() -> Self {
        Self(vec![Alike::default(); 1 << BITS].try_into().ok().expect("it has that length"))
    }

    /// Returns where it was counted. Those that had to make room go to `evict`.
    #[inline(always)]
    pub fn count(&mut self, object: Object, evict: impl FnOnce(&Alike)) -> usize {
        let (kind, class, len) = match object.form {
            Form::Instance { class, len } => (Kind::Instance, class, len),
            Form::ObjectArray { class, len } => (Kind::ObjectArray, class, len),
            Form::PrimitiveArray { element, len, .. } => {
                (Kind::PrimitiveArray, element.primitive_index() as u64, len)
            }
            Form::Class => (Kind::Class, 0, 0),
        };
        let at = slot(class ^ u64::from(len) << 3, BITS);
        let alike = &mut self.0[at];
        if (alike.class, alike.len, alike.kind) != (class, len, kind) {
            evict(alike);
            let first = (object.values, object.id);
            *alike = Alike { kind, class, len, first, ..Alike::default() };
        }
        alike.count += 1;
        at
    }

    /// For the object that was last counted.
    #[inline(always)]
    pub fn add_gap(&mut self, at: usize, bytes: u64) {
        self.0[at % (1 << BITS)].gap.merge(Gap { bytes, times: 1 });
    }

    pub fn all(&self) -> impl Iterator<Item = &Alike> {
        self.0.iter()
    }
}
