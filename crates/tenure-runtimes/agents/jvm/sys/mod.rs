//! The C boundary: the few JNI and JVMTI calls that the agent makes.
//!
//! Callers owe what those interfaces ask: a handle is used only while it is valid, a [`Jni`] only on
//! its own thread, and a method only with the arguments of its signature. A failure is `None`.

mod jni;
mod jvmti;
mod malloc;
pub mod tables;

use std::ffi::c_void;

pub use jni::{Jni, Vm};
pub use jvmti::{Jvmti, Position};
pub use malloc::native_bytes;

/// A reference to a Java object.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Object(usize);

impl Object {
    pub const NULL: Self = Self(0);

    pub fn checked(self) -> Option<Self> {
        (self != Self::NULL).then_some(self)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Method(usize);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Field(usize);

/// An argument of a Java method. Zero is `null` and `false`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Value(u64);

impl From<Object> for Value {
    fn from(object: Object) -> Self {
        Self(object.0 as u64)
    }
}

/// Any function, as the JVM takes it.
pub type Code = *const c_void;

/// Calls the function in a slot of an environment's table.
macro_rules! call {
    ($env:expr, $slot:expr, ($($value:expr => $type:ty),*) -> $result:ty) => {{
        let (env, slot): (usize, usize) = ($env.0, $slot);
        // SAFETY: An environment points to a pointer to its table, a test holds the slots to the
        // JDK's headers, and the types are those that the headers give.
        let function = unsafe {
            *(*(env as *const *const extern "C" fn(usize $(, $type)*) -> $result)).add(slot)
        };
        function(env $(, $value)*)
    }};
}
use call;
