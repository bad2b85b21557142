//! Events as bytes. Each file has a writer and its reader side by side.
//!
//! ```text
//! record = kind:n length:n body[length]        n is unsigned LEB128
//! ```

pub mod objects;
pub mod primitive;
pub mod records;

use crate::{ClassId, Event, Fault, FrameId, StackId};

/// One event's kind and body, for another format to carry.
pub fn encode_record(event: &Event) -> (u64, Vec<u8>) {
    let mut body = Vec::new();
    (records::encode(event, &mut body), body)
}

/// The inverse of [`encode_record`]. Returns `None` for a kind that this version does not know.
pub fn decode_record(
    kind: u64,
    body: &[u8],
    declared: &mut Declared,
) -> Result<Option<Event>, Fault> {
    records::decode(kind, primitive::Cursor(body), declared)
}

/// How much a file has declared so far. Nothing undeclared may reach a consumer.
#[derive(Default)]
pub struct Declared {
    classes: u64,
    frames: u64,
    stacks: u64,
    intervals: u64,
    objects: u64,
}

impl Declared {
    /// Checks a class number.
    #[inline]
    pub fn class(&self, n: u64) -> Result<ClassId, Fault> {
        if n < self.classes { Ok(ClassId(n as u32)) } else { Err(Fault::Impossible("class")) }
    }

    fn frame(&self, n: u64) -> Result<FrameId, Fault> {
        if n < self.frames { Ok(FrameId(n as u32)) } else { Err(Fault::Impossible("frame")) }
    }

    /// Checks a stack number.
    #[inline]
    pub fn stack(&self, n: u64) -> Result<StackId, Fault> {
        if n <= self.stacks { Ok(StackId(n as u32)) } else { Err(Fault::Impossible("stack")) }
    }

    #[inline]
    fn object(&self, id: u64) -> Result<u64, Fault> {
        if id != 0 && id <= self.objects { Ok(id) } else { Err(Fault::Impossible("object id")) }
    }
}
