//! V8's functions as frames: mapped back to source, and named as the user would name them.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use tenure_formats::NODE_AGENT_WRAPPERS;
use tenure_recorder::{Frame, FrameId, Origin, Recorder};
use tenure_system::RootFs;

use super::messages::Function;
use super::source_map::{self, Map, Text, path_of};
use crate::host::AgentHost;

const PACKAGES: &str = "/node_modules/";

#[derive(Default)]
struct Script {
    /// Kept only where it is needed: to check positions, or to read names.
    text: Option<Text>,
    map: Option<Map>,
    /// It names a map that is missing or broken.
    lacks_map: bool,
    /// V8 has been asked for its map.
    asked: bool,
}

#[derive(Default)]
pub struct Frames {
    root: RootFs,
    agents: PathBuf,
    here: PathBuf,
    scripts: FxHashMap<(i64, String), Script>,
    /// By the package's folder.
    versions: FxHashMap<String, Option<String>>,
    known: FxHashMap<Function, FrameId>,
}

impl Frames {
    pub fn new(host: &AgentHost) -> Self {
        let (agents, here) = match host.target.as_ref().filter(|_| !host.root.is_ours()) {
            Some(target) => (None, Some(target.working_folder())),
            // Node names a module by its real path.
            None => (host.agents.canonicalize().ok(), std::env::current_dir().ok()),
        };
        Self {
            root: host.root.clone(),
            agents: agents.unwrap_or_else(|| host.agents.clone()),
            here: here.unwrap_or_default(),
            ..Self::default()
        }
    }

    /// The ids of scripts that were transformed in memory, as by a test runner, so that only V8
    /// has their maps. Each is named once.
    pub fn transformed(&mut self, functions: &[Function]) -> Vec<String> {
        let mut ids = Vec::new();
        for function in functions {
            if !self.known.contains_key(function) && !function.url.contains(PACKAGES) {
                let script = self.script(function);
                if !script.asked && script.text.as_ref().is_some_and(|text| !text.fits(function)) {
                    script.asked = true;
                    ids.push(function.script.to_string());
                }
            }
        }
        ids
    }

    pub fn use_map(&mut self, id: &str, url: &str) {
        let scripts = self.scripts.iter_mut().filter(|(key, _)| key.0.to_string() == id);
        for ((_, file), script) in scripts {
            if let Some(map) =
                Map::load(&self.root, url, &path_of(file)).filter(|_| !url.is_empty())
            {
                *script = Script { text: None, map: Some(map), lacks_map: false, asked: true };
            }
        }
    }

    /// The user's own scripts whose maps could not be read. Packages often leave theirs out.
    pub fn unmapped(&mut self) -> Vec<String> {
        let lacking = self.scripts.iter().filter(|(_, script)| script.lacks_map);
        let files: Vec<_> = lacking.map(|((_, url), _)| path_of(url)).collect();
        let spelt = files.iter().map(|file| self.spell(file));
        spelt.filter(|(_, origin)| *origin == Origin::User).map(|(file, _)| file).collect()
    }

    /// Whether it only passes on a call of the program's.
    pub fn is_wrapper(&self, function: &Function) -> bool {
        function.url.ends_with(NODE_AGENT_WRAPPERS)
            && path_of(&function.url).starts_with(&self.agents)
    }

    /// `None` for the agent's own functions. A negative column is unknown.
    pub fn id(&mut self, function: &Function, recorder: &mut Recorder) -> Option<FrameId> {
        if let Some(&id) = self.known.get(function) {
            return Some(id);
        }
        if path_of(&function.url).starts_with(&self.agents) {
            return None;
        }
        let frame = self.describe(function);
        // `vm` and `sourceURL` give a script any name.
        let is_named_by_node = matches!(&*function.url, "" | "[eval]" | "[stdin]")
            || function.url.starts_with("node:");
        if !is_named_by_node && !self.root.is_file(&path_of(&function.url)) {
            frame.file.iter().for_each(|file| recorder.not_code(file));
        }
        let id = recorder.frame(frame);
        self.known.insert(function.clone(), id);
        Some(id)
    }

    fn describe(&mut self, function: &Function) -> Frame {
        let Script { text, map, .. } = self.script(function);
        let line = u32::try_from(function.line).ok();
        let original = map.as_ref().zip(line).and_then(|(map, line)| {
            let estimate =
                || text.as_ref().map_or(0, |text| text.column_of(line as usize, &function.name));
            let column = u32::try_from(function.column).unwrap_or_else(|_| estimate() as u32);
            map.find(&function.name, (line, column), text.as_ref())
        });
        let (file, line, name) = match original {
            Some(original) => (
                self.within_package(original.file, &function.url),
                Some(original.line),
                original.name,
            ),
            None => (path_of(&function.url), line, None),
        };
        let name = name.unwrap_or_else(|| function.name.clone());
        let name = if name.is_empty() { "(anonymous)".into() } else { name };
        if function.url.is_empty() {
            // Code that was made at run time has a script, and builtins have none.
            let origin = if function.script > 0 { Origin::Library } else { Origin::Runtime };
            return Frame::new(name, origin);
        }
        let (file, origin) = self.spell(&file);
        let line = line.map_or(0, |line| line.saturating_add(1));
        Frame::new(name, origin).at(file, line, line)
    }

    /// A package's map may lead to where its sources were when it was built.
    fn within_package(&self, source: PathBuf, script: &str) -> PathBuf {
        let script = path_of(script);
        let is_package = |folder: &&Path| {
            let mut above = folder.iter().rev().skip(1).map(|part| part.to_string_lossy());
            let is_scope = |part: &str| part.starts_with('@');
            !folder.file_name().is_some_and(|name| is_scope(&name.to_string_lossy()))
                && above.find(|part| !is_scope(part)).is_some_and(|part| part == "node_modules")
        };
        match script.ancestors().find(is_package) {
            Some(package) if !self.root.is_file(&source) => {
                let shared = source.iter().zip(package).take_while(|(a, b)| a == b).count();
                package.iter().chain(source.iter().skip(shared)).collect()
            }
            _ => source,
        }
    }

    /// A package's file as `name@version/path`, and the user's own relative to the current folder.
    pub fn spell(&mut self, file: &Path) -> (String, Origin) {
        let text = file.to_string_lossy();
        if text.starts_with("node:") {
            return (text.into(), Origin::Runtime);
        }
        let rooted = if file.is_absolute() { file.to_owned() } else { self.here.join(file) };
        let rooted = rooted.to_string_lossy();
        let Some((parent, inner)) = rooted.rsplit_once(PACKAGES) else {
            let relative =
                file.strip_prefix(&self.here).ok().filter(|_| self.here.parent().is_some());
            return (relative.unwrap_or(file).to_string_lossy().into(), Origin::User);
        };
        let slashes = if inner.starts_with('@') { 1 } else { 0 };
        let (name, rest) =
            inner.split_at(inner.match_indices('/').nth(slashes).map_or(inner.len(), |m| m.0));
        let folder = format!("{parent}{PACKAGES}{name}");
        let version = self.versions.entry(folder).or_insert_with_key(|folder| {
            let manifest = source_map::read(&self.root, &Path::new(folder).join("package.json"))?;
            let manifest: serde_json::Value = serde_json::from_str(&manifest).ok()?;
            Some(manifest["version"].as_str()?.into())
        });
        let version = version.as_ref().map(|version| format!("@{version}")).unwrap_or_default();
        (format!("{name}{version}{rest}"), Origin::Library)
    }

    fn script(&mut self, function: &Function) -> &mut Script {
        self.scripts.entry((function.script, function.url.clone())).or_insert_with(|| {
            let file = path_of(&function.url);
            let is_package = function.url.contains(PACKAGES);
            let matters = file.is_absolute()
                && !(is_package && source_map::surely_unmapped(&self.root, &file));
            let Some(text) = matters.then(|| source_map::read(&self.root, &file)).flatten() else {
                return Script::default();
            };
            let map = source_map::url_in(&text).map(|url| Map::load(&self.root, url, &file));
            let (lacks_map, map) = (matches!(map, Some(None)), map.flatten());
            let is_needed = map.is_some() || !is_package;
            Script { text: is_needed.then(|| Text::new(&text)), map, lacks_map, asked: false }
        })
    }
}
