//! Which names are code in a dump that our own recorder wrote, in either format.
//!
//! The VM lists the fields and variables that are. Lua can name classes and frames after data too, so
//! it also lists its files. A dump of Lua that has no list is judged by the constants of the functions in it.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_heap::{
    Bits, Graph, NameKind, Node, Pattern, StoredText, StringVisitor, Workspace, without_line,
};

use super::{CodeNames, is_identifier, is_one_character};
use crate::Result;
use crate::rules::lua::BUILT_IN;

/// What HPROF needs to hold a Lua heap.
const JAVA_CLASSES: Pattern = Pattern(
    "java.lang.Object|java.lang.Object[]|byte[]|java.lang.Class|java.lang.ClassLoader|\
     java.lang.ref.Reference|java.lang.ref.WeakReference|java.lang.ref.SoftReference|\
     java.lang.ref.FinalReference|java.lang.ref.PhantomReference",
);
const FROM_STRING: &str = "[string]";

pub struct RecordedNames {
    words: FxHashSet<String>,
    /// The program's files, by path and by name. `None` if no class or frame can have data.
    files: Option<FxHashSet<String>>,
    /// Every name that is code is among the words, whatever it names.
    is_complete: bool,
}

impl RecordedNames {
    /// `declared` is the dump's own list.
    pub fn new(workspace: &Workspace, graph: &Graph, declared: Option<&[String]>) -> Result<Self> {
        let is_lua = graph.classes.iter().any(|class| class.name == "prototype");
        match declared {
            None if is_lua => Self::from_constants(workspace, graph),
            _ => {
                let words: FxHashSet<_> = declared.into_iter().flatten().cloned().collect();
                Ok(Self { files: is_lua.then(|| words.clone()), words, is_complete: false })
            }
        }
    }

    /// For Python, whose dumps list their classes, functions and files too.
    pub fn only(declared: Option<&[String]>) -> Self {
        Self {
            words: declared.into_iter().flatten().cloned().collect(),
            files: None,
            is_complete: true,
        }
    }

    /// Adds the labels of references that are the VM's machinery.
    pub fn with_labels(mut self, labels: impl IntoIterator<Item = String>) -> Self {
        self.words.extend(labels);
        self
    }

    fn from_constants(workspace: &Workspace, graph: &Graph) -> Result<Self> {
        let of_class = |name| graph.nodes().filter(move |&node| graph.class(node).name == name);
        let holders = of_class("prototype").chain(of_class("table"));
        let wanted =
            Bits::of(workspace, graph.node_count(), holders.flat_map(|at| held(graph, at)))?;
        let mut texts = FxHashMap::default();
        let visit = &mut |string: StoredText| _ = texts.insert(string.node, string.text.to_owned());
        let wanted = &|node: Node| wanted.contains(node.index());
        graph.details.strings(workspace, graph, StringVisitor { wanted, visit })?;
        let strings = |holder| held(graph, holder).filter_map(|to| texts.get(&to).map(|s| &**s));

        // `load` can give a chunk any name. A real file is also named by `arg` or `package.loaded`,
        // which are among the tables that were made before the program started.
        let known: FxHashSet<_> = of_class("table").flat_map(strings).collect();
        let (mut words, mut files) = (FxHashSet::default(), FxHashSet::default());
        for prototype in of_class("prototype") {
            let mut paths = strings(prototype).filter_map(|source| source.strip_prefix('@'));
            let Some(path) = paths.find(|path| is_known_file(path, &known)) else { continue };
            let name = path.rsplit('/').next().unwrap_or(path);
            files.extend([path.strip_prefix("./").unwrap_or(path), name].map(str::to_owned));
            let is_word = |text: &&str| is_identifier(text) && !is_one_character(text);
            words.extend(strings(prototype).filter(is_word).map(str::to_owned));
        }
        Ok(Self { words, files: Some(files), is_complete: false })
    }

    fn is_phrase(&self, phrase: &str) -> bool {
        let mut words =
            phrase.split(['{', '}', ',', ' ', '.', ':', '…']).filter(|word| !word.is_empty());
        self.words.contains(phrase) || words.all(|word| self.words.contains(word))
    }

    /// A class is `Name` or `label@file:line`.
    fn class<'a>(&self, name: &'a str, files: &FxHashSet<String>) -> Option<Cow<'a, str>> {
        let Some((label, place)) = name.split_once('@') else {
            return (JAVA_CLASSES.matches(name) || self.is_phrase(name)).then(|| name.into());
        };
        let (words, otherwise) = match label.strip_prefix("function") {
            Some(words) if words.is_empty() || words.starts_with(' ') => (words, "function"),
            _ if label == "object" => ("", label),
            _ => (label.strip_suffix(" object").unwrap_or(label), "table"),
        };
        let label = if self.is_phrase(words) { label } else { otherwise };
        let place = if files.contains(without_line(place)) { place } else { FROM_STRING };
        Some(format!("{label}@{place}").into())
    }
}

impl CodeNames for RecordedNames {
    fn keep<'a>(&self, kind: NameKind, name: &'a str) -> Option<Cow<'a, str>> {
        let is_code = match (kind, &self.files) {
            (NameKind::Key, _) => self.words.contains(name),
            (NameKind::File, _) if self.is_complete => self.words.contains(without_line(name)),
            _ if self.is_complete => self.words.contains(name),
            (_, None) => true,
            _ if BUILT_IN.matches(name) || self.words.contains(name) => true,
            (NameKind::Class, Some(files)) => return self.class(name, files),
            (NameKind::Function, _) => JAVA_CLASSES.matches(name) || self.is_phrase(name),
            (NameKind::File, Some(files)) => files.contains(without_line(name)),
        };
        is_code.then(|| name.into())
    }
}

/// A Lua table's class without the keys that it is named after.
pub fn without_keys(class: Cow<'_, str>) -> Cow<'_, str> {
    match class.split_once('@') {
        Some((label, place)) if !Pattern("function|function *|object").matches(label) => {
            format!("table@{place}").into()
        }
        _ => class,
    }
}

/// What an object refers to. In HPROF, most of that is behind an array.
fn held(graph: &Graph, holder: Node) -> impl Iterator<Item = Node> {
    let targets = |source| graph.edges.leaving(source).map(|edge| edge.1);
    let arrays = targets(holder).filter(|&to| graph.class(to).name == "java.lang.Object[]");
    targets(holder).chain(arrays.flat_map(targets))
}

/// Whether `known` has the path, or a module's name that leads to it.
fn is_known_file(path: &str, known: &FxHashSet<&str>) -> bool {
    let Some(stem) = path.strip_suffix("/init.lua").or_else(|| path.strip_suffix(".lua")) else {
        return known.contains(path);
    };
    let dotted = stem.replace('/', ".");
    let mut modules = dotted.match_indices('.').map(|(at, _)| &dotted[at + 1..]);
    known.contains(path) || modules.any(|module| known.contains(module))
}
