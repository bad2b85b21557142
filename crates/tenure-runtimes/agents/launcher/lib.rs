//! Preloaded into whatever a command starts, this gets the agents into any `java`, `node` or Python.
#![cfg_attr(panic = "abort", no_std)]
#![allow(unsafe_code)]
#![cfg(target_os = "linux")]

extern crate alloc;

mod arenas;
pub mod inheritance;
pub mod java;
mod node;
mod node_options;
mod python;
mod sys;

#[cfg(panic = "abort")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
