//! What the standard library's sockets lack.

use std::ffi::{c_int, c_void};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

const MSG_PEEK: c_int = 2;
const MSG_DONTWAIT: c_int = if cfg!(target_os = "linux") { 0x40 } else { 0x80 };

unsafe extern "C" {
    fn recv(socket: c_int, buffer: *mut c_void, size: usize, flags: c_int) -> isize;
}

/// Copies the start of whatever has come, and leaves it to be read.
pub fn peek(stream: &UnixStream, buffer: &mut [u8]) {
    let flags = MSG_PEEK | MSG_DONTWAIT;
    // SAFETY: The socket is open, and the buffer has that size.
    unsafe { recv(stream.as_raw_fd(), buffer.as_mut_ptr().cast(), buffer.len(), flags) };
}
