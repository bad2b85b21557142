//! Where the interpreter calls us.

pub mod allocators;
pub mod process;
pub mod stacks;
pub mod tracemalloc;
pub mod tracer;
