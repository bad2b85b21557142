//! Where a recorder's files go.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tenure_recording::files;
use tenure_system::PartFile;

/// A place for a recording and its dumps. A VM may supply its own.
pub trait Sink: Send {
    /// Starts a new file. The recording is opened first, and is written on the recorder's thread.
    fn open(&mut self, name: &str) -> io::Result<Box<dyn SinkFile>>;

    /// Removes a dump that a later one has replaced. By default it is kept.
    fn remove(&mut self, name: &str) -> io::Result<()> {
        let _ = name;
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Whether old periodic dumps are removed to make room for new ones.
    #[doc(hidden)]
    fn rotates(&self) -> bool {
        false
    }

    /// How many more bytes fit, if that is known.
    fn room(&self) -> Option<u64> {
        None
    }
}

/// A file that a [`Sink`] has opened.
pub trait SinkFile: Write + Send {
    /// Ends the file. `keep` is false for a dump that failed, of which nothing should be left.
    fn close(self: Box<Self>, keep: bool) -> io::Result<()>;
}

/// Closes the recording when its writer has finished with it.
pub(crate) struct CloseOnDrop(pub Option<Box<dyn SinkFile>>);

impl Write for CloseOnDrop {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.as_mut().map_or(Ok(0), |file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.as_mut().map_or(Ok(()), |file| file.flush())
    }
}

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        // Every chunk has been flushed, so a failure here loses nothing that could be saved.
        let _ = self.0.take().map(|file| file.close(true));
    }
}

/// A folder. Its files can be read only by their owner, and none is ever overwritten. A dump gets
/// its name once it is whole.
pub struct Folder(PathBuf);

impl Folder {
    /// Makes the folder, private to its owner, if it does not exist.
    pub fn new(path: impl AsRef<Path>) -> io::Result<Self> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&path)?;
        // The program may change directory.
        std::path::absolute(path).map(Self)
    }
}

impl Sink for Folder {
    fn open(&mut self, name: &str) -> io::Result<Box<dyn SinkFile>> {
        let last = self.0.join(name);
        if last.exists() {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, format!("{name} exists")));
        }
        // A recording is of use while it grows, and after a crash.
        if !files::is_recording(name) {
            let part = PartFile::create(self.0.join(files::part_name(name)))?;
            return Ok(Box::new(FolderFile::Dump(part, last)));
        }
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create_new(true).open(&last)?;
        tenure_system::mark_as_being_written(&file);
        Ok(Box::new(FolderFile::Recording(file, last)))
    }

    fn remove(&mut self, name: &str) -> io::Result<()> {
        fs::remove_file(self.0.join(name))
    }

    fn rotates(&self) -> bool {
        true
    }

    fn room(&self) -> Option<u64> {
        tenure_system::disk_room(&self.0)
    }
}

enum FolderFile {
    Recording(File, PathBuf),
    Dump(PartFile, PathBuf),
}

impl Write for FolderFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Recording(file, _) => file.write(bytes),
            Self::Dump(part, _) => part.file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl SinkFile for FolderFile {
    fn close(self: Box<Self>, keep: bool) -> io::Result<()> {
        match *self {
            Self::Recording(_, path) if !keep => fs::remove_file(path),
            Self::Dump(part, path) if keep => part.persist(&path),
            _ => Ok(()),
        }
    }
}
