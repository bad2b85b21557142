//! References to Java objects. Each kind owns its handle, and dropping it is the only way to free
//! that. Calls borrow an [`Object`], which cannot be copied out of its owner.

use std::marker::PhantomData;
use std::ops::Deref;

use super::tables::jni;
use super::vm::VM;
use super::{Jni, call};

/// A `jobject` as C has it.
pub type Handle = usize;
pub const NULL: Handle = 0;

/// A live reference that is not null. The JVM lends a callback its arguments as these.
#[repr(transparent)]
pub struct Object<'a>(Handle, PhantomData<Jni<'a>>);

/// For one thread, until the callback that made it returns.
pub struct Local<'a>(Object<'a>, Jni<'a>);

pub struct Global(Object<'static>);

/// It cannot be borrowed, since its object may be gone.
pub struct Weak(Handle);

// SAFETY: A global reference is valid on every thread.
unsafe impl Send for Global {}
// SAFETY: It never changes.
unsafe impl Sync for Global {}

impl Object<'_> {
    pub fn handle(&self) -> Handle {
        self.0
    }
}

impl Weak {
    /// Where its object is, which is also its id in a dump, or 0 if it is gone. JNI has no call for this.
    pub fn address(&self) -> Option<u64> {
        let slot = (self.0 % align_of::<usize>() == 1).then(|| (self.0 - 1) as *const usize)?;
        // SAFETY: In HotSpot, the handle is one more than the address of a slot that lasts until the
        // reference is deleted (`jniHandles.inline.hpp`). A collector may be writing it, in one store.
        Some(unsafe { slot.read_volatile() } as u64)
    }
}

impl<'a> Jni<'a> {
    /// # Safety
    /// `handle` is null, or a local reference that this thread has just been given.
    pub(super) unsafe fn own(self, handle: Handle) -> Option<Local<'a>> {
        (handle != 0).then(|| Local(Object(handle, PhantomData), self))
    }

    pub fn global(self, object: &Object) -> Option<Global> {
        // SAFETY: It takes any live reference.
        let handle = unsafe { call!(self, jni::NewGlobalRef, (object.0) -> Handle) };
        (handle != 0).then(|| Global(Object(handle, PhantomData)))
    }

    pub fn weak(self, object: &Object) -> Option<Weak> {
        // SAFETY: It takes any live reference.
        let handle = unsafe { call!(self, jni::NewWeakGlobalRef, (object.0) -> Handle) };
        (handle != 0).then(|| Weak(handle))
    }

    pub fn is_cleared(self, weak: &Weak) -> bool {
        // SAFETY: It takes a weak reference in either state, and null.
        unsafe { call!(self, jni::IsSameObject, (weak.0, NULL) -> u8) != 0 }
    }
}

impl<'a> Deref for Local<'a> {
    type Target = Object<'a>;

    fn deref(&self) -> &Object<'a> {
        &self.0
    }
}

impl Deref for Global {
    type Target = Object<'static>;

    fn deref(&self) -> &Object<'static> {
        &self.0
    }
}

impl Drop for Local<'_> {
    fn drop(&mut self) {
        // SAFETY: This is its only owner, on the thread that made it.
        unsafe { call!(self.1, jni::DeleteLocalRef, (self.handle()) -> ()) }
    }
}

impl Drop for Global {
    fn drop(&mut self) {
        // SAFETY: This is its only owner.
        with_jni(|env| unsafe { call!(env, jni::DeleteGlobalRef, (self.0.0) -> ()) });
    }
}

impl Drop for Weak {
    fn drop(&mut self) {
        // SAFETY: This is its only owner.
        with_jni(|env| unsafe { call!(env, jni::DeleteWeakGlobalRef, (self.0) -> ()) });
    }
}

/// A thread that is not the JVM's can free nothing, and leaks the reference.
fn with_jni(free: impl FnOnce(Jni)) {
    VM.get().and_then(|vm| vm.with_jni(free));
}
