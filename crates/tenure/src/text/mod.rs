//! Reports as text for a terminal.

pub mod chart;
mod escape;
pub mod recording;
pub mod table;
pub mod units;

pub use escape::{printable, shell_word};
