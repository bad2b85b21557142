//! Finds what a SOURCE argument means, and reads it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tenure_report::recording::{Analysis, Replay};

use crate::error::{Error, Result};
use crate::output;

pub const RECORDING_EXTENSION: &str = "tenure";

/// A report, and whether its source was damaged.
pub struct Analysed<T> {
    pub report: T,
    pub partial: bool,
}

/// Runs an analysis over a recording. Damage is a warning: what came before it is still reported.
pub fn analyse<A: Analysis>(source: &Path, analysis: A) -> Result<Analysed<A::Report>> {
    let path = recording_in(source)?;
    let file = File::open(&path).map_err(Error::on("read", &path))?;
    let mut replay = Replay::new(analysis);
    let damage = tenure_recording::read(file, &mut replay).map_err(Error::on("read", &path))?;
    if let Some(damage) = &damage {
        let path = path.display();
        output::notice(&format!("{path} is partial: {damage}. Reporting what comes before that."));
    }
    let partial = damage.is_some();
    Ok(Analysed { report: replay.finish(damage.map(|damage| damage.to_string())), partial })
}

/// The source itself, or the largest recording in it if it is a folder.
pub fn recording_in(source: &Path) -> Result<PathBuf> {
    if !source.is_dir() {
        return Ok(source.into());
    }
    let mut recordings = recordings(source).map_err(Error::on("read", source))?;
    recordings.sort_by_key(|path| path.metadata().map_or(0, |metadata| metadata.len()));
    let Some(largest) = recordings.pop() else {
        return Err(Error::on("read", source)("the folder holds no .tenure recording"));
    };
    if !recordings.is_empty() {
        let (count, path) = (recordings.len() + 1, largest.display());
        output::notice(&format!("using {path}, the largest of {count} recordings"));
    }
    Ok(largest)
}

pub fn recordings(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension() == Some(RECORDING_EXTENSION.as_ref()) && !path.is_dir());
    paths.sort();
    Ok(paths)
}
