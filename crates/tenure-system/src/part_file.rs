//! A private file that gets its name only once it is whole.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// Where the system allows, it has no name at all until then, so that no end of the process can
/// leave it behind. Otherwise it has a temporary one. Dropping it removes it.
pub struct PartFile {
    pub file: File,
    temporary: PathBuf,
    is_named: bool,
}

impl PartFile {
    /// `temporary` must be free, and in the folder of the name to come.
    pub fn create(temporary: PathBuf) -> io::Result<Self> {
        if let Some(file) = temporary.parent().and_then(unnamed::create) {
            return Ok(Self { file, temporary, is_named: false });
        }
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create_new(true).open(&temporary)?;
        Ok(Self { file, temporary, is_named: true })
    }

    /// The name that it has meanwhile, if it needs one.
    pub fn path(&self) -> Option<&Path> {
        self.is_named.then_some(&self.temporary)
    }

    /// Names it `path`, in place of any file of that name.
    pub fn persist(mut self, path: &Path) -> io::Result<()> {
        if !self.is_named {
            match unnamed::link(&self.file, path) {
                // Only a rename replaces a file in one step.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    unnamed::link(&self.file, &self.temporary)?;
                    self.is_named = true;
                }
                linked => return linked,
            }
        }
        fs::rename(&self.temporary, path).inspect(|()| self.is_named = false)
    }
}

impl Drop for PartFile {
    fn drop(&mut self) {
        let _ = self.path().map(fs::remove_file);
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::*;

    /// `None` on a file system without `O_TMPFILE`, or with no `/proc` to link it through.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = rustix::fs::open(folder, flags, Mode::RUSR | Mode::WUSR).ok()?.into();
        in_proc(&file).exists().then_some(file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, in_proc(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn in_proc(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::*;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
