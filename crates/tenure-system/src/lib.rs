//! Internal to Tenure, with no stable interface: what the system says about processes, memory and
//! disk, and files that appear only when whole.
#![allow(missing_docs)]

mod descendants;
mod disk;
mod files;
#[cfg(target_os = "linux")]
mod foreign_root;
mod group_mounts;
mod groups;
mod idleness;
mod namespaces;
mod part_file;
mod process;
mod root_fs;
mod starvation;
mod stat;
mod tables;

#[doc(hidden)]
pub use {
    descendants::Descendants,
    disk::{disk_room, is_in_memory, largest_file},
    files::{find_command, is_being_written, mark_as_being_written, tail},
    idleness::Idleness,
    namespaces::Credentials,
    part_file::PartFile,
    process::Process,
    root_fs::RootFs,
    starvation::Starvation,
    stat::Stat,
};
