//! The files that the SOURCE arguments stand for. Routes name them by number, never by path.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use tenure_recording::files;
use tenure_report::Selection;

use crate::cli::dump::Reading;
use crate::commands::verdict::Judge;
use crate::error::{Error, Result};
use crate::source::{self, Series, Source, Wanted};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Recording,
    Dump,
    Profile,
}

#[derive(Serialize)]
pub struct Entry {
    pub name: String,
    pub kind: Kind,
    /// The recording that a dump was written with.
    pub recording: Option<usize>,
    /// Of a recording's dumps, the one that commands would take.
    pub largest_dump: Option<usize>,
    #[serde(skip)]
    pub path: PathBuf,
    /// Opening can mean unpacking, so what was opened to learn its kind serves the first reader.
    #[serde(skip)]
    opened: Mutex<Option<Source>>,
}

pub struct Catalog {
    pub entries: Vec<Entry>,
    pub reading: Reading,
    /// As in [`Series`].
    pub is_order_guessed: bool,
}

impl Catalog {
    pub fn new(sources: &[PathBuf], reading: &Reading) -> Result<Self> {
        let mut catalog =
            Self { entries: Vec::new(), reading: reading.clone(), is_order_guessed: false };
        for source in sources {
            if source.is_dir() { catalog.add_folder(source)? } else { catalog.add_file(source)? }
        }
        Ok(catalog)
    }

    /// What to show first: the first recording, or else the last file.
    pub fn first(&self) -> usize {
        let recording = self.entries.iter().position(|entry| entry.kind == Kind::Recording);
        recording.unwrap_or(self.entries.len() - 1)
    }

    /// For a dump that came without a recording, the others that did and were given before it.
    pub fn before(&self, dump: usize) -> Vec<&Entry> {
        let is_alone = |entry: &&Entry| entry.kind == Kind::Dump && entry.recording.is_none();
        let count = if self.entries.get(dump).filter(is_alone).is_some() { dump } else { 0 };
        self.entries[..count].iter().filter(is_alone).collect()
    }

    pub fn open(&self, entry: &Entry) -> Result<Source> {
        let opened = entry.opened.lock().unwrap_or_else(PoisonError::into_inner).take();
        opened.map_or_else(|| Source::open(&entry.path, Wanted::Either, &self.reading), Ok)
    }

    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let mut recordings = files::recordings(folder).map_err(Error::on("read", folder))?;
        if recordings.len() > 1 {
            let selection = Selection { limit: Some(1), filter: None };
            let judge = Judge::new(&self.reading, selection);
            recordings = judge.each(recordings)?.into_iter().map(|one| one.path).collect();
        }
        if !recordings.is_empty() {
            return recordings.iter().try_for_each(|path| self.add_file(path));
        }
        let series = Series::in_folder(folder, &self.reading)?;
        self.is_order_guessed |= series.is_order_guessed;
        let files = fs::read_dir(folder).map_err(Error::on("read", folder))?.flatten();
        let profiles = files.map(|file| file.path()).filter(|path| self.is_profile(path));
        let paths = [source::by_names_and_times(profiles.collect()), series.dumps].concat();
        // It says what is wrong with a folder that has neither.
        if paths.is_empty() {
            Source::open(folder, Wanted::Either, &self.reading)?;
        }
        paths.iter().try_for_each(|path| self.add_file(path))
    }

    fn is_profile(&self, path: &Path) -> bool {
        let open = || Source::open(path, Wanted::Either, &self.reading);
        path.is_file() && !source::is_snapshot(path) && open().is_ok_and(|file| file.is_profile())
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        if path == Path::new("-") || path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            let why = "the viewer reads its source many times, so that must be a file, not a pipe";
            return Err(Error::on("read", path)(why));
        }
        let source = Source::open(path, Wanted::Either, &self.reading)?;
        let kind = match () {
            () if source.is_recording() => Kind::Recording,
            () if source.is_profile() => Kind::Profile,
            () => Kind::Dump,
        };
        // An open dump takes memory, and the last is the one that is read first.
        self.entries.iter_mut().for_each(|entry| entry.opened = Mutex::default());
        let at = self.entries.len();
        self.entries.push(Entry { opened: Some(source).into(), ..Entry::new(path.into(), kind) });
        if kind == Kind::Recording {
            let beside =
                files::dumps_beside(path).into_iter().filter(|path| source::is_snapshot(path));
            let dumps = source::by_names_and_times(beside.collect()).into_iter();
            let entry = |path| Entry { recording: Some(at), ..Entry::new(path, Kind::Dump) };
            self.entries.extend(dumps.map(entry));
            let size = |&dump: &usize| source::rough_size(&self.entries[dump].path);
            self.entries[at].largest_dump = (at + 1..self.entries.len()).max_by_key(size);
        }
        Ok(())
    }
}

impl Entry {
    fn new(path: PathBuf, kind: Kind) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { name, kind, recording: None, largest_dump: None, path, opened: Mutex::default() }
    }
}
