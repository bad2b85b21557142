//! `--track`: V8 gives every object an id and a stack as it is born, and a snapshot carries them.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use tenure_formats::{Dump, History, Stream};
use tenure_heap::Workspace;
use tenure_recorder::{ClassId, FrameId, Handle, Origin, StackId};
use tenure_recording::{Consumer, Event, ObjectEvent};

use super::frames::Frames;
use super::messages::Function;
use crate::journal::Journal;

const SAMPLES: &[u8] = b"\"samples\":[";

/// Gives a snapshot the id reached at each time in milliseconds, which makes it a timeline. V8
/// keeps these only on a timer that would stop the program from ever ending.
pub fn add_ticks(snapshot: &Path, ticks: &[(u64, u64)]) -> io::Result<()> {
    let amended = snapshot.with_extension("ticks");
    let (mut from, mut to) =
        (BufReader::new(File::open(snapshot)?), BufWriter::new(File::create(&amended)?));
    let mut line = Vec::new();
    while from.read_until(b'\n', &mut line)? > 0 && !line.starts_with(SAMPLES) {
        to.write_all(&line)?;
        line.clear();
    }
    if let Some(rest) = line.strip_prefix(SAMPLES).filter(|rest| rest.starts_with(b"]")) {
        let rows: Vec<_> = ticks.iter().map(|(ms, id)| format!("{},{id}", ms * 1000)).collect();
        line = [SAMPLES, rows.join("\n,").as_bytes(), rest].concat();
    }
    to.write_all(&line)?;
    io::copy(&mut from, &mut to)?;
    to.flush()?;
    fs::rename(amended, snapshot)
}

/// Records the snapshot's objects, and the totals of those that died before it.
pub fn import(
    snapshot: &Path,
    frames: &mut Frames,
    journal: &mut Journal,
) -> tenure_formats::Result<()> {
    let workspace = Workspace::new(None);
    let stacks = vec![Some(StackId::EMPTY)];
    let mut import = Import {
        names: frames,
        journal,
        classes: Vec::new(),
        frames: Vec::new(),
        stacks,
        last: None,
    };
    Dump::open(&workspace, Stream::open(snapshot)?)?.replay(
        &workspace,
        History::Stacks,
        &mut import,
    )?;
    Ok(())
}

/// Frames and stacks are `None` where they are the agent's.
struct Import<'a> {
    names: &'a mut Frames,
    journal: &'a mut Journal,
    classes: Vec<ClassId>,
    frames: Vec<Option<FrameId>>,
    stacks: Vec<Option<StackId>>,
    /// The dead are freed straight after their birth.
    last: Option<Handle>,
}

impl Consumer for Import<'_> {
    fn event(&mut self, event: Event) {
        let recorder = &mut self.journal.recorder;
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
            Event::Push { ms, .. } => self.journal.advance(ms),
            _ => {}
        }
    }

    fn object(&mut self, event: ObjectEvent) {
        let recorder = &mut self.journal.recorder;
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
