//! Which of a dump's names may be shown to people who must not see its data.

use std::borrow::Cow;

use super::{Class, Graph, Label, Node};
use crate::Result;

/// What a name stands for. The same text may be code as one kind and data as another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    /// An edge's label: a field, key, index, variable or root.
    Key,
    /// A class, also one that is named after its keys, as `{id, name}` is.
    Class,
    /// A function. Also the summary of any node that is not a value, such as a class or a script.
    Function,
    /// A script's path or a class's origin, with or without `:line`.
    File,
}

/// The names that a dump shows to be the program's or the runtime's own.
pub trait Vocabulary: Send + Sync {
    /// `name` itself if it is such a name, or else what is left without its data: `key#7`,
    /// `{id, key#7}`, `class#9`, `[*]`. It is given as reports spell it, and one that the dump does
    /// not have is unproven. A stand-in's number means nothing outside this dump.
    ///
    /// Values are not names: never ask about the summary of a string or number, or a map's key.
    fn shareable<'a>(&self, kind: NameKind, name: &'a str) -> Cow<'a, str>;
}

/// For a runtime in which data cannot become a name.
pub struct AllCode;

impl Vocabulary for AllCode {
    fn shareable<'a>(&self, kind: NameKind, name: &'a str) -> Cow<'a, str> {
        if kind == NameKind::Key && is_index(name) { "[*]" } else { name }.into()
    }
}

/// Whether a label is a position, as `[7]` is. That may be an account's number, or a key's hash.
pub fn is_index(label: &str) -> bool {
    let index = label.strip_prefix('[').and_then(|label| label.strip_suffix(']'));
    index.is_some_and(|index| index.parse::<f64>().is_ok())
}

/// Whether a number under this label may give text away: as one of its characters, or as its hash.
pub fn may_tell_text(label: &str) -> bool {
    is_index(label) || label.to_ascii_lowercase().contains("hash")
}

impl Graph {
    /// A name as a report may show it.
    pub fn shown<'a>(&self, kind: NameKind, name: &'a str) -> Cow<'a, str> {
        let Some(words) = &self.vocabulary else { return name.into() };
        // A variable may be known only to be one of a few, as in `(cache|hits)`.
        match name.strip_prefix('(').and_then(|name| name.strip_suffix(')')) {
            Some(choices) if kind == NameKind::Key && choices.contains('|') => {
                let shown =
                    Vec::from_iter(choices.split('|').map(|one| words.shareable(kind, one)));
                format!("({})", shown.join("|")).into()
            }
            _ => words.shareable(kind, name),
        }
    }

    /// The same for an edge's label.
    pub fn shown_label(&self, label: Label) -> String {
        self.shown(NameKind::Key, &self.details.spell(label)).into_owned()
    }

    /// The same for a class.
    pub fn shown_class<'a>(&self, class: &'a Class) -> Cow<'a, Class> {
        if self.vocabulary.is_none() {
            return Cow::Borrowed(class);
        }
        let origin = class.origin.as_deref().map(|file| self.shown(NameKind::File, file).into());
        let name = self.shown(NameKind::Class, &class.name).into();
        Cow::Owned(Class { name, origin, catch_all: class.catch_all, shape: Vec::new() })
    }

    /// The same for [`Details::summary`](super::Details::summary). A value is never shared.
    pub fn shown_summary(&self, node: Node, limit: usize) -> Result<Option<String>> {
        if self.vocabulary.is_none() {
            return self.details.summary(self, node, limit);
        }
        let is_named = self.about.rules.named.matches(&self.class(node).name);
        // The vocabulary knows only whole names.
        let name = is_named.then(|| self.details.summary(self, node, usize::MAX)).transpose()?;
        let shown =
            |name: String| self.shown(NameKind::Function, &name).chars().take(limit).collect();
        Ok(name.flatten().map(shown))
    }
}
