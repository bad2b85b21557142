//! What both the agent and the `tenure` process are built with.
#![allow(dead_code, reason = "each side uses a part")]

pub mod addresses;
pub mod memory;
pub mod records;
