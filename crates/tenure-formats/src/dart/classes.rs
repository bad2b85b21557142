//! Classes, and which of their references are weak. The file flags every field as strong.

use rustc_hash::FxHashMap;
use tenure_heap::{EdgeKind, Hold, Link};

use super::reader::Reader;
use crate::Result;

pub struct DartClass {
    pub name: String,
    /// The library's URI. It is empty for the VM's own classes.
    pub library: String,
    /// The name and link of each named reference, by its position.
    pub fields: FxHashMap<u64, (u32, Link)>,
    /// One more than the last named position.
    pub named: u64,
    /// The link of the others.
    pub rest: Link,
}

/// Also gives the names of fields. Class 0 is for objects that have none.
pub fn read(reader: &mut Reader) -> Result<(Vec<DartClass>, Vec<String>)> {
    let mut classes = vec![DartClass::new("(no class)".to_owned(), String::new())];
    let mut names = Vec::new();
    let mut known = FxHashMap::default();
    for _ in 0..reader.number()? {
        reader.number()?;
        let [name, _, library, _] =
            [reader.text()?, reader.text()?, reader.text()?, reader.text()?];
        let mut class = DartClass::new(name, library);
        for _ in 0..reader.number()? {
            let (_, position, name, _) =
                (reader.number()?, reader.number()?, reader.text()?, reader.text()?);
            let link = Link::new(EdgeKind::Field, class.hold(Some(&name)));
            let name = *known.entry(name).or_insert_with_key(|name| {
                names.push(name.clone());
                names.len() as u32 - 1
            });
            class.fields.insert(position, (name, link));
            class.named = class.named.max(position.saturating_add(1));
        }
        classes.push(class);
    }
    Ok((classes, names))
}

impl DartClass {
    fn new(name: String, library: String) -> Self {
        let name = if name.is_empty() { "(unnamed)".to_owned() } else { name };
        let mut class =
            Self { name, library, fields: FxHashMap::default(), named: 0, rest: Link::BROKEN };
        let kind = match (class.name.as_str(), class.library.is_empty()) {
            // An isolate's named references are its statics, and the others come from its stack.
            ("Isolate", true) => EdgeKind::Stack,
            ("Root slice", true) => EdgeKind::Handle,
            ("Context", true) => EdgeKind::Variable,
            _ => EdgeKind::Element,
        };
        class.rest = Link::new(kind, class.hold(None));
        class
    }

    fn hold(&self, field: Option<&str>) -> Hold {
        let is_builtin = self.library.is_empty() || self.library.starts_with("dart:");
        let is_weak = match self.name.trim_start_matches('_') {
            "WeakReference" | "WeakReferenceImpl" => field == Some("target_"),
            "WeakProperty" => field == Some("key_"),
            "WeakArray" => true,
            "FinalizerEntry" => !matches!(field, Some("token_" | "next_")),
            _ => false,
        };
        if is_weak && is_builtin { Hold::Weak } else { Hold::Owning }
    }

    #[inline]
    pub fn link(&self, position: u64) -> Link {
        if position >= self.named {
            return self.rest;
        }
        self.fields.get(&position).map_or(self.rest, |field| field.1)
    }
}
