//! The engine, and what it keeps between requests.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tenure_heap::{Bits, Population};
use tenure_report::Unmeasured;

use crate::answer::Choice;
use crate::memo::Memo;
use crate::observer::Notices;
use crate::source::{self, Reader};
use crate::{
    Answer, Kind, LoadedDump, Observer, Question, Reading, Request, Result, SCHEMA, Source, Wanted,
};

/// Each may take a gigabyte.
const DUMPS_IN_MEMORY: usize = 2;

pub struct Engine {
    pub(crate) reader: Reader,
    unmeasured: Vec<Unmeasured>,
    files: Memo<PathBuf, Opened>,
    /// By the request as text, since patterns cannot be compared.
    answers: Memo<String, Answer>,
    frame_files: Memo<PathBuf, HashSet<String>>,
    dumps: Memo<PathBuf, LoadedDump>,
    /// By the dump, the one whose classes it has, and whether garbage is left out.
    pub(crate) populations: Memo<(PathBuf, PathBuf, bool), Population>,
    pub(crate) choices: Memo<(PathBuf, Choice), Bits>,
    pub(crate) lives: Memo<PathBuf, crate::sql::Lives>,
}

/// Opening can mean unpacking, and a pipe opens once. So what was opened to learn a file's kind
/// serves its first reader.
struct Opened {
    kind: Kind,
    source: Mutex<Option<Source>>,
}

impl Engine {
    /// Every answer names what `sources` should have measurements of, and have not.
    pub fn new(
        sources: &[impl AsRef<Path>],
        reading: Reading,
        observer: &'static dyn Observer,
    ) -> Result<Self> {
        let (keeps, notices) = (usize::from(reading.keep), Notices::new(observer));
        let reader = Reader { reading, notices };
        sources.iter().for_each(|one| source::places::unpack(one.as_ref(), &reader.workspace()));
        let unmeasured = sources.iter().map(|source| source::unmeasured(source.as_ref()));
        Ok(Self {
            reader,
            unmeasured: unmeasured.collect::<Result<Vec<_>>>()?.concat(),
            files: Memo::new(usize::MAX),
            answers: Memo::new(32 * keeps),
            frame_files: Memo::new(8 * keeps),
            dumps: Memo::new(DUMPS_IN_MEMORY * keeps),
            populations: Memo::new(keeps),
            choices: Memo::new(2 * keeps),
            lives: Memo::new(keeps),
        })
    }

    pub fn answer(&self, request: &Request) -> Result<Arc<Answer>> {
        self.answer_unless(request, &|| false)
    }

    /// A query asks `is_cancelled` many times a second, and gives up once that is true. Other
    /// reports take a time that the source's size bounds, and run to their end.
    pub fn answer_unless(
        &self,
        request: &Request,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Arc<Answer>> {
        let wrapped = |made: Answer| self.wrap(made.report, made.partial);
        match &request.question {
            // It is not kept: it may be huge, and one asker's cancelling must not fail another.
            Question::Query { sql } => {
                self.query(request, sql.as_deref(), is_cancelled).map(wrapped).map(Arc::new)
            }
            _ => self.answers.get(format!("{request:?}"), || self.report(request).map(wrapped)),
        }
    }

    /// For when a recording has grown. Dumps never change, and stay loaded.
    pub(crate) fn forget_recordings(&self) {
        self.answers.clear();
        self.frame_files.clear();
        self.choices.clear();
        self.lives.clear();
    }

    /// Gives a value the fields that every report has.
    pub fn wrap<R>(&self, report: R, partial: bool) -> Answer<R> {
        Answer { schema: SCHEMA, partial, unmeasured: self.unmeasured.clone(), report }
    }

    pub fn unmeasured(&self) -> &[Unmeasured] {
        &self.unmeasured
    }

    /// The file that `source` stands for, for a command that reads it its own way.
    pub fn source(&self, source: &Path, wanted: Wanted) -> Result<Source> {
        self.open(&self.find(source, wanted)?.0)
    }

    /// The files that the frames of a source's stacks name.
    pub fn frame_files(&self, file: &Path) -> Result<Arc<HashSet<String>>> {
        self.frame_files.get(file.into(), || self.open(file)?.frame_files())
    }

    /// Does now what the first questions about a dump would have to wait for.
    pub fn prepare(&self, file: &Path) -> Result<()> {
        let dump = self.load(file)?;
        dump.checked(dump.explorer(None).prepare())
    }

    /// The file that `source` stands for, and its kind.
    pub(crate) fn find(&self, source: &Path, wanted: Wanted) -> Result<(PathBuf, Kind)> {
        let file = self.reader.file_in(source, wanted)?;
        let opened = self.files.get(file.clone(), || {
            let source = self.reader.open(&file)?;
            Ok(Opened { kind: source.kind(), source: Some(source).into() })
        })?;
        match (opened.kind, wanted) {
            (Kind::Recording, Wanted::Dump) => self.find(&self.reader.dump_beside(&file)?, wanted),
            (kind, _) => Ok((file, kind)),
        }
    }

    pub(crate) fn open(&self, file: &Path) -> Result<Source> {
        self.take_opened(file).map_or_else(|| self.reader.open(file), Ok)
    }

    pub(crate) fn take_opened(&self, file: &Path) -> Option<Source> {
        let opened = self.files.peek(&file.into())?;
        opened.source.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// The dump that `source` stands for.
    pub(crate) fn load(&self, source: &Path) -> Result<Arc<LoadedDump>> {
        let (file, _) = self.find(source, Wanted::Dump)?;
        self.dumps.get(file.clone(), || self.open(&file)?.load())
    }
}
