//! `.heapsnapshot`, with sizes, classes and ownership as Chrome DevTools has them, so that users
//! can check one against the other.

mod agent;
mod classes;
mod code;
mod columns;
mod defined;
mod detached;
mod details;
mod entries;
mod ids;
mod kinds;
mod links;
mod locations;
mod lua_tables;
mod objects;
mod provenance;
mod python_objects;
mod redact;
mod rows;
mod shapes;
mod sites;
mod strings;
mod transfer;
mod variables;
mod view;
mod vocabulary;

use std::sync::Arc;

use tenure_heap::{About, Graph, Workspace};

use super::header::Dialect;
use super::sections::{Sections, SnapshotFile};
use crate::rules::{javascript, lua, python};
use crate::{Input, Options, Result};
pub use code::loaded_url;
use columns::Columns;
pub use redact::redact;

pub fn graph(
    workspace: &Workspace,
    input: &Arc<Input>,
    sections: Sections,
    options: Options,
) -> Result<Graph> {
    let file @ SnapshotFile { header, .. } = sections.snapshot(workspace, input)?;
    let tables = [&sections.nodes, &sections.edges, &sections.locations];
    workspace.begin("Reading objects", tables.iter().map(|table| table.byte_len()).sum());
    let (mut columns, mut sizes, mut class_of) = Columns::read(file)?;
    let mut locations = locations::read(file, class_of.len())?;

    workspace.begin("Sorting objects into classes", 0);
    let left_out =
        agent::leave_out(workspace, (&mut columns, &sections.strings), &mut sizes, &mut locations)?;
    let dialect = header.dialect();
    let rules = match dialect {
        Dialect::V8 => javascript::RULES,
        Dialect::Recorder => lua::RULES,
        Dialect::Python => python::RULES,
    };
    let view = columns.view(&sections.strings);
    let classify = || -> Result<_> {
        let (states, types) = (&columns.detachedness, header.node_types());
        let mut classes =
            classes::assign(workspace, view, states, &types, (dialect, &rules), &mut class_of)?;
        if dialect != Dialect::Python {
            shapes::assign(workspace, view, options.classes_like, &mut classes, &mut class_of)?;
        }
        locations::split_classes(view, &locations, &mut classes, &mut class_of);
        Ok(classes)
    };
    let (transferred, (classes, page_owned)) = rayon::join(
        || transfer::to_sole_owners(workspace, view, &mut sizes),
        || rayon::join(classify, || links::page_owned(workspace, view)),
    );
    transferred?;
    drop(locations);
    let provenance = provenance::read(view, header);
    links::settle(workspace, &mut columns, &sections.strings, &page_owned?)?;

    let about = About {
        format: header.snapshot_name(),
        unattributed_bytes: header.extra_native_bytes,
        agent_bytes: left_out.heap_bytes,
        damage: damage(input, &sections),
        is_forked: header.is_forked(),
        provenance,
        rules,
        ..About::default()
    };
    let traces = sites::Traces::read(file);
    let Columns { kinds, names, ids, edges, .. } = columns;
    let writer = vocabulary::Writer::of(header);
    let fields = rows::RowFields::of(header)?;
    let edge_table = details::EdgeTable {
        input: Arc::clone(input),
        width: header.meta.edge_fields.len(),
        fields: header.positions(&header.meta.edge_fields, ["type", "name_or_index"])?,
        kinds: header.edge_types().into_iter().map(kinds::edge::named).collect(),
        table: sections.edges,
        kept: vec![Default::default(); edges.targets.len().div_ceil(details::KEPT_BATCH)],
    };
    let rows = rows::NodeRows {
        input: Arc::clone(input),
        nodes: sections.nodes,
        locations: sections.locations,
        fields,
    };
    let details = details::SnapshotDetails {
        slot_bytes: details::slot_bytes(&kinds, |node| sizes.get(node)),
        kinds,
        names,
        ids,
        choices: variables::Choices::default(),
        strings: sections.strings,
        edges: edge_table,
        rows,
        traces,
        dialect,
        writer,
        left_out_classes: left_out.classes,
    };
    Ok(Graph {
        about,
        classes: classes?,
        class_of,
        sizes,
        edges,
        garbage_shares: true,
        left_out: left_out.nodes,
        vocabulary: None,
        details: Box::new(details),
    })
}

fn damage(input: &Input, sections: &Sections) -> Option<String> {
    let parts = [
        (sections.nodes.is_whole, "objects"),
        (sections.edges.is_whole, "references (so retained sizes and paths are unreliable)"),
        (sections.has_all_strings, "names"),
    ];
    let lost: Vec<_> = parts.into_iter().filter(|part| !part.0).map(|part| part.1).collect();
    let lost = if lost.is_empty() { "its end".to_owned() } else { lost.join(", ") };
    sections
        .is_cut
        .then(|| format!("the file is cut off at byte {}, and is missing {lost}", input.len()))
}
