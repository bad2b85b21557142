//! The files that an engine may open, for a front end whose asker is not the one who started it.

use std::path::{Path, PathBuf};

use tenure_recording::files;

use super::places;
use crate::{Error, ErrorKind, Result};

#[derive(Clone)]
pub struct Scope {
    /// Files and folders, with no links in their paths.
    roots: Vec<PathBuf>,
}

impl Scope {
    pub fn new(sources: &[PathBuf]) -> Result<Self> {
        let root = |source: &PathBuf| match real_path(source) {
            Ok(root) if exists(&root) => Ok(root),
            Ok(_) => Err(Error::on("read", source)("it must be a file or a folder, not a pipe")),
            Err(error) => Err(Error::on("read", source)(error)),
        };
        Ok(Self { roots: sources.iter().map(root).collect::<Result<_>>()? })
    }

    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// The real path of a root, of what is under one, or of a dump of a recording that is one. The
    /// refusal does not tell whether any other path exists.
    pub fn admit(&self, path: &Path) -> Result<PathBuf> {
        let has = |root: &PathBuf, real: &PathBuf| {
            real.starts_with(root)
                || files::is_recording(root) && places::dumps_beside(root).contains(real)
        };
        let real = real_path(path).ok();
        let why = "it is not among the sources and folders that were given";
        real.filter(|real| self.roots.iter().any(|root| has(root, real)) && exists(real))
            .ok_or_else(|| ErrorKind::NotFound.on("open", path, why))
    }
}

/// What follows an archive's path is only looked up among its members.
fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    let top = places::file_on_disk(path).unwrap_or(path);
    let mut real = top.canonicalize()?;
    real.extend(path.strip_prefix(top).into_iter().flatten());
    Ok(real)
}

fn exists(path: &Path) -> bool {
    places::is_file(path) || places::is_folder(path)
}
