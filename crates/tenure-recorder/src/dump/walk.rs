//! How a VM shows its heap to a dump.

use std::io;

use super::{DumpContext, DumpError};
use crate::Handle;
use crate::objects::Object;

/// A reference's name, as a person would give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EdgeName<'a> {
    /// A field or a key.
    Field(&'a str),
    /// An element.
    Index(u32),
    /// A local or captured variable.
    Variable(&'a str),
    /// Part of the VM's machinery.
    Internal(&'a str),
}

/// One pass of a dump's writer.
pub(super) trait Pass {
    fn wants_edges(&self) -> bool {
        true
    }
    fn root(&mut self, _name: &str, _target: Handle) {}
    fn object(&mut self, handle: Handle, object: &Object, text: Option<&[u8]>) -> io::Result<()>;
    fn edge(&mut self, name: EdgeName, target: Handle, weak: bool) -> io::Result<()>;
}

/// Takes a heap's roots, and then each object followed by its references.
///
/// Report each object once, and every object that a reference leads to. An object that is not
/// live is left out, and a reference to one that was not reported holds nothing.
pub struct HeapWalk<'a> {
    context: &'a DumpContext<'a>,
    pass: &'a mut dyn Pass,
    in_object: bool,
    /// Tell whether two walks had the same objects, and the same edges.
    digests: [u64; 2],
    written: io::Result<()>,
}

impl HeapWalk<'_> {
    /// Whether this walk needs references. Reporting them anyway only costs time.
    pub fn wants_edges(&self) -> bool {
        self.pass.wants_edges()
    }

    /// Reports a root.
    pub fn root(&mut self, name: &str, target: Handle) {
        if self.context.objects.get(target).is_some() {
            self.pass.root(name, target);
        }
    }

    /// Reports an object.
    pub fn object(&mut self, object: Handle) {
        self.begin(object, None);
    }

    /// Reports an object that is a string, with its bytes.
    pub fn string(&mut self, object: Handle, text: &[u8]) {
        self.begin(object, Some(text));
    }

    /// Reports a reference from the last object.
    pub fn edge(&mut self, name: EdgeName, target: Handle) {
        self.link(name, target, false);
    }

    /// Reports one that does not keep its target alive.
    pub fn weak_edge(&mut self, name: EdgeName, target: Handle) {
        self.link(name, target, true);
    }

    fn begin(&mut self, handle: Handle, text: Option<&[u8]>) {
        let object = self.context.objects.get(handle).filter(|_| self.written.is_ok());
        self.in_object = object.is_some() && self.wants_edges();
        if let Some(object) = object {
            self.note(0, handle, text.is_some());
            self.note(1, handle, false);
            self.written = self.pass.object(handle, object, text);
        }
    }

    fn link(&mut self, name: EdgeName, target: Handle, weak: bool) {
        if self.in_object
            && self.written.is_ok()
            && target.index() < self.context.objects.capacity()
        {
            self.note(1, target, weak);
            self.written = self.pass.edge(name, target, weak);
        }
    }

    fn note(&mut self, digest: usize, handle: Handle, flag: bool) {
        let (digest, step) =
            (&mut self.digests[digest], u64::from(handle.to_bits()) << 2 | 2 | u64::from(flag));
        *digest = (digest.rotate_left(5) ^ step).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
}

/// The VM's walk, which a writer runs once for each pass.
pub(super) struct Walker<'a> {
    pub context: &'a DumpContext<'a>,
    pub walk: &'a mut dyn FnMut(&mut HeapWalk),
    pub first_digests: Option<[u64; 2]>,
}

impl Walker<'_> {
    pub fn run<P: Pass>(&mut self, mut pass: P) -> Result<P, DumpError> {
        let mut heap = HeapWalk {
            context: self.context,
            pass: &mut pass,
            in_object: false,
            digests: [0; 2],
            written: Ok(()),
        };
        (self.walk)(&mut heap);
        let (digests, compared) = (heap.digests, 1 + usize::from(heap.wants_edges()));
        heap.written?;
        self.context.check_time()?;
        if self.first_digests.get_or_insert(digests)[..compared] != digests[..compared] {
            return Err(DumpError::UnstableWalk);
        }
        Ok(pass)
    }
}
