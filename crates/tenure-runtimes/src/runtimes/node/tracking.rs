//! `--track`: V8 gives every object an id and a stack as it is born, and a snapshot carries them.

use std::path::Path;

use tenure_formats::{Dump, History, Stream};
use tenure_heap::Workspace;
use tenure_recorder::{ClassId, FrameId, Handle, Origin, StackId};
use tenure_recording::{Consumer, Event, ObjectEvent};

use super::frames::Frames;
use super::messages::Function;
use crate::remote::RemoteRecorder;

/// Records the snapshot's objects, and the totals of those that died before it. V8's clock runs
/// on through `pauses`, each of which has its start on our clock and its length.
pub fn import(
    snapshot: &Path,
    pauses: &[(u64, u64)],
    names: &mut Frames,
    remote: &mut RemoteRecorder,
) -> tenure_formats::Result<()> {
    let workspace = Workspace::new(None);
    let (classes, frames, stacks) = (Vec::new(), Vec::new(), vec![Some(StackId::EMPTY)]);
    let mut import = Import { pauses, names, remote, classes, frames, stacks, last: None };
    let dump = Dump::open(&workspace, Stream::open(snapshot)?)?;
    dump.replay(&workspace, History::Stacks, &mut import).map(drop)
}

/// Frames and stacks are `None` where they are the agent's.
struct Import<'a> {
    pauses: &'a [(u64, u64)],
    names: &'a mut Frames,
    remote: &'a mut RemoteRecorder,
    classes: Vec<ClassId>,
    frames: Vec<Option<FrameId>>,
    stacks: Vec<Option<StackId>>,
    /// The dead are freed straight after their birth.
    last: Option<Handle>,
}

impl Consumer for Import<'_> {
    fn event(&mut self, event: Event) {
        let recorder = &mut self.remote.recorder;
        match event {
            Event::Class(class) => self.classes.push(recorder.class(class)),
            Event::Frame(_, frame) => {
                let function = Function {
                    name: frame.function,
                    url: frame.file.unwrap_or_default(),
                    script: (frame.origin != Origin::Runtime).into(),
                    line: frame.line.map_or(0, i64::from) - 1,
                    column: -1,
                };
                self.frames.push(self.names.id(&function, recorder));
            }
            Event::Stack { parent, frame } => {
                let both = self.stacks[parent.index()].zip(self.frames[frame.index()]);
                self.stacks.push(both.map(|(parent, frame)| recorder.push(parent, frame)));
            }
            Event::Push { ms, .. } => {
                let without = |ms: u64, &(start, length): &(u64, u64)| {
                    if ms > start { ms.saturating_sub(length).max(start) } else { ms }
                };
                self.remote.close_interval(self.pauses.iter().fold(ms, without));
            }
            _ => {}
        }
    }

    fn object(&mut self, event: ObjectEvent) {
        let recorder = &mut self.remote.recorder;
        match event {
            ObjectEvent::Birth { class, stack, bytes, weight, .. } => {
                let class = self.classes[class.index()];
                let stack = self.stacks[stack.index()];
                self.last = stack.map(|stack| recorder.weighed_birth(class, bytes, stack, weight));
            }
            ObjectEvent::Free { .. } => {
                self.last.take().into_iter().for_each(|dead| recorder.free_since(dead, 0))
            }
            _ => {}
        }
    }
}
