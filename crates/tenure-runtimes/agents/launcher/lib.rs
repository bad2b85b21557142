//! Preloaded into whatever a command starts, this gets the agents into any `java` or `node`.
#![cfg_attr(panic = "abort", no_std)]
#![allow(unsafe_code)]
#![cfg(target_os = "linux")]

pub mod java;
mod node;

#[cfg(panic = "abort")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
