//! HotSpot 17 and later, through the JVMTI agent in `agents/jvm`.

mod agent;
mod attach;
mod births;
mod cleaners;
mod launch;
mod messages;
mod names;
mod probe;
mod programs;

pub use agent::check_folder;
pub use attach::{attach, is_jvm};
pub use launch::prepare;
pub use programs::Program;
