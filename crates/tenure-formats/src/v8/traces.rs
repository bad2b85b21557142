//! The tree of allocation stacks that a snapshot may have, and the small tables beside it.

use rustc_hash::FxHashMap;
use tenure_recording::{Consumer, FrameId, StackId};

use super::json::Reader;
use super::sections::SnapshotFile;
use super::stacks::{self, Stacks};
use crate::error::unless_cut;
use crate::rules::OURS;
use crate::{Error, Result};

/// The script in which Tenure's Node agent wraps Node's functions. What is allocated under its frames
/// is the program's.
pub const NODE_AGENT_WRAPPERS: &str = "patches.cjs";
/// The one beside it whose `sense` runs before every snapshot, and so is always in the tree.
const SENSOR: &[u8] = b"sensor.cjs";

#[derive(Clone, Copy)]
enum Callee {
    Frame(FrameId),
    Wrapper,
    Agent,
}

/// A record of the trace tree, with what was allocated there and is not yet accounted for.
pub struct Trace {
    pub stack: StackId,
    pub count: u64,
    pub bytes: u64,
}

/// The named fields of a small table. It is empty if it is missing or cut off.
pub fn read_rows<const N: usize>(
    file: SnapshotFile,
    key: &str,
    fields: &[String],
    names: [&str; N],
) -> Result<Vec<[i64; N]>> {
    let SnapshotFile { input, sections, header, .. } = file;
    let values =
        sections.offset(key).map(|at| unless_cut(Reader::new(input, at).integers())).transpose()?;
    let Some(values) = values.flatten().filter(|values| !values.is_empty()) else {
        return Ok(Vec::new());
    };
    let positions = header.positions(fields, names)?;
    Ok(values.chunks_exact(fields.len()).map(|row| positions.map(|at| row[at])).collect())
}

/// The tree is an array of records, each four numbers and then the array of its children.
pub fn read_traces(
    file: SnapshotFile,
    consumer: &mut dyn Consumer,
    traces: &mut FxHashMap<i64, Trace>,
) -> Result<()> {
    let SnapshotFile { input, sections, header, .. } = file;
    let (meta, names) = (&header.meta, ["name", "script_name", "script_id", "line"]);
    let functions =
        read_rows(file, "trace_function_infos", &meta.trace_function_info_fields, names)?;
    let Some(at) = sections.offset("trace_tree").filter(|_| !functions.is_empty()) else {
        return Ok(());
    };
    let text = |index: i64| sections.strings.get(index as u32).unwrap_or(b"?");
    let has_agent =
        (0..sections.strings.count() as u32).any(|at| text(at.into()) == OURS.as_bytes());
    let folder = functions
        .iter()
        .filter(|function| text(function[0]) == b"sense")
        .find_map(|function| text(function[1]).strip_suffix(SENSOR));
    let folder = folder.filter(|_| has_agent);
    let mut stacks = Stacks::default();
    let frames = functions.into_iter().map(|[name, script, script_id, line]| {
        match folder.and_then(|folder| text(script).strip_prefix(folder)) {
            Some(file) if file == NODE_AGENT_WRAPPERS.as_bytes() => Callee::Wrapper,
            Some(_) => Callee::Agent,
            None => Callee::Frame(
                stacks.frame(consumer, stacks::frame(text(name), text(script), script_id, line)),
            ),
        }
    });
    let frames: Vec<_> = frames.collect();

    let positions = header
        .positions(&meta.trace_node_fields, ["id", "function_info_index", "count", "size"])?;
    let mut reader = Reader::new(input, at);
    reader.expect(b'[')?;
    let (mut callers, mut is_first) = (Vec::new(), true);
    loop {
        if !reader.next_item(b']', std::mem::take(&mut is_first))? {
            if callers.pop().is_none() {
                return Ok(());
            }
            continue;
        }
        let (start, mut numbers) = (reader.at, Vec::new());
        while !reader.accept(b'[')? {
            numbers.push(reader.integer()?);
            reader.expect(b',')?;
        }
        let [Some(id), Some(function), Some(count), Some(bytes)] =
            positions.map(|at| numbers.get(at).copied())
        else {
            bail_at!(start, "a record of \"trace_tree\" has too few numbers");
        };
        let no_function =
            || Error::at(start, format!("a trace names function {function} of {}", frames.len()));
        let frame = *frames.get(function as usize).ok_or_else(no_function)?;
        // `None` for the agent's.
        let stack = match (callers.last(), frame) {
            (None, _) => Some(StackId::EMPTY),
            (Some(&Some(caller)), Callee::Frame(frame)) => {
                Some(stacks.call(consumer, caller, frame))
            }
            (Some(&caller), Callee::Wrapper) => caller,
            _ => None,
        };
        let bytes = if bytes < 0 { u64::from(bytes as u32) } else { bytes as u64 };
        traces.extend(
            stack.map(|stack| (id, Trace { stack, count: u64::from(count as u32), bytes })),
        );
        callers.push(stack);
        is_first = true;
    }
}
