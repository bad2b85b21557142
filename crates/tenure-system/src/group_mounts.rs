//! Where a control group's files are.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    One,
    Two,
}

/// A mount of a hierarchy that may control memory.
pub struct GroupMount {
    pub version: Version,
    pub folder: PathBuf,
    /// The group that `folder` stands for. In a container it need not be the top one.
    root: PathBuf,
}

impl GroupMount {
    /// Ours serve for any process, since the kernel spells its groups as the reader sees them.
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<GroupMount>> = LazyLock::new(|| {
            let table = std::fs::read("/proc/self/mountinfo").unwrap_or_default();
            GroupMount::parse(&String::from_utf8_lossy(&table))
        });
        &ALL
    }

    pub fn parse(mountinfo: &str) -> Vec<Self> {
        let mounts = mountinfo.lines().filter_map(|line| {
            let (mount, file_system) = line.split_once(" - ")?;
            let version = match file_system.split(' ').collect::<Vec<_>>()[..] {
                ["cgroup2", ..] => Version::Two,
                ["cgroup", _, options] if has_memory(options) => Version::One,
                _ => return None,
            };
            let mut paths = mount.split(' ').skip(3).map(unescape);
            Some(Self { version, root: paths.next()?, folder: paths.next()? })
        });
        mounts.collect()
    }

    /// The folder of the group that controls a process's memory, given its `cgroup` file. If no
    /// mount has that group, the top of one is the best guess.
    pub fn locate<'a>(mounts: &'a [Self], membership: &str) -> Option<(&'a Self, PathBuf)> {
        let groups =
            || membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        // A controller is in one hierarchy only, and in version 2 if no other has it.
        let (version, group) = match groups().find(|(controllers, _)| has_memory(controllers)) {
            Some((_, group)) => (Version::One, group),
            None => (Version::Two, groups().find(|(controllers, _)| controllers.is_empty())?.1),
        };
        let mounts = || mounts.iter().filter(|mount| mount.version == version);
        let holders = mounts().filter_map(|mount| {
            let below = Path::new(group).strip_prefix(&mount.root).ok()?;
            let is_inside = below.components().all(|part| part != Component::ParentDir);
            is_inside.then(|| (mount, mount.folder.join(below)))
        });
        // A later mount may hide an earlier one in the same place.
        let mut holders = holders.filter(|(_, folder)| folder.exists());
        holders.next_back().or_else(|| mounts().next_back().map(|top| (top, top.folder.clone())))
    }
}

fn has_memory(list: &str) -> bool {
    list.split(',').any(|name| name == "memory")
}

/// The kernel writes these four characters in octal.
fn unescape(path: &str) -> PathBuf {
    let escapes = [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")];
    escapes.iter().fold(path.to_owned(), |path, (code, text)| path.replace(code, text)).into()
}
