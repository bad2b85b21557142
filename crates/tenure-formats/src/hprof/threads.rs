//! Threads, with their stacks and what each frame holds.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tenure_heap::{EdgeKind, Node, Result, StackFrame, Thread, Value, WhichThreads, Workspace};

use super::fields::JavaObjects;
use super::top_level::TopLevel;
use crate::collections::Parts;

/// The bits of `threadStatus`, which are JVMTI's. The first that is set counts.
const STATUS_BITS: [(i64, &str); 6] = [
    (0x004, "RUNNABLE"),
    (0x400, "BLOCKED"),
    (0x010, "WAITING"),
    (0x020, "TIMED_WAITING"),
    (0x002, "TERMINATED"),
    (0x001, "RUNNABLE"),
];

/// What `getState` makes of each constant of `VirtualThread`. Their numbers differ between versions.
const VIRTUAL_STATES: [(&str, &str); 6] = [
    ("NEW", "NEW"),
    (
        "STARTED RUNNABLE RUNNING PARKING TIMED_PARKING UNPARKED YIELDING YIELDED WAITING TIMED_WAITING",
        "RUNNABLE",
    ),
    ("PARKED PINNED WAIT", "WAITING"),
    ("TIMED_PARKED TIMED_PINNED TIMED_WAIT", "TIMED_WAITING"),
    ("BLOCKING BLOCKED UNBLOCKED", "BLOCKED"),
    ("TERMINATED", "TERMINATED"),
];
const VIRTUAL_THREAD: &str = "java.lang.VirtualThread";
const MAX_NAME_LENGTH: usize = 1000;

/// What the first pass keeps of a thread. Its frames stay in the file.
pub struct ThreadRoot {
    /// Its place among the roots.
    pub root: usize,
    pub id: u64,
    pub trace: u32,
    pub threw_oom: bool,
    /// The frame of each of its locals, in the order of their edges.
    pub depths: Vec<Option<u32>>,
}

impl JavaObjects<'_> {
    pub fn threads(&mut self, workspace: &Workspace, which: WhichThreads) -> Result<Vec<Thread>> {
        let wanted = |thread: &&ThreadRoot| which == WhichThreads::All || thread.threw_oom;
        let roots: Vec<_> = self.file.threads.iter().filter(wanted).collect();
        if roots.is_empty() {
            return Ok(Vec::new());
        }
        let top_level = TopLevel::read(workspace, &self.file.input, self.file.heap)?;
        let (mut threads, virtual_states) = (Vec::new(), self.virtual_states());
        for root in roots {
            let node = Node(self.graph.edges.targets[root.root]);
            if node == Node::ROOT {
                continue;
            }
            let frame = |(site, is_native)| StackFrame { site, is_native, locals: Vec::new() };
            let mut frames: Vec<_> = top_level.trace(root.trace).map(frame).collect();
            let mut other_locals = Vec::new();
            // A thread's locals are its last edges, but for the one to its class.
            let edges = self.graph.edges.leaving(node).map(|edge| (edge.1, edge.2.kind()));
            let mut edges: Vec<_> = edges.collect();
            edges.truncate(edges.len().saturating_sub(self.class_edges(node)));
            for ((local, kind), depth) in edges.into_iter().rev().zip(root.depths.iter().rev()) {
                let frame = depth.and_then(|depth| frames.get_mut(depth as usize));
                let locals = frame.map_or(&mut other_locals, |frame| &mut frame.locals);
                locals.extend((kind == EdgeKind::Stack && local != Node::ROOT).then_some(local));
            }
            for locals in frames.iter_mut().map(|f| &mut f.locals).chain([&mut other_locals]) {
                *locals = locals.iter().rev().copied().unique().collect();
            }
            // The JVM adds this frame as a mark, and the thread was never in it.
            if root.threw_oom && !frames.is_empty() {
                other_locals.extend(frames.remove(0).locals);
            }
            let is_virtual = self.lineage(node).any(|class| class == VIRTUAL_THREAD);
            let name = self.object(node, "name")?;
            let name = name.map(|name| self.text(name, MAX_NAME_LENGTH)).transpose()?.flatten();
            let daemon = self.path(node, "daemon")?.or(self.path(node, "holder.daemon")?);
            threads.push(Thread {
                node,
                name: name.map(|name| name.0),
                state: match is_virtual {
                    true => self.virtual_state(node, &virtual_states)?,
                    false => self.state(node)?,
                },
                is_daemon: is_virtual || daemon == Some(Value::Boolean(true)),
                is_virtual,
                threw_oom: root.threw_oom,
                frames,
                other_locals,
            });
        }
        Ok(threads)
    }

    fn class_edges(&self, node: Node) -> usize {
        self.class(node).map_or(0, |class| self.file.references.refers_to_class(class).into())
    }

    fn state(&mut self, thread: Node) -> Result<Option<&'static str>> {
        let status = self.number(thread, "threadStatus")?;
        Ok(status.or(self.number(thread, "holder.threadStatus")?).map(|status| {
            STATUS_BITS.iter().find(|(bit, _)| status & bit != 0).map_or("NEW", |found| found.1)
        }))
    }

    /// One that is running may be blocked or waiting on its carrier.
    fn virtual_state(
        &mut self,
        thread: Node,
        states: &FxHashMap<i64, &'static str>,
    ) -> Result<Option<&'static str>> {
        let state = self.number(thread, "state")?.and_then(|state| states.get(&state).copied());
        match self.object(thread, "carrierThread")? {
            Some(carrier) if state == Some("RUNNABLE") => self.state(carrier),
            _ => Ok(state),
        }
    }

    fn virtual_states(&self) -> FxHashMap<i64, &'static str> {
        let classes = self.file.references.classes.list.iter();
        let statics = classes.filter(|class| class.name == VIRTUAL_THREAD).flat_map(|c| &c.statics);
        let states = statics.filter_map(|(name, _, value)| {
            let mut known = VIRTUAL_STATES.iter();
            Some((*value as i64, known.find(|one| one.0.split(' ').contains(&&**name))?.1))
        });
        states.collect()
    }
}
