//! The frames of a virtual thread that is not running, which lie in a `StackChunk` after its fields.
//! It is the one class whose instances differ in size.

use rayon::prelude::*;

use super::classes::Classes;
use super::scan::HeapScan;
use super::types::{Type, u32_at};
use super::walker::{Form, Object, Values, Walker};
use crate::{Input, Result};

pub const STACK_CHUNK: &str = "jdk.internal.vm.StackChunk";

#[derive(Clone, Copy)]
pub struct StackChunks {
    pub class: usize,
    /// Where among an instance's values the length of its stack is, in words.
    size_offset: u64,
}

impl StackChunks {
    /// `None` unless the dump has some.
    pub fn find(classes: &Classes, scan: &HeapScan) -> Option<Self> {
        let mut candidates = classes.with_instances(scan).map(|(class, _)| class);
        let class = candidates.find(|&class| classes.list[class].name == STACK_CHUNK)?;
        let (offset, ..) =
            classes.fields(class).find(|field| field.2 == "size" && field.3 == Type::Int)?;
        Some(Self { class, size_offset: offset as u64 })
    }

    /// What `chunk` takes beyond its class's size: the stack, and the collector's bitmap, which has
    /// a bit for each place where a reference could be.
    #[inline(always)]
    pub fn frame_bytes(self, classes: &Classes, values: &mut Values, chunk: Object) -> Result<u64> {
        let words = u32_at(values.get(chunk, self.size_offset, 4)?, 0);
        let (word, layout) = (classes.width as u64, classes.layout);
        let stack = u64::from(words) * word;
        let bitmap = (stack / layout.reference).div_ceil(8 * word) * word;
        Ok(layout.align(stack + bitmap))
    }

    /// The same for all chunks. It takes a pass of its own, since the scan knows no fields yet.
    pub fn all_frame_bytes(self, input: &Input, scan: &HeapScan, classes: &Classes) -> Result<u64> {
        let id = classes.list[self.class].id;
        let pieces = scan.pieces.par_iter().with_min_len(16);
        let walker = || Walker::new(input, classes.width);
        let sums = pieces.map_init(walker, |walker, piece| {
            let mut bytes = 0;
            walker.span = piece.span;
            while let Some(object) = walker.next_object()? {
                if matches!(object.form, Form::Instance { class, .. } if class == id) {
                    bytes += self.frame_bytes(classes, &mut Values::InFile(walker), object)?;
                }
            }
            Ok(bytes)
        });
        sums.sum()
    }
}
