//! Makes a `.heapsnapshot` of a child's dump, with the recording's ids and stacks.
//!
//! The nodes are the root, the objects that are not garbage, the running frames and their root, the
//! objects that only the recording knows, and two roots for what nothing else holds.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_recorder::ClassId;
use tenure_recorder::heapsnapshot::{Allocations, META, NODE_FIELDS, SharedNames, json, node_id};

use super::measurement::Found;
use super::names::ClassInfo;
use super::shared::records::*;
use super::words::{Words, garbled};
use crate::probe::Answer;

/// The name of each root, and the state of the objects that it holds.
const ROOTS: [(&str, u64); 2] =
    [("(held by C code)", HELD_BY_C), ("(cycles, with the collector off)", GARBAGE)];
/// The classes that the reader makes of the kinds of node.
const KIND_CLASSES: [&str; 4] = ["str", "function", "code", "(synthetic)"];
const LEFT_OUT: u32 = u32::MAX;

/// A measurement, as a dump needs it.
pub struct Heap {
    /// The child's, and then those that it could not reach.
    pub objects: Vec<Found>,
    pub reported: usize,
    /// The objects that are classes.
    pub types: FxHashMap<u32, ClassId>,
    pub keeps_garbage: bool,
    pub has_ids: bool,
    pub classes: Vec<Arc<ClassInfo>>,
    pub generated_files: FxHashSet<String>,
    pub allocations: Allocations<'static>,
}

/// What places a dump among others.
#[derive(Clone, Copy)]
pub struct DumpId {
    pub run: u64,
    pub number: u64,
}

/// One of the child's.
struct Node {
    kind: u8,
    /// Its place in the snapshot.
    row: u32,
    /// Its name's place among the texts, from 1.
    text: u32,
    edges: u32,
}

enum Record<'a> {
    Text(&'a [u8]),
    CodeName(&'a [u8]),
    Node { kind: u8, has_name: bool },
    Edge { is_root: bool, kinds: u64, label: u64, target: usize },
}

struct Snapshot<'a> {
    heap: &'a Heap,
    dump: Words<'a>,
    nodes: Vec<Node>,
    names: SharedNames,
}

pub fn is_whole(dump: &Path) -> bool {
    tenure_system::tail(dump, 8).is_some_and(|end| end == head(END, 0).to_le_bytes())
}

/// Replaces the child's file.
pub fn convert(path: &Path, heap: &Heap, id: DumpId) -> Answer {
    let file = File::open(path)?;
    // SAFETY: The file is in our private folder, and has no name from the next line on.
    #[allow(unsafe_code)]
    let map = unsafe { memmap2::Mmap::map(&file) }?;
    fs::remove_file(path)?;
    let dump = Words(bytemuck::try_cast_slice(&map).map_err(|_| garbled())?);
    let mut snapshot = Snapshot::new(heap, dump).ok_or_else(garbled)?;
    let mut out = BufWriter::with_capacity(1 << 16, File::create(path)?);
    snapshot.write(id, &mut out)?;
    Ok(out.flush()?)
}

/// They end at the first that makes no sense.
fn records(mut words: Words<'_>) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let (tag, value) = words.head()?;
        let (low, high) = unpair(value);
        Some(match tag {
            TEXT => Record::Text(words.bytes()?),
            CODE_NAME => Record::CodeName(words.bytes()?),
            NODE => Record::Node { kind: low as u8, has_name: high != 0 },
            EDGE | ROOT => Record::Edge {
                is_root: tag == ROOT,
                kinds: low,
                label: words.word()?,
                target: high as usize,
            },
            _ => return None,
        })
    })
}

impl<'a> Snapshot<'a> {
    fn new(heap: &'a Heap, dump: Words<'a>) -> Option<Self> {
        let (mut nodes, mut texts, mut rows) = (Vec::new(), 0, 1..);
        for record in records(dump) {
            match record {
                Record::Text(_) => texts += 1,
                Record::Node { kind, has_name } => {
                    let object = heap.objects[..heap.reported].get(nodes.len());
                    let is_kept = heap.keeps_garbage || !object.is_some_and(Found::is_garbage);
                    let row = if is_kept { rows.next()? } else { LEFT_OUT };
                    nodes.push(Node {
                        kind,
                        row,
                        text: if has_name { texts } else { 0 },
                        edges: 0,
                    });
                }
                _ => {}
            }
        }
        let names = SharedNames { first: 1 + u64::from(texts), ..SharedNames::default() };
        let mut snapshot = Self { heap, dump, nodes, names };
        let sources: Vec<_> = snapshot.edges().filter_map(|edge| edge.0).collect();
        sources.into_iter().for_each(|source| snapshot.nodes[source as usize].edges += 1);
        (snapshot.nodes.len() > heap.reported).then_some(snapshot)
    }

    /// Those between nodes that are kept. Each has its source, unless that is the root, and its fields.
    fn edges(&self) -> impl Iterator<Item = (Option<u32>, [u64; 3])> {
        let mut seen = 0_u32;
        records(self.dump).filter_map(move |record| {
            seen += u32::from(matches!(record, Record::Node { .. }));
            let Record::Edge { is_root, kinds, label, target } = record else { return None };
            let row = |node: usize| Some(self.nodes.get(node)?.row).filter(|&row| row != LEFT_OUT);
            let source = if is_root {
                None
            } else {
                Some(seen.checked_sub(1).filter(|&it| row(it as usize).is_some())?)
            };
            let name = match kinds >> 4 {
                BY_INDEX => label,
                BY_TEXT => label + 1,
                _ => self.nodes.get(label as usize)?.text.into(),
            };
            Some((source, [kinds & 15, name, u64::from(row(target)?) * NODE_FIELDS]))
        })
    }

    fn write(&mut self, id: DumpId, out: &mut impl Write) -> io::Result<()> {
        let heap = self.heap;
        let kept = || self.nodes.iter().enumerate().filter(|(_, node)| node.row != LEFT_OUT);
        let first_unreached = 1 + kept().count() as u64;
        let unreached = &heap.objects[heap.reported..];
        let first_root = first_unreached + unreached.len() as u64;

        let rows = kept()
            .take_while(|(at, _)| *at < heap.reported)
            .map(|(at, node)| (at, node.row.into()));
        let rows: Vec<(usize, u64)> =
            rows.chain((heap.reported..heap.objects.len()).zip(first_unreached..)).collect();
        let held = ROOTS.map(|(_, state)| {
            Vec::from_iter(
                rows.iter().filter(|(at, _)| heap.objects[*at].state == state as u8).map(|it| it.1),
            )
        });
        let mut from_root: Vec<_> =
            self.edges().filter(|edge| edge.0.is_none()).map(|edge| edge.1).collect();
        let element = |index: u64, row: u64| [EdgeKind::Element as u64, index, row * NODE_FIELDS];
        from_root.extend((0..ROOTS.len() as u64).map(|at| element(2 + at, first_root + at)));
        let edges = kept().map(|(_, node)| node.edges as usize).chain(held.iter().map(Vec::len));
        let counts =
            [first_root + ROOTS.len() as u64, (from_root.len() + edges.sum::<usize>()) as u64];
        let bytes = rows.iter().map(|(at, _)| heap.objects[*at].bytes).sum();
        drop(rows);
        self.write_header(id, bytes, counts, out)?;

        self.write_nodes(from_root.len(), out)?;
        for (row, ((name, _), held)) in (first_root..).zip(ROOTS.iter().zip(&held)) {
            let name = self.names.add(name);
            json::numbers(
                out,
                &[NodeKind::Synthetic as u64, name, 2 * row, 0, held.len() as u64, 0, 0],
            )?;
        }
        out.write_all(b"],\n")?;
        json::list(out, "edges", &from_root[0])?;
        // A path may leave a root out, so its edges say what it is too.
        let labels = ROOTS.map(|(name, _)| self.names.add(name.trim_matches(['(', ')'])));
        let of_nodes = self.edges().filter(|edge| edge.0.is_some()).map(|edge| edge.1);
        let of_roots = held.iter().zip(labels).flat_map(|(rows, label)| {
            rows.iter().map(move |row| [EdgeKind::Internal as u64, label, row * NODE_FIELDS])
        });
        let all = from_root[1..].iter().copied().chain(of_nodes).chain(of_roots);
        all.into_iter().try_for_each(|edge| json::numbers(out, &edge))?;
        out.write_all(b"],\n")?;
        heap.allocations.write(&mut self.names, out)?;

        out.write_all(b"\"locations\":[],\n\"strings\":[\"<dummy>\"")?;
        self.write_texts(out)?;
        std::mem::take(&mut self.names).write(out)?;
        out.write_all(b"]}\n")
    }

    fn write_header(
        &self,
        id: DumpId,
        bytes: u64,
        [nodes, edges]: [u64; 2],
        out: &mut impl Write,
    ) -> io::Result<()> {
        let (heap, DumpId { run, number }) = (self.heap, id);
        let mut meta: serde_json::Value = serde_json::from_str(META)?;
        meta["node_types"][0] = NODE_TYPES[..].into();
        write!(
            out,
            r#"{{"snapshot":{{"heap_bytes":{bytes},"python":3,"lasting_ids":{},"run":{run},"dump_number":{number},"meta":{meta},"node_count":{nodes},"edge_count":{edges},"trace_function_count":{},"code_names":["""#,
            heap.has_ids,
            1 + heap.allocations.frames.len(),
        )?;
        let classes = heap.classes.iter().filter(|class| class.is_code).map(|class| &*class.name);
        let frames = heap
            .allocations
            .frames
            .iter()
            .filter_map(|it| Some([it.file.as_deref()?, &it.function]));
        let frames = frames.filter(|[file, _]| !heap.generated_files.contains(*file)).flatten();
        let own = KIND_CLASSES
            .into_iter()
            .chain(NODE_TYPES)
            .chain(ROOTS.map(|root| root.0))
            .chain(["(root)", "(Stack roots)"]);
        let mut names: FxHashSet<_> = classes.chain(frames).chain(own).map(str::as_bytes).collect();
        names.extend(
            records(self.dump)
                .filter_map(|it| if let Record::CodeName(name) = it { Some(name) } else { None }),
        );
        names.into_iter().try_for_each(|name| json::string(out, name))?;
        out.write_all(b"]},\n")
    }

    /// DevTools takes an odd id for one that lasts, so an object that has none gets an even one.
    fn write_nodes(&mut self, root_edges: usize, out: &mut impl Write) -> io::Result<()> {
        let Self { heap, nodes, names, .. } = self;
        json::list(
            out,
            "nodes",
            &[NodeKind::Synthetic as u64, names.add(""), 1, 0, root_edges as u64, 0, 0],
        )?;
        let classes: Vec<_> = heap.classes.iter().map(|class| names.add(&class.name)).collect();
        let mut row = 0;
        let mut write = |kind: u8, name: u64, object: Option<&Found>, edges: u32| {
            row += 1;
            let recorded = object.filter(|object| object.id != 0);
            let id = recorded.filter(|_| heap.has_ids).map_or(2 * row, |object| node_id(object.id));
            let stack = recorded.map_or(0, |object| u64::from(object.stack.0) + 1);
            json::numbers(
                out,
                &[kind.into(), name, id, object.map_or(0, |it| it.bytes), edges.into(), stack, 0],
            )
        };
        for (at, node) in (0..).zip(&*nodes).filter(|(_, node)| node.row != LEFT_OUT) {
            let object = heap.objects[..heap.reported].get(at as usize);
            let class = heap.types.get(&at).copied().or(object.map(|object| object.class));
            let name =
                class.filter(|_| node.text == 0).map_or(node.text.into(), |it| classes[it.index()]);
            write(node.kind, name, object, node.edges)?;
        }
        // Their contents are unknown, but they must be of one class with their like.
        let kinds: Vec<_> = heap.classes.iter().map(|class| kind_of(&class.name)).collect();
        for object in &heap.objects[heap.reported..] {
            let (kind, name) = (kinds[object.class.index()], classes[object.class.index()]);
            write(
                kind,
                if kind == NodeKind::Object as u8 { name } else { names.add("?") },
                Some(object),
                0,
            )?;
        }
        Ok(())
    }

    /// That of garbage is left out.
    fn write_texts(&self, out: &mut impl Write) -> io::Result<()> {
        let left_out = self.nodes.iter().filter(|node| node.row == LEFT_OUT && node.text != 0);
        let mut left_out = left_out.map(|node| node.text).peekable();
        let texts = records(self.dump)
            .filter_map(|it| if let Record::Text(text) = it { Some(text) } else { None });
        (1..).zip(texts).try_for_each(|(at, text)| {
            json::string(out, left_out.next_if_eq(&at).map_or(text, |_| b""))
        })
    }
}

fn kind_of(class: &str) -> u8 {
    let kind = match class {
        "str" => NodeKind::String,
        "int" => NodeKind::Int,
        "float" => NodeKind::Float,
        "bytes" => NodeKind::Bytes,
        "code" => NodeKind::Code,
        _ => NodeKind::Object,
    };
    kind as u8
}
