//! Writes V8's `.heapsnapshot`, in three walks: to number things, for the edges, and for the texts.
//!
//! The nodes are the root, `(GC roots)`, the objects, and then the VM's blocks of overhead. In
//! the header, `code_names` lists the fields and variables that are no data.
#![allow(missing_docs)]

mod allocations;
pub mod json;
mod numbering;

use std::io::{self, Write};

pub use allocations::Allocations;
pub use numbering::SharedNames;
use numbering::{Numbering, UNSEEN, nameable, text_of};

use super::walk::{Pass, Walker};
use super::{DumpContext, DumpError, DumpId, Out};
use crate::objects::Object;
use crate::{EdgeName, Handle};

pub const META: &str = concat!(
    r#"{"node_fields":["type","name","id","self_size","edge_count","trace_node_id","detachedness"],"#,
    r#""node_types":[["hidden","array","string","object","code","closure","regexp","number","#,
    r#""native","synthetic","concatenated string","sliced string","symbol","bigint"],"#,
    r#""string","number","number","number","number","number"],"#,
    r#""edge_fields":["type","name_or_index","to_node"],"#,
    r#""edge_types":[["context","element","property","internal","hidden","shortcut","weak"],"#,
    r#""string_or_number","node"],"#,
    r#""trace_function_info_fields":["function_id","name","script_name","script_id","line","column"],"#,
    r#""trace_node_fields":["id","function_info_index","count","size","children"],"#,
    r#""sample_fields":["timestamp_us","last_assigned_id"],"#,
    r#""location_fields":["object_index","script_id","line","column"]}"#
);
pub const NODE_FIELDS: u64 = 7;
const FIRST_OBJECT: u64 = 2;

const STRING: u64 = 2;
const OBJECT: u64 = 3;
const SYNTHETIC: u64 = 9;

const CONTEXT: u64 = 0;
const ELEMENT: u64 = 1;
const PROPERTY: u64 = 2;
const INTERNAL: u64 = 3;
const WEAK: u64 = 6;

/// DevTools puts only odd ids on its timeline, and the two roots take 1 and 3.
pub fn node_id(id: u64) -> u64 {
    2 * id + 3
}

pub fn recorded_id(node: u64) -> Option<u64> {
    Some(node.checked_sub(3)? / 2).filter(|&id| node_id(id) == node)
}

pub(super) fn write(mut walker: Walker, dump_id: DumpId, out: &mut Out) -> Result<(), DumpError> {
    let context = walker.context;
    let indexes = vec![UNSEEN; context.objects.capacity()];
    let mut numbering = walker.run(Numbering { indexes, ..Numbering::default() })?;
    numbering.roots.retain(|(_, root)| numbering.indexes[root.index()] != UNSEEN);
    numbering.edge_names.first = 1 + u64::from(numbering.single_texts);
    // The names that the recorder supplies come last in the string table.
    let first = numbering.edge_names.first + numbering.edge_names.numbers.len() as u64;
    let mut names = SharedNames { first, ..SharedNames::default() };

    write_nodes_and_roots(context, dump_id, &numbering, &mut names, out)?;
    walker.run(Edges { numbering: &numbering, single_texts: 0, from: 0, out })?;
    out.write_all(b"],\n")?;
    let (frames, stacks) = (context.stacks.frames().into(), context.stacks.nodes().into());
    Allocations { frames, stacks, intervals: (&context.intervals).into() }
        .write(&mut names, out)?;

    out.write_all(b"\"locations\":[],\n\"strings\":[\"<dummy>\"")?;
    walker.run(Texts { shared: &numbering.edge_names, out })?;
    [numbering.edge_names, names].into_iter().try_for_each(|shared| shared.write(out))?;
    Ok(out.write_all(b"]}\n")?)
}

fn write_nodes_and_roots(
    context: &DumpContext,
    DumpId { run, number }: DumpId,
    numbering: &Numbering,
    names: &mut SharedNames,
    out: &mut Out,
) -> io::Result<()> {
    let overheads = context.histogram.overheads().count() as u64;
    let roots = numbering.roots.len() as u64 + overheads;
    write!(
        out,
        r#"{{"snapshot":{{"heap_bytes":{},"run":{run},"dump_number":{number},"meta":{META},"node_count":{},"edge_count":{},"trace_function_count":{},"code_names":["""#,
        numbering.bytes + context.histogram.overheads().map(|(_, bytes)| bytes).sum::<u64>(),
        FIRST_OBJECT + numbering.nodes.len() as u64 + overheads,
        1 + roots + numbering.edges,
        1 + context.stacks.frames().len(),
    )?;
    context.code_names.iter().try_for_each(|name| json::string(out, name.as_bytes()))?;
    out.write_all(b"]},\n")?;

    json::list(out, "nodes", &[SYNTHETIC, names.add(""), 1, 0, 1, 0, 0])?;
    json::numbers(out, &[SYNTHETIC, names.add("(GC roots)"), 3, 0, roots, 0, 0])?;
    let classes: Vec<_> =
        context.histogram.classes().iter().map(|class| names.add(&class.name)).collect();
    for node in &numbering.nodes {
        let Some(object) = context.objects.get(node.handle) else { continue };
        let (kind, name) = match node.text {
            0 => (OBJECT, classes[object.class.index()]),
            text => (STRING, text.into()),
        };
        let (id, stack) = (node_id(object.id), u64::from(object.stack.0) + 1);
        json::numbers(out, &[kind, name, id, object.bytes, node.edges.into(), stack, 0])?;
    }
    for (class, bytes) in context.histogram.overheads() {
        let even_id = 2 * (u64::from(class.0) + 1);
        json::numbers(out, &[OBJECT, classes[class.index()], even_id, bytes, 0, 0, 0])?;
    }
    out.write_all(b"],\n")?;

    json::list(out, "edges", &[ELEMENT, 1, NODE_FIELDS])?;
    let index_of = |root: &Handle| numbering.indexes[root.index()].into();
    let roots = numbering.roots.iter().map(|(name, root)| (&**name, index_of(root)));
    let overheads =
        context.histogram.overheads().map(|_| "overhead").zip(numbering.nodes.len() as u64..);
    for (name, index) in roots.chain(overheads) {
        json::numbers(out, &[INTERNAL, names.add(name), (FIRST_OBJECT + index) * NODE_FIELDS])?;
    }
    Ok(())
}

struct Edges<'a, 'b> {
    numbering: &'a Numbering,
    single_texts: u64,
    from: u32,
    out: &'a mut Out<'b>,
}

impl Pass for Edges<'_, '_> {
    fn object(&mut self, handle: Handle, _: &Object, text: Option<&[u8]>) -> io::Result<()> {
        self.single_texts += u64::from(text.is_some());
        self.from = self.numbering.indexes[handle.index()];
        Ok(())
    }

    fn edge(&mut self, name: EdgeName, target: Handle, weak: bool) -> io::Result<()> {
        let (kind, name) = match nameable(name, weak) {
            EdgeName::Index(index) => (ELEMENT, index.into()),
            EdgeName::Field(text) => (PROPERTY, self.number(text)),
            EdgeName::Variable(text) => (CONTEXT, self.number(text)),
            EdgeName::Internal(text) => (INTERNAL, self.number(text)),
        };
        // The edge has been counted. If the walk left out its target, a loop does no harm.
        let to = Some(self.numbering.indexes[target.index()]).filter(|&index| index != UNSEEN);
        let to = (FIRST_OBJECT + u64::from(to.unwrap_or(self.from))) * NODE_FIELDS;
        json::numbers(self.out, &[if weak { WEAK } else { kind }, name, to])
    }
}

impl Edges<'_, '_> {
    fn number(&mut self, name: &str) -> u64 {
        let shared = self.numbering.edge_names.find(name);
        self.single_texts += u64::from(shared.is_none());
        shared.unwrap_or(self.single_texts)
    }
}

struct Texts<'a, 'b> {
    shared: &'a SharedNames,
    out: &'a mut Out<'b>,
}

impl Pass for Texts<'_, '_> {
    fn wants_edges(&self) -> bool {
        self.shared.is_full()
    }

    fn object(&mut self, _: Handle, _: &Object, text: Option<&[u8]>) -> io::Result<()> {
        text.map_or(Ok(()), |text| json::string(self.out, text))
    }

    fn edge(&mut self, name: EdgeName, _: Handle, weak: bool) -> io::Result<()> {
        let single = text_of(nameable(name, weak)).filter(|text| self.shared.find(text).is_none());
        single.map_or(Ok(()), |text| json::string(self.out, text.as_bytes()))
    }
}
