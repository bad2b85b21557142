//! A copy in which every string is a mask, every number is zero and every boolean is false.

use std::sync::Arc;

use tenure_heap::{Bits, Graph, MASK, Node, Reach, Reachability, Workspace};

use super::reader::{Payload, Reader};
use super::{MAGIC, classes, read_header};
use crate::export::varint;
use crate::redaction::{CUT_OFF, Copier, MARK, Redacted, SharedValues};
use crate::{Input, Result};

const STRINGS: u8 = 0;
const BOOLEANS: u8 = 1;
const INTEGERS: u8 = 2;
/// The core library has constant lists of the texts of characters and small numbers, such as `-99`.
const TABLES: &str = "_ImmutableList";
const MAX_TABLED_CHARACTERS: u64 = 3;

pub fn redact(workspace: &Workspace, input: &Arc<Input>, out: &mut Copier) -> Result<Redacted> {
    let graph = super::graph(workspace, input)?;
    if graph.about.damage.is_some() {
        return Err(CUT_OFF);
    }
    // Reports leave garbage out, so no shared value may become garbage or stop being it.
    let reach = Reachability::new(workspace, &graph)?;
    let is_live = |node| reach.of(node) != Reach::Unreachable;
    let mut shared = shared_values(workspace, input, &graph, is_live)?;

    // The program chooses its isolates' names.
    let mut header = Reader::new(input, MAGIC.len() as u64, 64);
    header.number()?;
    out.copy(0..header.at)?;
    header.text()?;
    out.put(&[&[MARK.len() as u8], MARK.as_bytes()].concat())?;
    let mut reader = at_objects(input)?;
    out.copy(header.at..reader.at)?;

    workspace.begin("Redacting", graph.node_count() as u64);
    let (mut strings, mut numbers, mut references) = (0_u64, 0_u64, Vec::new());
    for object in graph.nodes() {
        workspace.tick(object.index());
        let (first, _, _, start) = (reader.at, reader.number()?, reader.number()?, reader.at);
        let class = &graph.class(object).name;
        // How many numbers stay, of the tag and a string's length, and what follows them.
        let (kept, blank): (_, &[u8]) = match reader.payload()? {
            Payload::Integer(..) | Payload::Boolean(_) => (1, &[0]),
            Payload::Double(_) => (1, &[0; 8]),
            Payload::Text(1.., _, false) => (2, &[1, MASK]),
            Payload::Text(1.., _, true) => (2, &[1, MASK, 0]),
            Payload::Text(..) => (2, &[0]),
            Payload::Name(name) if class == "Isolate" && !is_port(name) => (1, &[1, MASK]),
            _ => (0, &[]),
        };
        let end = reader.at;
        if kept > 0 {
            *(if kept == 1 { &mut numbers } else { &mut strings }) += 1;
            reader.at = start;
            (0..kept).try_for_each(|_| reader.number().map(drop))?;
        }
        out.copy(first..std::mem::replace(&mut reader.at, end))?;
        out.put(blank)?;

        references.clear();
        varint(&mut references, reader.number()?);
        for (_, target, link) in graph.edges.leaving(object) {
            let id = match reader.number()? {
                id if !shared.contains(target) || class == TABLES && shared.is_anchored(target) => {
                    id
                }
                _ => u64::from(shared.redirect(target, link.is_strong() && is_live(object)).0) + 1,
            };
            varint(&mut references, id);
        }
        out.put(&references)?;
    }
    write_tail(input, reader, &graph, out)?;
    Ok(Redacted {
        removed: vec![
            format!("the text of {strings} strings"),
            format!("{numbers} numbers and booleans"),
            "which character, small integer or boolean each reference leads to".into(),
        ],
        kept: vec![
            "the names of classes, fields, functions and libraries, and scripts' paths",
            "the size of each object, and so the length of each string and list",
            "which references are null, and which lead to one object, such as an enum's constant",
        ],
    })
}

fn at_objects(input: &Input) -> Result<Reader<'_>> {
    let (mut reader, _) = read_header(input)?;
    classes::read(&mut reader)?;
    let (_references, _objects) = (reader.number()?, reader.number()?);
    Ok(reader)
}

fn shared_values(
    workspace: &Workspace,
    input: &Input,
    graph: &Graph,
    is_live: impl Fn(Node) -> bool,
) -> Result<SharedValues> {
    let tables = graph.nodes().filter(|&node| graph.class(node).name == TABLES);
    let members = tables.flat_map(|table| graph.edges.leaving(table)).map(|edge| edge.1);
    let tabled = Bits::of(workspace, graph.node_count(), members)?;
    let (mut shared, mut reader) =
        (SharedValues::new(workspace, graph.node_count())?, at_objects(input)?);
    for object in graph.nodes() {
        let (_class, size) = (reader.number()?, reader.number()?);
        // Garbage has pools of its own.
        let mut add = |pool, is_anchored| {
            shared.add(object, 2 * pool + u8::from(is_live(object)), is_anchored)
        };
        match reader.payload()? {
            _ if object == Node::ROOT => {}
            Payload::Boolean(_) => add(BOOLEANS, false),
            // A small integer is no object, and the snapshot makes one for each value.
            Payload::Integer(..) if size == 0 => add(INTEGERS, false),
            Payload::Text(1..=MAX_TABLED_CHARACTERS, ..) if tabled.contains(object.index()) => {
                add(STRINGS, true)
            }
            Payload::Text(1, _, false) => add(STRINGS, false),
            _ => {}
        }
        (0..reader.number()?).try_for_each(|_| reader.number().map(drop))?;
    }
    Ok(shared)
}

/// An object's identity hash is random, but that of a value may follow from it.
fn write_tail(input: &Input, mut reader: Reader, graph: &Graph, out: &mut Copier) -> Result<()> {
    let start = reader.at;
    for _ in 0..reader.number()? {
        let _external = (reader.number()?, reader.number()?, reader.text()?);
    }
    out.copy(start..reader.at)?;
    let (mut objects, mut hash) = (at_objects(input)?, Vec::new());
    // Early versions of the format have no hashes.
    for _ in graph.nodes() {
        if reader.at == input.len() {
            break;
        }
        let (original, _class, _size) = (reader.number()?, objects.number()?, objects.number()?);
        let is_value =
            !matches!(objects.payload()?, Payload::None | Payload::Length(_) | Payload::Name(_));
        (0..objects.number()?).try_for_each(|_| objects.number().map(drop))?;
        hash.clear();
        varint(&mut hash, if is_value { 0 } else { original });
        out.put(&hash)?;
    }
    Ok(())
}

fn is_port(name: &[u8]) -> bool {
    name.iter().all(|byte| byte.is_ascii_digit() || *byte == b'-')
}
