//! Internal to Tenure, with no stable interface: what the system says about memory and disk.

mod disk;
mod groups;
mod process;
mod tables;

#[doc(hidden)]
pub use {
    disk::{disk_room, largest_file},
    process::Process,
};
