//! Opens a file of any kind, and reads it.

mod dump;
mod finding;
mod order;
mod pipeline;
pub(crate) mod places;
mod scope;
mod series;
mod sharing;
mod unmeasured;

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

pub use dump::LoadedDump;
pub use finding::{
    Wanted, file_name, is_snapshot, ranked, recording_of_process, recordings_in, rough_size,
};
use itertools::Itertools;
pub use order::by_names_and_times;
use pipeline::{Pipe, pipelined};
pub use scope::Scope;
use serde::Serialize;
pub use series::Series;
pub use sharing::Sharing;
use tenure_formats::htrace::Form;
use tenure_formats::{
    Archive, Dump, FlightRecording, History, Layout, LiveSizes, Options, Shareable, Stream,
};
use tenure_heap::Workspace;
use tenure_recorder::Replayer;
use tenure_recording::{Consumer, Event, ObjectEvent};
use tenure_report::overview::{Overview, OverviewAnalysis};
use tenure_report::recording::{Analysis, Replay, ReplayOptions};
pub use unmeasured::{unmeasured, unrecorded};

use crate::observer::Notices;
use crate::{Answer, Error, ErrorKind, Result};

/// How to read every source.
#[derive(Clone, Default)]
pub struct Reading {
    /// In bytes. Past it, columns go to temporary files.
    pub max_memory: Option<u64>,
    pub all_strong: bool,
    pub layout: Option<Layout>,
    /// Which of a file's heaps, from 1.
    pub heap: Option<NonZeroUsize>,
    /// Work out death times again, from a recording's trace.
    pub replay: bool,
    /// For output that is made for sharing.
    pub sharing: Option<Sharing>,
    /// Keep dumps and answers for later requests. Otherwise memory is freed as early as it can be.
    pub keep: bool,
    /// If present, the only files that may be opened.
    pub scope: Option<Scope>,
}

#[derive(Clone)]
pub struct Reader {
    pub reading: Reading,
    pub notices: Notices,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ts_rs::TS)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Recording,
    Dump,
    Profile,
}

/// A file whose kind is known. It is opened once, since it may be a pipe.
pub struct Source {
    pub path: PathBuf,
    content: Content,
    workspace: Workspace,
    reader: Reader,
}

enum Content {
    Recording(Stream),
    Trace(Stream, Form),
    Flight(Box<FlightRecording>),
    Dump(Dump),
}

impl Reader {
    pub fn open(&self, file: &Path) -> Result<Source> {
        self.reading.scope.as_ref().map(|scope| scope.admit(file)).transpose()?;
        let (mut stream, workspace) = (places::open(file), self.workspace());
        if stream.as_ref().is_ok_and(Archive::recognises) {
            stream = stream.and_then(|archive| only_member(&workspace, archive));
        }
        let stream = stream.map_err(Error::on("read", file))?;
        let content = if stream.head().starts_with(tenure_recording::MAGIC) {
            Content::Recording(stream)
        } else if let Some(form) = Form::of(stream.head()) {
            Content::Trace(stream, form)
        } else if FlightRecording::recognises(&stream) {
            let flight = FlightRecording::read(&workspace, stream);
            Content::Flight(Box::new(flight.map_err(Error::on("read", file))?))
        } else {
            Content::Dump(Dump::open(&workspace, stream).map_err(Error::on("read", file))?)
        };
        Ok(Source { path: file.into(), content, workspace, reader: self.clone() })
    }

    pub fn workspace(&self) -> Workspace {
        Workspace::new(self.reading.max_memory).reporting_to(self.notices.clone())
    }

    fn options(&self) -> Options<'static> {
        let Reading { heap, layout, .. } = self.reading;
        Options { heap: heap.map_or(0, |heap| heap.get() - 1), layout, classes_like: None }
    }
}

impl Source {
    /// For a reader that shows none of its names, and so need not know which may be shared.
    pub(crate) fn unshown(mut self) -> Self {
        self.reader.reading.sharing = None;
        self
    }

    pub fn kind(&self) -> Kind {
        match &self.content {
            Content::Recording(_) | Content::Trace(..) | Content::Flight(_) => Kind::Recording,
            Content::Dump(dump) if dump.is_profile() => Kind::Profile,
            Content::Dump(_) => Kind::Dump,
        }
    }

    pub(crate) fn is_flight_recording(&self) -> bool {
        matches!(self.content, Content::Flight(_))
    }

    pub fn has_stacks(&self) -> bool {
        !matches!(&self.content, Content::Dump(dump) if !dump.has_stacks())
    }

    /// Runs an analysis over a recording, or over the part of another tool's file that `history`
    /// names. Damage is a warning: what came before it is still reported.
    pub fn analyse<A: Analysis>(
        self,
        history: Option<History>,
        options: ReplayOptions,
        analysis: A,
    ) -> Result<Answer<A::Report>> {
        let mut replay = Replay::new(analysis).with(options);
        let damage = self.feed(history, &mut replay)?;
        Ok(Answer::new(damage.is_some(), replay.finish(damage)))
    }

    /// The report on a recording. `accepted` is for one that names its own holders.
    pub(crate) fn overview(self, options: ReplayOptions, accepted: &[String]) -> Result<Overview> {
        let Content::Flight(flight) = &self.content else {
            return Ok(self.analyse(None, options, OverviewAnalysis::default())?.report);
        };
        self.reader.notices.of_damage(&self.path, flight.damage.as_deref());
        let mut old = flight.old_samples(&self.workspace).map_err(Error::on("read", &self.path))?;
        if self.reader.reading.sharing.is_some() {
            let words = old.graph.details.vocabulary(&self.workspace, &old.graph);
            old.graph.vocabulary = Some(words.map_err(Error::on("read", &self.path))?.into());
        }
        let overview = Overview::of_flight(flight, &old, &options, accepted);
        overview.map_err(Error::on("analyse", &self.path))
    }

    /// Passes on the source's events, and returns why they stopped early, if they did.
    pub fn feed(
        self,
        history: Option<History>,
        consumer: &mut impl Consumer,
    ) -> Result<Option<String>> {
        let Some(sharing) = self.reader.reading.sharing.clone() else {
            return self.read(history, consumer);
        };
        let (path, reader) = (self.path.clone(), self.reader.clone());
        let vocabulary = || sharing.of_history(&path, &reader);
        self.read(history, &mut Shareable::new(consumer, &vocabulary, sharing.shows_censuses))
    }

    pub(crate) fn frame_files(self) -> Result<HashSet<String>> {
        let mut files = FrameFiles::default();
        self.feed(Some(History::Stacks), &mut files)?;
        Ok(files.0)
    }

    fn read(
        self,
        history: Option<History>,
        consumer: &mut impl Consumer,
    ) -> Result<Option<String>> {
        let path = &self.path;
        // A dump or profile need not have a past, and its reader says what would.
        let lacking = |why: &dyn std::fmt::Display| ErrorKind::Lacking.on("read", path, why);
        let damage = match (self.content, history) {
            (Content::Recording(stream), _) if self.reader.reading.replay => {
                replayed(path, consumer, |pipe| read_recording(path, stream, pipe))?
            }
            (Content::Recording(stream), _) => read_recording(path, stream, consumer)?,
            (Content::Trace(stream, form), _) => replayed(path, consumer, |pipe| {
                form.read(stream.into_reader(), pipe).map_err(Error::on("read", path))
            })?,
            (Content::Flight(_), _) if self.reader.reading.replay => {
                return Err(Error::on("replay", path)(tenure_formats::htrace::WriteError::NoTrace));
            }
            (Content::Flight(flight), _) => {
                flight.replay(LiveSizes::AfterWholeHeap, consumer);
                flight.damage
            }
            (Content::Dump(dump), Some(history)) => {
                dump.replay(&self.workspace, history, consumer).map_err(|why| lacking(&why))?
            }
            (Content::Dump(_), None) => {
                let why = "only a recording, which `tenure record` makes, has each object's birth and death";
                return Err(lacking(&why));
            }
        };
        self.reader.notices.of_damage(path, damage.as_deref());
        Ok(damage)
    }
}

/// For an archive that cannot serve as a folder, since it comes from a pipe.
fn only_member(workspace: &Workspace, stream: Stream) -> tenure_formats::Result<Stream> {
    let several = "the archive has several heap files, so give it as a file and not through a pipe";
    let members = Archive::unpack(workspace, stream)?.members;
    members.values().exactly_one().map_err(|_| tenure_formats::Error::Lacks(several))?.open()
}

#[derive(Default)]
struct FrameFiles(HashSet<String>);

impl Consumer for FrameFiles {
    fn event(&mut self, event: Event) {
        if let Event::Frame(_, frame) = event {
            self.0.extend(frame.file);
        }
    }

    fn object(&mut self, _: ObjectEvent) {}

    fn reads_trace(&self) -> bool {
        false
    }
}

/// In place of the damage, for a recording that only has no end yet.
pub(crate) const STILL_WRITTEN: &str = "it is still being written";

fn read_recording(
    path: &Path,
    stream: Stream,
    consumer: &mut impl Consumer,
) -> Result<Option<String>> {
    let damage = tenure_recording::read(stream.into_reader(), consumer);
    let describe = |damage| match tenure_system::is_being_written(path) {
        true => STILL_WRITTEN.into(),
        false => format!("{damage}"),
    };
    Ok(damage.map_err(Error::on("read", path))?.map(describe))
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
