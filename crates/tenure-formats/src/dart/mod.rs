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
mod objects;
mod reader;
mod redact;
mod values;

use std::sync::Arc;

use tenure_heap::{About, Agreement, Class, Evidence, Graph, Provenance, Workspace};

use crate::{Input, Result};
use objects::Objects;
use reader::Reader;
pub use redact::redact;

pub const MAGIC: &[u8] = b"dartheap";

/// Also gives the size of the heap.
fn read_header(input: &Input) -> Result<(Reader<'_>, u64)> {
    let mut reader = Reader::new(input, MAGIC.len() as u64, 1 << 16);
    reader.number()?;
    reader.text()?;
    let [bytes, _, _] = [reader.number()?, reader.number()?, reader.number()?];
    Ok((reader, bytes))
}

pub fn graph(workspace: &Workspace, input: &Arc<Input>) -> Result<Graph> {
    let (mut reader, stated_bytes) = read_header(input)?;
    let (classes, names) = classes::read(&mut reader)?;
    let objects = Objects::read(workspace, input, &mut reader, &classes)?;
    let Objects { class_of, sizes, edges, payloads, hashes, ports, bytes, external_bytes, lost } =
        objects;
    // Each isolate is named by its main port, which is drawn at random.
    let ports = ports.iter().map(|port| (port, ()));
    let process = vec![Evidence::new("ports of their isolates", Agreement::Overlap, ports)];

    let mut notes = Vec::new();
    if external_bytes > 0 {
        notes.push(format!("Objects also hold {external_bytes} bytes outside the heap, which no size here includes."));
    }
    let damage = match lost {
        Some(lost) => Some(format!("the file is cut off at byte {}, and is missing {lost}", input.len())),
        // The VM's figure includes room that it has handed out and not filled, so it is not exact.
        None => (bytes < stated_bytes / 2).then(|| {
            format!("its counts disagree: the header says {stated_bytes} bytes, and its objects have {bytes}")
        }),
    };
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
            is_uncollected: true,
            provenance: Provenance { process, ..Provenance::default() },
            rules: crate::rules::dart::RULES,
            ..About::default()
        },
        classes: shown.collect(),
        class_of,
        sizes,
        edges,
        garbage_shares: false,
        left_out: None,
        vocabulary: None,
        details: Box::new(details::DartDetails {
            input: Arc::clone(input),
            classes,
            names,
            payloads,
            hashes,
        }),
    })
}
