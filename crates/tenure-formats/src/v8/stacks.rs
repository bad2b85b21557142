use rustc_hash::FxHashMap;
use tenure_recording::{Consumer, Coverage, Event, Frame, FrameId, Header, Origin, StackId};

use crate::rules::python::STANDARD_LIBRARY;

pub fn start(consumer: &mut dyn Consumer, format: &str, coverage: Coverage) {
    let (runtime, program) = (format.to_owned(), String::new());
    consumer.event(Event::Start(Header {
        runtime,
        program,
        coverage: Some(coverage),
        timing: None,
    }));
}

/// V8 knows the function that allocated, and not the line within it. Lines count from 1.
pub fn frame(function: &[u8], script: &[u8], script_id: i64, line: i64) -> Frame {
    let (function, script) = (String::from_utf8_lossy(function), String::from_utf8_lossy(script));
    let origin = match &*script {
        "" if script_id <= 0 => Origin::Runtime,
        _ if script.starts_with("node:") || script.starts_with(STANDARD_LIBRARY) => Origin::Runtime,
        _ if script.split(['/', '\\']).any(|folder| folder == "node_modules") => Origin::Library,
        _ => Origin::User,
    };
    let frame = Frame::new(if function.is_empty() { "(anonymous)" } else { &function }, origin);
    let line = line.try_into().unwrap_or(0);
    if script.is_empty() {
        frame
    } else {
        frame.at(script.strip_prefix("file://").unwrap_or(&script), line, line)
    }
}

/// Declares frames and stacks, each once, as a call tree is walked from its root.
#[derive(Default)]
pub struct Stacks {
    frames: FxHashMap<Frame, FrameId>,
    stacks: FxHashMap<(StackId, FrameId), StackId>,
}

impl Stacks {
    pub fn frame(&mut self, consumer: &mut dyn Consumer, frame: Frame) -> FrameId {
        let next = FrameId(self.frames.len() as u32);
        *self.frames.entry(frame).or_insert_with_key(|frame| {
            consumer.event(Event::Frame(next, frame.clone()));
            next
        })
    }

    pub fn call(
        &mut self,
        consumer: &mut dyn Consumer,
        parent: StackId,
        frame: FrameId,
    ) -> StackId {
        let next = StackId(self.stacks.len() as u32 + 1);
        *self.stacks.entry((parent, frame)).or_insert_with(|| {
            consumer.event(Event::Stack { parent, frame });
            next
        })
    }
}
