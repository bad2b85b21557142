//! The sources that the server was given, and the engine that keeps them loaded.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use serde_json::{Value, json};
use tenure_engine::{Engine, Reading, Request, Result, SCHEMA, Scope, Sharing};
use tenure_recording::files;

use crate::cli::query::Mcp;
use crate::progress::Terminal;

const MAX_LISTED: usize = 200;
/// Enough for `tenure-out/app/app.tenure` under a project's folder.
const MAX_DEPTH: usize = 3;

pub struct Library {
    scope: Scope,
    reading: Reading,
    has_data: bool,
    loaded: Mutex<Option<Loaded>>,
}

struct Loaded {
    engine: Arc<Engine>,
    /// How each file and folder looked when a request first named it.
    seen: HashMap<PathBuf, Stamp>,
}

#[derive(PartialEq)]
enum Stamp {
    File(Option<(u64, Option<SystemTime>)>),
    Folder(Vec<PathBuf>),
}

impl Library {
    pub fn new(args: &Mcp) -> Result<Self> {
        let scope = Scope::new(&args.sources)?;
        let reading = Reading { keep: true, scope: Some(scope.clone()), ..(&args.reading).into() };
        Ok(Self { scope, reading, has_data: args.include_data, loaded: Mutex::default() })
    }

    /// A name is a path from the current folder, or from one that was given, or a given file's name.
    pub fn resolve(&self, name: Option<&str>) -> std::result::Result<PathBuf, String> {
        let roots = self.scope.roots();
        let Some(name) = name.map(Path::new) else {
            let [only] = roots else { return Err("give a `source`, which `sources` lists".into()) };
            return Ok(only.clone());
        };
        let folders = roots
            .iter()
            .filter_map(|root| if root.is_dir() { Some(&**root) } else { root.parent() });
        let mut others = folders.filter_map(|folder| self.scope.admit(&folder.join(name)).ok());
        self.scope.admit(name).or_else(|error| match (others.next(), others.next()) {
            (Some(one), Some(other)) if one != other => {
                Err(format!("{} could be {} or {}", name.display(), one.display(), other.display()))
            }
            (found, _) => found.ok_or(error.to_string()),
        })
    }

    pub fn answer(&self, request: &Request, is_cancelled: &dyn Fn() -> bool) -> Result<Value> {
        Ok(json!(*self.engine(&request.sources())?.answer_unless(request, is_cancelled)?))
    }

    /// An assistant mends a leak, records again and asks again, so nothing may outlive its file.
    fn engine(&self, sources: &[&Path]) -> Result<Arc<Engine>> {
        let stamps: Vec<_> = sources.iter().flat_map(|source| stamps(source)).collect();
        let sharing = (!self.has_data).then(Sharing::with_censuses);
        let fresh = Engine::new(sources, Reading { sharing, ..self.reading.clone() }, &Terminal)?;
        let is_current = |old: &Loaded| {
            let is_same =
                |(path, now): &(_, Stamp)| old.seen.get(path).is_none_or(|then| then == now);
            // A verdict allows for the heaps that its engine knows to be missing.
            stamps.iter().all(is_same)
                && json!(old.engine.unmeasured()) == json!(fresh.unmeasured())
        };
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let current = loaded.take().filter(is_current);
        let mut current = current.unwrap_or(Loaded { engine: fresh.into(), seen: HashMap::new() });
        current.seen.extend(stamps);
        Ok(Arc::clone(&loaded.insert(current).engine))
    }

    /// The latest first.
    pub fn listing(&self) -> Value {
        let mut found = Vec::new();
        for root in self.scope.roots() {
            found.extend(root.is_file().then(|| root.clone()));
            found.extend(if files::is_recording(root) {
                files::dumps_beside(root)
            } else {
                Vec::new()
            });
            gather(root, MAX_DEPTH, &mut found);
        }
        found.retain(|path| self.scope.admit(path).is_ok());
        found.sort_by_cached_key(|path| {
            (std::cmp::Reverse(path.metadata().and_then(|it| it.modified()).ok()), path.clone())
        });
        found.dedup();
        let here = std::env::current_dir().unwrap_or_default();
        let describe = |path: &PathBuf| {
            json!({
                "source": path.strip_prefix(&here).unwrap_or(path).to_string_lossy(),
                "kind": if files::is_recording(path) || files::is_flight_recording(path) { "recording" } else { "dump" },
                "bytes": path.metadata().map(|it| it.len()).ok(),
            })
        };
        let sources: Vec<_> = found.iter().take(MAX_LISTED).map(describe).collect();
        json!({"schema": SCHEMA, "omitted": found.len() - sources.len(), "sources": sources})
    }
}

/// By name alone, since a project's folder has too many files to open.
fn is_heap_file(path: &Path) -> bool {
    (files::is_heap_file(path) || files::is_archived_dump(path)) && path.is_file()
}

fn gather(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if is_heap_file(&entry.path()) {
            found.push(entry.path());
        } else if depth > 1 && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            gather(&entry.path(), depth - 1, found);
        }
    }
}

/// Of a source, and of the files that an answer about it may read.
fn stamps(source: &Path) -> Vec<(PathBuf, Stamp)> {
    let mut members =
        if files::is_recording(source) { files::dumps_beside(source) } else { Vec::new() };
    gather(source, 1, &mut members);
    members.extend(tenure_engine::file_on_disk(source).map(Path::to_owned));
    members.sort();
    let stamp =
        |path: &PathBuf| Stamp::File(path.metadata().ok().map(|it| (it.len(), it.modified().ok())));
    let files: Vec<_> = members.iter().map(|path| (path.clone(), stamp(path))).collect();
    // A file's own path has its own stamp, so the list goes under one that no file has.
    files.into_iter().chain([(source.join("*"), Stamp::Folder(members))]).collect()
}
