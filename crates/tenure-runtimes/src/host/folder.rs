//! Where the folder for agents goes: among our temporary files, or among those of a process that sees others.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tenure_system::{Process, RootFs};

/// A socket's whole path must fit in about 100 bytes.
const MAX_PARENT_LENGTH: usize = 60;
pub const SOCKETS: &str = "sockets";
/// A container whose root is read-only mostly has one of these all the same.
const TEMPORARY: [&str; 4] = ["/tmp", "/var/tmp", "/dev/shm", "/run"];

pub fn our_parent() -> PathBuf {
    let parent = std::path::absolute(std::env::temp_dir()).ok();
    let parent = parent.filter(|parent| can_be_named(parent) && !is_lost_by_setuid(parent));
    parent.unwrap_or_else(|| "/tmp".into())
}

/// The best first.
pub fn parents_for(process: &Process, root: &RootFs) -> Vec<PathBuf> {
    let variables = process.strings("environ").unwrap_or_default();
    let chosen = variables.iter().filter_map(|pair| pair.strip_prefix("TMPDIR="));
    let mut parents = Vec::from_iter(chosen.chain(TEMPORARY).map(PathBuf::from));
    // Node knows our scripts by their real paths.
    let is_folder = |path: &Path| root.with_entry(path, |it| Ok(it.symlink_metadata()?.is_dir()));
    parents.retain(|path| {
        path.is_absolute() && can_be_named(path) && is_folder(path).unwrap_or(false)
    });
    parents.sort_by_key(|path| !allows_libraries_in(root, path));
    parents
}

pub fn make(root: &RootFs, parent: &Path) -> std::io::Result<PathBuf> {
    let name = root.with(parent, |parent| {
        let made = tempfile::Builder::new().prefix("tenure-").tempdir_in(parent)?.keep();
        Ok(made.file_name().unwrap_or_default().to_owned())
    })?;
    let folder = parent.join(name);
    make_private(root, &folder.join(SOCKETS))?;
    root.with(&folder, |path| fs::set_permissions(path, Permissions::from_mode(0o755)))?;
    Ok(folder)
}

pub fn make_private(root: &RootFs, path: &Path) -> std::io::Result<()> {
    root.with_entry(path, |path| DirBuilder::new().mode(0o700).create(path))
}

/// False if the folder is mounted `noexec`.
pub fn allows_libraries(folder: &Path) -> bool {
    #[cfg(target_os = "linux")]
    if let Ok(mount) = rustix::fs::statvfs(folder) {
        return !mount.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC);
    }
    folder.exists()
}

pub fn allows_libraries_in(root: &RootFs, folder: &Path) -> bool {
    root.with(folder, |folder| Ok(allows_libraries(folder))).unwrap_or(false)
}

/// Whether a program of root's that becomes another user would lose its agent there, and not in `/tmp`.
fn is_lost_by_setuid(folder: &Path) -> bool {
    let is_closed = |path: &Path| path.metadata().is_ok_and(|it| it.permissions().mode() & 1 == 0);
    rustix::process::geteuid().is_root()
        && folder.canonicalize().is_ok_and(|folder| folder.ancestors().any(is_closed))
        && rustix::fs::access("/tmp", rustix::fs::Access::WRITE_OK).is_ok()
        && allows_libraries("/tmp".as_ref())
}

/// Agents' paths go into lists of options, and each runtime has its own idea of quotes, or none.
fn can_be_named(path: &Path) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+@".contains(byte);
    let bytes = path.as_os_str().as_encoded_bytes();
    bytes.len() <= MAX_PARENT_LENGTH && bytes.iter().all(is_plain)
}
