//! How much can be written. Only Unix answers.

use std::path::Path;

/// The free bytes of the disk that holds `folder`.
#[cfg(unix)]
pub fn disk_room(folder: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok()?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// Whether files there take memory, and count against a control group's limit.
pub fn is_in_memory(folder: &Path) -> bool {
    #[cfg(target_os = "linux")]
    if let Ok(disk) = rustix::fs::statfs(folder) {
        const TMPFS: u64 = 0x0102_1994;
        return disk.f_type as u64 == TMPFS;
    }
    let _ = folder;
    false
}

/// Writing past this would raise a signal that ends the program.
#[cfg(unix)]
pub fn largest_file() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::Fsize).current
}

#[cfg(not(unix))]
pub fn disk_room(_: &Path) -> Option<u64> {
    None
}

#[cfg(not(unix))]
pub fn largest_file() -> Option<u64> {
    None
}
