//! What users know of each runtime, a file for each.

pub mod dart;
pub mod javascript;
pub mod jvm;
