//! JNI. No call leaves an exception pending.
//!
//! A member is looked up in the class of the object that it is used on, so the two always match.
//! That takes no room on the heap. `kind` is the member's descriptor.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::ptr::null;

use super::tables::jni;
use super::{Code, Handle, Local, NULL, Object, call};

const OBJECTS: &CStr = c"[Ljava/lang/Object;";

/// One thread's environment, for the length of a callback.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jni<'a>(pub(super) usize, pub(super) PhantomData<&'a *const ()>);

#[derive(Clone, Copy)]
pub struct Field(usize);

/// A method's name and descriptor.
type Name<'a> = (&'a CStr, &'a CStr);
pub type NativeCode = extern "C" fn(Jni, Object);

#[repr(C)]
struct Native(*const c_char, *const c_char, Code);

/// Classes.
impl<'a> Jni<'a> {
    /// Also initialises it.
    pub fn class(self, name: &CStr) -> Option<Local<'a>> {
        // SAFETY: It takes any name, and makes a reference.
        unsafe { self.made(call!(self, jni::FindClass, (name.as_ptr()) -> Handle)) }
    }

    /// In the boot loader.
    pub fn define(self, name: &CStr, file: &'static [u8]) -> Option<Local<'a>> {
        let (name, length) = (name.as_ptr(), file.len() as i32);
        // SAFETY: The file has that length, and the JVM parses it.
        unsafe {
            self.made(call!(self, jni::DefineClass, (name, NULL, file.as_ptr(), length) -> Handle))
        }
    }

    /// Gives a native method that takes and returns nothing its code.
    pub fn register(self, class: &CStr, name: &CStr, code: NativeCode) -> Option<()> {
        let class = self.class(class)?;
        let native = Native(name.as_ptr(), c"()V".as_ptr(), code as Code);
        // SAFETY: It is a class, and the code's type is that of the descriptor.
        let error = unsafe {
            call!(self, jni::RegisterNatives, (class.handle(), &raw const native, 1_i32) -> i32)
        };
        self.unless_thrown(()).filter(|()| error == 0)
    }

    pub fn is_instance(self, object: &Object, class: &CStr) -> bool {
        // SAFETY: The second is a class.
        self.class(class).is_some_and(|class| unsafe {
            call!(self, jni::IsInstanceOf, (object.handle(), class.handle()) -> u8) != 0
        })
    }

    /// An instance on which no constructor has run.
    pub fn allocate(self, class: &CStr) -> Option<Local<'a>> {
        let class = self.class(class)?;
        // SAFETY: It is a class, and the call makes a reference.
        unsafe { self.made(call!(self, jni::AllocObject, (class.handle()) -> Handle)) }
    }

    fn class_of(self, object: &Object) -> Option<Local<'a>> {
        // SAFETY: It takes any live reference, and makes one.
        unsafe { self.own(call!(self, jni::GetObjectClass, (object.handle()) -> Handle)) }
    }

    /// # Safety
    /// `slot` is one of the four that give a member's id, and `class` is a class.
    unsafe fn member(self, slot: usize, class: &Object, name: &CStr, kind: &CStr) -> Option<usize> {
        // SAFETY: The four have this type.
        self.unless_thrown(unsafe {
            call!(self, slot, (class.handle(), name.as_ptr(), kind.as_ptr()) -> usize)
        })
    }
}

/// Fields that hold objects.
impl<'a> Jni<'a> {
    pub fn field(self, class: &CStr, name: &CStr, kind: &CStr) -> Option<Field> {
        let class = self.class(class).filter(|_| is_object(kind.to_bytes()))?;
        // SAFETY: It is a class.
        unsafe { self.member(jni::GetFieldID, &class, name, kind) }.map(Field)
    }

    /// # Safety
    /// The object is an instance of the field's class.
    pub unsafe fn read(self, object: &Object, field: Field) -> Option<Local<'a>> {
        // SAFETY: `field` gives out only fields that hold objects.
        unsafe { self.own(call!(self, jni::GetObjectField, (object.handle(), field.0) -> Handle)) }
    }

    pub fn get(self, object: &Object, class: &CStr, name: &CStr, kind: &CStr) -> Option<Local<'a>> {
        let field = self.field(class, name, kind).filter(|_| self.is_instance(object, class))?;
        // SAFETY: It is an instance.
        unsafe { self.read(object, field) }
    }

    pub fn get_static(self, class: &CStr, name: &CStr, kind: &CStr) -> Option<Local<'a>> {
        let class = self.class(class).filter(|_| is_object(kind.to_bytes()))?;
        // SAFETY: The field is this class's, and holds an object.
        unsafe {
            let field = self.member(jni::GetStaticFieldID, &class, name, kind)?;
            self.own(call!(self, jni::GetStaticObjectField, (class.handle(), field) -> Handle))
        }
    }

    /// Puts a new `Object[]` in a field of that type, and returns it.
    pub fn set_array(self, object: &Object, name: &CStr, length: i32) -> Option<Local<'a>> {
        let (class, element) = (self.class_of(object)?, self.class(c"java/lang/Object")?);
        // SAFETY: Both are classes, and the field is the object's and has the array's type.
        unsafe {
            let field = self.member(jni::GetFieldID, &class, name, OBJECTS)?;
            let array =
                call!(self, jni::NewObjectArray, (length, element.handle(), NULL) -> Handle);
            let array = self.made(array)?;
            call!(self, jni::SetObjectField, (object.handle(), field, array.handle()) -> ());
            Some(array)
        }
    }
}

/// Methods. The safe ones take no arguments.
impl<'a> Jni<'a> {
    pub fn call_static(self, class: &CStr, name: &CStr, kind: &CStr) -> Option<Local<'a>> {
        let class = self.class(class).filter(|_| is_getter(kind))?;
        // SAFETY: The method is this class's, takes nothing and returns an object.
        unsafe {
            let method = self.member(jni::GetStaticMethodID, &class, name, kind)?;
            let slot = jni::CallStaticObjectMethodA;
            self.made(call!(self, slot, (class.handle(), method, null::<u64>()) -> Handle))
        }
    }

    pub fn ask_static(self, class: &CStr, name: &CStr) -> Option<bool> {
        let class = self.class(class)?;
        // SAFETY: The method is this class's, takes nothing and returns a boolean.
        unsafe {
            let method = self.member(jni::GetStaticMethodID, &class, name, c"()Z")?;
            let slot = jni::CallStaticBooleanMethodA;
            self.unless_thrown(
                call!(self, slot, (class.handle(), method, null::<u64>()) -> u8) != 0,
            )
        }
    }

    pub fn call(self, object: &Object, name: &CStr, kind: &CStr) -> Option<Local<'a>> {
        // SAFETY: It takes nothing, and returns an object.
        is_getter(kind).then(|| unsafe { self.call_with(object, (name, kind), &[]) })?
    }

    pub fn call_text(self, object: &Object, name: &CStr) -> Option<Vec<u8>> {
        let string = self.call(object, name, c"()Ljava/lang/String;")?;
        // SAFETY: The descriptor makes it a string.
        unsafe { self.text(&string) }
    }

    /// For a `long` that is not negative.
    pub fn call_count(self, object: &Object, name: &CStr) -> Option<u64> {
        // SAFETY: The descriptor agrees with the slot.
        let count: i64 = unsafe { self.invoke(jni::CallLongMethodA, object, (name, c"()J"), &[]) }?;
        count.try_into().ok()
    }

    /// # Safety
    /// The method returns an object. `values` are its arguments: handles, or 0 for null and false.
    pub unsafe fn call_with(self, on: &Object, method: Name, values: &[u64]) -> Option<Local<'a>> {
        // SAFETY: The contract is the same, and the call makes a reference.
        unsafe { self.own(self.invoke(jni::CallObjectMethodA, on, method, values)?) }
    }

    /// # Safety
    /// As for [`Jni::call_with`], but the method returns nothing.
    pub unsafe fn call_void(self, on: &Object, method: Name, values: &[u64]) -> Option<()> {
        // SAFETY: The contract is the same.
        unsafe { self.invoke(jni::CallVoidMethodA, on, method, values) }
    }

    /// # Safety
    /// `slot`, `values` and `T` agree with the method's descriptor.
    unsafe fn invoke<T>(self, slot: usize, on: &Object, method: Name, values: &[u64]) -> Option<T> {
        // SAFETY: The method is of the object's own class, and the caller vouches for the rest.
        unsafe {
            let method = self.member(jni::GetMethodID, &*self.class_of(on)?, method.0, method.1)?;
            self.unless_thrown(call!(self, slot, (on.handle(), method, values.as_ptr()) -> T))
        }
    }
}

/// Strings and arrays.
impl<'a> Jni<'a> {
    pub fn byte_array(self, length: i32) -> Option<Local<'a>> {
        // SAFETY: It throws for a bad length, and makes a reference.
        unsafe { self.made(call!(self, jni::NewByteArray, (length) -> Handle)) }
    }

    pub fn string(self, text: &CStr) -> Option<Local<'a>> {
        // SAFETY: The text ends in a zero, and the call makes a reference.
        unsafe { self.made(call!(self, jni::NewStringUTF, (text.as_ptr()) -> Handle)) }
    }

    /// In the JVM's modified UTF-8.
    ///
    /// # Safety
    /// It is a `String`.
    pub unsafe fn text(self, string: &Object) -> Option<Vec<u8>> {
        // SAFETY: The characters end in a zero, and are ours until they are released.
        unsafe {
            let string = string.handle();
            let chars =
                call!(self, jni::GetStringUTFChars, (string, null::<u8>()) -> *const c_char);
            self.unless_thrown(()).filter(|()| !chars.is_null())?;
            let text = CStr::from_ptr(chars).to_bytes().to_vec();
            call!(self, jni::ReleaseStringUTFChars, (string, chars) -> ());
            Some(text)
        }
    }

    pub fn element(self, array: &Object, index: i32) -> Option<Local<'a>> {
        // SAFETY: It is an array of objects, and the JVM checks the index.
        self.is_instance(array, OBJECTS).then(|| unsafe {
            self.made(call!(self, jni::GetObjectArrayElement, (array.handle(), index) -> Handle))
        })?
    }

    pub fn set_element(self, array: &Object, index: i32, value: &Object) -> Option<()> {
        // SAFETY: It is an array of objects, and the JVM checks the index and the value's class.
        self.is_instance(array, OBJECTS).then(|| unsafe {
            call!(self, jni::SetObjectArrayElement, (array.handle(), index, value.handle()) -> ());
        })?;
        self.unless_thrown(())
    }
}

/// Exceptions.
impl<'a> Jni<'a> {
    pub fn is_throwing(self) -> bool {
        // SAFETY: It may be called in any state.
        unsafe { call!(self, jni::ExceptionCheck, () -> u8) != 0 }
    }

    fn unless_thrown<T>(self, result: T) -> Option<T> {
        if self.is_throwing() {
            // SAFETY: It may be called in any state.
            unsafe { call!(self, jni::ExceptionClear, () -> ()) };
            return None;
        }
        Some(result)
    }

    /// # Safety
    /// As for `own`.
    unsafe fn made(self, handle: Handle) -> Option<Local<'a>> {
        // SAFETY: The contract is the same.
        unsafe { self.own(self.unless_thrown(handle)?) }
    }
}

fn is_object(kind: &[u8]) -> bool {
    matches!(kind, [b'L' | b'[', ..])
}

fn is_getter(kind: &CStr) -> bool {
    kind.to_bytes().strip_prefix(b"()").is_some_and(is_object)
}
