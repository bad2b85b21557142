//! An object's size with all the storage that it alone owns, as `sys.getsizeof` gives it.
//!
//! Only a `__sizeof__` that is written in C is asked. One in Python could do anything, and often
//! counts other objects too.

use std::sync::atomic::Ordering::Relaxed;

use super::memory_files::MemoryFile;
use crate::cpython::methods::{NO_ARGUMENTS, TUPLE_OF_ARGUMENTS};
use crate::cpython::{Object, Type, flags, python, read};
use crate::shared::addresses::ByAddress;

type SizeOf = unsafe extern "C" fn(Object, Option<Object>) -> Option<Object>;

/// The integers of which there is only ever one.
const SMALL_INTEGERS: std::ops::RangeInclusive<i64> = -5..=256;
const MAX_BYTES: i64 = (1 << 40) - 1;

/// The function, and its arguments.
type Method = Option<(SizeOf, Option<Object>)>;

/// By class.
#[derive(Default)]
pub struct Sizes(ByAddress<(Method, Option<MemoryFile>)>);

impl Sizes {
    pub fn of(&mut self, object: Object) -> u64 {
        let (api, class) = (&python().api, object.class());
        let is_constant = (class == api.int_type || class == api.bool_type)
            && object.integer().is_some_and(|value| SMALL_INTEGERS.contains(&value));
        if is_constant || object == api.none {
            return 0;
        }
        let known = self.0.entry(class.object().address() as u64);
        let (method, file) = *known.or_insert_with(|| (method(class), MemoryFile::of(class)));
        // SAFETY: It is a method of the object's class, with the arguments that it takes.
        let said = method.filter(|_| file.is_none()).and_then(|(size_of, arguments)| unsafe {
            let result = size_of(object, arguments);
            let bytes = result.and_then(Object::integer);
            (api.release)(result);
            bytes.filter(|bytes| (0..MAX_BYTES).contains(bytes)).or_else(|| {
                (api.clear_error)();
                None
            })
        });
        let header = if (api.is_gc)(object) == 0 { 0 } else { class.header_size() };
        let values = attribute_values(object).map_or(0, |values| values.bytes);
        // SAFETY: The kind is that of its class.
        let own = file.map(|kind| unsafe { kind.size(object) }).or(said.map(|it| it as usize));
        (own.unwrap_or(class.basic_size()) + header + values) as u64
    }
}

fn method(class: Type) -> Method {
    class.bases().filter_map(|base| base.method(c"__sizeof__")).find_map(|method| {
        // SAFETY: Both conventions have this type, and we have the lock.
        unsafe {
            let function = std::mem::transmute::<usize, SizeOf>(method.function.load(Relaxed));
            match method.convention() {
                NO_ARGUMENTS => Some((function, None)),
                TUPLE_OF_ARGUMENTS => Some((function, Some((python().api.new_tuple)(0)?))),
                _ => None,
            }
        }
    })
}

/// The array in which an object keeps its attributes while it has no dictionary.
pub struct AttributeValues {
    pub first: usize,
    /// How many may be read.
    pub count: usize,
    /// `sys.getsizeof` leaves them out.
    bytes: usize,
}

pub fn attribute_values(object: Object) -> Option<AttributeValues> {
    const IS_VALID: usize = 3;
    let (class, minor) = (object.class(), python().minor);
    // The order of insertion is kept beside them, a byte for each.
    let of = |first, count, capacity: usize| {
        Some(AttributeValues {
            first,
            count,
            bytes: 8 * capacity + 8 + capacity.next_multiple_of(8),
        })
    };
    // SAFETY: The flags say that the object has these parts.
    unsafe {
        if minor >= 13 && class.has(flags::INLINE_VALUES) {
            let values = object.address() + class.basic_size();
            let capacity = usize::from(read::<u8>(values));
            return of(values + 8, capacity * usize::from(read::<u8>(values + IS_VALID)), capacity);
        }
        let first = match (minor, class.has(flags::MANAGED_DICT)) {
            (11, true) => read::<usize>(object.address() - 32),
            // It shares the dictionary's slot, where it is one less than itself.
            (12, true) => Some(read::<usize>(object.address() - 24)).filter(|it| it & 1 == 1)? + 1,
            _ => 0,
        };
        let count = class.shared_keys().count();
        if first == 0 { None } else { of(first, count, count) }
    }
}
