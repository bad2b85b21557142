//! The questions that the page may ask, and what is kept between them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use tenure_heap::{Bits, Population};
use tenure_report::recording::history::History;

use super::catalog::{Catalog, Entry, Kind};
use super::chosen::Choice;
use super::dumps::Loaded;
use super::memo::Memo;
use super::query::{Query, required};
use super::refusal::{Answer, Refusal};
use super::source_lines::{SourceRoot, named_files};
use crate::cli::dump::Reading;
use crate::error::Result;
use crate::source::Analysed;
use crate::{output, progress};

/// Each may take a gigabyte.
const DUMPS_IN_MEMORY: usize = 2;

pub struct Viewer {
    pub catalog: Catalog,
    root: Option<SourceRoot>,
    /// Answers that take a pass over a whole file.
    answers: Memo<(String, Query), String>,
    named_files: Memo<usize, HashSet<String>>,
    pub(super) histories: Memo<usize, Analysed<History>>,
    pub(super) dumps: Memo<usize, Loaded>,
    pub(super) populations: Memo<(usize, usize), Population>,
    pub(super) choices: Memo<(usize, Choice), Bits>,
}

#[derive(Serialize)]
struct Sources<'a> {
    sources: &'a [Entry],
    first: usize,
    has_source_root: bool,
    working: Option<progress::Stage>,
}

impl Viewer {
    pub fn open(sources: &[PathBuf], root: Option<&Path>, reading: &Reading) -> Result<Self> {
        Ok(Self {
            root: root.map(SourceRoot::new).transpose()?,
            catalog: Catalog::new(sources, reading)?,
            answers: Memo::new(32),
            named_files: Memo::new(8),
            histories: Memo::new(8),
            dumps: Memo::new(DUMPS_IN_MEMORY),
            populations: Memo::new(1),
            choices: Memo::new(2),
        })
    }

    /// One JSON object.
    pub fn answer(&self, route: &str, query: &str) -> Answer<String> {
        let query = &Query::parse(query)?;
        let is_dump = self.entry(query.source)?.kind == Kind::Dump;
        let kept = |make: fn(&Self, &Query) -> Answer<String>| {
            let answer = self.answers.get((route.into(), query.clone()), || make(self, query))?;
            Ok(String::clone(&answer))
        };
        match route {
            "sources" => Ok(self.sources()),
            "lines" => self.lines(query),
            "report" if is_dump => kept(Self::dump_report),
            "report" => kept(Self::recording_report),
            "leaks" => kept(Self::leaks),
            "histogram" if is_dump => self.classes(query),
            "histogram" => kept(Self::censuses),
            "timeline" => self.timeline(query),
            "allocs" => kept(Self::allocs),
            "lifetimes" => kept(Self::lifetimes),
            "top" => self.top(query),
            "treemap" => self.treemap(query),
            "inspect" => self.inspect(query),
            "path" => self.path(query),
            "strings" => kept(Self::strings),
            "diff" => kept(Self::diff),
            _ => Err(Refusal::no_route()),
        }
    }

    /// Works out what the page asks for first, while the browser starts.
    pub fn first_screen(&self) -> Answer<()> {
        let first = self.catalog.first();
        let route =
            if self.catalog.entries[first].kind == Kind::Profile { "allocs" } else { "report" };
        let query = &format!("source={first}");
        self.answer(route, query)?;
        if !self.catalog.before(first).is_empty() {
            // An earlier dump that cannot be read costs only the verdict, and the page says why.
            let _ = self.answer("leaks", query);
        }
        Ok(())
    }

    /// The same for what it is likely to ask next. A failure is shown when it does.
    pub fn prepare(&self) {
        let first = self.catalog.first();
        if self.catalog.entries[first].kind == Kind::Dump {
            let _ = self.loaded(first).map(|loaded| loaded.explorer(None).prepare());
            progress::hide();
        }
    }

    pub(super) fn entry(&self, source: usize) -> Answer<&Entry> {
        let missing = || Refusal::not_found(format!("there is no source {source}"));
        self.catalog.entries.get(source).ok_or_else(missing)
    }

    fn sources(&self) -> String {
        let (sources, first) = (&self.catalog.entries, self.catalog.first());
        let (has_source_root, working) = (self.root.is_some(), progress::stage());
        output::json(&Sources { sources, first, has_source_root, working }, false)
    }

    fn lines(&self, query: &Query) -> Answer<String> {
        let no_root = || Refusal::not_found("source lines need --source-root DIR");
        let root = self.root.as_ref().ok_or_else(no_root)?;
        let (file, line) = (required(query.file.as_ref(), "file")?, required(query.line, "line")?);
        let entry = self.entry(query.source)?;
        let named =
            self.named_files.get(query.source, || named_files(self.catalog.open(entry)?))?;
        if !named.contains(file) {
            return Err(Refusal::not_found("the recording does not name that file"));
        }
        Ok(output::json(&root.excerpt(file, line).map_err(Refusal::not_found)?, false))
    }
}
