//! The files as another process sees them, reached with its rights.
//!
//! That process is not trusted. The kernel resolves each path within its root, so no link that it
//! plants leads to a file of ours, and we touch nothing there that it could not.

use std::io;
use std::path::Path;
use std::sync::Arc;

#[cfg(target_os = "linux")]
use crate::foreign_root::ForeignRoot;

/// By default it is our own, and a path is used as it is.
#[derive(Clone, Default)]
pub struct RootFs(Option<Arc<ForeignRoot>>);

#[cfg(not(target_os = "linux"))]
enum ForeignRoot {}

impl RootFs {
    #[cfg(target_os = "linux")]
    pub fn of(process: &crate::Process) -> io::Result<Self> {
        ForeignRoot::open(process).map(|root| Self(Some(root.into())))
    }

    pub fn is_ours(&self) -> bool {
        self.0.is_none()
    }

    /// Gives `act` a name for the file that `path` leads to. It may add one more name to that of a
    /// folder, but must then follow no link.
    pub fn with<T: Send>(
        &self,
        path: &Path,
        act: impl FnOnce(&Path) -> io::Result<T> + Send,
    ) -> io::Result<T> {
        match &self.0 {
            #[cfg(target_os = "linux")]
            Some(root) => root.with(path, act),
            _ => act(path),
        }
    }

    /// The same for a name in a folder, which need not exist. `act` must not follow it.
    pub fn with_entry<T: Send>(
        &self,
        path: &Path,
        act: impl FnOnce(&Path) -> io::Result<T> + Send,
    ) -> io::Result<T> {
        let (folder, name) =
            path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidFilename)?;
        self.with(folder, |folder| act(&folder.join(name)))
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.with(path, |file| Ok(file.is_file())).unwrap_or(false)
    }

    /// Only a regular file, since opening a pipe could wait for ever.
    pub fn open(&self, path: &Path) -> io::Result<std::fs::File> {
        self.with(path, |file| match file.metadata()?.is_file() {
            true => std::fs::File::open(file),
            false => Err(io::Error::other("it is not a regular file")),
        })
    }

    /// A regular file of at most `limit` bytes.
    pub fn read(&self, path: &Path, limit: u64) -> Option<Vec<u8>> {
        let (file, mut bytes) = (self.open(path).ok()?, Vec::new());
        file.metadata().ok().filter(|about| about.len() <= limit)?;
        io::Read::read_to_end(&mut io::Read::take(file, limit), &mut bytes).ok().map(|_| bytes)
    }

    pub fn remove_file(&self, path: &Path) -> io::Result<()> {
        self.with_entry(path, |file| std::fs::remove_file(file))
    }
}
