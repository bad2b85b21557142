//! What the system says about memory. Only Linux answers; elsewhere the files are missing.

use std::fs::read_to_string;
use std::path::Path;

/// Bytes that we could take without swapping or being killed by a container's limit.
pub fn available_memory() -> Option<u64> {
    let machine = kilobytes("/proc/meminfo", "MemAvailable:");
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    machine.into_iter().chain(container_room(Path::new("/sys/fs/cgroup"), &groups)).min()
}

/// Bytes of this process that are in memory, mapped pages included.
pub fn resident_memory() -> Option<u64> {
    kilobytes("/proc/self/status", "VmRSS:")
}

fn kilobytes(file: &str, key: &str) -> Option<u64> {
    Some(value(Path::new(file), key)? * 1024)
}

/// The number after `key` at the start of a line.
fn value(file: &Path, key: &str) -> Option<u64> {
    let text = read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

/// The least room in any control group above us. Cached files do not count: they give way.
fn container_room(mount: &Path, groups: &str) -> Option<u64> {
    let rooms = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (folder, limit, used) = match controllers {
            "" => ("", "memory.max", "anon "),
            "memory" => ("memory", "memory.limit_in_bytes", "total_rss "),
            _ => return None,
        };
        let levels = Path::new(group.trim_start_matches('/')).ancestors();
        let rooms = levels.filter_map(|level| {
            let level = mount.join(folder).join(level);
            let used = value(&level.join("memory.stat"), used).unwrap_or(0);
            Some(value(&level.join(limit), "")?.saturating_sub(used))
        });
        rooms.min()
    });
    rooms.min()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs::{create_dir_all, write};

    #[test]
    fn the_tightest_group_above_us_counts() {
        let mount = tempfile::tempdir().unwrap();
        let pod = mount.path().join("pod");
        create_dir_all(pod.join("app")).unwrap();
        write(pod.join("app/memory.max"), "max\n").unwrap();
        assert_eq!(container_room(mount.path(), "0::/pod/app\n"), None);

        write(pod.join("memory.max"), "1000\n").unwrap();
        write(pod.join("memory.stat"), "anon 300\nfile 600\n").unwrap();
        assert_eq!(container_room(mount.path(), "0::/pod/app\n"), Some(700));
    }
}
