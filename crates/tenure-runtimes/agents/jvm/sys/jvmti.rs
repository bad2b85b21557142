//! JVMTI. What the JVM allocates for an answer is copied and given back at once.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use super::tables::jvmti;
use super::{Code, Method, Object, call};

const FIRST_EVENT: usize = 50;
const EVENTS: usize = 37;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jvmti(pub(super) usize);

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Position {
    pub method: Method,
    /// In the bytecode. A native method has -1.
    pub offset: i64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Line {
    pub offset: i64,
    pub number: i32,
}

#[repr(C)]
struct ThreadInfo(*mut c_char, i32, u8, Object, Object);

fn ok(error: i32) -> Option<()> {
    (error == 0).then_some(())
}

/// Setting up.
impl Jvmti {
    /// 1 before Java 9.
    pub fn java_version(self) -> u32 {
        let mut version = 0;
        call!(self, jvmti::GetVersionNumber, (&mut version => *mut u32) -> i32);
        version >> 16 & 0xfff
    }

    pub fn property(self, name: &CStr) -> Option<Vec<u8>> {
        let mut value = null_mut();
        ok(call!(self, jvmti::GetSystemProperty,
            (name.as_ptr() => *const c_char, &mut value => *mut *mut c_char) -> i32))?;
        self.take_text(value)
    }

    pub fn set_capability(self, capability: usize, wanted: bool) -> Option<()> {
        let slot = if wanted { jvmti::AddCapabilities } else { jvmti::RelinquishCapabilities };
        let bits = 1u128 << capability;
        ok(call!(self, slot, (&bits => *const u128) -> i32))
    }

    pub fn set_callbacks(self, callbacks: &[(usize, Code)]) -> Option<()> {
        let table: [Code; EVENTS] = std::array::from_fn(|event| {
            callbacks.iter().find(|callback| callback.0 == event).map_or(null(), |found| found.1)
        });
        ok(call!(self, jvmti::SetEventCallbacks,
            (table.as_ptr() => *const Code, size_of_val(&table) as i32 => i32) -> i32))
    }

    pub fn set_event(self, event: usize, wanted: bool) -> Option<()> {
        // SAFETY: As for `call!`. This function alone is variadic.
        ok(unsafe {
            let table = *(self.0 as *const *const unsafe extern "C" fn(_, i32, i32, _, ...) -> i32);
            let set = *table.add(jvmti::SetEventNotificationMode);
            set(self.0, wanted.into(), (FIRST_EVENT + event) as i32, Object::NULL)
        })
    }

    pub fn set_sampling_interval(self, bytes: i32) -> Option<()> {
        ok(call!(self, jvmti::SetHeapSamplingInterval, (bytes => i32) -> i32))
    }
}

/// Threads and code.
impl Jvmti {
    pub fn top_thread_group(self) -> Option<Object> {
        self.list(jvmti::GetTopThreadGroups)?.first().copied()
    }

    pub fn threads(self) -> Option<Vec<Object>> {
        self.list(jvmti::GetAllThreads)
    }

    /// Its name, and whether it is a daemon. Null is this thread.
    pub fn thread(self, thread: Object) -> Option<(Vec<u8>, bool)> {
        let mut info = ThreadInfo(null_mut(), 0, 0, Object::NULL, Object::NULL);
        ok(call!(self, jvmti::GetThreadInfo,
            (thread => Object, &mut info => *mut ThreadInfo) -> i32))?;
        Some((self.take_text(info.0)?, info.2 != 0))
    }

    /// This thread's, innermost first, as far as `room` goes.
    pub fn stack(self, room: &mut [MaybeUninit<Position>]) -> &mut [Position] {
        let (start, mut count) = (room.as_mut_ptr().cast(), 0);
        let error = call!(self, jvmti::GetStackTrace, (Object::NULL => Object, 0 => i32,
            room.len() as i32 => i32, start => *mut Position, &mut count => *mut i32) -> i32);
        // SAFETY: The JVM has filled in that many.
        unsafe { std::slice::from_raw_parts_mut(start, ok(error).map_or(0, |()| count as usize)) }
    }

    pub fn class_of(self, method: Method) -> Option<Object> {
        let mut class = Object::NULL;
        ok(call!(self, jvmti::GetMethodDeclaringClass,
            (method => Method, &mut class => *mut Object) -> i32))?;
        class.checked()
    }

    pub fn method_name(self, method: Method) -> Option<Vec<u8>> {
        let mut name = null_mut();
        ok(call!(self, jvmti::GetMethodName, (method => Method, &mut name => *mut *mut c_char,
            null() => *const c_void, null() => *const c_void) -> i32))?;
        self.take_text(name)
    }

    pub fn lines(self, method: Method) -> Option<Vec<Line>> {
        let (mut count, mut lines) = (0, null_mut());
        ok(call!(self, jvmti::GetLineNumberTable,
            (method => Method, &mut count => *mut i32, &mut lines => *mut *mut Line) -> i32))?;
        self.take(lines, count as usize)
    }

    pub fn signature(self, class: Object) -> Option<Vec<u8>> {
        let mut name = null_mut();
        ok(call!(self, jvmti::GetClassSignature,
            (class => Object, &mut name => *mut *mut c_char, null() => *const c_void) -> i32))?;
        self.take_text(name)
    }

    pub fn source_file(self, class: Object) -> Option<Vec<u8>> {
        let mut name = null_mut();
        ok(call!(self, jvmti::GetSourceFileName,
            (class => Object, &mut name => *mut *mut c_char) -> i32))?;
        self.take_text(name)
    }
}

/// The heap.
impl Jvmti {
    pub fn classes(self) -> Option<Vec<Object>> {
        self.list(jvmti::GetLoadedClasses)
    }

    pub fn set_tag(self, object: Object, tag: usize) -> Option<()> {
        ok(call!(self, jvmti::SetTag, (object => Object, tag as i64 => i64) -> i32))
    }

    pub fn collect(self) -> Option<()> {
        ok(call!(self, jvmti::ForceGarbageCollection, () -> i32))
    }

    /// Gives `visit` the tag of each object's class, the object's own, and its size.
    pub fn walk<F: FnMut(usize, usize, u64) + Send>(self, mut visit: F) -> Option<()> {
        extern "C" fn each<F: FnMut(usize, usize, u64)>(
            class: i64,
            bytes: i64,
            tag: &i64,
            _length: i32,
            visit: &mut F,
        ) -> i32 {
            visit(class as usize, *tag as usize, bytes as u64);
            0
        }
        let mut callbacks: [Code; 16] = [null(); 16];
        callbacks[0] = each::<F> as Code;
        ok(call!(self, jvmti::IterateThroughHeap, (0 => i32, Object::NULL => Object,
            callbacks.as_ptr() => *const Code, &mut visit => *mut F) -> i32))
    }
}

/// The JVM's memory.
impl Jvmti {
    /// A copy that the JVM will free.
    pub fn give(self, bytes: &[u8]) -> Option<*mut u8> {
        let mut copy = null_mut();
        ok(call!(self, jvmti::Allocate,
            (bytes.len() as i64 => i64, &mut copy => *mut *mut u8) -> i32))?;
        // SAFETY: It is new, and that long.
        unsafe { copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Some(copy)
    }

    fn list(self, slot: usize) -> Option<Vec<Object>> {
        let (mut count, mut items) = (0, null_mut());
        ok(call!(self, slot, (&mut count => *mut i32, &mut items => *mut *mut Object) -> i32))?;
        self.take(items, count as usize)
    }

    fn take_text(self, text: *mut c_char) -> Option<Vec<u8>> {
        // SAFETY: The JVM's texts end in a zero.
        let length = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.count_bytes())?;
        self.take(text.cast(), length)
    }

    fn take<T: Copy>(self, items: *mut T, count: usize) -> Option<Vec<T>> {
        // SAFETY: The JVM has just allocated and filled in that many.
        let copy = (!items.is_null()).then(|| unsafe { std::slice::from_raw_parts(items, count) });
        let copy = copy?.to_vec();
        call!(self, jvmti::Deallocate, (items => *mut T) -> i32);
        Some(copy)
    }
}
