//! Node-API has no interrupts, so these come from the C++ interfaces of Node and V8. They are looked
//! up by name, so that the addon still loads into a Node that lacks one.

use std::ffi::c_void;
use std::ptr::null_mut;

use crate::loader::find;

pub type Pointer = *mut c_void;
pub type Hook = extern "C" fn(Pointer);
type Getter = unsafe extern "C" fn(Pointer) -> Pointer;
/// Room for an `AllowJavascriptExecutionScope`, which has three words at most.
type Scope = [usize; 8];

#[derive(Clone, Copy)]
pub struct Interrupts {
    isolate: Pointer,
    environment: Pointer,
    request: unsafe extern "C" fn(Pointer, Hook, Pointer),
    open_scope: unsafe extern "C" fn(*mut Scope, Pointer),
    close_scope: unsafe extern "C" fn(*mut Scope),
}

impl Interrupts {
    /// For a function that JavaScript has called.
    pub fn of_this_thread() -> Option<Self> {
        // SAFETY: The names spell out the types, and a `Local` is one pointer. JavaScript is calling,
        // so there is an isolate, a context and a scope for its handle.
        unsafe {
            let isolate = find::<extern "C" fn() -> Pointer>(c"_ZN2v87Isolate10GetCurrentEv")?();
            let context = find::<Getter>(c"_ZN2v87Isolate17GetCurrentContextEv")?(isolate);
            let of = find::<Getter>(c"_ZN4node21GetCurrentEnvironmentEN2v85LocalINS0_7ContextEEE")?;
            Some(Self {
                isolate,
                environment: Some(of(context)).filter(|found| !found.is_null())?,
                request: find(c"_ZN4node16RequestInterruptEPNS_11EnvironmentEPFvPvES2_")?,
                open_scope: find(c"_ZN2v87Isolate29AllowJavascriptExecutionScopeC1EPS0_")?,
                close_scope: find(c"_ZN2v87Isolate29AllowJavascriptExecutionScopeD1Ev")?,
            })
        }
    }

    /// # Safety
    /// Node has not finished cleaning that thread up. Any thread may call this.
    pub unsafe fn request(&self, hook: Hook) {
        // SAFETY: So the environment is valid.
        unsafe { (self.request)(self.environment, hook, null_mut()) }
    }

    /// V8 forbids JavaScript in an interrupt unless it is told otherwise, as the inspector tells it.
    ///
    /// # Safety
    /// This is the thread that is interrupted.
    pub unsafe fn allowing_scripts<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut scope = Scope::default();
        // SAFETY: The scope does not move between its construction and its destruction.
        unsafe {
            (self.open_scope)(&mut scope, self.isolate);
            let result = work();
            (self.close_scope)(&mut scope);
            result
        }
    }
}
