use crate::sys::{Jni, Object};
pub extern "C" fn class_loading() {}
pub extern "C" fn entered(_: Jni, _: Object) {}
pub extern "C" fn leaving(_: Jni, _: Object) {}
