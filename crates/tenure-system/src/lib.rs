//! Internal to Tenure, with no stable interface: what the system says about processes, memory and disk.

mod descendants;
mod disk;
mod groups;
mod process;
mod stat;
mod tables;

#[doc(hidden)]
pub use {
    descendants::Descendants,
    disk::{disk_room, largest_file},
    process::Process,
    stat::Stat,
};
