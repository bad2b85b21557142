//! The classes that the user chose.

use serde_json::json;
use tenure_recorder::Class;

use crate::probe::Answer;
use crate::remote::Row;
use crate::runtimes::dart::probe::link::Link;
use crate::runtimes::dart::probe::measurement::class_of;
use crate::runtimes::dart::protocol::{Description, Reference};

/// The VM gives their instances no identity hash.
const UNHASHED: [&str; 13] = [
    "_List",
    "_GrowableList",
    "_ImmutableList",
    "_Map",
    "_Set",
    "_ConstMap",
    "_ConstSet",
    "_OneByteString",
    "_TwoByteString",
    "_Double",
    "_Mint",
    "_Smi",
    "_Record",
];
const WORD: u64 = 8;

pub struct Traced {
    pub id: u32,
    pub class: Class,
    pub has_hashes: bool,
    /// It is the VM's, so its instances may differ in size.
    pub may_vary: bool,
    /// A sample has no size, so this stands in until a dump shows the object.
    pub bytes: u64,
}

impl Traced {
    pub fn is(&self, other: &tenure_heap::Class) -> bool {
        other.name == self.class.name && (self.class.internal || other.origin == self.class.library)
    }

    pub fn learn_size(&mut self, rows: &[Row]) {
        if let Some((_, count @ 1.., bytes)) = rows.iter().find(|row| row.0 == self.class) {
            self.bytes = bytes / count;
        }
    }
}

/// Has the VM trace every class with one of these names. Also returns warnings.
pub fn trace(link: &mut Link, names: &[String]) -> Answer<(Vec<Traced>, Vec<String>)> {
    let (mut traced, mut warnings) = (Vec::<Traced>::new(), Vec::new());
    if names.is_empty() {
        return Ok((traced, warnings));
    }
    let all = link.call::<Description>("getClassList", json!({}))?.classes;
    for name in names.iter().filter(|name| all.iter().all(|class| class.name != **name)) {
        warnings.push(format!("--trace-class {name}: there is no such class.{}", hint(name, &all)));
    }
    for class in all.iter().filter(|class| names.contains(&class.name)) {
        let Some(id) = class.id.rsplit('/').next().and_then(|id| id.parse().ok()) else { continue };
        let tracing = json!({ "classId": class.id, "enable": true });
        let _: Reference = link.call("setTraceClassAllocation", tracing)?;
        let is_core = class.library.as_ref().is_none_or(|library| library.uri.starts_with("dart:"));
        let has_hashes = !(is_core && UNHASHED.contains(&class.name.as_str()));
        if !has_hashes {
            warnings.push(format!(
                "The VM gives a {} no identity, so what is live is unknown. Trace the class that \
                 owns it.",
                class.name
            ));
        }
        let bytes = size_of(link, class)?;
        traced.push(Traced { id, class: class_of(class), has_hashes, may_vary: is_core, bytes });
    }
    Ok((traced, warnings))
}

fn hint(name: &str, all: &[Reference]) -> String {
    let wanted = name.to_lowercase();
    let is_near = |other: &&str| {
        let other = other.to_lowercase();
        other.contains(&wanted) || (other.len() > 3 && wanted.contains(&other))
    };
    let mut near: Vec<_> = all.iter().map(|class| class.name.as_str()).filter(is_near).collect();
    near.sort_by_key(|other| (other.len().abs_diff(name.len()), *other));
    near.dedup();
    match near.is_empty() {
        true => " `tenure histogram` lists the classes.".into(),
        false => format!(" Did you mean {}?", near[..near.len().min(3)].join(" or ")),
    }
}

/// A header, a word for each field and one for type arguments, rounded up to two words.
fn size_of(link: &mut Link, class: &Reference) -> Answer<u64> {
    let (mut words, mut is_generic, mut next) = (1, false, Some(class.clone()));
    while let Some(class) = next {
        let class = link.describe(&class.id)?;
        words += class.fields.iter().filter(|field| !field.is_static).count() as u64;
        is_generic |= !class.type_parameters.is_empty();
        next = class.parent;
    }
    Ok((words + u64::from(is_generic)).next_multiple_of(2) * WORD)
}
