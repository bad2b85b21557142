//! The contents of `io.StringIO` and `io.BytesIO`, of which the collector and `sys.getsizeof` tell too
//! little or too much.

use super::pointers::Pointers;
use crate::cpython::{Object, Type, python};

/// Of a `BytesIO`, which is the smaller.
const MIN_SIZE: usize = 64;
const BUFFER: usize = 16;
const BUFFER_CHARACTERS: usize = 40;
const STATE: usize = 48;
const ACCUMULATING: i32 = 2;
const ACCUMULATOR: usize = 56;

#[derive(Clone, Copy)]
pub enum MemoryFile {
    /// Its buffer is an object, which its `__sizeof__` counts too.
    Bytes,
    /// While it is only appended to, its text is in other objects. After that it is in its buffer.
    Text,
}

impl MemoryFile {
    pub fn of(class: Type) -> Option<Self> {
        (class.basic_size() >= MIN_SIZE).then_some(())?;
        class.bases().find_map(|base| match base.c_name().to_bytes() {
            b"_io.BytesIO" => Some(Self::Bytes),
            b"_io.StringIO" => Some(Self::Text),
            _ => None,
        })
    }

    /// Without the objects that have its contents.
    ///
    /// # Safety
    /// The object is of this kind.
    pub unsafe fn size(self, object: Object) -> usize {
        let characters: usize = match self {
            Self::Bytes => 0,
            // SAFETY: The caller's promise.
            Self::Text => unsafe { object.field(BUFFER_CHARACTERS) },
        };
        object.class().basic_size() + 4 * characters
    }
}

/// The objects that have its contents, if it is such a file.
pub fn contents(object: Object, pointers: &Pointers) -> impl Iterator<Item = Object> {
    let text = object.address() + ACCUMULATOR;
    let places = MemoryFile::of(object.class()).map(|kind| match (kind, python().minor) {
        (MemoryFile::Bytes, _) => [Some(object.address() + BUFFER), None],
        // SAFETY: A `StringIO` has that field.
        _ if unsafe { object.field::<i32>(STATE) } != ACCUMULATING => [None, None],
        // Two lists of strings, then a writer with one string, and then a pointer to that.
        (_, ..12) => [Some(text), Some(text + 8)],
        (_, 12..14) => [Some(text), None],
        (_, 14..) => [pointers.word(text), None],
    });
    places.into_iter().flatten().filter_map(|place| pointers.object_at(pointers.word(place?)?))
}
