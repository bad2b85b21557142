//! The recorder, through its public API, driven by toy VMs.

mod addresses;
mod census;
mod guest;
mod merlin;
mod sampling;
mod stacks;
mod stats;
mod support;
