//! How Lua's frames and classes are spelt.
//!
//! | Object | Class |
//! |---|---|
//! | with a named metatable | `Session` |
//! | with an unnamed metatable made at line 3 | `object@app.lua:3`, or `mt object@app.lua:3` |
//! | a plain table made at line 9 | `cache@app.lua:9`, `{id, name}@app.lua:9` or `table@app.lua:9` |
//! | a closure of the function at line 5 | `function close@app.lua:5` |
//!
//! The C side passes on only names that are in the program's code: see `c/names/program.c`.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_recorder::{Class, ClassId, Frame, FrameId, Origin, Recorder};

/// Folders in which distributions and LuaRocks install packages.
const PACKAGE_FOLDERS: [&str; 3] = ["/share/lua/", "/lib/lua/", "/lib/luarocks/"];

pub struct Position<'a> {
    pub function: Option<Cow<'a, str>>,
    /// `None` for a chunk that was compiled from a string, whose name may be data.
    pub file: Option<Cow<'a, str>>,
    pub function_line: u32,
    pub line: u32,
}

/// Where the plain tables of one class are made.
struct Site {
    variable: Option<String>,
    file: String,
    place: String,
}

/// Up to `MAX` different words. A program can load new code for ever, and each costs memory.
#[derive(Default)]
pub struct BoundedSet<const MAX: usize>(FxHashSet<String>);

impl<const MAX: usize> BoundedSet<MAX> {
    pub fn contains(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    pub fn admits(&mut self, word: &str) -> bool {
        self.contains(word) || (self.0.len() < MAX && self.0.insert(word.to_owned()))
    }
}

#[derive(Default)]
pub struct Names {
    sites: FxHashMap<ClassId, Site>,
    files: BoundedSet<16_384>,
    class_names: BoundedSet<4096>,
    /// The program's short strings that are no identifiers.
    pub literals: BoundedSet<65_536>,
}

impl Names {
    pub fn frame(&mut self, recorder: &mut Recorder, position: &Position) -> FrameId {
        let file = self.file(position);
        let unnamed = if position.function_line == 0 { "main chunk" } else { "(anonymous)" };
        let installed = PACKAGE_FOLDERS.iter().any(|folder| file.contains(folder));
        let origin = if installed { Origin::Library } else { Origin::User };
        let frame = Frame::new(position.function.as_deref().unwrap_or(unnamed), origin);
        recorder.frame(frame.at(file, position.function_line, position.line))
    }

    pub fn site_class(
        &mut self,
        recorder: &mut Recorder,
        position: &Position,
        function: bool,
        label: &str,
    ) -> ClassId {
        let file = self.file(position);
        let base = file.rsplit('/').next().unwrap_or(file);
        let place = match position.line {
            0 => base.to_owned(),
            line => format!("{base}:{line}"),
        };
        let name = match (function, label) {
            (true, "") => format!("function@{place}"),
            (true, _) => format!("function {label}@{place}"),
            (false, "") => format!("table@{place}"),
            (false, _) => format!("{label}@{place}"),
        };
        let class = recorder.class(Class::new(name).in_library(file));
        if !function {
            let variable = (!label.is_empty() && !label.starts_with('{')).then(|| label.to_owned());
            self.sites.insert(class, Site { variable, file: file.to_owned(), place });
        }
        class
    }

    /// The class of a metatable's users. `made` is the metatable's own class.
    pub fn metatable_class(
        &mut self,
        recorder: &mut Recorder,
        made: ClassId,
        name: Option<&str>,
    ) -> ClassId {
        let name = name.filter(|name| self.class_names.admits(name));
        let Some(site) = self.sites.get(&made) else {
            // Made before the program started, as the standard library's are.
            return recorder.class(Class::new(name.unwrap_or("table")));
        };
        let name = match (name, &site.variable) {
            (Some(name), _) => name.to_owned(),
            (None, Some(variable)) => format!("{variable} object@{}", site.place),
            (None, None) => format!("object@{}", site.place),
        };
        recorder.class(Class::new(name).in_library(&site.file))
    }

    fn file<'a>(&mut self, position: &'a Position) -> &'a str {
        let file = position.file.as_deref().filter(|file| self.files.admits(file));
        file.map_or("[string]", |file| file.strip_prefix("./").unwrap_or(file))
    }
}
