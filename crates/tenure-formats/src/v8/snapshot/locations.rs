//! Where constructors are defined, which keeps apart classes that share a name.

use rustc_hash::FxHashMap;
use tenure_heap::{Class, Column, Node, split};

use super::columns::NodeOffsets;
use super::kinds::{edge, node};
use super::view::View;
use crate::Result;
use crate::v8::sections::SnapshotFile;

/// Rows of node, script, line and column. One that names no node is given to the root.
pub fn read(file: SnapshotFile, node_count: usize) -> Result<Column<[u32; 4]>> {
    let SnapshotFile { workspace, input, sections, header } = file;
    let (table, fields) = (&sections.locations, &header.meta.location_fields);
    let Ok(positions) = header.positions(fields, ["object_index", "script_id", "line", "column"])
    else {
        return Ok(Column::new(workspace, 0)?);
    };
    let (width, nodes) = (fields.len(), NodeOffsets::new(header, node_count));
    let mut locations = Column::new(workspace, table.rows("locations", width)? as usize)?;
    let parts = split(&mut locations, table.block_lengths(width));
    table.parse(workspace, input, width, parts, |block, part| {
        for (row, location) in block.values.chunks_exact(width).zip(part) {
            *location = positions.map(|position| row[position] as u32);
            location[0] = nodes.node(row[positions[0]]).unwrap_or(Node::ROOT).0;
        }
        Ok(())
    })?;
    Ok(locations)
}

/// Gives objects a class for each place where their constructor is.
pub fn split_classes(
    view: View,
    locations: &[[u32; 4]],
    classes: &mut Vec<Class>,
    class_of: &mut [u32],
) {
    let mut located = FxHashMap::default();
    let mut scripts = FxHashMap::default();
    for &[member, script, line, column] in locations {
        match view.kind(Node(member)) {
            node::CLOSURE => _ = scripts.entry(script).or_insert(Node(member)),
            node::OBJECT if member != Node::ROOT.0 => {
                let class = &mut class_of[member as usize];
                *class = *located.entry([*class, script, line, column]).or_insert_with(|| {
                    classes.push(Class { shape: Vec::new(), ..classes[*class as usize].clone() });
                    classes.len() as u32 - 1
                });
            }
            _ => {}
        }
    }
    for ([_, script, line, _], class) in located {
        let name = scripts.get(&script).and_then(|&function| script_name(view, function));
        let name = name.unwrap_or_else(|| format!("script {script}"));
        classes[class as usize].origin = Some(format!("{name}:{}", u64::from(line) + 1));
    }
}

/// The file has no table of scripts, but any function leads to its own.
fn script_name(view: View, function: Node) -> Option<String> {
    let follow = |source, prefix| {
        let mut internal = view.references_of(source, edge::INTERNAL);
        internal.find(|&one| view.label(one).starts_with(prefix)).map(|one| one.target)
    };
    let name = view.name(follow(follow(follow(function, "shared")?, "script")?, "name")?);
    (!name.is_empty() && name != "undefined").then(|| name.into_owned())
}
