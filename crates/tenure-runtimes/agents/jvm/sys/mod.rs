//! The C boundary: the few JNI and JVMTI calls that the agent makes. A failure is `None`.
//!
//! Types keep a reference from outliving its object, and a [`Jni`] on its own thread. A function is
//! `unsafe` where the JVM would trust its caller about a Java type or a callback's signature.

mod jni;
mod jvmti;
mod malloc;
mod references;
mod socket;
pub mod tables;
mod vm;

pub use jni::{Field, Jni, NativeCode};
pub use jvmti::{Jvmti, Method, Position};
pub use malloc::{agent_bytes, native_bytes};
pub use references::{Global, Handle, Local, NULL, Object, Weak};
pub use socket::peek;
pub use vm::Vm;

/// Any function, as the JVM takes it.
pub type Code = *const std::ffi::c_void;

/// Calls the function in a slot of an environment's table, which a test holds to the JDK's headers.
/// Each value is passed as the type that it has, so a literal needs a suffix. The `unsafe` block
/// around the call vouches for the types, and for what that function asks of the values.
macro_rules! call {
    ($env:expr, $slot:expr, ($($value:expr),*) -> $result:ty) => {{
        let table: *const unsafe extern "C" fn(usize $(, call!(type $value))*) -> $result =
            *($env.0 as *const _);
        (*table.add($slot))($env.0 $(, $value)*)
    }};
    (type $value:expr) => { _ };
}
use call;
