//! JVMTI. What the JVM allocates for an answer is copied and given back at once.
//!
//! Unlike JNI, it fails if a reference or an id is of the wrong kind.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use super::tables::{jni, jvmti};
use super::{Code, Handle, Jni, Local, NULL, Object, call};

const FIRST_EVENT: usize = 50;
const EVENTS: usize = 37;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jvmti(pub(super) usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Method(usize);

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
struct ThreadInfo(*mut c_char, i32, u8, Handle, Handle);

/// Where the JVM puts a text that it has allocated.
type TextOut = *mut *mut c_char;
const NO_TEXT: TextOut = null_mut();

fn ok(error: i32) -> Option<()> {
    (error == 0).then_some(())
}

/// Setting up.
impl Jvmti {
    /// 1 before Java 9.
    pub fn java_version(self) -> u32 {
        let mut version = 0_u32;
        // SAFETY: It writes one number.
        unsafe { call!(self, jvmti::GetVersionNumber, (&raw mut version) -> i32) };
        version >> 16 & 0xfff
    }

    pub fn property(self, name: &CStr) -> Option<Vec<u8>> {
        // SAFETY: It takes any name, and allocates a text.
        unsafe {
            self.text(|value| call!(self, jvmti::GetSystemProperty, (name.as_ptr(), value) -> i32))
        }
    }

    pub fn set_capability(self, capability: usize, wanted: bool) -> Option<()> {
        let slot = if wanted { jvmti::AddCapabilities } else { jvmti::RelinquishCapabilities };
        // SAFETY: Both read 128 bits.
        ok(unsafe { call!(self, slot, (&(1_u128 << capability)) -> i32) })
    }

    /// # Safety
    /// Each function has the signature that the JVM gives its event.
    pub unsafe fn set_callbacks(self, callbacks: &[(usize, Code)]) -> Option<()> {
        let table: [Code; EVENTS] = std::array::from_fn(|event| {
            callbacks.iter().find(|callback| callback.0 == event).map_or(null(), |found| found.1)
        });
        let size = size_of_val(&table) as i32;
        // SAFETY: It copies a table of that size.
        ok(unsafe { call!(self, jvmti::SetEventCallbacks, (table.as_ptr(), size) -> i32) })
    }

    pub fn set_event(self, event: usize, wanted: bool) -> Option<()> {
        // SAFETY: It takes any event, and null for all threads. It is variadic, so no `call!`.
        ok(unsafe {
            let table =
                *(self.0 as *const *const unsafe extern "C" fn(_, i32, i32, Handle, ...) -> i32);
            let set = *table.add(jvmti::SetEventNotificationMode);
            set(self.0, wanted.into(), (FIRST_EVENT + event) as i32, 0)
        })
    }

    pub fn set_sampling_interval(self, bytes: i32) -> Option<()> {
        // SAFETY: It takes any number.
        ok(unsafe { call!(self, jvmti::SetHeapSamplingInterval, (bytes) -> i32) })
    }
}

/// Threads and code.
impl Jvmti {
    pub fn top_thread_group(self, jni: Jni) -> Option<Local> {
        // SAFETY: It is such a list.
        unsafe { self.list(jni, jvmti::GetTopThreadGroups) }?.into_iter().next()
    }

    pub fn threads(self, jni: Jni) -> Option<Vec<Local>> {
        // SAFETY: It is such a list.
        unsafe { self.list(jni, jvmti::GetAllThreads) }
    }

    /// Its name, and whether it is a daemon. `None` is this thread.
    pub fn thread(self, jni: Jni, thread: Option<&Object>) -> Option<(Vec<u8>, bool)> {
        let thread = thread.map_or(NULL, Object::handle);
        let mut info = ThreadInfo(null_mut(), 0, 0, 0, 0);
        // SAFETY: It fills `info` in, with a text and two new references.
        unsafe {
            ok(call!(self, jvmti::GetThreadInfo, (thread, &raw mut info) -> i32))?;
            drop((jni.own(info.3), jni.own(info.4)));
            Some((self.take_text(info.0)?, info.2 != 0))
        }
    }

    /// This thread's, innermost first, as far as `room` goes.
    pub fn stack(self, room: &mut [MaybeUninit<Position>]) -> &mut [Position] {
        let (start, depth) = (room.as_mut_ptr().cast::<Position>(), room.len() as i32);
        let (slot, mut count) = (jvmti::GetStackTrace, 0_i32);
        // SAFETY: The JVM fills in `count` of them, and no more than there is room for.
        unsafe {
            let error = call!(self, slot, (NULL, 0_i32, depth, start, &raw mut count) -> i32);
            std::slice::from_raw_parts_mut(start, ok(error).map_or(0, |()| count as usize))
        }
    }

    pub fn class_of(self, jni: Jni, method: Method) -> Option<Local> {
        let mut class = NULL;
        // SAFETY: It writes one new reference.
        unsafe {
            ok(call!(self, jvmti::GetMethodDeclaringClass, (method, &raw mut class) -> i32))?;
            jni.own(class)
        }
    }

    pub fn method_name(self, method: Method) -> Option<Vec<u8>> {
        let slot = jvmti::GetMethodName;
        // SAFETY: It allocates a text, and skips the answers that have null.
        unsafe { self.text(|name| call!(self, slot, (method, name, NO_TEXT, NO_TEXT) -> i32)) }
    }

    pub fn lines(self, method: Method) -> Option<Vec<Line>> {
        let (slot, mut count, mut lines) = (jvmti::GetLineNumberTable, 0_i32, null_mut::<Line>());
        // SAFETY: It allocates `count` lines.
        unsafe {
            ok(call!(self, slot, (method, &raw mut count, &raw mut lines) -> i32))?;
            self.take(lines, count as usize)
        }
    }

    pub fn signature(self, class: &Object) -> Option<Vec<u8>> {
        let slot = jvmti::GetClassSignature;
        // SAFETY: It allocates a text, and skips the answer that has null.
        unsafe { self.text(|name| call!(self, slot, (class.handle(), name, NO_TEXT) -> i32)) }
    }

    pub fn source_file(self, class: &Object) -> Option<Vec<u8>> {
        // SAFETY: It allocates a text.
        unsafe {
            self.text(|name| call!(self, jvmti::GetSourceFileName, (class.handle(), name) -> i32))
        }
    }
}

/// The heap.
impl Jvmti {
    pub fn classes(self, jni: Jni) -> Option<Vec<Local>> {
        // SAFETY: It is such a list.
        unsafe { self.list(jni, jvmti::GetLoadedClasses) }
    }

    pub fn set_tag(self, object: &Object, tag: usize) -> Option<()> {
        // SAFETY: It takes any live reference and any tag.
        ok(unsafe { call!(self, jvmti::SetTag, (object.handle(), tag as i64) -> i32) })
    }

    pub fn collect(self) -> Option<()> {
        // SAFETY: It asks nothing of its caller.
        ok(unsafe { call!(self, jvmti::ForceGarbageCollection, () -> i32) })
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
        let (callbacks, visit) = (callbacks.as_ptr(), &raw mut visit);
        // SAFETY: `each` has the first callback's signature, and is done with `visit` on return.
        ok(unsafe {
            call!(self, jvmti::IterateThroughHeap, (0_i32, NULL, callbacks, visit) -> i32)
        })
    }
}

/// The JVM's memory.
impl Jvmti {
    /// A copy that the JVM will free.
    pub fn give(self, bytes: &[u8]) -> Option<*mut u8> {
        let mut copy = null_mut::<u8>();
        // SAFETY: The copy is new, and that long.
        unsafe {
            ok(call!(self, jvmti::Allocate, (bytes.len() as i64, &raw mut copy) -> i32))?;
            copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        Some(copy)
    }

    /// # Safety
    /// The function in `slot` gives a count, and a list of new references.
    unsafe fn list(self, env: Jni, slot: usize) -> Option<Vec<Local>> {
        let (mut count, mut items) = (0_i32, null_mut::<Handle>());
        // SAFETY: The contract is the same, and any capacity may be asked for.
        unsafe {
            // Otherwise `-Xcheck:jni` warns. This is the most allowed, and none is set aside.
            call!(env, jni::EnsureLocalCapacity, (1_i32 << 16) -> i32);
            ok(call!(self, slot, (&raw mut count, &raw mut items) -> i32))?;
            Some(self.take(items, count as usize)?.into_iter().filter_map(|h| env.own(h)).collect())
        }
    }

    /// # Safety
    /// `ask` has the JVM allocate a text, and returns its error.
    unsafe fn text(self, ask: impl FnOnce(TextOut) -> i32) -> Option<Vec<u8>> {
        let mut text = null_mut();
        // SAFETY: The contract is the same.
        ok(ask(&mut text)).and_then(|()| unsafe { self.take_text(text) })
    }

    /// # Safety
    /// As for `take`.
    unsafe fn take_text(self, text: *mut c_char) -> Option<Vec<u8>> {
        // SAFETY: The JVM's texts end in a zero.
        let take = || unsafe { self.take(text.cast(), CStr::from_ptr(text).count_bytes()) };
        (!text.is_null()).then(take)?
    }

    /// # Safety
    /// `items` is null, or the JVM has just allocated it and filled in that many.
    unsafe fn take<T: Copy>(self, items: *mut T, count: usize) -> Option<Vec<T>> {
        // SAFETY: They are copied before they are freed.
        (!items.is_null()).then(|| unsafe {
            let copy = std::slice::from_raw_parts(items, count).to_vec();
            call!(self, jvmti::Deallocate, (items) -> i32);
            copy
        })
    }
}
