//! The one verdict on a name, for redacted copies and shared reports alike.
//!
//! JavaScript and Lua store `user.name` and `users[email]` alike, and can name a class or function
//! after any string. So a name stays only on evidence that it is code, and in doubt it goes.

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use tenure_heap::{Graph, NameKind, Vocabulary, is_index};

use crate::rules::{OURS, javascript, lua};

/// What a dump shows to be code.
pub trait CodeNames: Send + Sync {
    /// The name, or the part of it that is code, if there is any.
    fn keep<'a>(&self, kind: NameKind, name: &'a str) -> Option<Cow<'a, str>>;

    /// Whether the dump has any code to go by.
    fn has_code(&self) -> bool {
        true
    }

    /// A name that the runtime made up for a part of itself, without any data that it quotes.
    fn made_up<'a>(&self, name: &'a str) -> Cow<'a, str> {
        name.into()
    }
}

/// The names of a copy that has been redacted, which has lost the evidence for them.
pub struct AlreadyRedacted;

impl CodeNames for AlreadyRedacted {
    fn keep<'a>(&self, _: NameKind, name: &'a str) -> Option<Cow<'a, str>> {
        Some(name.into())
    }
}

/// Whether a key stays in a copy.
pub fn keeps_key(code: &dyn CodeNames, key: &str, all_keys: bool) -> bool {
    key == OURS
        || [javascript::KEYS, lua::KEYS].iter().any(|keys| keys.matches(key))
        || !all_keys && code.keep(NameKind::Key, key).is_some()
}

/// What takes a name's place. `serial` keeps it apart from others, and must not follow from it.
pub fn stand_in(kind: NameKind, serial: u64) -> String {
    let kind = match kind {
        NameKind::Key => "key",
        NameKind::Class => "class",
        NameKind::Function => "function",
        NameKind::File => "file",
    };
    format!("{kind}#{serial}")
}

/// Whether `text` could be written after a dot. Addresses, paths and numbers cannot, so they go even
/// if the source has them in quotes.
pub fn is_identifier(text: &str) -> bool {
    let text = text.strip_prefix('#').unwrap_or(text);
    text.starts_with(|first: char| !first.is_numeric()) && text.chars().all(is_identifier_part)
}

pub fn is_identifier_part(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

pub fn is_one_character(text: &str) -> bool {
    text.len() <= 4 && text.chars().count() == 1
}

/// A verdict for reports, which numbers its stand-ins as they are asked for.
pub struct StandIns {
    code: Box<dyn CodeNames>,
    /// The keys of each class that a reader named after them.
    shapes: FxHashMap<String, Vec<String>>,
    serials: Mutex<FxHashMap<String, u64>>,
}

impl StandIns {
    pub fn new(code: Box<dyn CodeNames>, graph: &Graph) -> Self {
        let shapes = graph.classes.iter().filter(|class| !class.shape.is_empty());
        let shapes = shapes.map(|class| (class.name.clone(), class.shape.clone())).collect();
        Self { code, shapes, serials: Mutex::default() }
    }
}

impl Vocabulary for StandIns {
    fn shareable<'a>(&self, kind: NameKind, name: &'a str) -> Cow<'a, str> {
        let kept = match (kind, self.shapes.get(name)) {
            _ if name.is_empty() => Some(name.into()),
            (NameKind::Key, _) if is_index(name) => Some("[*]".into()),
            (NameKind::Key, _) => keeps_key(&*self.code, name, false).then(|| name.into()),
            (NameKind::Class, Some(keys)) => {
                let keys = keys.iter().map(|key| self.shareable(NameKind::Key, key));
                Some(format!("{{{}}}", Vec::from_iter(keys).join(", ")).into())
            }
            // A report without any class would say nothing, and few programs compute their names.
            (NameKind::Class, None) if !self.code.has_code() && is_identifier(name) => {
                Some(name.into())
            }
            _ => self.code.keep(kind, name),
        };
        kept.unwrap_or_else(|| {
            let mut serials = self.serials.lock().unwrap_or_else(PoisonError::into_inner);
            let next = serials.len() as u64 + 1;
            stand_in(kind, *serials.entry(name.to_owned()).or_insert(next)).into()
        })
    }
}
