//! A copy with the same nodes and edges, and a table of strings that holds only names.
//!
//! Each string keeps its index, since sections that we copy unread refer to it. Nodes that are
//! named by their value are pointed at one mask, which is added at the end.

mod names;

use std::sync::Arc;

use tenure_heap::{MASK, Node, Pattern, Workspace};

use super::columns::{Columns, Heap};
use super::kinds::{edge, node};
use crate::redaction::{CUT_OFF, Copier, KEPT_KEYS, Redacted, Vocabulary};
use crate::v8::json::{Reader, Table};
use crate::v8::outline::Outline;
use crate::{Input, Options, Result};
use names::Uses;

/// The other keys that we know to hold no data.
const COPIED: Pattern = Pattern(
    "snapshot|trace_function_infos|trace_tree|samples|locations|scopes|scope_context_vars|scope_uses",
);

pub fn redact(
    workspace: &Workspace,
    input: &Arc<Input>,
    outline: Outline,
    all_keys: bool,
    out: &mut Copier,
) -> Result<Redacted> {
    if outline.is_cut {
        return Err(CUT_OFF);
    }
    let graph = super::graph(workspace, input, outline, Options::default())?;
    let mut words = Vocabulary::new(workspace, &graph, all_keys)?;
    drop(graph);

    let outline = Outline::read(workspace, input)?;
    let header = outline.snapshot_header(input)?;
    let (columns, _, types) = Columns::read(workspace, input, &outline, header)?;
    let heap = columns.with(&outline.strings);
    let mut uses = Uses::new(workspace, input, &outline, heap, &types)?;
    let keys = uses.judge(heap, &mut words);

    let (meta, mask) = (&header.meta, outline.strings.count() as u64);
    let [name] = header.positions(&meta.node_fields, ["name"])?;
    let [index] = header.positions(&meta.edge_fields, ["name_or_index"])?;
    let mut sections: Vec<_> = outline.offsets.iter().map(|(key, &at)| (at, key)).collect();
    sections.sort_unstable();
    workspace.begin("Redacting", input.len());
    let (mut before, mut masked) = ("{", 0_u64);
    for (start, key) in sections {
        let key = String::from_utf8_lossy(key);
        if !COPIED.matches(&key) && !Pattern("nodes|edges|strings").matches(&key) {
            continue;
        }
        out.put(format!("{}\"{key}\":", std::mem::replace(&mut before, ",\n")).as_bytes())?;
        match &*key {
            "nodes" => {
                let rows =
                    Rows { workspace, input, table: &outline.nodes, width: meta.node_fields.len() };
                rows.write(out, name, |row| {
                    let is_masked = uses.masked.contains(row);
                    masked += u64::from(is_masked);
                    is_masked.then_some(mask)
                })?
            }
            "edges" => {
                let rows =
                    Rows { workspace, input, table: &outline.edges, width: meta.edge_fields.len() };
                let mut indexes = heap.nodes().flat_map(|source| new_indexes(heap, source));
                rows.write(out, index, |_| indexes.next().flatten())?
            }
            "strings" => {
                out.put(b"[")?;
                for at in 0..mask as u32 {
                    let text = uses.text(heap, at, &words);
                    out.put(serde_json::Value::from(text).to_string().as_bytes())?;
                    out.put(b",\n")?;
                }
                out.put(&[b'"', MASK, b'"', b']'])?
            }
            _ => {
                let mut reader = Reader::new(input, start);
                reader.skip()?;
                out.copy(start..reader.at)?
            }
        }
    }
    out.put(b"}\n")?;

    let mut kept = vec![
        "the names of classes, functions and variables, and scripts' paths without their queries",
        "the size of each string, which gives its length away",
    ];
    kept.extend((!all_keys).then_some(KEPT_KEYS));
    let values = format!("the text of {masked} strings, scripts, patterns, symbols and numbers");
    Ok(Redacted { removed: vec![values, format!("{keys} keys, and sparse indexes")], kept })
}

/// For each of an object's edges, what replaces its index. One that is far from its position may
/// be data, such as an account's number.
fn new_indexes(heap: Heap<'_>, source: Node) -> impl Iterator<Item = Option<u64>> {
    let is_object = heap.kind(source) == node::OBJECT;
    let elements =
        move || heap.edges(source).filter(move |found| is_object && found.2 == edge::ELEMENT);
    let highest = elements().map(|(row, ..)| heap.columns.edge_names[row]).max().unwrap_or(0);
    let is_sparse = highest as usize > 2 * elements().count() + 16;
    heap.edges(source).scan(0, move |next, (.., kind)| {
        *next += u64::from(kind == edge::ELEMENT);
        Some((is_sparse && kind == edge::ELEMENT).then(|| *next - 1))
    })
}

struct Rows<'a> {
    workspace: &'a Workspace,
    input: &'a Input,
    table: &'a Table,
    width: usize,
}

impl Rows<'_> {
    /// Writes the table, with `field` changed in the rows for which `change` gives a value.
    fn write(
        &self,
        out: &mut Copier,
        field: usize,
        mut change: impl FnMut(usize) -> Option<u64>,
    ) -> Result<()> {
        let (mut text, mut digits) = (Vec::new(), itoa::Buffer::new());
        out.put(b"[")?;
        self.table.in_order(self.input, self.width, |block| {
            text.clear();
            for (row, values) in (block.first_row..).zip(block.values.chunks_exact(self.width)) {
                let changed = change(row);
                for (at, &value) in values.iter().enumerate() {
                    text.extend((row > 0 || at > 0).then_some(b','));
                    let value = changed.filter(|_| at == field).unwrap_or(value);
                    text.extend_from_slice(digits.format(value as i64).as_bytes());
                }
                text.push(b'\n');
            }
            self.workspace.advance(text.len() as u64);
            out.put(&text)
        })?;
        out.put(b"]")
    }
}
