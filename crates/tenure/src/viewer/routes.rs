//! The routes: the engine's reports, and the two that only the page needs.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use tenure_engine::{Catalog, Engine, Entry, Kind, Reading};

use super::error::{ApiError, ApiResult};
use super::query::Query;
use super::source_lines::SourceRoot;
use crate::error::Result;
use crate::output::inert;
use crate::progress::{self, Terminal};

pub struct Routes {
    catalog: Mutex<Arc<Catalog>>,
    engine: Engine,
    root: Option<SourceRoot>,
}

#[derive(Serialize, ts_rs::TS)]
pub struct Sources<'a> {
    sources: &'a [Entry],
    first: usize,
    has_source_root: bool,
    is_live: bool,
    revision: u64,
    working: Option<progress::Stage>,
}

impl Routes {
    pub fn open(sources: &[PathBuf], root: Option<&Path>, reading: Reading) -> Result<Self> {
        let root = root.map(SourceRoot::new).transpose()?;
        let engine = Engine::new(sources, Reading { keep: true, ..reading }, &Terminal)?;
        Ok(Self { catalog: Arc::new(Catalog::new(&engine, sources)?).into(), engine, root })
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        Arc::clone(&self.catalog.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The same, with what has been recorded since.
    fn latest_catalog(&self) -> Arc<Catalog> {
        let mut catalog = self.catalog.lock().unwrap_or_else(PoisonError::into_inner);
        if catalog.is_live {
            Arc::make_mut(&mut catalog).follow(&self.engine);
        }
        Arc::clone(&catalog)
    }

    /// One JSON object.
    pub fn answer(&self, route: &str, query: &str) -> ApiResult<String> {
        self.answer_unless(route, query, &|| false)
    }

    pub fn answer_unless(
        &self,
        route: &str,
        query: &str,
        is_abandoned: &dyn Fn() -> bool,
    ) -> ApiResult<String> {
        let (query, catalog) = (Query::parse(query)?, self.catalog());
        let entry = catalog.entry(query.source)?;
        match (route, query.own.keys().next()) {
            ("sources" | "lines", Some(name)) => {
                Err(ApiError::bad_request(format!("unknown field `{name}`")))
            }
            ("sources", None) => Ok(self.sources()),
            ("lines", None) => self.lines(entry, query),
            _ => {
                let request = query.request(route, &catalog)?;
                let answer = self.engine.answer_unless(&request, is_abandoned);
                progress::hide();
                Ok(inert(&*answer?))
            }
        }
    }

    /// Works out what the page asks for first, while the browser starts.
    pub fn first_screen(&self) -> ApiResult<()> {
        let catalog = self.catalog();
        let first = catalog.first();
        let route = if catalog.entries[first].kind == Kind::Profile { "allocs" } else { "report" };
        let query = &format!("source={first}");
        self.answer(route, query)?;
        if !catalog.before(first).is_empty() {
            // An earlier dump that cannot be read costs only the verdict, and the page says why.
            let _ = self.answer("leaks", query);
        }
        Ok(())
    }

    /// The same for what it is likely to ask next. A failure is shown when it does.
    pub fn prepare(&self) {
        let catalog = self.catalog();
        let first = &catalog.entries[catalog.first()];
        if first.kind == Kind::Dump {
            let _ = self.engine.prepare(&first.path);
            progress::hide();
        }
    }

    fn sources(&self) -> String {
        let catalog = self.latest_catalog();
        let (sources, first) = (&catalog.entries, catalog.first());
        let (is_live, revision) = (catalog.is_live, catalog.revision);
        let (has_source_root, working) = (self.root.is_some(), progress::stage());
        let all = Sources { sources, first, has_source_root, is_live, revision, working };
        inert(&self.engine.wrap(all, false))
    }

    fn lines(&self, entry: &Entry, query: Query) -> ApiResult<String> {
        let no_root = || ApiError::not_found("source lines need --source-root DIR");
        let root = self.root.as_ref().ok_or_else(no_root)?;
        let needs = |name| ApiError::bad_request(format!("this route needs `{name}`"));
        let (file, line) =
            (query.file.ok_or_else(|| needs("file"))?, query.line.ok_or_else(|| needs("line"))?);
        if !self.engine.frame_files(&entry.path)?.contains(&file) {
            return Err(ApiError::not_found("the recording does not name that file"));
        }
        let excerpt = root.excerpt(&file, line).map_err(ApiError::not_found)?;
        Ok(inert(&self.engine.wrap(excerpt, false)))
    }
}
