//! The memory limits of control groups, in either version.

use std::path::Path;

use crate::tables::number;

#[derive(Debug, PartialEq)]
pub struct Group {
    pub limit: u64,
    /// Cached files do not count: they give way.
    pub used: u64,
}

/// Every control group with a limit, from the process's own upwards.
pub fn limited_groups(mount: &Path, membership: &str) -> Vec<Group> {
    let hierarchies = membership.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (folder, limit, used) = match controllers {
            "" => ("", "memory.max", "anon "),
            "memory" => ("memory", "memory.limit_in_bytes", "total_rss "),
            _ => return None,
        };
        Some(Path::new(group.trim_start_matches('/')).ancestors().filter_map(move |level| {
            let level = mount.join(folder).join(level);
            let used = number(&level.join("memory.stat"), used).unwrap_or(0);
            Some(Group { limit: number(&level.join(limit), "")?, used })
        }))
    });
    hierarchies.flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs::{create_dir_all, write};

    #[test]
    fn a_limit_on_a_group_above_us_counts() {
        let mount = tempfile::tempdir().unwrap();
        let pod = mount.path().join("pod");
        create_dir_all(pod.join("app")).unwrap();
        write(pod.join("app/memory.max"), "max\n").unwrap();
        assert_eq!(limited_groups(mount.path(), "0::/pod/app\n"), []);

        write(pod.join("memory.max"), "1000\n").unwrap();
        write(pod.join("memory.stat"), "anon 300\nfile 600\n").unwrap();
        let found = limited_groups(mount.path(), "0::/pod/app\n");
        assert_eq!(found, [Group { limit: 1000, used: 300 }]);
    }
}
