//! Waiting for another process or thread, with no descriptor.

use std::ffi::c_long;
use std::sync::atomic::{AtomicU32, Ordering::Release};
use std::time::Duration;

use crate::fork::sys::syscall;

const IS_X86: bool = cfg!(target_arch = "x86_64");
const FUTEX: c_long = if IS_X86 { 202 } else { 98 };
const GET_THREAD: c_long = if IS_X86 { 186 } else { 178 };
const SIGNAL_THREAD: c_long = if IS_X86 { 234 } else { 131 };
const WAIT: usize = 0;
const WAKE: usize = 1;

/// Returns at once unless the word is still as it was `seen`.
pub fn wait(word: &AtomicU32, seen: u32, timeout: Duration) {
    let timeout = [timeout.as_secs(), timeout.subsec_nanos().into()];
    // SAFETY: The system reads the word and the time.
    unsafe { syscall(FUTEX, word.as_ptr(), WAIT, seen as usize, timeout.as_ptr()) };
}

pub fn wake(word: &AtomicU32) {
    word.fetch_add(1, Release);
    // SAFETY: It takes only the word's address.
    unsafe { syscall(FUTEX, word.as_ptr(), WAKE, i32::MAX as usize) };
}

pub fn own_thread() -> i32 {
    // SAFETY: It takes nothing.
    unsafe { syscall(GET_THREAD) as i32 }
}

pub fn has_thread(id: i32) -> bool {
    // SAFETY: It takes numbers, and signal 0 is never sent.
    unsafe { syscall(SIGNAL_THREAD, std::process::id() as usize, id as usize, 0_usize) == 0 }
}
