//! Starting and ending.

use std::ffi::c_char;

use tenure_recorder::{Folder, Recorder};

use crate::errors::{PANICKED, attempt};
use crate::guard::TenureRecorder;
use crate::options::{Destination, TenureOptions, required};

/// Starts the recording `name`.tenure, in the options' folder or sink. On failure, sets an error
/// and returns null, which a VM can go on using as a recorder that records nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_start(
    options: Option<&TenureOptions>,
    name: *const c_char,
) -> Option<Box<TenureRecorder>> {
    attempt(|| {
        let options = options.ok_or("the options are null")?;
        // SAFETY: the caller passes null or a string.
        let (settings, name) = (options.for_recorder(), unsafe { required(name, "name") }?);
        let recorder = match options.destination.as_ref().ok_or("there is no folder or sink")? {
            Destination::Folder(path) => {
                let folder = Folder::new(path);
                let folder = folder.map_err(|e| format!("cannot make {}: {e}", path.display()))?;
                Recorder::with_sink(settings, &name, folder)?
            }
            Destination::Callbacks(callbacks) => Recorder::with_sink(settings, &name, *callbacks)?,
        };
        Ok(Box::new(TenureRecorder::new(recorder)))
    })
}

/// Closes the recording, frees the recorder and sets `*recorder` to null. Whatever has not been
/// freed counts as alive at the end, so collect first.
///
/// If the recording is whole, returns true and sets `*misuses`, unless that is null. Otherwise
/// sets an error. In a forked child it writes nothing, and fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_finish(
    recorder: Option<&mut *mut TenureRecorder>,
    misuses: Option<&mut u64>,
) -> bool {
    let finished = attempt(|| {
        let pointer = recorder.ok_or("the recorder is null")?;
        // SAFETY: the caller passes null or what `tenure_start` returned.
        let recorder = unsafe { pointer.as_ref() }.ok_or("the recorder is null")?;
        if recorder.is_busy() {
            recorder.misused();
            return Err("a callback cannot finish the recorder".into());
        }
        // SAFETY: it is the box from `tenure_start`, and no call is using it.
        let recorder = unsafe { Box::from_raw(std::mem::replace(pointer, std::ptr::null_mut())) };
        Ok(recorder.into_recorder().ok_or(PANICKED)?.finish()?)
    });
    if let (Some(summary), Some(misuses)) = (finished, misuses) {
        *misuses = summary.misuses;
    }
    finished.is_some()
}
