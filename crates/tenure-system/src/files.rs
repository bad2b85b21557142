//! Finding a command, reading the end of a file, and telling whether one is still being written.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// The file that a shell would run.
pub fn find_command(command: &Path) -> Option<PathBuf> {
    if command.components().count() > 1 {
        return command.is_file().then(|| command.into());
    }
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path).map(|folder| folder.join(command)).find(|path| path.is_file())
}

/// The last bytes of a regular file that has that many.
pub fn tail(path: &Path, length: usize) -> Option<Vec<u8>> {
    // Opening a pipe could wait for ever.
    let (mut file, mut end) = (path.is_file().then(|| File::open(path).ok())??, vec![0; length]);
    file.seek(SeekFrom::End(-(length as i64))).and_then(|_| file.read_exact(&mut end)).ok()?;
    Some(end)
}

/// The mark lasts until the file is closed, or its process dies.
pub fn mark_as_being_written(file: &File) {
    #[cfg(unix)]
    let _ = rustix::fs::flock(file, rustix::fs::FlockOperation::LockExclusive);
    let _ = file;
}

pub fn is_being_written(path: &Path) -> bool {
    #[cfg(unix)]
    if let Some(Ok(file)) = path.is_file().then(|| File::open(path)) {
        let locked = rustix::fs::flock(file, rustix::fs::FlockOperation::NonBlockingLockShared);
        return locked == Err(rustix::io::Errno::WOULDBLOCK);
    }
    let _ = path;
    false
}
