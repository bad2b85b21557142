//! The folder that a recording goes in. Heaps hold secrets, so only its owner may read it.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tenure_engine::is_snapshot;
use tenure_recording::files::{self, UNRECORDED};

use crate::error::{Error, Result};

const DEFAULT_PARENT: &str = "tenure-out";
const PRIVATE: u32 = 0o700;

pub struct Folder {
    /// As the user knows it.
    pub shown: PathBuf,
    /// Since the program may change directory.
    pub absolute: PathBuf,
    /// What the names of its files begin with.
    pub name: String,
    is_new: bool,
}

impl Folder {
    pub fn make(chosen: Option<&Path>, program: &str) -> Result<Self> {
        let name = files::name_for(program);
        let is_new = chosen.is_none_or(|chosen| !chosen.exists());
        let shown = match chosen {
            Some(chosen) => claim(chosen).map(|()| chosen.into()),
            None => fresh(&name),
        }
        .map_err(Error::on("record into", chosen.unwrap_or(DEFAULT_PARENT.as_ref())))?;
        let absolute = std::path::absolute(&shown).map_err(Error::on("record into", &shown))?;
        Ok(Self { shown, absolute, name, is_new })
    }

    pub fn remove_if_unused(&self) {
        if self.is_new
            && fs::remove_dir(&self.absolute).is_ok()
            && self.shown.starts_with(DEFAULT_PARENT)
        {
            let _ = fs::remove_dir(DEFAULT_PARENT);
        }
    }
}

fn claim(folder: &Path) -> io::Result<()> {
    if folder.exists() && !folder.is_dir() {
        return Err(io::Error::other("it is a file, not a folder"));
    }
    DirBuilder::new().recursive(true).mode(PRIVATE).create(folder)?;
    if let Some(earlier) = files::recordings(folder)?.first() {
        let earlier = earlier.file_name().unwrap_or_default().display();
        return Err(io::Error::other(format!("it already holds the recording {earlier}")));
    }
    // A new dump could take its name, and reports would take it for this run's.
    let mut paths = fs::read_dir(folder)?.flatten().map(|file| file.path());
    if let Some(dump) = paths.find(|path| files::dump_event(path).is_some() && is_snapshot(path)) {
        let dump = dump.file_name().unwrap_or_default().display();
        return Err(io::Error::other(format!("it already holds the dump {dump}")));
    }
    if folder.join(UNRECORDED).exists() {
        return Err(io::Error::other(format!("it already holds another run's {UNRECORDED}")));
    }
    // One that has other things in it is the user's, to keep as it is. An empty one may still be
    // somebody else's, and the files in it are private anyway.
    if fs::read_dir(folder)?.next().is_none()
        && folder.metadata()?.permissions().mode() & 0o1000 == 0
    {
        let _ = fs::set_permissions(folder, Permissions::from_mode(PRIVATE));
    }
    Ok(())
}

/// `tenure-out/NAME`, or `NAME-2` and so on.
fn fresh(name: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(DEFAULT_PARENT)?;
    let mut folder = Path::new(DEFAULT_PARENT).join(name);
    for number in 2.. {
        match DirBuilder::new().mode(PRIVATE).create(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                folder.set_file_name(format!("{name}-{number}"));
            }
            Err(error) => return Err(error),
            Ok(()) => break,
        }
    }
    Ok(folder)
}
