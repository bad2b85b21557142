//! The memory limits of control groups, in either version.

use std::fs::read_to_string;
use std::path::Path;

use crate::group_mounts::{GroupMount, Version};
use crate::tables::{number, number_in};

/// Version 1 spells "no limit" as a number just under 2^63.
const UNLIMITED: u64 = 1 << 62;

/// A limit on memory, and how much of it is taken.
#[derive(Debug, PartialEq)]
pub struct Limit {
    pub bytes: u64,
    /// What the kernel cannot reclaim without swapping.
    pub used: u64,
}

impl Limit {
    pub fn free(&self) -> u64 {
        self.bytes.saturating_sub(self.used)
    }

    /// What is free short of a reserve, which covers growth between two readings.
    pub fn room(&self) -> u64 {
        self.free().saturating_sub((self.bytes / 8).min(512_000_000))
    }
}

/// A version's names for its files, and for the keys in `memory.stat`.
struct Names {
    limits: &'static [&'static str],
    charged: &'static str,
    /// Shared memory, tmpfs and locked pages are on other lists than these files.
    reclaimable: &'static [&'static str],
    swap_backed: &'static [&'static str],
}

const V1: Names = Names {
    limits: &["memory.limit_in_bytes"],
    charged: "memory.usage_in_bytes",
    reclaimable: &["total_active_file ", "total_inactive_file "],
    swap_backed: &["total_rss ", "total_shmem "],
};

const V2: Names = Names {
    // Past `memory.high` nothing is killed, but the whole group is throttled.
    limits: &["memory.max", "memory.high"],
    charged: "memory.current",
    reclaimable: &["active_file ", "inactive_file ", "slab_reclaimable "],
    swap_backed: &["anon ", "shmem "],
};

impl Names {
    fn limit(&self, group: &Path) -> Option<Limit> {
        let limits = self.limits.iter().filter_map(|file| number(&group.join(file), ""));
        let bytes = limits.min().filter(|&bytes| bytes < UNLIMITED)?;
        Some(Limit { bytes, used: self.used(group) })
    }

    /// By subtraction, since the kinds of kernel memory that are listed vary with the kernel.
    fn used(&self, group: &Path) -> u64 {
        let stat = read_to_string(group.join("memory.stat")).unwrap_or_default();
        let sum = |keys: &[&str]| keys.iter().filter_map(|key| number_in(&stat, key)).sum();
        let charged = number(&group.join(self.charged), "").unwrap_or(0);
        // The statistics lag behind the charge, so they may still list files that are gone.
        charged.saturating_sub(sum(self.reclaimable)).max(sum(self.swap_backed))
    }
}

/// The limit of each control group that has one, from the process's own upwards. `membership` is
/// the process's `cgroup` file.
pub fn group_limits(mounts: &[GroupMount], membership: &str) -> Vec<Limit> {
    let Some((mount, own)) = GroupMount::locate(mounts, membership) else { return Vec::new() };
    let names = if mount.version == Version::One { V1 } else { V2 };
    let visible = own.ancestors().take_while(|group| group.starts_with(&mount.folder));
    let mut limits: Vec<_> = visible.filter_map(|group| names.limit(group)).collect();
    // Version 1 also tells of a limit above the mount, though not of what others use of it.
    if mount.version == Version::One
        && let Some(bytes) = number(&own.join("memory.stat"), "hierarchical_memory_limit ")
        && bytes < limits.iter().map(|limit| limit.bytes).min().unwrap_or(UNLIMITED)
    {
        limits.push(Limit { bytes, used: names.used(&mount.folder) });
    }
    limits
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs::{create_dir_all, write};

    const MOUNT_V1: &str = "cgroup cgroup rw,memory";
    const MOUNT_V2: &str = "cgroup2 cgroup2 rw";

    /// The limits and their use, where the group `root` is mounted and holds `files`.
    fn limits(kind: &str, root: &str, membership: &str, files: &[[&str; 2]]) -> Vec<[u64; 2]> {
        let folder = tempfile::Builder::new().prefix("a b").tempdir().unwrap();
        for [name, text] in files {
            let file = folder.path().join(name);
            create_dir_all(file.parent().unwrap()).unwrap();
            write(file, text).unwrap();
        }
        let place = folder.path().to_str().unwrap().replace(' ', "\\040");
        let mounts = GroupMount::parse(&format!(
            "37 36 0:33 / /cpu rw - cgroup cgroup rw,cpu\n40 36 0:36 {root} {place} rw shared:9 - {kind}\n"
        ));
        group_limits(&mounts, membership).iter().map(|limit| [limit.bytes, limit.used]).collect()
    }

    #[test]
    fn limits_above_us_count_and_so_does_memory_high() {
        let files = [
            ["pod/app/memory.max", "max\n"],
            ["pod/app/memory.high", "max\n"],
            ["pod/memory.max", "1000\n"],
            ["pod/memory.high", "800\n"],
        ];
        assert!(limits(MOUNT_V2, "/", "0::/pod/app\n", &files[..2]).is_empty());
        assert_eq!(limits(MOUNT_V2, "/", "0::/pod/app\n", &files[..3]), [[1000, 0]]);
        assert_eq!(limits(MOUNT_V2, "/", "0::/pod/app\n", &files), [[800, 0]]);
    }

    #[test]
    fn only_what_can_be_reclaimed_is_free() {
        let stat = "anon 300\nfile 500\nkernel 100\nshmem 200\ninactive_file 150\nactive_file 100\n\
                    unevictable 50\nslab_reclaimable 30\n";
        let files = [["memory.max", "1000\n"], ["memory.current", "900\n"], ["memory.stat", stat]];
        assert_eq!(limits(MOUNT_V2, "/", "0::/\n", &files), [[1000, 620]]);

        let stat = "active_file 1\ntotal_cache 500\ntotal_rss 300\ntotal_shmem 200\n\
                    total_inactive_file 150\ntotal_active_file 100\n";
        let files = [
            ["memory.limit_in_bytes", "9223372036854771712\n"],
            ["app/memory.limit_in_bytes", "1000\n"],
            ["app/memory.usage_in_bytes", "900\n"],
            ["app/memory.stat", stat],
        ];
        assert_eq!(limits(MOUNT_V1, "/", "4:memory:/app\n0::/\n", &files), [[1000, 650]]);
    }

    #[test]
    fn a_container_without_a_namespace_has_its_group_at_the_mount() {
        let files = [["memory.limit_in_bytes", "1000\n"], ["job/memory.limit_in_bytes", "500\n"]];
        let of = |membership| limits(MOUNT_V1, "/docker/1f", membership, &files);
        assert_eq!(of("4:cpu,memory:/docker/1f\n"), [[1000, 0]]);
        assert_eq!(of("4:memory:/docker/1f/job\n"), [[500, 0], [1000, 0]]);
        assert_eq!(of("4:memory:/../job\n"), [[1000, 0]]);
    }

    #[test]
    fn version_1_shows_a_limit_above_the_mount() {
        let files = [["memory.stat", "hierarchical_memory_limit 700\ntotal_rss 300\n"]];
        assert_eq!(limits(MOUNT_V1, "/pod/app", "4:memory:/pod/app\n", &files), [[700, 300]]);
    }

    #[test]
    fn room_ends_short_of_the_limit() {
        let room = |bytes, used| Limit { bytes, used }.room();
        assert_eq!([room(800, 300), room(800, 750), room(800, 900)], [400, 0, 0]);
        assert_eq!(room(64_000_000_000, 0), 63_488_000_000);
    }
}
