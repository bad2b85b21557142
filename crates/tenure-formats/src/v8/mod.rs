//! V8's JSON files, which Bun, Hermes and Julia write too.

mod header;
mod json;
mod outline;
mod profile;
mod snapshot;
mod stacks;
mod timeline;
mod traces;

pub use outline::Outline;
pub use profile::replay as replay_profile;
pub use snapshot::{graph, loaded_url, redact};
pub use timeline::replay as replay_timeline;
pub use traces::NODE_AGENT_WRAPPERS;
