//! V8's JSON files, which Bun, Hermes and Julia write too.

mod header;
mod json;
mod outline;
mod snapshot;

pub use snapshot::graph;
