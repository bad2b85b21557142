//! Events as bytes. Each file has a writer and its reader side by side.
//!
//! ```text
//! record = kind:n length:n body[length]        n is unsigned LEB128
//! ```

pub mod objects;
pub mod primitive;
pub mod records;

use crate::{ClassId, Fault, FrameId, StackId};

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
    #[inline]
    pub fn class(&self, n: u64) -> Result<ClassId, Fault> {
        if n < self.classes { Ok(ClassId(n as u32)) } else { Err(Fault::Impossible("class")) }
    }

    fn frame(&self, n: u64) -> Result<FrameId, Fault> {
        if n < self.frames { Ok(FrameId(n as u32)) } else { Err(Fault::Impossible("frame")) }
    }

    #[inline]
    pub fn stack(&self, n: u64) -> Result<StackId, Fault> {
        if n <= self.stacks { Ok(StackId(n as u32)) } else { Err(Fault::Impossible("stack")) }
    }

    #[inline]
    fn object(&self, id: u64) -> Result<u64, Fault> {
        if id != 0 && id <= self.objects { Ok(id) } else { Err(Fault::Impossible("object id")) }
    }
}
