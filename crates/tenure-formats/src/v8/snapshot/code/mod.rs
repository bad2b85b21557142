//! Which of a V8 snapshot's names are code.
//!
//! | Evidence | Shows |
//! |---|---|
//! | The text of a script | Its identifiers, also after V8 has dropped its bytecode |
//! | Its functions' constant pools, boilerplates and scopes | The same, where the text is cut short |
//! | Built-in functions, templates and read-only strings | The engine's and the embedder's names |
//!
//! Only scripts that were loaded as code count, not those compiled from strings. Nor do inline
//! caches, descriptors or the table of strings, which hold data too.

mod constants;
mod made_up;
mod scripts;
mod source;
mod tokens;

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use tenure_heap::{Bits, NameKind, Node, Pattern, Sizes, Workspace, without_line};

use super::kinds::{edge, node};
use super::view::View;
use crate::Result;
use crate::redaction::{CodeNames, is_identifier, is_one_character};
pub use constants::read_only;
pub use made_up::{Naming, is_weak_map_entry, naming, script_of};
use scripts::Scripts;
pub use scripts::{loaded_url, own_name};

/// What the engine and our reader call classes and functions that have no name.
const UNNAMED: Pattern = Pattern(
    "Object|Array|Function|RegExp|Map|Set|(system)|(compiled code)|(array)|(string)|(number)|\
     (synthetic)|(concatenated string)|(sliced string)|(symbol)|(bigint)|(object shape)|(undefined)|\
     (wasm object)|(shared function info)|(anonymous)|(root)|(V8 API)|native_bind|(value in a WeakMap)",
);
/// What V8 and Blink put after a constructor's name.
const TAGS: [&str; 6] = [
    " (global)",
    " (global*)",
    " (prototype)",
    " (internal cache)",
    " [JSGlobalObject]",
    " [JSGlobalProxy]",
];

#[derive(Default)]
pub struct ScriptNames {
    /// Identifiers. One of a single letter is here only if the program has it as a property, or
    /// the keys of a trie would spell its words.
    words: FxHashSet<String>,
    /// Variables of a single letter, and the keys of that length that objects have.
    letters: FxHashSet<String>,
    letter_keys: FxHashSet<String>,
    functions: FxHashSet<String>,
    /// The engine's and the embedder's labels, strings and names for their own objects.
    runtime: FxHashSet<String>,
    /// Without `file://`, as frames have them.
    files: FxHashSet<String>,
}

impl ScriptNames {
    pub fn new(workspace: &Workspace, view: View, sizes: &Sizes) -> Result<Self> {
        let mut names = Self::default();
        let scripts = Scripts::find(view);
        for (script, origin) in scripts.loaded() {
            let text = source::read(view, sizes, script, origin).unwrap_or_default();
            tokens::each_name(&text, &mut |name| {
                if !(origin.is_runtime && is_one_character(name)) {
                    names.add_word(name);
                }
            });
        }
        names.files = scripts.files().map(|file| scripts::as_path(file).to_owned()).collect();
        constants::collect(workspace, view, &scripts, &mut names)?;
        names.add_runtime(workspace, view)?;
        Ok(names)
    }

    pub fn is_word(&self, text: &str) -> bool {
        self.words.contains(text)
    }

    fn add_word(&mut self, word: &str) {
        if !self.is_word(word) && is_identifier(word) {
            self.words.insert(word.to_owned());
        }
    }

    fn add_runtime(&mut self, workspace: &Workspace, view: View) -> Result<()> {
        let count = view.strings.count();
        let [names, labels, keys] = [(); 3].map(|()| Bits::new(workspace, count + 1));
        let (mut names, mut labels, mut keys) = (names?, labels?, keys?);
        let is_new = |seen: &mut Bits, string: u32| seen.insert(count.min(string as usize));
        for source in view.nodes() {
            if naming(view, source) == Naming::MadeUp
                && is_new(&mut names, view.names[source.index()])
            {
                self.runtime.insert(self.made_up(&view.name(source)).into_owned());
            }
            for reference in view.references(source) {
                match reference.kind {
                    edge::INTERNAL | edge::WEAK if is_new(&mut labels, reference.name) => {
                        let label = view.label(reference);
                        let is_slot = label.starts_with(|first: char| first.is_ascii_digit());
                        if !is_slot && !is_one_character(&label) && !is_weak_map_entry(&label) {
                            self.runtime.insert(label.into_owned());
                        }
                    }
                    edge::PROPERTY if is_new(&mut keys, reference.name) => {
                        let key = Some(view.label(reference)).filter(|key| is_one_character(key));
                        self.letter_keys.extend(key.map(Cow::into_owned));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn is_key(&self, key: &str) -> bool {
        let key = key.strip_prefix("get ").or_else(|| key.strip_prefix("set ")).unwrap_or(key);
        match key.strip_prefix("<symbol ").and_then(|symbol| symbol.strip_suffix('>')) {
            Some(description) => self.is_function(description),
            None => {
                self.is_word(key)
                    || self.runtime.contains(key)
                    // Node keeps each module under its path.
                    || self.files.contains(key) && scripts::bare_url(key) == key
                    || self.letters.contains(key) && !self.letter_keys.contains(key)
                    || key.strip_prefix("bound_argument_").is_some_and(|n| n.parse::<u32>().is_ok())
            }
        }
    }

    /// V8 infers names such as `Queue.push` and `get size`.
    fn is_function(&self, name: &str) -> bool {
        let is_known = |word: &str| {
            [&self.words, &self.functions, &self.runtime].iter().any(|set| set.contains(word))
        };
        is_known(name) || self.letters.contains(name) || name.split(['.', ' ']).all(is_known)
    }

    /// After ` / ` comes the address of a page or the origin of a context.
    fn class<'a>(&self, name: &'a str) -> Option<&'a str> {
        let scope = name.strip_prefix("system / Context / scope @");
        if name == "system / Context" || scope.is_some_and(|id| id.parse::<u64>().is_ok()) {
            return Some(name);
        }
        let name = name.split(" / ").next().unwrap_or(name);
        let constructor = TAGS.iter().find_map(|tag| name.strip_suffix(tag)).unwrap_or(name);
        self.is_function(constructor).then_some(name)
    }

    fn file<'a>(&self, place: &'a str) -> Option<Cow<'a, str>> {
        let is_known = |file: &&str| self.files.contains(scripts::as_path(file));
        let file = [place, without_line(place)].into_iter().find(is_known)?;
        let bare = scripts::bare_url(file);
        Some(if bare == file { place.into() } else { (bare + &place[file.len()..]).into() })
    }

    /// A report does not say whether a name is one that the runtime made up.
    fn runtime_name<'a>(&self, name: &'a str) -> Option<Cow<'a, str>> {
        let name = self.made_up(name);
        let attached = name.strip_prefix("Detached ").unwrap_or(&name);
        (self.runtime.contains(&*name) || self.runtime.contains(attached)).then_some(name)
    }
}

impl CodeNames for ScriptNames {
    fn keep<'a>(&self, kind: NameKind, name: &'a str) -> Option<Cow<'a, str>> {
        match kind {
            _ if UNNAMED.matches(name) => Some(name.into()),
            NameKind::Key => self.is_key(name).then(|| name.into()),
            NameKind::Class => self.class(name).map(Cow::from).or_else(|| self.runtime_name(name)),
            NameKind::Function if self.is_function(name) => Some(name.into()),
            NameKind::Function => self.file(name).or_else(|| self.runtime_name(name)),
            NameKind::File => self.file(name),
        }
    }

    fn has_code(&self) -> bool {
        !self.files.is_empty()
    }

    fn made_up<'a>(&self, name: &'a str) -> Cow<'a, str> {
        made_up::without_data(self, name)
    }
}

pub fn is_script(view: View, candidate: Node) -> bool {
    view.kind(candidate) == node::CODE && view.follow(candidate, edge::INTERNAL, "source").is_some()
}
