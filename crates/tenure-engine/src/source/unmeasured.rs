//! What a source should have measurements of, and has not.

use std::io::ErrorKind;
use std::path::Path;

use tenure_recording::files::UNRECORDED;
use tenure_report::{EndCheck, Unmeasured};

use super::{file_name, places};
use crate::{Error, Result};

/// For a folder: its processes that were not recorded, and its heaps that were not measured at their
/// end. For a recording: that heap, if it is one of those. For anything else, nothing.
pub fn unmeasured(source: &Path) -> Result<Vec<Unmeasured>> {
    if !places::is_folder(source) {
        // Whoever reports on a file says what is wrong with it.
        return Ok(Vec::from_iter(heap(source).unwrap_or_default()));
    }
    let heaps = places::recordings(source).map_err(Error::on("read", source))?;
    let mut all = unrecorded(source)?;
    all.extend(
        heaps.iter().filter_map(|path| heap(path).unwrap_or_else(|_| Some(unreadable(path)))),
    );
    Ok(all)
}

/// The processes of a folder that have no recording.
pub fn unrecorded(folder: &Path) -> Result<Vec<Unmeasured>> {
    let list = &folder.join(UNRECORDED);
    let bytes = match places::unrecorded_lists(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        read => read.map_err(Error::on("read", list))?,
    };
    // A line that was cut off still stands for a process.
    let damaged = |_| Unmeasured {
        name: "a process".into(),
        cause: format!("not recorded, and its line in {UNRECORDED} is damaged"),
        ..Unmeasured::default()
    };
    let lines = bytes.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
    Ok(lines.map(|line| serde_json::from_slice(line).unwrap_or_else(damaged)).collect())
}

/// Fails if it is no recording.
fn heap(path: &Path) -> Result<Option<Unmeasured>> {
    // A pipe can be read only once, and a heap that is being recorded has yet to have its end.
    if !places::is_file(path) || tenure_system::is_being_written(path) {
        return Ok(None);
    }
    let stream = places::open(path).map_err(Error::on("read", path))?;
    let mut check = EndCheck::default();
    tenure_recording::read(stream.into_reader(), &mut check).map_err(Error::on("read", path))?;
    Ok(check.finish(file_name(path)))
}

fn unreadable(path: &Path) -> Unmeasured {
    let cause = "never measured: its recording cannot be read".into();
    Unmeasured { name: file_name(path), cause, ..Unmeasured::default() }
}
