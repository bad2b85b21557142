//! What C passes in, turned into Rust.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};

use tenure_recorder::Handle;

/// Names an object from its birth until it is freed. It survives moves, and is then reused.
pub type TenureHandle = u32;
/// Names a class.
pub type TenureClass = u32;
/// Names a line of a function.
pub type TenureFrame = u32;
/// Names a call stack.
pub type TenureStack = u32;

/// No object: a null reference, or the answer of a call that failed.
pub const TENURE_NO_HANDLE: TenureHandle = 0xFFFF_FFFF;
/// The stack with no frames, from which all others grow.
pub const TENURE_EMPTY_STACK: TenureStack = 0;

/// What a failed call returns for a class or a frame. The recorder knows none by this number.
pub(crate) const UNKNOWN: u32 = u32::MAX;

pub(crate) fn optional(handle: TenureHandle) -> Option<Handle> {
    (handle != TENURE_NO_HANDLE).then(|| Handle::from_bits(handle))
}

/// `text` must be null, or end in a zero byte and outlast the result.
pub(crate) unsafe fn text<'a>(text: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: it is not null, and the caller promises the rest.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy())
}

/// `None` if items are missing. `items` must be null, or hold `count` and outlast the result.
pub(crate) unsafe fn array<'a, T>(items: *const T, count: usize) -> Option<&'a [T]> {
    if items.is_null() {
        return (count == 0).then_some(&[]);
    }
    // SAFETY: it is not null, and the caller promises the rest.
    Some(unsafe { std::slice::from_raw_parts(items, count) })
}
