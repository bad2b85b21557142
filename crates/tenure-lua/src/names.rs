//! How Lua's frames and classes are spelt.
//!
//! | Object | Class |
//! |---|---|
//! | with a named metatable | `Session` |
//! | with an unnamed metatable made at line 3 | `object@app.lua:3`, or `mt object@app.lua:3` |
//! | a plain table made at line 9 | `cache@app.lua:9`, `{id, name}@app.lua:9` or `table@app.lua:9` |
//! | a closure of the function at line 5 | `function close@app.lua:5` |
//!
//! A name that is not in the program's code is marked, so that shared reports can leave it out.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_recorder::{Class, ClassId, Frame, FrameId, Origin, Recorder};

/// Folders in which distributions and LuaRocks install packages.
const PACKAGE_FOLDERS: [&str; 3] = ["/share/lua/", "/lib/lua/", "/lib/luarocks/"];

pub struct Position<'a> {
    pub function: Option<Cow<'a, str>>,
    pub file: Cow<'a, str>,
    /// The chunk was compiled from a string, and `file` is its beginning or a name that it was given.
    pub from_string: bool,
    /// The chunk came from a file or the command line: see `c/names/program.c`.
    pub in_program: bool,
    pub function_line: u32,
    pub line: u32,
}

/// Where the plain tables of one class are made.
struct Site {
    variable: Option<String>,
    file: String,
    location: String,
    in_program: bool,
}

/// Up to `MAX` different words. A program can make up names for ever, and each costs memory.
#[derive(Default)]
struct BoundedSet<const MAX: usize>(FxHashSet<String>);

impl<const MAX: usize> BoundedSet<MAX> {
    fn admits(&mut self, word: &str) -> bool {
        self.0.contains(word) || (self.0.len() < MAX && self.0.insert(word.to_owned()))
    }
}

#[derive(Default)]
pub struct Names {
    sites: FxHashMap<ClassId, Site>,
    files: BoundedSet<16_384>,
    string_chunks: BoundedSet<256>,
    /// The labels and function names in those.
    string_words: BoundedSet<1024>,
    class_names: BoundedSet<4096>,
    /// The program's short strings that are no identifiers.
    literals: BoundedSet<65_536>,
}

impl Names {
    pub fn literal(&mut self, text: &str) {
        self.literals.admits(text);
    }

    /// Declares a name that was found in the heap to be code or not.
    pub fn classify(&self, recorder: &mut Recorder, name: &str) {
        let is_code = |word: &str| recorder.is_code_name(word);
        match self.literals.0.contains(name)
            || name == "(C function)"
            || is_code(name)
            || name.split('.').all(is_code)
        {
            true => recorder.code_name(name),
            false => recorder.not_code(name),
        }
    }

    pub fn frame(&mut self, recorder: &mut Recorder, position: &Position) -> FrameId {
        let file = self.file(recorder, position);
        let function = position.function.as_deref().filter(|name| self.admits(position, name));
        let unnamed = if position.function_line == 0 { "main chunk" } else { "(anonymous)" };
        let installed = PACKAGE_FOLDERS.iter().any(|folder| file.contains(folder));
        let origin = if installed { Origin::Library } else { Origin::User };
        let frame = Frame::new(function.unwrap_or(unnamed), origin);
        recorder.frame(frame.at(file, position.function_line, position.line))
    }

    pub fn site_class(
        &mut self,
        recorder: &mut Recorder,
        position: &Position,
        function: bool,
        label: &str,
    ) -> ClassId {
        let file = self.file(recorder, position);
        let label = if self.admits(position, label) { label } else { "" };
        let base =
            if position.from_string { file } else { file.rsplit('/').next().unwrap_or(file) };
        let location = match position.line {
            0 => base.to_owned(),
            line => format!("{base}:{line}"),
        };
        let name = match (function, label) {
            (true, "") => format!("function@{location}"),
            (true, _) => format!("function {label}@{location}"),
            (false, "") => format!("table@{location}"),
            (false, _) => format!("{label}@{location}"),
        };
        if !position.in_program {
            recorder.not_code(&name);
        }
        let class = recorder.class(Class::new(name).in_library(file));
        if !function {
            let variable = (!label.is_empty() && !label.starts_with('{')).then(|| label.to_owned());
            self.sites.insert(
                class,
                Site { variable, file: file.to_owned(), location, in_program: position.in_program },
            );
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
        name.into_iter().for_each(|name| self.classify(recorder, name));
        let Some(site) = self.sites.get(&made) else {
            // Made before the program started, as the standard library's are.
            return recorder.class(Class::new(name.unwrap_or("table")));
        };
        let is_made_up = name.is_none() && !site.in_program;
        let name = match (name, &site.variable) {
            (Some(name), _) => name.to_owned(),
            (None, Some(variable)) => format!("{variable} object@{}", site.location),
            (None, None) => format!("object@{}", site.location),
        };
        if is_made_up {
            recorder.not_code(&name);
        }
        recorder.class(Class::new(name).in_library(&site.file))
    }

    fn admits(&mut self, position: &Position, word: &str) -> bool {
        !position.from_string || self.string_words.admits(word)
    }

    fn file<'a>(&mut self, recorder: &mut Recorder, position: &'a Position) -> &'a str {
        let file = &*position.file;
        let admitted = if position.from_string {
            self.string_chunks.admits(file)
        } else {
            self.files.admits(file)
        };
        let file = if admitted { file.strip_prefix("./").unwrap_or(file) } else { "[string]" };
        if position.in_program {
            // A class has the file's name without its folder.
            recorder.code_name(file);
            recorder.code_name(file.rsplit('/').next().unwrap_or(file));
        } else {
            recorder.not_code(file);
        }
        file
    }
}
