//! The few calls of Node-API that we use. Node's executable provides them.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io;
use std::ptr::{from_ref, null, null_mut};

pub const OK: c_int = 0;
const MAX_ARGUMENTS: usize = 4;

/// Only Node makes one, and it lasts for the call that it was given to.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(*mut c_void);

/// Likewise. Null is `undefined` as a result, and an error as an argument.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Value(*mut c_void);

pub const NONE: Value = Value(null_mut());

/// An error is thrown.
pub type Outcome = io::Result<Value>;
pub type Function = fn(&Call) -> Outcome;
type Callback = unsafe extern "C" fn(Env, *mut c_void) -> Value;

unsafe extern "C" {
    fn napi_create_function(
        env: Env,
        name: *const c_char,
        length: usize,
        callback: Callback,
        data: *const c_void,
        made: &mut Value,
    ) -> c_int;
    fn napi_get_cb_info(
        env: Env,
        info: *mut c_void,
        count: &mut usize,
        arguments: *mut Value,
        this: &mut Value,
        data: &mut *const c_void,
    ) -> c_int;
    pub fn napi_call_function(
        env: Env,
        this: Value,
        function: Value,
        count: usize,
        arguments: *const Value,
        result: &mut Value,
    ) -> c_int;
    fn napi_get_value_string_utf8(
        env: Env,
        value: Value,
        buffer: *mut u8,
        size: usize,
        length: &mut usize,
    ) -> c_int;
    fn napi_create_string_utf8(env: Env, text: *const u8, length: usize, made: &mut Value)
    -> c_int;
    fn napi_set_named_property(env: Env, object: Value, name: *const c_char, value: Value)
    -> c_int;
    fn napi_throw_error(env: Env, code: *const c_char, message: *const c_char) -> c_int;
    safe fn napi_get_value_uint32(env: Env, value: Value, number: &mut u32) -> c_int;
    safe fn napi_create_int32(env: Env, number: i32, made: &mut Value) -> c_int;
    safe fn napi_get_boolean(env: Env, truth: bool, made: &mut Value) -> c_int;
}

impl Env {
    pub fn export(self, exports: Value, name: &CStr, function: &'static Function) {
        let (mut made, length, data) = (NONE, name.count_bytes(), from_ref(function).cast());
        // SAFETY: The name ends in a zero, and `dispatch` gets the data that it expects.
        unsafe {
            napi_create_function(self, name.as_ptr(), length, dispatch, data, &mut made);
            napi_set_named_property(self, exports, name.as_ptr(), made);
        }
    }

    pub fn boolean(self, truth: bool) -> Value {
        let mut made = NONE;
        napi_get_boolean(self, truth, &mut made);
        made
    }

    pub fn number(self, number: i32) -> Value {
        let mut made = NONE;
        napi_create_int32(self, number, &mut made);
        made
    }

    pub fn text(self, text: &str) -> Value {
        let mut made = NONE;
        // SAFETY: The text has that length.
        unsafe { napi_create_string_utf8(self, text.as_ptr(), text.len(), &mut made) };
        made
    }
}

/// A call from JavaScript.
pub struct Call {
    pub env: Env,
    this: Value,
    arguments: [Value; MAX_ARGUMENTS],
}

impl Call {
    pub fn argument(&self, at: usize) -> Value {
        self.arguments.get(at).copied().unwrap_or(NONE)
    }

    pub fn number(&self, at: usize) -> io::Result<u32> {
        let mut number = 0;
        check(napi_get_value_uint32(self.env, self.argument(at), &mut number))?;
        Ok(number)
    }

    pub fn text(&self, at: usize) -> io::Result<String> {
        let (env, value, mut length) = (self.env, self.argument(at), 0);
        // SAFETY: With no buffer, it only gives the length.
        check(unsafe { napi_get_value_string_utf8(env, value, null_mut(), 0, &mut length) })?;
        let mut bytes = vec![0; length + 1];
        // SAFETY: The buffer has that size.
        check(unsafe {
            napi_get_value_string_utf8(env, value, bytes.as_mut_ptr(), bytes.len(), &mut length)
        })?;
        bytes.truncate(length);
        String::from_utf8(bytes).map_err(io::Error::other)
    }

    /// Calls an argument, and ignores how that ends.
    pub fn invoke(&self, at: usize) {
        let mut result = NONE;
        // SAFETY: There are no arguments to read.
        unsafe {
            napi_call_function(self.env, self.this, self.argument(at), 0, null(), &mut result)
        };
    }
}

fn check(status: c_int) -> io::Result<()> {
    (status == OK).then_some(()).ok_or_else(|| io::ErrorKind::InvalidInput.into())
}

unsafe extern "C" fn dispatch(env: Env, info: *mut c_void) -> Value {
    let mut call = Call { env, this: NONE, arguments: [NONE; MAX_ARGUMENTS] };
    let (mut count, mut function) = (MAX_ARGUMENTS, null());
    // SAFETY: There is room for `count` arguments, and `export` gave a function as the data.
    let function = unsafe {
        let arguments = call.arguments.as_mut_ptr();
        napi_get_cb_info(env, info, &mut count, arguments, &mut call.this, &mut function);
        function.cast::<Function>().as_ref()
    };
    function.map_or(Ok(NONE), |function| function(&call)).unwrap_or_else(|error| {
        let message = CString::new(error.to_string()).unwrap_or_default();
        // SAFETY: The message ends in a zero, and the code may be null.
        unsafe { napi_throw_error(env, null(), message.as_ptr()) };
        NONE
    })
}
