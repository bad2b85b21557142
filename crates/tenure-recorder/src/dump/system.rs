//! What the system says about memory and disk. Memory is known only on Linux.

use std::fs::read_to_string;
use std::path::Path;

pub fn resident_memory() -> Option<u64> {
    kilobytes("/proc/self/status", "VmRSS:")
}

/// The machine's memory, or the tightest limit of a control group that we are in.
pub fn memory_limit() -> Option<u64> {
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = groups.lines().filter_map(|line| {
        let (folder, file, group) = match line.split_once(':')?.1.split_once(':')? {
            ("", group) => ("/sys/fs/cgroup", "memory.max", group),
            ("memory", group) => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => return None,
        };
        let limit = |level| {
            read_to_string(Path::new(folder).join(level).join(file)).ok()?.trim().parse().ok()
        };
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(limit).min()
    });
    limits.chain(kilobytes("/proc/meminfo", "MemTotal:")).min()
}

fn kilobytes(file: &str, key: &str) -> Option<u64> {
    let text = read_to_string(file).ok()?;
    let figure = text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?;
    Some(figure.parse::<u64>().ok()? * 1024)
}

#[cfg(unix)]
pub fn disk_room(folder: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok()?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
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
