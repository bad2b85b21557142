//! Tells MMTk how to measure and copy an [`Object`], and counts what it copies.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use mmtk::util::copy::{CopySemantics, GCWorkerCopyContext};
use mmtk::util::{Address, ObjectReference};
use mmtk::vm::*;

use crate::binding::Vm;
use crate::object::{Object, WORD};

/// Counted here, where the copying is done, so that they owe nothing to the recorder.
pub static MOVES: AtomicU64 = AtomicU64::new(0);
pub static MOVED_BYTES: AtomicU64 = AtomicU64::new(0);

fn transfer(from: ObjectReference, to: Address, bytes: usize) {
    if from.to_raw_address() != to {
        MOVES.fetch_add(1, Relaxed);
        MOVED_BYTES.fetch_add(bytes as u64, Relaxed);
        // SAFETY: MMTk reserved `bytes` at `to` for this object. Compaction makes the two overlap,
        // which `copy` allows.
        unsafe { std::ptr::copy::<u8>(from.to_raw_address().to_ptr(), to.to_mut_ptr(), bytes) }
    }
}

impl ObjectModel<Self> for Vm {
    const LOCAL_FORWARDING_POINTER_SPEC: VMLocalForwardingPointerSpec =
        VMLocalForwardingPointerSpec::in_header(0);
    const LOCAL_FORWARDING_BITS_SPEC: VMLocalForwardingBitsSpec =
        VMLocalForwardingBitsSpec::in_header(0);
    const LOCAL_MARK_BIT_SPEC: VMLocalMarkBitSpec = VMLocalMarkBitSpec::side_first();
    const LOCAL_LOS_MARK_NURSERY_SPEC: VMLocalLOSMarkNurserySpec =
        VMLocalLOSMarkNurserySpec::side_after(Self::LOCAL_MARK_BIT_SPEC.as_spec());
    const GLOBAL_LOG_BIT_SPEC: VMGlobalLogBitSpec = VMGlobalLogBitSpec::side_first();
    const UNIFIED_OBJECT_REFERENCE_ADDRESS: bool = true;
    const OBJECT_REF_OFFSET_LOWER_BOUND: isize = 0;

    fn copy(
        from: ObjectReference,
        semantics: CopySemantics,
        context: &mut GCWorkerCopyContext<Self>,
    ) -> ObjectReference {
        let bytes = Object::from(from).size();
        let start = context.alloc_copy(from, bytes, WORD, 0, semantics);
        transfer(from, start, bytes);
        let copy = Self::get_reference_when_copied_to(from, start);
        context.post_copy(copy, bytes, semantics);
        copy
    }

    fn copy_to(from: ObjectReference, to: ObjectReference, _: Address) -> Address {
        let bytes = Object::from(from).size();
        transfer(from, to.to_raw_address(), bytes);
        to.to_raw_address() + bytes
    }

    fn get_reference_when_copied_to(_: ObjectReference, start: Address) -> ObjectReference {
        ObjectReference::from_raw_address(start).expect("MMTk found room for the copy")
    }

    fn get_current_size(object: ObjectReference) -> usize {
        Object::from(object).size()
    }

    fn get_size_when_copied(object: ObjectReference) -> usize {
        Object::from(object).size()
    }

    fn get_align_when_copied(_: ObjectReference) -> usize {
        WORD
    }

    fn get_align_offset_when_copied(_: ObjectReference) -> usize {
        0
    }

    fn ref_to_object_start(object: ObjectReference) -> Address {
        object.to_raw_address()
    }

    fn ref_to_header(object: ObjectReference) -> Address {
        object.to_raw_address()
    }

    fn get_type_descriptor(_: ObjectReference) -> &'static [i8] {
        &[]
    }

    fn dump_object(object: ObjectReference) {
        eprintln!("object {} at {object}", Object::from(object).serial());
    }
}
