//! Files and folders, among which an archive is a folder and its members are files.
//!
//! `ticket.zip/logs/heap.hprof` names a member. So every question that can be asked of a folder can be
//! asked of an archive, and nothing else in the engine knows the difference.

use std::collections::VecDeque;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use tenure_formats::{Archive, Member, Stream};
use tenure_heap::Workspace;
use tenure_recording::files;

/// Each takes its unpacked size on disk.
const ARCHIVES_KEPT: usize = 8;

/// The latest first. They belong to the process, since paths are passed around without their engine.
static UNPACKED: Mutex<VecDeque<(Stamp, Unpacked)>> = Mutex::new(VecDeque::new());

type Stamp = (PathBuf, u64, Option<SystemTime>);
type Unpacked = Result<Arc<Archive>, String>;

/// A path that is an archive's, or under one.
struct Inside<'a> {
    top: &'a Path,
    archive: Unpacked,
    rest: &'a Path,
}

impl<'a> Inside<'a> {
    fn of(path: &'a Path) -> Option<Self> {
        Self::reporting(path, &Workspace::new(None))
    }

    fn reporting(path: &'a Path, workspace: &Workspace) -> Option<Self> {
        let top = file_on_disk(path)?;
        let metadata = top.metadata().ok()?;
        let stamp = (top.into(), metadata.len(), metadata.modified().ok());
        let mut kept = UNPACKED.lock().unwrap_or_else(PoisonError::into_inner);
        let archive = match kept.iter().find(|one| one.0 == stamp) {
            Some((_, archive)) => archive.clone(),
            None => {
                let stream = Stream::open(top).ok().filter(Archive::recognises)?;
                kept.retain(|one| one.0.0 != top);
                kept.truncate(ARCHIVES_KEPT - 1);
                let archive = Archive::unpack(workspace, stream);
                kept.push_front((stamp, archive.map(Arc::new).map_err(|why| why.to_string())));
                kept[0].1.clone()
            }
        };
        Some(Self { top, archive, rest: path.strip_prefix(top).ok()? })
    }

    fn member(&self) -> Option<&Member> {
        self.archive.as_ref().ok()?.members.get(self.rest)
    }

    /// At any depth, since an archive's own folders are seldom meant.
    fn files(&self) -> io::Result<Vec<PathBuf>> {
        let names =
            self.archive.as_ref().map_err(|why| io::Error::other(why.clone()))?.members.keys();
        let under = names.filter(|name| name.starts_with(self.rest) && *name != self.rest);
        Ok(under.map(|name| self.top.join(name)).collect())
    }
}

/// The plain file that `path` is, or that it leads into.
pub fn file_on_disk(path: &Path) -> Option<&Path> {
    let nearest = path.ancestors().find(|top| top.exists());
    nearest.filter(|top| top.is_file() && *top != Path::new("-"))
}

/// Does now, where its progress shows, what the first use of an archive would.
pub fn unpack(path: &Path, workspace: &Workspace) {
    Inside::reporting(path, workspace);
}

/// An archive that cannot be read is one too, and listing it says why.
pub fn is_folder(path: &Path) -> bool {
    Inside::of(path).map_or(path.is_dir(), |inside| {
        inside.member().is_none() && !inside.files().is_ok_and(|files| files.is_empty())
    })
}

/// For a file that can be read more than once, as a pipe cannot.
pub fn length(path: &Path) -> Option<u64> {
    match path.metadata() {
        Ok(metadata) => (metadata.is_file() && path != Path::new("-")).then_some(metadata.len()),
        Err(_) => Inside::of(path)?.member().map(Member::bytes),
    }
}

pub fn is_file(path: &Path) -> bool {
    length(path).is_some()
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().map_or_else(|_| Inside::of(path)?.member()?.modified, |it| it.modified().ok())
}

/// A folder's files, by name. An archive among them stands for its own if it is named after a dump,
/// as `heap.hprof.zip` is. Others may be anything, and of any size.
pub fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    if let Some(inside) = Inside::of(folder) {
        return inside.files();
    }
    let mut all = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let inside = files::is_archived_dump(&path).then(|| Inside::of(&path)?.files().ok());
        all.extend(inside.flatten().unwrap_or_else(|| vec![path]));
    }
    all.sort();
    Ok(all)
}

pub fn recordings(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let Some(inside) = Inside::of(folder) else { return files::recordings(folder) };
    Ok(inside.files()?.into_iter().filter(|path| files::is_recording(path)).collect())
}

/// A recording's dumps, by name.
pub fn dumps_beside(recording: &Path) -> Vec<PathBuf> {
    let Some(inside) = recording.parent().and_then(Inside::of) else {
        return files::dumps_beside(recording);
    };
    let is_its =
        |path: &PathBuf| path.parent() == recording.parent() && files::is_dump_of(recording, path);
    inside.files().unwrap_or_default().into_iter().filter(is_its).collect()
}

pub fn open(path: &Path) -> tenure_formats::Result<Stream> {
    let Some(inside) = Inside::of(path).filter(|_| !path.exists()) else {
        return Stream::open(path);
    };
    match inside.member() {
        Some(member) => member.open(),
        None => {
            inside.files()?;
            Err(io::Error::new(
                io::ErrorKind::NotFound,
                "the archive has no heap file of that name",
            )
            .into())
        }
    }
}

/// The lists of a folder's processes that were not recorded, as they are. An archive may have several.
pub fn unrecorded_lists(folder: &Path) -> io::Result<Vec<u8>> {
    let Some(inside) = Inside::of(folder) else { return fs::read(folder.join(files::UNRECORDED)) };
    let mut bytes = Vec::new();
    for list in inside.files()?.iter().filter(|path| path.ends_with(files::UNRECORDED)) {
        open(list).map_err(io::Error::other)?.into_reader().read_to_end(&mut bytes)?;
        bytes.push(b'\n');
    }
    Ok(bytes)
}
