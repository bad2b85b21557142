//! The interpreter's exported functions and types.
//!
//! All but a few of the functions need the interpreter's lock. A parameter that is an [`Object`] or
//! a [`Thread`] vouches for that, so those with one that take any kind of object are safe.

use std::ffi::{CStr, c_char, c_int, c_void};

use super::methods::{Method, ModuleDefinition};
use super::{Object, Thread, Type};

pub type Tracer = extern "C" fn(Option<Object>, c_int, *mut c_void) -> c_int;
pub type Visitor = extern "C" fn(Option<Object>, *mut c_void) -> c_int;
type Slot<'a> = &'a mut Option<Object>;

/// `PyMemAllocatorEx`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Allocator {
    pub context: usize,
    pub malloc: unsafe extern "C" fn(usize, usize) -> usize,
    pub calloc: unsafe extern "C" fn(usize, usize, usize) -> usize,
    pub realloc: unsafe extern "C" fn(usize, usize, usize) -> usize,
    pub free: unsafe extern "C" fn(usize, usize),
}

unsafe extern "C" {
    fn dlsym(library: *const c_void, name: *const c_char) -> *const c_void;
    safe fn dladdr(address: usize, about: &mut [usize; 4]) -> c_int;
    safe fn dlerror() -> *const c_char;
}

/// # Safety
/// `T` is a pointer that fits what has this name.
pub unsafe fn symbol<T: Copy>(name: &CStr) -> Option<T> {
    // SAFETY: Null searches every library.
    let found = unsafe { dlsym(std::ptr::null(), name.as_ptr()) };
    // The program must not find our failure there.
    dlerror();
    // SAFETY: The caller's promise.
    (!found.is_null()).then(|| unsafe { std::mem::transmute_copy(&found) })
}

/// The path of the file that some code is in.
pub fn library_of(address: usize) -> Option<&'static CStr> {
    let mut about = [0; 4];
    // SAFETY: The first field of a `Dl_info` is a path, which lasts while the library is loaded.
    (dladdr(address, &mut about) != 0 && about[0] != 0)
        .then(|| unsafe { CStr::from_ptr(about[0] as *const c_char) })
}

/// Those after the `?` are missing in some versions.
macro_rules! api {
    (
        $($(#[$doc:meta])* $name:ident = $($symbol:literal)|+: $ty:ty,)*
        ? $($optional:ident = $optional_symbol:literal: $optional_ty:ty,)*
    ) => {
        pub struct Api {
            $($(#[$doc])* pub $name: $ty,)*
            $(pub $optional: Option<$optional_ty>,)*
        }

        impl Api {
            pub fn find() -> Option<Self> {
                // SAFETY: The types are those of the headers of each version that we know.
                unsafe {
                    Some(Self {
                        $($name: None$(.or_else(|| symbol($symbol)))+?,)*
                        $($optional: symbol($optional_symbol),)*
                    })
                }
            }
        }
    };
}

api! {
    /// Before 3.12 it is the thread that has the lock, and from then on the caller if it has.
    current_thread = c"PyThreadState_GetUnchecked" | c"_PyThreadState_UncheckedGet":
        extern "C" fn() -> Option<Thread>,
    is_initialised = c"Py_IsInitialized": extern "C" fn() -> c_int,
    is_finalizing = c"Py_IsFinalizing" | c"_Py_IsFinalizing": extern "C" fn() -> c_int,
    main_interpreter = c"PyInterpreterState_Main": extern "C" fn() -> usize,
    first_thread = c"PyInterpreterState_ThreadHead": unsafe extern "C" fn(usize) -> Option<Thread>,
    next_thread = c"PyThreadState_Next": extern "C" fn(Thread) -> Option<Thread>,
    raw_malloc = c"PyMem_RawMalloc": extern "C" fn(usize) -> usize,
    raw_free = c"PyMem_RawFree": unsafe extern "C" fn(usize),
    lock = c"PyGILState_Ensure": unsafe extern "C" fn() -> c_int,
    unlock = c"PyGILState_Release": unsafe extern "C" fn(c_int),
    save_thread = c"PyEval_SaveThread": unsafe extern "C" fn() -> usize,
    restore_thread = c"PyEval_RestoreThread": unsafe extern "C" fn(usize),
    get_allocator = c"PyMem_GetAllocator": unsafe extern "C" fn(c_int, *mut Allocator),
    set_allocator = c"PyMem_SetAllocator": unsafe extern "C" fn(c_int, &Allocator),
    is_collector_on = c"PyGC_IsEnabled": unsafe extern "C" fn() -> c_int,
    stop_collector = c"PyGC_Disable": unsafe extern "C" fn() -> c_int,
    modules = c"PyImport_GetModuleDict": unsafe extern "C" fn() -> Option<Object>,
    clear_error = c"PyErr_Clear": unsafe extern "C" fn(),
    release = c"Py_DecRef": unsafe extern "C" fn(Option<Object>),
    retain = c"Py_IncRef": extern "C" fn(Object),
    new_list = c"PyList_New": unsafe extern "C" fn(isize) -> Option<Object>,
    new_tuple = c"PyTuple_New": unsafe extern "C" fn(isize) -> Option<Object>,
    new_function = c"PyCFunction_NewEx":
        unsafe extern "C" fn(*const Method, usize, usize) -> Option<Object>,
    call_with = c"PyObject_CallFunctionObjArgs": unsafe extern "C" fn(Object, ...) -> Option<Object>,
    define_module = c"PyModuleDef_Init": unsafe extern "C" fn(*mut ModuleDefinition) -> usize,
    module_definition = c"PyModule_GetDef": extern "C" fn(Object) -> *const ModuleDefinition,
    is_gc = c"PyObject_IS_GC": extern "C" fn(Object) -> c_int,
    is_tracked = c"PyObject_GC_IsTracked": extern "C" fn(Object) -> c_int,
    dict_next = c"PyDict_Next": extern "C" fn(Object, &mut isize, Slot, Slot) -> c_int,
    dict_get = c"PyDict_GetItem": extern "C" fn(Object, Object) -> Option<Object>,
    dict_bytes = c"_PyDict_SizeOf": unsafe extern "C" fn(Object) -> isize,
    dict_slot = c"_PyObject_GetDictPtr": unsafe extern "C" fn(Object) -> usize,
    set_next = c"_PySet_NextEntry":
        unsafe extern "C" fn(Object, &mut isize, Slot, &mut isize) -> c_int,
    as_integer = c"PyLong_AsLongLongAndOverflow": unsafe extern "C" fn(Object, &mut c_int) -> i64,
    line_at = c"PyCode_Addr2Line": unsafe extern "C" fn(Object, c_int) -> c_int,
    none = c"_Py_NoneStruct": Object,
    str_type = c"PyUnicode_Type": Type,
    bytes_type = c"PyBytes_Type": Type,
    bytearray_type = c"PyByteArray_Type": Type,
    int_type = c"PyLong_Type": Type,
    float_type = c"PyFloat_Type": Type,
    bool_type = c"PyBool_Type": Type,
    tuple_type = c"PyTuple_Type": Type,
    list_type = c"PyList_Type": Type,
    dict_type = c"PyDict_Type": Type,
    ordered_dict_type = c"PyODict_Type": Type,
    set_type = c"PySet_Type": Type,
    frozenset_type = c"PyFrozenSet_Type": Type,
    module_type = c"PyModule_Type": Type,
    function_type = c"PyFunction_Type": Type,
    code_type = c"PyCode_Type": Type,
    cell_type = c"PyCell_Type": Type,
    frame_type = c"PyFrame_Type": Type,
    traceback_type = c"PyTraceBack_Type": Type,
    generator_type = c"PyGen_Type": Type,
    coroutine_type = c"PyCoro_Type": Type,
    async_generator_type = c"PyAsyncGen_Type": Type,
    weak_reference_type = c"_PyWeakref_RefType": Type,
    ?
    get_tracer = c"PyRefTracer_GetTracer": unsafe extern "C" fn(&mut *mut c_void) -> Option<Tracer>,
    set_tracer = c"PyRefTracer_SetTracer": unsafe extern "C" fn(Option<Tracer>, usize) -> c_int,
}
