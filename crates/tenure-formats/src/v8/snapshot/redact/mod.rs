//! A copy with the same nodes and as many edges, and a table of strings that holds only code's names.

mod labels;
mod shuffle;
mod strings;
mod targets;

use std::sync::Arc;

use serde_json::{Map, Value};
use tenure_heap::{Bits, NameKind, Node, Sizes, Workspace};

use super::code::{Naming, ScriptNames, is_script, naming};
use super::columns::Columns;
use super::kinds::{edge, node};
use super::view::View;
use super::{agent, locations};
use crate::redaction::{
    AlreadyRedacted, CUT_OFF, CodeNames, Copier, MARK, RecordedNames, Redacted,
};
use crate::v8::header::{Dialect, Header};
use crate::v8::json::{Reader, Table};
use crate::v8::sections::{Sections, SnapshotFile};
use crate::{Error, Input, Options, Result};
use labels::Labels;
use shuffle::Shuffle;
use strings::{Role, Strings};
use targets::Targets;

pub fn redact(
    workspace: &Workspace,
    input: &Arc<Input>,
    mut sections: Sections,
    all_keys: bool,
    out: &mut Copier,
) -> Result<Redacted> {
    if sections.is_cut {
        return Err(CUT_OFF);
    }
    let mut recorded = None;
    if let header @ Header { redacted: false, .. } = sections.snapshot(workspace, input)?.header
        && header.is_ours()
    {
        let declared = header.code_names.clone();
        if header.dialect() == Dialect::Python {
            recorded = Some(RecordedNames::only(declared.as_deref()));
        } else {
            let graph = super::graph(workspace, input, sections, Options::default())?;
            recorded = Some(RecordedNames::new(workspace, &graph, declared.as_deref())?);
            sections = Sections::read(workspace, input)?;
        }
    }
    let file @ SnapshotFile { header, .. } = sections.snapshot(workspace, input)?;
    let (mut columns, mut sizes, _) = Columns::read(file)?;
    let strings = &sections.strings;

    workspace.begin("Looking for code", 0);
    let is_original = !header.is_ours() && !header.redacted;
    let scripts = is_original.then(|| ScriptNames::new(workspace, columns.view(strings), &sizes));
    let scripts = scripts.transpose()?;
    // What tells the agent's objects from the program's does not last, so the copy is made without.
    let mut locations = locations::read(file, columns.kinds.len())?;
    agent::leave_out(workspace, (&mut columns, strings), &mut sizes, &mut locations)?;
    drop(locations);
    let view = columns.view(strings);
    let code: &dyn CodeNames = match (&scripts, &recorded) {
        (Some(scripts), _) => scripts,
        (_, Some(recorded)) => recorded,
        _ => &AlreadyRedacted,
    };
    let mut copy = SnapshotCopy {
        file,
        view,
        sizes: &sizes,
        paths: script_paths(workspace, view, code)?,
        strings: Strings::new(workspace, view, code, [all_keys, header.is_ours()])?,
        targets: Targets::new(workspace, view, &sizes, scripts.as_ref())?,
    };
    let stays =
        |string: Node| copy.targets.is_shared(string) || copy.paths.contains(string.index());
    copy.targets.shuffle =
        Shuffle::new(workspace, view, &sizes, stays, |rows| copy.file.sites(rows))?;

    workspace.begin("Redacting", input.len());
    let masked = copy.write(out)?;
    let values = format!("the text of {masked} strings, scripts, patterns, symbols and numbers");
    Ok(Redacted::of_dynamic_language(values, copy.strings.replaced, all_keys))
}

/// The strings that name the program's scripts, by which a class is placed.
fn script_paths(workspace: &Workspace, view: View, code: &dyn CodeNames) -> Result<Bits> {
    let scripts = view.of_kind(node::CODE).filter(|&script| is_script(view, script));
    let names = scripts.filter_map(|script| view.follow(script, edge::INTERNAL, "name"));
    let is_path = |&name: &Node| {
        view.kind(name) == node::STRING && code.keep(NameKind::File, &view.name(name)).is_some()
    };
    Ok(Bits::of(workspace, view.kinds.len(), names.filter(is_path))?)
}

struct SnapshotCopy<'a> {
    file: SnapshotFile<'a>,
    view: View<'a>,
    sizes: &'a Sizes,
    paths: Bits,
    strings: Strings<'a>,
    targets: Targets<'a>,
}

impl SnapshotCopy<'_> {
    /// Writes the sections that we know, in the order that DevTools needs. Returns how many nodes
    /// have lost their value.
    fn write(&mut self, out: &mut Copier) -> Result<u64> {
        let SnapshotFile { input, sections, .. } = self.file;
        out.put(format!("{{\"snapshot\":{},\n\"nodes\":", self.file.new_header()?).as_bytes())?;
        let masked = self.write_nodes(out)?;
        out.put(b",\n\"edges\":")?;
        self.write_edges(out)?;
        for key in ["trace_function_infos", "trace_tree", "samples", "locations"] {
            let Some(start) = sections.offset(key) else { continue };
            out.put(format!(",\n\"{key}\":").as_bytes())?;
            let mut reader = Reader::new(input, start);
            if key == "trace_function_infos" {
                self.write_functions(reader.integers()?, out)?;
            } else {
                reader.skip()?;
                out.copy(start..reader.at)?;
            }
        }
        out.put(b",\n\"strings\":")?;
        self.strings.write(out)?;
        out.put(b"}\n").map(|()| masked)
    }

    fn write_nodes(&mut self, out: &mut Copier) -> Result<u64> {
        let SnapshotFile { sections, header, .. } = self.file;
        let (fields, mut masked) = (&header.meta.node_fields, 0);
        let [name, size] = header.positions(fields, ["name", "self_size"])?;
        self.file.rewrite(&sections.nodes, fields.len(), out, |row, values| {
            let naming = match () {
                _ if self.paths.contains(row) => Naming::Program(NameKind::File),
                _ if self.targets.booleans.contains(row) => Naming::Value,
                _ => naming(self.view, Node(row as u32)),
            };
            values[size] = self.sizes.get(Node(row as u32));
            masked += u64::from(naming == Naming::Value);
            values[name] = self.strings.index(Role::Name(naming), self.view.names[row])?.into();
            Ok(())
        })?;
        Ok(masked)
    }

    fn write_edges(&mut self, out: &mut Copier) -> Result<()> {
        let (SnapshotFile { sections, header, .. }, view) = (self.file, self.view);
        let (fields, node_width) = (&header.meta.edge_fields, header.meta.node_fields.len() as u64);
        let [kind, name, target] =
            header.positions(fields, ["type", "name_or_index", "to_node"])?;
        let weak = header.edge_types().into_iter().position(|name| edge::named(name) == edge::WEAK);
        let mut edges =
            view.nodes().flat_map(|from| view.references(from).map(move |to| (from, to)));
        let mut current =
            (Node::ROOT, Labels::new(view, Node::ROOT, &self.targets, header.dialect()));
        self.file.rewrite(&sections.edges, fields.len(), out, |_, values| {
            let (source, reference) =
                edges.next().ok_or(Error::changed(sections.edges.offset()))?;
            if (reference.target, reference.kind) == (Node::ROOT, edge::WEAK) {
                values[kind] = weak.map_or(values[kind], |weak| weak as u64);
                (values[name], values[target]) = (strings::EMPTY.into(), 0);
                return Ok(());
            }
            if source != current.0 {
                current = (source, Labels::new(view, source, &self.targets, header.dialect()));
            }
            let new = self.targets.next(source, reference);
            let has_moved = new != reference.target || self.targets.moves(source, reference);
            let moved_to = has_moved.then(|| view.ids.of(new));
            values[name] = current.1.next(reference, moved_to, &mut self.strings)?.into();
            values[target] = u64::from(new.0) * node_width;
            Ok(())
        })
    }

    fn write_functions(&mut self, mut values: Vec<i64>, out: &mut Copier) -> Result<()> {
        let header = self.file.header;
        let fields = &header.meta.trace_function_info_fields;
        if !values.is_empty() {
            let positions = header.positions(fields, ["name", "script_name"])?;
            for row in values.chunks_exact_mut(fields.len()) {
                for (at, kind) in positions.into_iter().zip([NameKind::Function, NameKind::File]) {
                    let role = Role::Name(Naming::Program(kind));
                    row[at] = self.strings.index(role, row[at] as u32)?.into();
                }
            }
        }
        out.put(Value::from(values).to_string().as_bytes())
    }
}

impl SnapshotFile<'_> {
    /// Its numbers and its description of the tables. The tables of scopes are not copied.
    fn new_header(self) -> Result<Value> {
        let mut reader = Reader::new(self.input, self.header.offset);
        let mut header: Map<_, _> = serde_json::from_slice(reader.raw(1 << 24)?)
            .map_err(|_| Error::changed(self.header.offset))?;
        header.retain(|key, value| matches!(&**key, "meta" | "lasting_ids") || value.is_number());
        if let Some(Value::Object(meta)) = header.get_mut("meta") {
            meta.retain(|key, _| !key.starts_with("scope_"));
        }
        header.insert(MARK.to_owned(), true.into());
        Ok(header.into())
    }

    /// The allocation site of the nodes in these rows, or zeros.
    fn sites(self, rows: &[usize]) -> Result<Vec<u64>> {
        let fields = &self.header.meta.node_fields;
        match self.header.positions(fields, ["trace_node_id"]) {
            Ok([site]) if self.header.trace_function_count > 0 => {
                self.sections.nodes.pick(self.input, fields.len(), rows, |row| row[site])
            }
            _ => Ok(vec![0; rows.len()]),
        }
    }

    /// Writes the table, with each row as `change` leaves it.
    fn rewrite(
        self,
        table: &Table,
        width: usize,
        out: &mut Copier,
        mut change: impl FnMut(usize, &mut [u64]) -> Result<()>,
    ) -> Result<()> {
        let (mut text, mut digits, mut changed) = (Vec::new(), itoa::Buffer::new(), vec![0; width]);
        out.put(b"[")?;
        table.in_order(self.input, width, |block| {
            text.clear();
            for (row, values) in (block.first_row..).zip(block.values.chunks_exact(width)) {
                changed.copy_from_slice(values);
                change(row, &mut changed)?;
                for (at, &value) in changed.iter().enumerate() {
                    text.extend((row > 0 || at > 0).then_some(b','));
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
