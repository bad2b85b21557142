//! A class, and what its slots tell of its objects.

use std::ffi::{CStr, c_char, c_int, c_void};

use super::methods::{Method, table};
use super::{Object, Visitor, python, read};
use crate::shared::records::{self, CLASS, head, pair, push_text};

/// Those of `tp_flags`.
pub mod flags {
    pub const INLINE_VALUES: u64 = 1 << 2;
    pub const MANAGED_WEAK_REFERENCES: u64 = 1 << 3;
    pub const MANAGED_DICT: u64 = 1 << 4;
    pub const IMMUTABLE: u64 = 1 << 8;
    pub const ON_HEAP: u64 = 1 << 9;
    pub const GC: u64 = 1 << 14;
    pub const INTEGER: u64 = 1 << 24;
    pub const LIST: u64 = 1 << 25;
    pub const TUPLE: u64 = 1 << 26;
    pub const BYTES: u64 = 1 << 27;
    pub const STRING: u64 = 1 << 28;
    pub const DICT: u64 = 1 << 29;
    pub const EXCEPTION: u64 = 1 << 30;
    pub const TYPE: u64 = 1 << 31;
}

const NAME: usize = 24;
const BASIC_SIZE: usize = 32;
const ITEM_SIZE: usize = 40;
const FLAGS: usize = 168;
const TRAVERSE: usize = 184;
const METHODS: usize = 232;
const MEMBERS: usize = 240;
const BASE: usize = 256;
const DICT: usize = 264;

/// `PyMemberDef`.
#[repr(C)]
struct Member {
    name: *const c_char,
    kind: c_int,
    offset: usize,
    _rest: [usize; 2],
}
/// `T_OBJECT` and `T_OBJECT_EX`.
const OBJECT_MEMBERS: [c_int; 2] = [6, 16];

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Type(Object);

impl Type {
    /// # Safety
    /// It is a class.
    pub(super) unsafe fn of(object: Object) -> Self {
        Self(object)
    }

    #[inline(always)]
    pub fn object(self) -> Object {
        self.0
    }

    #[inline(always)]
    fn slot<T: Copy>(self, offset: usize) -> T {
        // SAFETY: Only the constants above are used, each with its type. No version has moved them.
        unsafe { self.0.field(offset) }
    }

    /// Whether it has any of these flags.
    #[inline(always)]
    pub fn has(self, flags: u64) -> bool {
        self.slot::<u64>(FLAGS) & flags != 0
    }

    #[inline(always)]
    pub fn basic_size(self) -> usize {
        self.slot(BASIC_SIZE)
    }

    #[inline(always)]
    pub fn item_size(self) -> usize {
        self.slot(ITEM_SIZE)
    }

    /// The bytes in front of its objects: the collector's links, and slots that the interpreter manages.
    #[inline(always)]
    pub fn header_size(self) -> usize {
        let is_managed = self.has(flags::MANAGED_DICT | flags::MANAGED_WEAK_REFERENCES);
        16 * (usize::from(self.has(flags::GC)) + usize::from(is_managed))
    }

    /// Itself, and then the classes whose layouts it extends.
    pub fn bases(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |class| class.slot(BASE))
    }

    pub fn c_name(self) -> &'static CStr {
        // SAFETY: Every class has a name, which ends in a zero.
        unsafe { CStr::from_ptr(self.slot(NAME)) }
    }

    /// From 3.12 on, the interpreter's own classes keep theirs elsewhere.
    pub fn dict(self) -> Option<Object> {
        self.slot(DICT)
    }

    pub fn method(self, name: &CStr) -> Option<&'static Method> {
        // SAFETY: The slot is null, or a table of methods.
        unsafe { table::<Method>(self.slot(METHODS)) }.find(|method| method.name() == name)
    }

    /// The names and offsets of its own slots for objects.
    pub fn members(self) -> impl Iterator<Item = (&'static CStr, usize)> {
        // SAFETY: The slot is null, or a table of members. Their names end in zeros.
        unsafe { table::<Member>(self.slot(MEMBERS)) }
            .filter(|member| OBJECT_MEMBERS.contains(&member.kind))
            // SAFETY: As above.
            .map(|member| (unsafe { CStr::from_ptr(member.name) }, member.offset))
    }

    /// Visits what this class shows the collector of `object`.
    ///
    /// # Safety
    /// The object is of this class, and of a kind that the collector may list.
    pub unsafe fn traverse<F: FnMut(Object)>(self, object: Object, mut visit: F) {
        extern "C" fn each<F: FnMut(Object)>(target: Option<Object>, visit: *mut c_void) -> c_int {
            // SAFETY: It is the closure below, which nothing else uses meanwhile.
            target.into_iter().for_each(unsafe { &mut *visit.cast::<F>() });
            0
        }
        type Traverse = unsafe extern "C" fn(Object, Visitor, *mut c_void) -> c_int;
        if let Some(traverse) = self.slot::<Option<Traverse>>(TRAVERSE) {
            // SAFETY: The caller's promise.
            unsafe { traverse(object, each::<F>, (&raw mut visit).cast()) };
        }
    }

    /// The names of the attributes that its objects keep without a dictionary, in their order.
    pub fn shared_keys(self) -> impl Iterator<Item = Option<Object>> {
        const INDEX_BITS: usize = 9;
        const COUNT: usize = 24;
        const INDEX: usize = 32;
        const ENTRY_BYTES: usize = 16;
        let offset = python().layout.shared_keys;
        // SAFETY: A class on the heap has that slot. The entries follow the index, each a key first.
        let (first, count) = unsafe {
            match if offset != 0 && self.has(flags::ON_HEAP) { self.0.field(offset) } else { 0 } {
                0_usize => (0, 0),
                keys => (keys + INDEX + (1 << read::<u8>(keys + INDEX_BITS)), read(keys + COUNT)),
            }
        };
        // SAFETY: There are that many.
        (0..count).map(move |at: usize| unsafe { read(first + at * ENTRY_BYTES) })
    }

    /// The string that is its qualified name, unless it is static.
    pub fn qualified_name(self) -> Option<Object> {
        // SAFETY: A class on the heap has that slot.
        self.has(flags::ON_HEAP).then(|| unsafe { self.0.field(python().layout.type_name) })?
    }

    /// Adds the record that tells Tenure of it.
    pub fn describe(self, number: u32, words: &mut Vec<u64>) {
        let c_name = self.c_name().to_string_lossy();
        let (c_module, c_name) = c_name.rsplit_once('.').unwrap_or(("", &c_name));
        let name = self.qualified_name().and_then(Object::text).unwrap_or(c_name.into());
        let own_dict = self.dict().filter(|_| self.has(flags::ON_HEAP));
        let module = own_dict.and_then(|dict| dict.entry("__module__"));
        // A subclass of `str` could run code to be hashed.
        let module = module.filter(|name| name.is(python().api.str_type));
        let is_native = !self.has(flags::ON_HEAP) || self.has(flags::IMMUTABLE);
        let file = module.filter(|_| !is_native).and_then(module_file).unwrap_or_default();

        let is_listed = self.has(flags::GC) && !self.has(flags::TUPLE | flags::DICT) && !is_native;
        let flags = (self.header_size() as u64 / 16)
            | (u64::from(is_native) * records::IS_NATIVE)
            | (u64::from(is_listed) * records::IS_LISTED);
        words.extend([head(CLASS, pair(number.into(), flags)), self.0.address() as u64]);
        for text in [&module.and_then(Object::text).unwrap_or(c_module.into()), &name, &file] {
            push_text(words, text);
        }
    }
}

fn module_file(name: Object) -> Option<String> {
    let api = &python().api;
    // SAFETY: We have the lock. An interpreter that is ending may have no modules any more.
    let modules = ((api.is_finalizing)() == 0).then(|| unsafe { (api.modules)() })??;
    (api.dict_get)(modules, name)?.dict()?.entry("__file__")?.text()
}
