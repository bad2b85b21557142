//! Finds what a SOURCE argument means, and reads it.

mod dump;
mod heaps;
mod naming;
mod pipeline;
mod series;
mod sharing;
mod unmeasured;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

pub use dump::{Heap, is_snapshot, rough_size};
pub use heaps::{ranked, recording_of_process};
pub use naming::by_names_and_times;
use pipeline::{Pipe, pipelined};
pub use series::Series;
pub use sharing::Sharing;
use tenure_formats::htrace::Form;
use tenure_formats::{Dump, History, Options, Shareable, Stream};
use tenure_heap::Workspace;
use tenure_recorder::Replayer;
use tenure_recording::Consumer;
use tenure_recording::files::recordings;
use tenure_report::recording::{Analysis, Replay};
pub use unmeasured::{unmeasured, unrecorded};

use crate::cli::dump::Reading;
use crate::error::{Error, Result};
use crate::output;
use crate::progress::Bar;

/// What a command takes from a recording's folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// The recording, or if there is none a dump.
    Either,
    Dump,
}

/// A file whose kind is known. It is opened once, since it may be a pipe.
pub struct Source {
    pub path: PathBuf,
    content: Content,
    workspace: Workspace,
    options: Options<'static>,
    reading: Reading,
}

enum Content {
    Recording(Stream),
    Trace(Stream, Form),
    Dump(Dump),
}

/// A report, and whether its source was damaged.
pub struct Analysed<T> {
    pub report: T,
    pub partial: bool,
}

impl Source {
    pub fn open(source: &Path, wanted: Wanted, reading: &Reading) -> Result<Self> {
        let path = match source.is_dir() && (wanted == Wanted::Dump || !is_recorded_folder(source))
        {
            true => dump::largest_in(source)?.ok_or_else(|| dump::none_in(source, wanted))?,
            false => recording_in(source)?,
        };
        let stream = Stream::open(&path).map_err(Error::on("read", &path))?;
        let workspace = Workspace::new(reading.max_memory.map(|size| size.0)).reporting_to(Bar);
        let content = match (stream.head().starts_with(tenure_recording::MAGIC), wanted) {
            (true, Wanted::Dump) => return Self::open(&dump::beside(&path)?, wanted, reading),
            (true, _) => Content::Recording(stream),
            (false, _) => match Form::of(stream.head()) {
                Some(form) => Content::Trace(stream, form),
                None => {
                    Content::Dump(Dump::open(&workspace, stream).map_err(Error::on("read", &path))?)
                }
            },
        };
        let heap = reading.heap.map_or(0, |heap| heap.get() - 1);
        let options = Options { heap, layout: reading.layout, classes_like: None };
        Ok(Self { path, content, workspace, options, reading: reading.clone() })
    }

    /// For a reader that shows none of its names, and so need not know which may be shared.
    pub fn unshown(mut self) -> Self {
        self.reading.sharing = None;
        self
    }

    pub fn is_recording(&self) -> bool {
        matches!(self.content, Content::Recording(_) | Content::Trace(..))
    }

    pub fn is_profile(&self) -> bool {
        matches!(&self.content, Content::Dump(dump) if dump.is_profile())
    }

    /// Whether it is another tool's file with allocation stacks.
    pub fn has_stacks(&self) -> bool {
        matches!(&self.content, Content::Dump(dump) if dump.has_stacks())
    }

    /// Runs an analysis over a recording, or over the part of another tool's file that `history`
    /// names. Damage is a warning: what came before it is still reported.
    pub fn analyse<A: Analysis>(
        self,
        history: Option<History>,
        analysis: A,
    ) -> Result<Analysed<A::Report>> {
        let mut replay = Replay::new(analysis);
        let damage = self.feed(history, &mut replay)?;
        Ok(Analysed { partial: damage.is_some(), report: replay.finish(damage) })
    }

    /// Passes on the source's events, and returns why they stopped early, if they did.
    pub fn feed(
        self,
        history: Option<History>,
        consumer: &mut impl Consumer,
    ) -> Result<Option<String>> {
        let Some(sharing) = self.reading.sharing.clone() else {
            return self.read(history, consumer);
        };
        let (path, reading) = (self.path.clone(), self.reading.clone());
        let vocabulary = || sharing.of_history(&path, &reading);
        self.read(history, &mut Shareable::new(consumer, &vocabulary, sharing.shows_censuses))
    }

    fn read(
        self,
        history: Option<History>,
        consumer: &mut impl Consumer,
    ) -> Result<Option<String>> {
        let path = &self.path;
        let damage = match (self.content, history) {
            (Content::Recording(stream), _) if self.reading.replay => {
                replayed(path, consumer, |pipe| read_recording(path, stream, pipe))?
            }
            (Content::Recording(stream), _) => read_recording(path, stream, consumer)?,
            (Content::Trace(stream, form), _) => replayed(path, consumer, |pipe| {
                form.read(stream.into_reader(), pipe).map_err(Error::on("read", path))
            })?,
            (Content::Dump(dump), Some(history)) => {
                dump.replay(&self.workspace, history, consumer).map_err(Error::on("read", path))?
            }
            (Content::Dump(_), None) => {
                let why = "only a recording, which `tenure record` makes, has each object's birth and death";
                return Err(Error::on("read", path)(why));
            }
        };
        warn_of(path, damage.as_deref());
        Ok(damage)
    }
}

fn read_recording(
    path: &Path,
    stream: Stream,
    consumer: &mut impl Consumer,
) -> Result<Option<String>> {
    let damage = tenure_recording::read(stream.into_reader(), consumer);
    Ok(damage.map_err(Error::on("read", path))?.map(|damage| damage.to_string()))
}

/// Runs `read` with death times that are worked out from the trace. Reading, replaying and
/// consuming each have a thread.
fn replayed(
    path: &Path,
    consumer: &mut impl Consumer,
    read: impl FnOnce(&mut Pipe) -> Result<Option<String>> + Send,
) -> Result<Option<String>> {
    let (damage, traced) = pipelined(consumer, |pipe| {
        let mut replayer = Replayer::new(pipe);
        pipelined(&mut replayer, read).map(|damage| (damage, replayer.finish()))
    })?;
    if !traced {
        return Err(Error::on("replay", path)(tenure_formats::htrace::WriteError::NoTrace));
    }
    Ok(damage)
}

/// Returns whether there is any damage.
fn warn_of(path: &Path, damage: Option<&str>) -> bool {
    // The viewer reads a source many times.
    static WARNED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let is_news = |_: &&str| WARNED.lock().is_ok_and(|mut warned| warned.insert(path.into()));
    if let Some(damage) = damage.filter(is_news) {
        let path = path.display();
        output::notice(&format!("{path} is partial: {damage}. Reporting what it has."));
    }
    damage.is_some()
}

/// The source itself, or the largest recording in it if it is a folder.
pub fn recording_in(source: &Path) -> Result<PathBuf> {
    if !source.is_dir() {
        return Ok(source.into());
    }
    let mut recordings = recordings(source).map_err(Error::on("read", source))?;
    if recordings.len() > 1 {
        recordings = ranked(recordings).into_iter().map(|(path, _)| path).collect();
        let (count, path) = (recordings.len(), recordings[0].display());
        output::notice(&format!("using {path}, the largest of {count} recordings"));
    }
    let none = || Error::on("read", source)("the folder holds no .tenure recording");
    recordings.into_iter().next().ok_or_else(none)
}

/// Whether it is a folder with a recording in it.
pub fn is_recorded_folder(source: &Path) -> bool {
    recordings(source).is_ok_and(|found| !found.is_empty())
}
