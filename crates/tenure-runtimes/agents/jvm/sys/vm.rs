//! The JVM itself, which gives out environments.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::sync::OnceLock;

use super::tables::vm;
use super::{Global, Handle, Jni, Jvmti, call};

const JNI_1_6: i32 = 0x1_0006;
const JVMTI_1_0: i32 = 0x3001_0000;

/// For freeing a global reference wherever it is dropped.
pub(super) static VM: OnceLock<Vm> = OnceLock::new();

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Vm(usize);

#[repr(C)]
struct Attachment(i32, *const c_char, Handle);

impl Vm {
    /// A new environment.
    pub fn jvmti(self) -> Option<Jvmti> {
        VM.get_or_init(|| self).env(JVMTI_1_0).map(Jvmti)
    }

    /// Runs `work` if this thread is one of the JVM's.
    pub fn with_jni<T>(self, work: impl FnOnce(Jni) -> T) -> Option<T> {
        Some(work(Jni(self.env(JNI_1_6)?, PhantomData)))
    }

    /// Runs `work` with this thread, which is not the JVM's, as one of its daemons.
    pub fn as_daemon(self, name: &CStr, group: Global, work: impl FnOnce(Jni)) {
        let (mut env, how) = (0_usize, Attachment(JNI_1_6, name.as_ptr(), group.handle()));
        // SAFETY: `how` has a name and a live reference, and `env` is there to be written.
        let attach = || unsafe {
            call!(self, vm::AttachCurrentThreadAsDaemon, (&raw mut env, &raw const how) -> i32)
        };
        if self.env(JNI_1_6).is_none().then(attach) == Some(0) {
            drop(group);
            work(Jni(env, PhantomData));
            // SAFETY: The thread was attached here, and its only `Jni` has ended with `work`.
            unsafe { call!(self, vm::DetachCurrentThread, () -> i32) };
        }
    }

    fn env(self, version: i32) -> Option<usize> {
        let mut env = 0_usize;
        // SAFETY: Any thread may ask, and `env` is there to be written.
        let error = unsafe { call!(self, vm::GetEnv, (&raw mut env, version) -> i32) };
        (error == 0).then_some(env)
    }
}
