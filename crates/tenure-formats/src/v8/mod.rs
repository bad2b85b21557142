//! V8's JSON files, which Bun, Hermes and Julia write too.

mod header;
mod json;
mod profile;
mod sections;
mod snapshot;
mod stacks;
mod timeline;
mod traces;

pub use profile::replay as replay_profile;
pub use sections::Sections;
pub use snapshot::{graph, loaded_url, redact};
pub use timeline::replay as replay_timeline;
pub use traces::NODE_AGENT_WRAPPERS;
