//! Reports on a heap over time.
//!
//! Each is an [`Analysis`] that a [`Replay`] feeds in one pass. Memory follows the number of sites
//! and of objects not yet freed, never the length of the run, except in a [`simulation`].

pub mod allocs;
pub(crate) mod class_totals;
pub mod cycles;
pub mod density;
pub mod histogram;
pub mod history;
pub mod lifetimes;
pub mod memory;
pub mod objects;
mod pages;
pub mod peak;
pub(crate) mod replay;
pub(crate) mod series;
pub mod simulation;
pub mod taken_dumps;
pub(crate) mod thinned;
pub mod timeline;

pub use replay::{About, Analysis, CodePosition, Replay, ReplayOptions, Watching};

/// The entry at `index`, which is made if the vector is too short.
#[inline]
pub(crate) fn entry<T: Default>(entries: &mut Vec<T>, index: usize) -> &mut T {
    if index >= entries.len() {
        entries.resize_with(index + 1, T::default);
    }
    &mut entries[index]
}
