//! Which of a dump's names may be shown to people who must not see its data.

use std::borrow::Cow;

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
