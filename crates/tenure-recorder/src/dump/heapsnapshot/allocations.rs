//! What DevTools' allocation timeline reads: functions, the tree of stacks, and the intervals.

use std::borrow::Cow;
use std::io::{self, Write};

use super::{SharedNames, json, node_id};
use crate::Frame;
use crate::stacks::Node;

pub struct Allocations<'a> {
    pub frames: Cow<'a, [Frame]>,
    pub(crate) stacks: Cow<'a, [Node]>,
    /// The time and the last id of each interval.
    pub(crate) intervals: Cow<'a, [(u64, u64)]>,
}

impl Allocations<'_> {
    /// One "function" for each frame, after the root's, so that a position is the allocating line.
    pub fn write(&self, names: &mut SharedNames, out: &mut impl Write) -> io::Result<()> {
        json::list(out, "trace_function_infos", &[0, names.add("(root)"), names.add(""), 0, 0, 0])?;
        for (number, frame) in (1..).zip(self.frames.iter()) {
            let (function, file) =
                (names.add(&frame.function), names.add(frame.file.as_deref().unwrap_or("")));
            let line = u64::from(frame.line.unwrap_or(0));
            json::numbers(out, &[number, function, file, file, line, line.min(1)])?;
        }

        out.write_all(b"],\n\"trace_tree\":[")?;
        let nodes = &*self.stacks;
        let mut children = vec![Vec::new(); nodes.len()];
        (1..nodes.len()).for_each(|stack| children[nodes[stack].parent.index()].push(stack));
        write_stack(nodes, &children, 0, out)?;

        out.write_all(b"],\n")?;
        let mut samples = self.intervals.iter().map(|&(ms, last_id)| [ms * 1000, node_id(last_id)]);
        json::list(out, "samples", &samples.next().unwrap_or_default())?;
        samples.try_for_each(|sample| json::numbers(out, &sample))?;
        out.write_all(b"],\n")
    }
}

/// The recorder cuts deep stacks, which bounds this recursion.
fn write_stack(
    nodes: &[Node],
    children: &[Vec<usize>],
    stack: usize,
    out: &mut impl Write,
) -> io::Result<()> {
    let Node { frame, count, bytes, .. } = nodes[stack];
    let function = if stack == 0 { 0 } else { frame.0 + 1 };
    write!(out, "{},{function},{count},{bytes},[", stack + 1)?;
    for (index, &child) in children[stack].iter().enumerate() {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        write_stack(nodes, children, child, out)?;
    }
    out.write_all(b"]")
}
