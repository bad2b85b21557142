//! Internal to Tenure, with no stable interface: what the system says about processes, memory and
//! disk, and files that appear only when whole.
#![allow(missing_docs)]

mod descendants;
mod disk;
mod files;
mod group_mounts;
mod groups;
mod idleness;
mod part_file;
mod process;
mod stat;
mod tables;

#[doc(hidden)]
pub use {
    descendants::Descendants,
    disk::{disk_room, largest_file},
    files::{find_command, tail},
    idleness::Idleness,
    part_file::PartFile,
    process::Process,
    stat::Stat,
};
