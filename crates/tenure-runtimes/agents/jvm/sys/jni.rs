//! JNI. No call leaves an exception pending.

use std::ffi::{CStr, c_char};
use std::ptr::null;

use super::tables::{jni, vm};
use super::{Code, Field, Jvmti, Method, Object, Value, call};

const JNI_1_6: i32 = 0x1_0006;
const JVMTI_1_0: i32 = 0x3001_0000;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Vm(usize);

#[repr(C)]
struct Attachment(i32, *const c_char, Object);

#[repr(C)]
struct Native(*const c_char, *const c_char, Code);

impl Vm {
    /// A new environment.
    pub fn jvmti(self) -> Option<Jvmti> {
        let mut env = 0;
        let error = call!(self, vm::GetEnv, (&mut env => *mut usize, JVMTI_1_0 => i32) -> i32);
        (error == 0).then_some(Jvmti(env))
    }

    /// This thread's environment.
    pub fn jni(self) -> Option<Jni> {
        let mut env = 0;
        let error = call!(self, vm::GetEnv, (&mut env => *mut usize, JNI_1_6 => i32) -> i32);
        (error == 0).then_some(Jni(env))
    }

    /// Runs `work` with this thread as one of the JVM's daemons.
    pub fn as_daemon(self, name: &CStr, group: Object, work: impl FnOnce(Jni)) {
        let (mut env, how) = (0, Attachment(JNI_1_6, name.as_ptr(), group));
        let error = call!(self, vm::AttachCurrentThreadAsDaemon,
            (&mut env => *mut usize, &how => *const Attachment) -> i32);
        if error == 0 {
            work(Jni(env));
            call!(self, vm::DetachCurrentThread, () -> i32);
        }
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jni(usize);

/// References.
impl Jni {
    /// Runs `work`, and drops the local references that it made.
    pub fn scope<T>(self, work: impl FnOnce() -> Option<T>) -> Option<T> {
        // The most that a JVM allows. Nothing is set aside for it.
        let error = call!(self, jni::PushLocalFrame, (1 << 16 => i32) -> i32);
        self.unless_thrown(error).filter(|&error| error == 0)?;
        let result = work();
        call!(self, jni::PopLocalFrame, (Object::NULL => Object) -> Object);
        result
    }

    pub fn global(self, object: Object) -> Option<Object> {
        call!(self, jni::NewGlobalRef, (object => Object) -> Object).checked()
    }

    pub fn drop_global(self, object: Object) {
        call!(self, jni::DeleteGlobalRef, (object => Object) -> ());
    }

    pub fn weak(self, object: Object) -> Option<Object> {
        call!(self, jni::NewWeakGlobalRef, (object => Object) -> Object).checked()
    }

    pub fn drop_weak(self, object: Object) {
        call!(self, jni::DeleteWeakGlobalRef, (object => Object) -> ());
    }

    pub fn same(self, one: Object, other: Object) -> bool {
        call!(self, jni::IsSameObject, (one => Object, other => Object) -> u8) != 0
    }

    pub fn is_throwing(self) -> bool {
        call!(self, jni::ExceptionCheck, () -> u8) != 0
    }

    fn unless_thrown<T>(self, result: T) -> Option<T> {
        if self.is_throwing() {
            call!(self, jni::ExceptionClear, () -> ());
            return None;
        }
        Some(result)
    }

    fn made(self, object: Object) -> Option<Object> {
        self.unless_thrown(object)?.checked()
    }
}

/// Classes and their members.
impl Jni {
    /// Also initialises it.
    pub fn class(self, name: &CStr) -> Option<Object> {
        self.made(call!(self, jni::FindClass, (name.as_ptr() => *const c_char) -> Object))
    }

    /// In the boot loader.
    pub fn define(self, name: &CStr, file: &[u8]) -> Option<Object> {
        self.made(call!(self, jni::DefineClass, (name.as_ptr() => *const c_char,
            Object::NULL => Object, file.as_ptr() => *const u8, file.len() as i32 => i32) -> Object))
    }

    pub fn register(self, class: Object, name: &CStr, kind: &CStr, code: Code) -> Option<()> {
        let native = Native(name.as_ptr(), kind.as_ptr(), code);
        let error = call!(self, jni::RegisterNatives,
            (class => Object, &native => *const Native, 1 => i32) -> i32);
        self.unless_thrown(()).filter(|()| error == 0)
    }

    pub fn is_instance(self, object: Object, class: Object) -> bool {
        call!(self, jni::IsInstanceOf, (object => Object, class => Object) -> u8) != 0
    }

    fn member(self, slot: usize, class: Object, name: &CStr, kind: &CStr) -> Option<usize> {
        self.unless_thrown(call!(self, slot, (class => Object, name.as_ptr() => *const c_char,
            kind.as_ptr() => *const c_char) -> usize))
    }

    pub fn method(self, class: &CStr, name: &CStr, kind: &CStr) -> Option<Method> {
        self.member(jni::GetMethodID, self.class(class)?, name, kind).map(Method)
    }

    pub fn field(self, class: &CStr, name: &CStr, kind: &CStr) -> Option<Field> {
        self.member(jni::GetFieldID, self.class(class)?, name, kind).map(Field)
    }

    pub fn get(self, object: Object, field: Field) -> Option<Object> {
        call!(self, jni::GetObjectField, (object => Object, field => Field) -> Object).checked()
    }

    pub fn set(self, object: Object, field: Field, value: Object) {
        call!(self, jni::SetObjectField, (object => Object, field => Field, value => Object) -> ());
    }

    pub fn get_static(self, class: &CStr, name: &CStr, kind: &CStr) -> Option<Object> {
        let class = self.class(class)?;
        let field = self.member(jni::GetStaticFieldID, class, name, kind)?;
        call!(self, jni::GetStaticObjectField, (class => Object, field => usize) -> Object)
            .checked()
    }

    fn invoke<T>(self, slot: usize, on: Object, method: Method, values: &[Value]) -> Option<T> {
        self.unless_thrown(call!(self, slot,
            (on => Object, method => Method, values.as_ptr() => *const Value) -> T))
    }

    /// Calls a static method that takes nothing.
    pub fn call_static(self, class: &CStr, name: &CStr, kind: &CStr) -> Option<Object> {
        let class = self.class(class)?;
        let method = Method(self.member(jni::GetStaticMethodID, class, name, kind)?);
        self.invoke::<Object>(jni::CallStaticObjectMethodA, class, method, &[])?.checked()
    }

    pub fn call(self, object: Object, method: Method, values: &[Value]) -> Option<Object> {
        self.invoke::<Object>(jni::CallObjectMethodA, object, method, values)?.checked()
    }

    pub fn call_void(self, object: Object, method: Method, values: &[Value]) -> Option<()> {
        self.invoke(jni::CallVoidMethodA, object, method, values)
    }

    /// Calls a method that takes nothing, and gives a `long` that is not negative.
    pub fn call_count(self, object: Object, method: Method) -> Option<u64> {
        self.invoke::<i64>(jni::CallLongMethodA, object, method, &[])?.try_into().ok()
    }
}

/// Objects.
impl Jni {
    /// An instance on which no constructor has run.
    pub fn blank(self, class: Object) -> Option<Object> {
        self.made(call!(self, jni::AllocObject, (class => Object) -> Object))
    }

    pub fn byte_array(self, length: i32) -> Option<Object> {
        self.made(call!(self, jni::NewByteArray, (length => i32) -> Object))
    }

    pub fn array(self, elements: &[Object]) -> Option<Object> {
        let class = self.class(c"java/lang/Object")?;
        let array = self.made(call!(self, jni::NewObjectArray,
            (elements.len() as i32 => i32, class => Object, Object::NULL => Object) -> Object))?;
        (0..).zip(elements).try_for_each(|(at, &value)| self.set_element(array, at, value))?;
        Some(array)
    }

    pub fn string(self, text: &CStr) -> Option<Object> {
        self.made(call!(self, jni::NewStringUTF, (text.as_ptr() => *const c_char) -> Object))
    }

    /// In the JVM's modified UTF-8.
    pub fn text(self, string: Object) -> Option<Vec<u8>> {
        let chars = call!(self, jni::GetStringUTFChars,
            (string => Object, null() => *const u8) -> *const c_char);
        self.unless_thrown(()).filter(|()| !chars.is_null())?;
        // SAFETY: It ends in a zero, and is ours until it is released.
        let text = unsafe { CStr::from_ptr(chars) }.to_bytes().to_vec();
        call!(self, jni::ReleaseStringUTFChars, (string => Object, chars => *const c_char) -> ());
        Some(text)
    }

    pub fn element(self, array: Object, index: i32) -> Option<Object> {
        self.made(
            call!(self, jni::GetObjectArrayElement, (array => Object, index => i32) -> Object),
        )
    }

    pub fn elements(self, array: Object) -> impl Iterator<Item = Object> {
        let length = call!(self, jni::GetArrayLength, (array => Object) -> i32);
        (0..length).filter_map(move |index| self.element(array, index))
    }

    pub fn set_element(self, array: Object, index: i32, value: Object) -> Option<()> {
        call!(self, jni::SetObjectArrayElement,
            (array => Object, index => i32, value => Object) -> ());
        self.unless_thrown(())
    }
}
