//! What a program can do. MMTk asks for roots only when it collects, and some of its plans have no
//! write barrier, so the VM itself reports each change to the observer.

use mmtk::{AllocationSemantics, MMTK, MMTKBuilder, memory_manager};

use crate::binding::{Vm, for_mmtk};
use crate::object::{Object, Slot, WORD};
use crate::observer::observe;
use crate::oracle::Oracle;
use crate::threads::{self, mutator, mutator_thread};

pub static ROOTS: [Slot; 256] = [const { Slot::empty() }; 256];

pub struct Heap {
    mmtk: &'static MMTK<Vm>,
    oracle: Oracle,
}

impl Heap {
    /// `options` are MMTk's. A process can have one heap.
    pub fn new(options: &str) -> Self {
        let mut builder = MMTKBuilder::new_no_env_vars();
        let fixed = "threads=1 no_reference_types=true no_finalizer=true";
        assert!(builder.set_options_bulk_by_str(&format!("{fixed} {options}")), "bad options");
        Self { mmtk: threads::start(&builder), oracle: Oracle::default() }
    }

    /// May collect, which moves every object that the caller knows of.
    pub fn allocate(&mut self, fields: usize) -> Object {
        let (bytes, semantics) = (Object::size_with(fields), AllocationSemantics::Default);
        let start = memory_manager::alloc(mutator(), bytes, WORD, 0, semantics);
        let object = Object::initialise(start, self.oracle.tick(), fields);
        memory_manager::post_alloc(mutator(), object.reference(), bytes, semantics);
        observe(|observer| observer.born(object));
        object
    }

    pub fn set_root(&mut self, index: usize, target: Option<Object>) {
        let old = ROOTS[index].replace(target);
        observe(|observer| observer.rooted(index, old, target));
    }

    pub fn set_field(&mut self, object: Object, index: usize, target: Option<Object>) {
        let field = object.field(index);
        let old = field.replace(target);
        let (source, new) = (object.reference(), target.map(Object::reference));
        memory_manager::object_reference_write_post(mutator(), source, for_mmtk(field), new);
        observe(|observer| observer.stored(object, field, old, target));
    }

    /// Collects the whole heap, so that whatever is left is alive.
    pub fn finish(self) -> Oracle {
        self.mmtk.handle_user_collection_request(mutator_thread(), true, true);
        self.oracle
    }
}
