//! Reports as text for a terminal.

pub mod chart;
pub mod dump;
mod escape;
pub mod leaks;
pub mod recording;
pub mod table;
pub mod units;
mod unmeasured;

pub use escape::{InertJson, printable, shell_word};
pub use unmeasured::unmeasured;
