//! `.heaptimeline`: a snapshot with the id reached at each tick, and perhaps allocation stacks.
//!
//! Of the objects that died it keeps only totals by stack, and not when they were born.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tenure_heap::{Column, Node, Workspace, split};
use tenure_recording::{
    Class, ClassId, Consumer, Coverage, Died, Event, IntervalUpdate, ObjectEvent,
};

use super::sections::{Sections, SnapshotFile};
use super::stacks;
use super::traces::{Trace, read_rows, read_traces};
use crate::dump::NO_HISTORY;
use crate::error::unless_cut;
use crate::{Error, History, Input, Options, Result};

const NO_STACKS: &str =
    "the timeline was recorded without allocation stacks; `tenure timeline` shows what it has";

pub fn replay(
    workspace: &Workspace,
    input: &Arc<Input>,
    sections: Sections,
    history: History,
    consumer: &mut dyn Consumer,
) -> Result<Option<String>> {
    let file = sections.snapshot(workspace, input)?;
    stacks::start(consumer, "V8 heap timeline", Coverage::All);
    let mut traces = FxHashMap::default();
    unless_cut(read_traces(file, consumer, &mut traces))?;
    let fields = &file.header.meta.sample_fields;
    let ticks = read_rows(file, "samples", fields, ["timestamp_us", "last_assigned_id"])?;
    match (history, traces.is_empty(), ticks.is_empty()) {
        (History::Stacks, false, _) | (History::Intervals, _, false) => {}
        _ if sections.is_cut => bail_at!(input.len(), "the file is cut off before its history"),
        (History::Stacks, _, false) => return Err(Error::Lacks(NO_STACKS)),
        _ => return Err(Error::Lacks(NO_HISTORY)),
    }
    let survivors = read_survivors(file)?;
    let graph = super::graph(workspace, input, sections, Options::default())?;
    graph.classes.iter().for_each(|class| consumer.event(Event::Class(Class::new(&class.name))));

    let (mut id, mut ms, mut updates) = (0, 0, Vec::new());
    let mut rest = &survivors[..];
    for interval in 0..ticks.len().max(1) {
        // The last interval also takes what was born after its tick, while the file was written.
        let is_last = interval + 1 >= ticks.len();
        let [time, last_id] = ticks.get(interval).copied().unwrap_or_default();
        let born =
            if is_last { rest.len() } else { rest.partition_point(|row| row[0] <= last_id as u64) };
        let mut update = IntervalUpdate::new(interval as u64, 0, 0);
        // Even ids are the embedder's, and say nothing about time.
        for &[_, bytes, trace, node] in
            rest.split_off(..born).unwrap_or_default().iter().filter(|row| row[0] % 2 == 1)
        {
            let stack = traces.get_mut(&(trace as i64)).map(|trace: &mut Trace| {
                (trace.count, trace.bytes) =
                    (trace.count.saturating_sub(1), trace.bytes.saturating_sub(bytes));
                trace.stack
            });
            if graph.is_left_out(Node(node as u32)) {
                continue;
            }
            (update.count, update.bytes) = (update.count + 1, update.bytes + bytes);
            if stack.is_some() || history == History::Intervals {
                id += 1;
                let (class, stack) =
                    (ClassId(graph.class_of[node as usize]), stack.unwrap_or_default());
                consumer.object(ObjectEvent::Birth { id, class, stack, bytes, weight: 1 });
            }
        }
        updates.push(update);
        ms = ms.max(time.max(0) as u64 / 1000);
        // How each interval dwindled is not in the file, so its one update comes at the end.
        let updates = if is_last { std::mem::take(&mut updates) } else { Vec::new() };
        consumer.event(Event::Push { ms, updates });
    }
    traces.values().for_each(|trace| emit_dead(consumer, trace, &mut id));
    consumer.event(Event::End { ms, misuses: 0 });
    Ok(graph.about.damage)
}

/// The dead of one stack, as objects of at most two sizes that add up to its totals.
fn emit_dead(consumer: &mut dyn Consumer, &Trace { stack, count, bytes }: &Trace, id: &mut u64) {
    // With no dead, bytes can still be left over: those that survivors shed when they were trimmed.
    let (size, larger) = (bytes / count.max(1), bytes % count.max(1));
    let parts = [(size + 1, larger, larger > 0), (size, count - larger, count > 0 || size > 0)];
    for (bytes, weight, is_present) in parts {
        if is_present {
            *id += 1;
            consumer.object(ObjectEvent::Birth {
                id: *id,
                class: ClassId(0),
                stack,
                bytes,
                weight: weight as u32,
            });
            consumer.object(ObjectEvent::Free { id: *id, died: Died::NotBefore(0) });
        }
    }
}

/// Each node's id, size as it was allocated, trace and index, in the order of the ids.
fn read_survivors(file: SnapshotFile) -> Result<Column<[u64; 4]>> {
    let SnapshotFile { workspace, input, sections, header } = file;
    let fields = &header.meta.node_fields;
    let ([id, size], width) = (header.positions(fields, ["id", "self_size"])?, fields.len());
    let trace = header.positions(fields, ["trace_node_id"]).ok();
    let mut survivors = Column::new(workspace, sections.nodes.rows("nodes", width)? as usize)?;
    let parts = split(&mut survivors, sections.nodes.block_lengths(width));
    sections.nodes.parse(workspace, input, width, parts, |block, part| {
        for ((node, row), survivor) in
            (block.first_row as u64..).zip(block.values.chunks_exact(width)).zip(part)
        {
            *survivor = [row[id], row[size], trace.map_or(0, |[trace]| row[trace]), node];
        }
        Ok(())
    })?;
    survivors.par_sort_unstable();
    Ok(survivors)
}
