//! The tables of functions that are written in C, and of the modules that are built in.

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::symbol;

/// How a method takes its arguments.
pub const TUPLE_OF_ARGUMENTS: c_int = 1;
pub const NO_ARGUMENTS: c_int = 4;
pub const ARRAY: c_int = 0x80;
pub const ARRAY_AND_KEYWORDS: c_int = 0x82;
/// Of the flags.
const CONVENTION: c_int = 0x28f;

/// `PyMethodDef`.
#[repr(C)]
pub struct Method {
    name: *const c_char,
    pub function: AtomicUsize,
    flags: c_int,
    documentation: usize,
}

/// `PyModuleDef`.
#[repr(C)]
pub struct ModuleDefinition {
    base: [usize; 5],
    name: *const c_char,
    documentation: usize,
    state_bytes: usize,
    methods: usize,
    rest: [usize; 4],
}

/// An entry of `PyImport_Inittab`.
#[repr(C)]
pub struct BuiltIn {
    name: *const c_char,
    pub initialise: AtomicUsize,
}

pub type Initialiser = unsafe extern "C" fn() -> *const ModuleDefinition;

/// The entries of a table, up to one whose name is null.
///
/// # Safety
/// `first` is zero, or such a table that is never freed while it is used. A `T` begins with its name.
pub unsafe fn table<T: 'static>(first: usize) -> impl Iterator<Item = &'static T> {
    let entries = (0..).map(move |at| first + at * size_of::<T>());
    // SAFETY: The caller's promise.
    let named = entries.take_while(move |&at| first != 0 && unsafe { *(at as *const usize) } != 0);
    // SAFETY: As above.
    named.map(|at| unsafe { &*(at as *const T) })
}

impl Method {
    /// The interpreter keeps a pointer to it for good.
    pub fn leak(name: &'static CStr, function: usize, flags: c_int) -> &'static Self {
        let (name, function) = (name.as_ptr(), function.into());
        Box::leak(Box::new(Self { name, function, flags, documentation: 0 }))
    }

    pub fn name(&self) -> &CStr {
        // SAFETY: It ends in a zero.
        unsafe { CStr::from_ptr(self.name) }
    }

    pub fn convention(&self) -> c_int {
        self.flags & CONVENTION
    }
}

impl ModuleDefinition {
    /// For a module with nothing in it.
    pub fn leak(name: &'static CStr) -> &'static mut Self {
        let (base, name) = ([1, 0, 0, 0, 0], name.as_ptr());
        let empty = Self { base, name, documentation: 0, state_bytes: 0, methods: 0, rest: [0; 4] };
        Box::leak(Box::new(empty))
    }

    pub fn method(&self, name: &CStr) -> Option<&'static Method> {
        // SAFETY: It is null, or a table of methods.
        unsafe { table::<Method>(self.methods) }.find(|method| method.name() == name)
    }
}

impl BuiltIn {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        // SAFETY: It is a variable that points to such a table.
        unsafe { table(symbol::<&usize>(c"PyImport_Inittab").map_or(0, |first| *first)) }
    }

    pub fn named(name: &CStr) -> Option<&'static Self> {
        Self::all().find(|module| module.name() == name)
    }

    pub fn name(&self) -> &CStr {
        // SAFETY: It ends in a zero.
        unsafe { CStr::from_ptr(self.name) }
    }

    /// Its definition, with no import that the program could notice.
    ///
    /// # Safety
    /// This thread has the lock, and the module is one that is initialised in phases.
    pub unsafe fn definition(&self) -> Option<&'static ModuleDefinition> {
        // SAFETY: The caller's promise. Such a module's function only returns its definition.
        unsafe {
            std::mem::transmute::<usize, Option<Initialiser>>(self.initialise.load(Relaxed))?()
                .as_ref()
        }
    }
}
