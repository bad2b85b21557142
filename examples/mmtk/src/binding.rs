//! Tells MMTk where the references are, and lets the observer look on as it collects.

use mmtk::Mutator;
use mmtk::scheduler::GCWorker;
use mmtk::util::{ObjectReference, VMWorkerThread};
use mmtk::vm::slot::{SimpleSlot, UnimplementedMemorySlice};
use mmtk::vm::{
    ObjectTracerContext, ReferenceGlue, RootsWorkFactory, Scanning, SlotVisitor, VMBinding,
};
use tenure_recorder::Collection;

use crate::heap::ROOTS;
use crate::object::{Object, Slot, WORD};
use crate::observer::{Observer, observe};

#[derive(Default)]
pub struct Vm;

impl VMBinding for Vm {
    type VMSlot = SimpleSlot;
    type VMMemorySlice = UnimplementedMemorySlice;
    type VMObjectModel = Self;
    type VMScanning = Self;
    type VMReferenceGlue = Self;
    type VMCollection = Self;
    type VMActivePlan = Self;

    const MIN_ALIGNMENT: usize = WORD;
    const MAX_ALIGNMENT: usize = WORD;
}

pub fn for_mmtk(slot: &Slot) -> SimpleSlot {
    SimpleSlot::from_address(slot.address())
}

impl Scanning<Self> for Vm {
    fn scan_object<V: SlotVisitor<SimpleSlot>>(
        _: VMWorkerThread,
        object: ObjectReference,
        visitor: &mut V,
    ) {
        Object::from(object).fields().for_each(|field| visitor.visit_slot(for_mmtk(field)));
    }

    fn scan_vm_specific_roots(_: VMWorkerThread, mut work: impl RootsWorkFactory<SimpleSlot>) {
        work.create_process_roots_work(ROOTS.iter().map(for_mmtk).collect());
    }

    /// MMTk has no callback for a death. Here marking is over and the dead are still intact.
    fn process_weak_refs(worker: &mut GCWorker<Self>, _: impl ObjectTracerContext<Self>) -> bool {
        let plan = worker.mmtk.get_plan();
        let minor = plan.generational().is_some_and(|plan| plan.is_current_gc_nursery());
        let collection = if minor { Collection::Minor } else { Collection::Major };
        observe(|observer| observer.marked(collection));
        if !plan.constraints().needs_forward_after_liveness {
            observe(Observer::forwarded);
        }
        false
    }

    /// A compacting plan has only now chosen the new addresses.
    fn forward_weak_refs(_: &mut GCWorker<Self>, _: impl ObjectTracerContext<Self>) {
        observe(Observer::forwarded);
    }

    fn scan_roots_in_mutator_thread(
        _: VMWorkerThread,
        _: &'static mut Mutator<Self>,
        _: impl RootsWorkFactory<SimpleSlot>,
    ) {
    }

    fn prepare_for_roots_re_scanning() {}

    fn notify_initial_thread_scan_complete(_: bool, _: VMWorkerThread) {}

    fn supports_return_barrier() -> bool {
        false
    }
}

const NO_WEAK_REFERENCES: &str = "this VM registers no weak references";

impl ReferenceGlue<Self> for Vm {
    type FinalizableType = ObjectReference;

    fn get_referent(_: ObjectReference) -> Option<ObjectReference> {
        unreachable!("{NO_WEAK_REFERENCES}")
    }

    fn set_referent(_: ObjectReference, _: ObjectReference) {
        unreachable!("{NO_WEAK_REFERENCES}")
    }

    fn clear_referent(_: ObjectReference) {
        unreachable!("{NO_WEAK_REFERENCES}")
    }

    fn enqueue_references(_: &[ObjectReference], _: VMWorkerThread) {
        unreachable!("{NO_WEAK_REFERENCES}")
    }
}
