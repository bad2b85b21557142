//! HPROF 1.0.1 to 1.0.3, from HotSpot, the old hprof agent, GraalVM and Android.
//!
//! The file is big-endian: a header, then records, of which some hold the heap's sub-records.
//! `top_level` reads the records, and `scan` passes once over the heap, which is enough for a
//! census. A graph takes two more passes. Ids, labels and values stay in the file until asked for.

mod agent;
mod build;
mod classes;
mod details;
mod fields;
mod fill;
mod hidden;
mod index;
mod layout;
mod lookup;
mod memo;
mod missing;
mod objects;
mod omitted;
mod provenance;
mod recent;
mod redact;
mod references;
mod roots;
mod runtime;
mod scan;
mod sizing;
mod stack_chunks;
mod strings;
mod summary;
mod tally;
mod threads;
mod top_level;
mod types;
mod values;
mod walker;

use std::sync::Arc;

pub use layout::Layout;
pub use redact::redact;
use tenure_heap::{About, Census, Graph, IdStyle, Workspace};
pub use types::source_name as java_source_name;

use crate::rules::{jvm, lua};
use crate::{Error, Input, Options, Result};
use classes::Classes;
use scan::HeapScan;
use top_level::TopLevel;

pub fn census(workspace: &Workspace, input: &Arc<Input>, options: Options) -> Result<Census> {
    let first = first_pass(workspace, input, options)?;
    // Only references tell which objects are the agent's.
    if agent::is_in(&first.classes) {
        let graph = build::graph(workspace, input, first)?;
        return Ok(Census::of(&graph, graph.nodes()));
    }
    let FirstPass { scan, classes, about, .. } = first;
    let mut totals = classes.totals(&scan);
    if let Some(chunks) = classes.stack_chunks {
        totals[chunks.class].bytes += chunks.all_frame_bytes(input, &scan, &classes)?;
    }
    Ok(Census { about, totals, classes: classes.for_graph() })
}

pub fn graph(workspace: &Workspace, input: &Arc<Input>, options: Options) -> Result<Graph> {
    build::graph(workspace, input, first_pass(workspace, input, options)?)
}

struct FirstPass {
    top_level: TopLevel,
    scan: HeapScan,
    classes: Classes,
    about: About,
}

fn first_pass(workspace: &Workspace, input: &Input, options: Options) -> Result<FirstPass> {
    let top_level = TopLevel::read(workspace, input, options.heap)?;
    let scan = HeapScan::take(workspace, input, &top_level)?;
    let is_cut = top_level.is_cut || scan.is_cut;
    if scan.pieces.iter().all(|piece| piece.objects == 0) {
        return Err(match is_cut {
            true => Error::CutOff { offset: input.len() },
            false => Error::at(input.len(), "the file ends without any objects"),
        });
    }
    let (classes, layout_note) = Classes::new(&top_level, &scan, options.layout, is_cut)?;

    let mut notes = vec![layout_note];
    if top_level.heap_count > 1 {
        let (shown, count) = (options.heap + 1, top_level.heap_count);
        notes.push(format!("This is heap {shown} of {count} in the file; --heap chooses another."));
    }
    let damage = if is_cut {
        let lost = "the objects and roots that came later, so live objects may seem unreachable";
        Some(format!("the file is cut off at byte {}, and is missing {lost}", input.len()))
    } else {
        scan.roots.is_empty().then(|| "it lists no roots, so live objects seem unreachable".into())
    };
    let about = About {
        rules: if classes.are_ours() { lua::HPROF_RULES } else { jvm::RULES },
        format: "HPROF heap dump",
        id_style: IdStyle::Address,
        notes,
        damage,
        provenance: provenance::read(&top_level, &scan, &classes),
        ..About::default()
    };
    Ok(FirstPass { top_level, scan, classes, about })
}
