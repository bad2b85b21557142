//! The one mutator thread and MMTk's worker take turns.

use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Barrier, OnceLock};

use mmtk::util::{Address, OpaquePointer, VMMutatorThread, VMThread, VMWorkerThread};
use mmtk::vm::{ActivePlan, Collection, GCThreadContext};
use mmtk::{MMTK, MMTKBuilder, Mutator, memory_manager};

use crate::binding::Vm;
use crate::observer::{Observer, observe};

static INSTANCE: OnceLock<Box<MMTK<Vm>>> = OnceLock::new();
static MUTATOR: AtomicPtr<Mutator<Vm>> = AtomicPtr::new(std::ptr::null_mut());

/// The mutator and the worker meet at each end of a collection.
static HANDOVER: Barrier = Barrier::new(2);

/// MMTk only compares thread tokens, so the address of any static will do.
fn token<T>(of: &'static T) -> VMThread {
    VMThread(OpaquePointer::from_address(Address::from_ref(of)))
}

pub fn mutator_thread() -> VMMutatorThread {
    VMMutatorThread(token(&MUTATOR))
}

/// Makes the calling thread the mutator.
pub fn start(builder: &MMTKBuilder) -> &'static MMTK<Vm> {
    let mmtk = INSTANCE.get_or_init(|| memory_manager::mmtk_init(builder));
    MUTATOR.store(Box::into_raw(memory_manager::bind_mutator(mmtk, mutator_thread())), Release);
    memory_manager::initialize_collection(mmtk, mutator_thread().0);
    mmtk
}

pub fn mutator() -> &'static mut Mutator<Vm> {
    // SAFETY: `start` made it and nothing frees it. MMTk borrows it for its worker only while the
    // mutator thread waits in `block_for_gc`.
    unsafe { &mut *MUTATOR.load(Acquire) }
}

impl Collection<Self> for Vm {
    fn spawn_gc_thread(_: VMThread, GCThreadContext::Worker(worker): GCThreadContext<Self>) {
        let mmtk = worker.mmtk;
        std::thread::spawn(move || {
            memory_manager::start_worker(mmtk, VMWorkerThread(token(&HANDOVER)), worker);
        });
    }

    fn block_for_gc(_: VMMutatorThread) {
        HANDOVER.wait();
        HANDOVER.wait();
        observe(Observer::check_ids);
    }

    fn stop_all_mutators<F: FnMut(&'static mut Mutator<Self>)>(_: VMWorkerThread, mut visit: F) {
        HANDOVER.wait();
        visit(mutator());
    }

    fn resume_mutators(_: VMWorkerThread) {
        HANDOVER.wait();
    }
}

impl ActivePlan<Self> for Vm {
    fn number_of_mutators() -> usize {
        1
    }

    fn mutators<'a>() -> Box<dyn Iterator<Item = &'a mut Mutator<Self>> + 'a> {
        Box::new(std::iter::once_with(|| -> &'a mut _ { mutator() }))
    }

    fn mutator(_: VMMutatorThread) -> &'static mut Mutator<Self> {
        mutator()
    }

    fn is_mutator(thread: VMThread) -> bool {
        thread == mutator_thread().0
    }
}
