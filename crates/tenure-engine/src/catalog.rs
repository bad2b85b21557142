//! The files that some sources stand for, for a front end that names them by number, never by path.

use std::path::{Path, PathBuf};

use serde::Serialize;
use tenure_recording::files::is_flight_recording;
use tenure_report::Selection;
use tenure_report::recording::ReplayOptions;

use crate::answer::Judge;
use crate::source::{self, Series, places};
use crate::{Engine, Error, Filters, Kind, Question, Request, Result, Wanted};

#[derive(Clone, Serialize, ts_rs::TS)]
#[ts(rename = "Source")]
pub struct Entry {
    pub name: String,
    /// The name, after as many of its folders as tell it from the others.
    pub label: String,
    pub kind: Kind,
    /// The recording that a dump was written with.
    pub recording: Option<usize>,
    /// Of a recording's dumps, the one that commands would take.
    pub largest_dump: Option<usize>,
    /// A later dump has replaced it since it was listed.
    pub is_removed: bool,
    #[serde(skip)]
    pub path: PathBuf,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no source {0}")]
pub struct NoSuchEntry(usize);

#[derive(Clone, Default)]
pub struct Catalog {
    pub entries: Vec<Entry>,
    /// As in [`Series`].
    is_order_guessed: bool,
    /// A recording is still being written.
    pub is_live: bool,
    /// It changes whenever one has grown.
    pub revision: u64,
    folders: Vec<PathBuf>,
}

impl Catalog {
    pub fn new(engine: &Engine, sources: &[PathBuf]) -> Result<Self> {
        let mut catalog = Self::default();
        for source in sources {
            let files = catalog.files_in(engine, source)?;
            files.iter().try_for_each(|file| catalog.add(engine, file))?;
        }
        catalog.folders = sources.iter().filter(|source| source.is_dir()).cloned().collect();
        catalog.note_state();
        Ok(catalog)
    }

    /// Takes in what has been recorded since. Entries keep their numbers.
    pub fn follow(&mut self, engine: &Engine) {
        for path in Vec::from_iter(self.folders.iter().flat_map(|it| source::recordings_in(it))) {
            if self.entries.iter().all(|entry| entry.path != path) {
                // One that has no header yet is found the next time.
                let _ = self.add(engine, &path);
            }
        }
        for at in 0..self.entries.len() {
            self.entries[at].is_removed = !places::is_file(&self.entries[at].path);
        }
        let recordings = Vec::from_iter(
            (0..self.entries.len()).filter(|&at| self.entries[at].kind == Kind::Recording),
        );
        recordings.into_iter().for_each(|at| self.add_dumps(at));
        let before = self.revision;
        self.note_state();
        if self.revision != before {
            engine.forget_recordings();
        }
    }

    fn note_state(&mut self) {
        self.tell_apart();
        let recordings = || self.entries.iter().filter(|entry| entry.kind == Kind::Recording);
        // In this order, so that the last bytes of one that ends meanwhile are not missed.
        let is_live = recordings().any(|entry| tenure_system::is_being_written(&entry.path));
        let lengths = recordings().flat_map(|entry| entry.path.metadata()).map(|it| it.len());
        (self.is_live, self.revision) = (is_live, lengths.sum());
    }

    fn tell_apart(&mut self) {
        let whole = |entry: &Entry| std::path::absolute(&entry.path).unwrap_or(entry.path.clone());
        let paths: Vec<_> = self.entries.iter().map(whole).collect();
        for (entry, path) in self.entries.iter_mut().zip(&paths).filter(|(it, _)| !it.is_removed) {
            let others = || paths.iter().filter(|other| *other != path);
            let mut ends = path.ancestors().skip(1).filter_map(|top| path.strip_prefix(top).ok());
            let end = ends.find(|end| !others().any(|other| other.ends_with(end)));
            entry.label = end.unwrap_or(path).to_string_lossy().into_owned();
        }
    }

    pub fn entry(&self, number: usize) -> std::result::Result<&Entry, NoSuchEntry> {
        self.entries.get(number).ok_or(NoSuchEntry(number))
    }

    pub fn request(
        &self,
        question: Question,
        entry: usize,
        filters: Filters,
    ) -> std::result::Result<Request, NoSuchEntry> {
        let source = self.entry(entry)?.path.clone();
        let earlier = self.before(entry).into_iter().map(|entry| entry.path.clone()).collect();
        Ok(Request { question, source, earlier, is_order_guessed: self.is_order_guessed, filters })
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

    fn files_in(&mut self, engine: &Engine, source: &Path) -> Result<Vec<PathBuf>> {
        if !places::is_folder(source) {
            return Ok(vec![source.into()]);
        }
        let recordings = source::recordings_in(source);
        if recordings.len() > 1 {
            let selection = Selection { limit: Some(1), filter: None };
            let options = ReplayOptions { selection, ..ReplayOptions::default() };
            let judge = Judge { engine, options, accepted: &[] };
            return Ok(judge.each(recordings)?.into_iter().map(|one| one.path).collect());
        }
        let series = Series::in_folder(source, &engine.reader)?;
        self.is_order_guessed |= series.is_order_guessed;
        let is_profile = |path: &PathBuf| {
            let is_other =
                recordings.is_empty() && places::is_file(path) && !source::is_snapshot(path);
            is_other && engine.reader.open(path).is_ok_and(|file| file.kind() == Kind::Profile)
        };
        let files = places::files_in(source).map_err(Error::on("read", source))?;
        let is_flight = |path: &PathBuf| recordings.is_empty() && is_flight_recording(path);
        let profiles = files.into_iter().filter(|it| is_flight(it) || is_profile(it)).collect();
        let paths = [source::by_names_and_times(profiles), series.dumps].concat();
        // That is the one recording, or else what is wrong with the folder.
        let only = || Ok(vec![engine.reader.file_in(source, Wanted::Either)?]);
        if paths.is_empty() { only() } else { Ok(paths) }
    }

    fn add(&mut self, engine: &Engine, path: &Path) -> Result<()> {
        if path == Path::new("-") || path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            let why = "the viewer reads its source many times, so that must be a file, not a pipe";
            return Err(Error::on("read", path)(why));
        }
        // An open dump takes memory, and the last is the one that is read first.
        let previous = self.entries.iter().rfind(|entry| entry.recording.is_none());
        drop(previous.and_then(|entry| engine.take_opened(&entry.path)));
        let (at, (_, kind)) = (self.entries.len(), engine.find(path, Wanted::Either)?);
        self.entries.push(Entry::new(path.into(), kind));
        if kind == Kind::Recording {
            self.add_dumps(at);
        }
        Ok(())
    }

    fn add_dumps(&mut self, recording: usize) {
        let is_its = |entry: &Entry| entry.recording == Some(recording);
        let mut beside = places::dumps_beside(&self.entries[recording].path);
        beside.retain(|path| {
            !self.entries.iter().any(|it| is_its(it) && it.path == *path)
                && source::is_snapshot(path)
        });
        let entry = |path| Entry { recording: Some(recording), ..Entry::new(path, Kind::Dump) };
        self.entries.extend(source::by_names_and_times(beside).into_iter().map(entry));
        let own = self.entries.iter().enumerate().filter(|(_, it)| is_its(it) && !it.is_removed);
        let largest = own.max_by_key(|(_, entry)| source::rough_size(&entry.path));
        self.entries[recording].largest_dump = largest.map(|(at, _)| at);
    }
}

impl Entry {
    fn new(path: PathBuf, kind: Kind) -> Self {
        let (name, label) = (source::file_name(&path), String::new());
        Self { name, label, kind, recording: None, largest_dump: None, is_removed: false, path }
    }
}
