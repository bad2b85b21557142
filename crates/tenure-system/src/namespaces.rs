//! Who a process is, and how its view of the system differs from ours.

use std::path::{Path, PathBuf};

use crate::Process;

/// The effective ones, as we see them.
#[derive(Clone, Debug, PartialEq)]
pub struct Credentials {
    pub user: u32,
    pub group: u32,
    pub groups: Vec<u32>,
    /// None if they are for another user namespace, since they would mean more in ours.
    pub capabilities: u64,
}

impl Process {
    pub fn credentials(&self) -> Option<Credentials> {
        let effective = |key| self.ids(key)?.get(1).copied();
        let capabilities = u64::from_str_radix(&self.status("CapEff:")?, 16).ok()?;
        Some(Credentials {
            user: effective("Uid:")?,
            group: effective("Gid:")?,
            groups: self.ids("Groups:")?,
            capabilities: if self.shares("ns/user") == Some(true) { capabilities } else { 0 },
        })
    }

    /// The user that it opens files as.
    pub fn file_user(&self) -> Option<u32> {
        self.ids("Uid:")?.pop()
    }

    /// The id that it knows itself by, which differs in another PID namespace.
    pub fn inner_id(&self) -> u32 {
        self.ids("NSpid:").and_then(|mut ids| ids.pop()).unwrap_or(self.id())
    }

    /// By the id that the child knows itself by.
    pub fn child_called(&self, id: u32) -> Option<Self> {
        match self.ids("NSpid:") {
            Some(ids) if ids.len() > 1 => self.children().find(|child| child.inner_id() == id),
            _ => Some(Self::with_id(id)),
        }
    }

    /// Whether an entry in `/proc` leads to the same for it as for us. `None` if we may not look.
    pub fn shares(&self, entry: &str) -> Option<bool> {
        Some(identity(&self.file(entry))? == identity(&Self::own().file(entry))?)
    }

    /// A path from `/proc`, as the process would spell it. They differ after a `chroot`.
    pub fn own_spelling(&self, path: &Path) -> PathBuf {
        let root = self.file("root").read_link().unwrap_or_default();
        Path::new("/").join(path.strip_prefix(root).unwrap_or(path))
    }

    pub fn working_folder(&self) -> PathBuf {
        self.own_spelling(&self.file("cwd").read_link().unwrap_or_default())
    }

    /// Moves us to its network. We must have one thread only.
    #[cfg(target_os = "linux")]
    pub fn join_network(&self) -> std::io::Result<()> {
        use std::os::fd::AsFd;
        let join = |entry: &str| -> std::io::Result<()> {
            let namespace = std::fs::File::open(self.file(entry))?;
            Ok(rustix::thread::move_into_link_name_space(namespace.as_fd(), None)?)
        };
        if self.shares("ns/net") != Some(false) {
            return Ok(());
        }
        // Whoever started a container without root has every right in it, but only from within.
        join("ns/net")
            .or_else(|refusal| join("ns/user").map_err(|_| refusal).and_then(|()| join("ns/net")))
    }

    fn ids(&self, key: &str) -> Option<Vec<u32>> {
        let status = std::fs::read(self.file("status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let ids = status.lines().find_map(|line| line.strip_prefix(key))?;
        ids.split_whitespace().map(|id| id.parse().ok()).collect()
    }
}

#[cfg(unix)]
fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

#[cfg(not(unix))]
fn identity(_: &Path) -> Option<(u64, u64)> {
    None
}
