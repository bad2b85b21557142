//! An object, read without running any of the program's code and without allocating.

use std::num::NonZeroUsize;

use super::{Type, flags, python};

const TYPE: usize = 8;
const LENGTH: usize = 16;
const LIST_ITEMS: usize = 24;
const STRING_STATE: usize = 32;
const BYTES_CONTENT: usize = 32;

/// It is alive, and this thread has the interpreter's lock. It is never kept past either.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Object(NonZeroUsize);

/// # Safety
/// A `T` is there.
#[inline(always)]
pub unsafe fn read<T: Copy>(address: usize) -> T {
    // SAFETY: The caller's promise.
    unsafe { (address as *const T).read() }
}

impl Object {
    /// # Safety
    /// The address is zero, or that of an object of which the above is true.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Option<Self> {
        NonZeroUsize::new(address).map(Self)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.get()
    }

    /// # Safety
    /// Objects of its class have a `T` there.
    #[inline(always)]
    pub unsafe fn field<T: Copy>(self, offset: usize) -> T {
        // SAFETY: The caller's promise.
        unsafe { read(self.address() + offset) }
    }

    #[inline(always)]
    pub fn class(self) -> Type {
        // SAFETY: Every object has one.
        unsafe { self.field(TYPE) }
    }

    #[inline(always)]
    pub fn is(self, class: Type) -> bool {
        self.class() == class
    }

    /// Billions for an object that is immortal.
    pub fn reference_count(self) -> u32 {
        // SAFETY: Every object begins with it.
        unsafe { self.field(0) }
    }

    pub fn as_type(self) -> Option<Type> {
        // SAFETY: The flag says that it is one.
        self.class().has(flags::TYPE).then(|| unsafe { Type::of(self) })
    }

    /// Those of a tuple or a list, which may have gaps while it is being built.
    pub fn items(self) -> &'static [Option<Object>] {
        // SAFETY: The flags say what it is, and it has that many.
        unsafe {
            let first = match self.class() {
                class if class.has(flags::TUPLE) => self.address() + python().layout.tuple_items,
                class if class.has(flags::LIST) => self.field(LIST_ITEMS),
                _ => 0,
            };
            // A list has none while it is being sorted.
            match first {
                0 => &[],
                _ => std::slice::from_raw_parts(first as *const _, self.field(LENGTH)),
            }
        }
    }

    /// A dictionary's keys and values.
    pub fn entries(self) -> impl Iterator<Item = (Object, Object)> {
        let (mut at, mut key, mut value) = (0, None, None);
        let next = python().api.dict_next;
        std::iter::from_fn(move || {
            (next(self, &mut at, &mut key, &mut value) != 0).then(|| key.zip(value))?
        })
    }

    /// By its key's text, since a search by hash would need a string.
    pub fn entry(self, key: &str) -> Option<Object> {
        let is_it = |name: Object| name.characters().is_some_and(|it| it.eq(key.chars()));
        self.entries().find(|entry| is_it(entry.0)).map(|entry| entry.1)
    }

    /// The members of a set.
    pub fn members(self) -> impl Iterator<Item = Object> {
        let api = &python().api;
        let is_set = self.class().bases().any(|it| it == api.set_type || it == api.frozenset_type);
        let (mut at, mut member, mut hash) = (0, None, 0);
        std::iter::from_fn(move || {
            // SAFETY: It is a set.
            (is_set && unsafe { (api.set_next)(self, &mut at, &mut member, &mut hash) } > 0)
                .then_some(member)?
        })
    }

    /// `None` unless it is a string.
    pub fn characters(self) -> Option<impl Iterator<Item = char>> {
        if !self.class().has(flags::STRING) {
            return None;
        }
        let [ascii_header, header] = python().layout.string_headers;
        // SAFETY: It is a string. The bits say how wide its characters are, and where.
        let (width, first, length) = unsafe {
            let state: u32 = self.field(STRING_STATE);
            let first = match (state & 1 << 5 != 0, state & 1 << 6 != 0) {
                (true, true) => self.address() + ascii_header,
                (true, false) => self.address() + header,
                (false, _) => self.field(header),
            };
            ((state >> 2 & 7) as usize, first, if first == 0 { 0 } else { self.field(LENGTH) })
        };
        Some((0..length).map(move |at: usize| {
            // SAFETY: It has that many.
            let unit = unsafe {
                match width {
                    1 => read::<u8>(first + at).into(),
                    2 => read::<u16>(first + 2 * at).into(),
                    _ => read(first + 4 * at),
                }
            };
            char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)
        }))
    }

    /// The start of a string. As many characters as V8 keeps are enough for any name or path.
    pub fn text(self) -> Option<String> {
        Some(self.characters()?.take(1024).collect())
    }

    pub fn is_interned(self) -> bool {
        // SAFETY: It is a string.
        self.class().has(flags::STRING) && unsafe { self.field::<u32>(STRING_STATE) } & 3 != 0
    }

    pub fn bytes(self) -> Option<&'static [u8]> {
        let first = (self.address() + BYTES_CONTENT) as *const u8;
        // SAFETY: It is of that class.
        let content = || unsafe { std::slice::from_raw_parts(first, self.field(LENGTH)) };
        self.is(python().api.bytes_type).then(content)
    }

    /// `None` unless it is an integer that fits.
    pub fn integer(self) -> Option<i64> {
        let mut overflow = 0;
        // SAFETY: It is an integer, so no method of it is called.
        let read = || unsafe { (python().api.as_integer)(self, &mut overflow) };
        self.class().has(flags::INTEGER).then(read).filter(|_| overflow == 0)
    }

    pub fn float(self) -> Option<f64> {
        // SAFETY: It is of that class.
        self.is(python().api.float_type).then(|| unsafe { self.field(LENGTH) })
    }

    /// The dictionary of its attributes, if it has made one. Asking the interpreter would make it.
    pub fn dict(self) -> Option<Object> {
        const MANAGED: usize = 24;
        // SAFETY: A class with that flag keeps a dictionary in front of its objects or, in 3.12,
        // their values with the low bit set. For any other, the function only adds an offset.
        unsafe {
            let slot = match self.class().has(flags::MANAGED_DICT) && python().minor > 10 {
                true => self.address() - MANAGED,
                false => (python().api.dict_slot)(self),
            };
            let dict = if slot == 0 { 0 } else { read::<usize>(slot) };
            Self::at(dict).filter(|_| dict & 1 == 0).filter(|it| it.class().has(flags::DICT))
        }
    }
}
