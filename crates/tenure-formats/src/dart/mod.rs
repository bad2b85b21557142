//! The Dart VM's heap snapshots.
//!
//! `n` is unsigned LEB128, and `str` is `n` bytes of UTF-8 after their count. Classes and objects
//! count from 1, and a reference to 0 is to nothing.
//!
//! ```text
//! "dartheap"  flags:n  name:str  shallowSize:n  capacity:n  externalSize:n
//! classCount:n    { flags:n name:str library:str uri:str reserved:str
//!                   fieldCount:n { flags:n index:n name:str reserved:str } }
//! referenceCount:n
//! objectCount:n   { class:n size:n tag:n payload count:n { object:n } }
//! externalCount:n { object:n bytes:n name:str }
//! { identityHash:n }
//! ```

mod classes;
mod details;
mod lore;
mod objects;
mod reader;
mod redact;

use std::sync::Arc;

use tenure_heap::{About, Class, Graph, Workspace};

use crate::{Input, Result};
use objects::Objects;
use reader::Reader;
pub use redact::redact;

pub const MAGIC: &[u8] = b"dartheap";

fn past_header(input: &Input) -> Result<Reader<'_>> {
    let mut reader = Reader::new(input, MAGIC.len() as u64, 1 << 16);
    reader.number()?;
    reader.text()?;
    for _ in 0..3 {
        reader.number()?;
    }
    Ok(reader)
}

pub fn graph(workspace: &Workspace, input: &Arc<Input>) -> Result<Graph> {
    let mut reader = past_header(input)?;
    let (classes, names) = classes::read(&mut reader)?;
    let objects = Objects::read(workspace, input, &mut reader, &classes)?;
    let Objects { class_of, sizes, edges, payloads, hashes, external_bytes, lost } = objects;

    let mut notes = Vec::new();
    if external_bytes > 0 {
        notes.push(format!("Objects also hold {external_bytes} bytes outside the heap, which no size here includes."));
    }
    let damage = lost
        .map(|lost| format!("the file is cut off at byte {}, and is missing {lost}", input.len()));
    let shown = classes.iter().map(|class| Class {
        origin: Some(class.library.clone()).filter(|library| !library.is_empty()),
        catch_all: class.library.is_empty(),
        ..Class::named(&class.name)
    });
    Ok(Graph {
        about: About {
            format: "Dart heap snapshot",
            notes,
            damage,
            lore: lore::LORE,
            ..About::default()
        },
        classes: shown.collect(),
        class_of,
        sizes,
        edges,
        garbage_shares: false,
        details: Box::new(details::Reread {
            input: Arc::clone(input),
            classes,
            names,
            payloads,
            hashes,
        }),
    })
}
