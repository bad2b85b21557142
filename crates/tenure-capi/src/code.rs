//! Classes, frames and stacks.

use std::ffi::c_char;

use tenure_recorder::{Class, Frame, FrameId, Origin, StackId};

use crate::arguments::*;
use crate::guard::{TenureRecorder, checked, with};

/// The user's own code.
pub const TENURE_ORIGIN_USER: u32 = 0;
/// An installed package.
pub const TENURE_ORIGIN_LIBRARY: u32 = 1;
/// The runtime's own library, which is never an allocation site.
pub const TENURE_ORIGIN_RUNTIME: u32 = 2;

/// Names a class. Equal classes get one number. `library` may be null. An `internal` class is part
/// of the VM's machinery, which programs never see.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_class(
    recorder: Option<&TenureRecorder>,
    name: *const c_char,
    library: *const c_char,
    internal: bool,
) -> TenureClass {
    checked(recorder, |state| {
        // SAFETY: the caller passes null or a string.
        let (name, library) = unsafe { (text(name)?, text(library)) };
        let mut class = Class::new(name);
        (class.library, class.internal) = (library.map(Into::into), internal);
        Some(state.recorder.class(class).0)
    })
    .unwrap_or(UNKNOWN)
}

/// Names a line of a function. Equal frames get one number. `file` may be null, and a line may be
/// 0, if unknown. `origin` is a `TENURE_ORIGIN_` constant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_frame(
    recorder: Option<&TenureRecorder>,
    function: *const c_char,
    file: *const c_char,
    function_line: u32,
    line: u32,
    origin: u32,
) -> TenureFrame {
    checked(recorder, |state| {
        let origin = match origin {
            TENURE_ORIGIN_USER => Origin::User,
            TENURE_ORIGIN_LIBRARY => Origin::Library,
            TENURE_ORIGIN_RUNTIME => Origin::Runtime,
            _ => return None,
        };
        // SAFETY: the caller passes null or a string.
        let (function, file) = unsafe { (text(function)?, text(file)) };
        let mut frame = Frame::new(function, origin).at("", function_line, line);
        frame.file = file.map(Into::into);
        Some(state.recorder.frame(frame).0)
    })
    .unwrap_or(UNKNOWN)
}

/// Says that `name` is written in the program's code. A dump's fields may be data, such as the keys
/// of a dictionary, so `tenure redact` and shared reports keep only those named here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_code_name(recorder: Option<&TenureRecorder>, name: *const c_char) {
    // SAFETY: the caller passes null or a string.
    checked(recorder, |state| unsafe { text(name) }.map(|name| state.recorder.code_name(&name)));
}

/// Returns `stack` with one more frame inside it. Keep the result with the VM's own frame.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_push(
    recorder: Option<&TenureRecorder>,
    stack: TenureStack,
    frame: TenureFrame,
) -> TenureStack {
    with(recorder, |state| state.recorder.push(StackId(stack), FrameId(frame)).0)
        .unwrap_or(TENURE_EMPTY_STACK)
}
