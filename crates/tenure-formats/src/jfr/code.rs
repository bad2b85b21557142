//! Classes, frames and stacks, each once for the whole file and named as `tenure record` names them.
//!
//! A file has no source files and no jars. So a frame has a line and no file, and only the JDK's
//! code can be told from the user's.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use tenure_heap::{Pattern, Site};
use tenure_recording::{Class, ClassId, Consumer, Event, Frame, FrameId, Origin, StackId};

use super::value::Value;
use crate::java_source_name;

const UNKNOWN: &str = "(unknown)";
const JDK_MODULES: Pattern = Pattern("java.*|jdk.*");
/// For a class of the boot loader, or a file that does not say.
const JDK_PACKAGES: Pattern = Pattern("java.*|javax.*|jdk.*|sun.*|com.sun.*");
/// What calls a lambda, a handle or a method by reflection.
const GLUE: Pattern = Pattern("*/0x*|jdk.internal.reflect.*|java.lang.invoke.*$Holder");

#[derive(Default)]
pub struct Code {
    classes: Table<String>,
    functions: Table<(String, Origin)>,
    /// A function and a line.
    frames: Table<(u32, Option<u32>)>,
    /// Without the empty one, so each has the id after its row.
    stacks: Table<(StackId, FrameId)>,
    /// What the keys of the current chunk stand for.
    known_classes: FxHashMap<u64, ClassId>,
    known_methods: FxHashMap<u64, Option<u32>>,
    known_stacks: FxHashMap<u64, StackId>,
}

struct Table<T> {
    rows: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { rows: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Table<T> {
    fn number(&mut self, row: T) -> u32 {
        *self.numbers.entry(row).or_insert_with_key(|row| {
            self.rows.push(row.clone());
            self.rows.len() as u32 - 1
        })
    }
}

impl Code {
    pub fn begin_chunk(&mut self) {
        (self.known_classes, self.known_methods, self.known_stacks) = Default::default();
    }

    pub fn class(&mut self, owner: Value, field: &str) -> ClassId {
        *self.known_classes.entry(owner.key(field).unwrap_or(0)).or_insert_with(|| {
            ClassId(
                self.classes
                    .number(owner.get(field).and_then(class_name).unwrap_or(UNKNOWN.into())),
            )
        })
    }

    pub fn class_name(&self, class: ClassId) -> &str {
        &self.classes.rows[class.index()]
    }

    pub fn stack(&mut self, event: Value) -> StackId {
        let key = event.key("stackTrace").unwrap_or(0);
        if let Some(&known) = self.known_stacks.get(&key) {
            return known;
        }
        let frames = match event.get("stackTrace").and_then(|trace| trace.each("frames")) {
            Some(frames) => frames.filter_map(|frame| self.frame(frame)).collect(),
            None if key == 0 => Vec::new(),
            // It had a stack, so it must not pass for the runtime's own.
            None => {
                let function = self.unknown_function();
                vec![FrameId(self.frames.number((function, None)))]
            }
        };
        let call = |parent, &frame| StackId(self.stacks.number((parent, frame)) + 1);
        let stack = frames.iter().rev().fold(StackId::EMPTY, call);
        self.known_stacks.insert(key, stack);
        stack
    }

    /// The innermost frame outside the JDK.
    pub fn site(&self, mut stack: StackId) -> Option<Site> {
        loop {
            let (parent, frame) = self.stacks.rows[stack.index().checked_sub(1)?];
            let (function, line) = self.frames.rows[frame.index()];
            match &self.functions.rows[function as usize] {
                (_, Origin::Runtime) => stack = parent,
                (function, _) => {
                    return Some(Site { function: function.clone(), file: None, line });
                }
            }
        }
    }

    pub fn declare(&self, consumer: &mut dyn Consumer) {
        for name in &self.classes.rows {
            consumer.event(Event::Class(Class::new(name)));
        }
        for (id, &(function, line)) in (0..).zip(&self.frames.rows) {
            let (name, origin) = &self.functions.rows[function as usize];
            let mut frame = Frame::new(name, *origin);
            frame.line = line;
            consumer.event(Event::Frame(FrameId(id), frame));
        }
        for &(parent, frame) in &self.stacks.rows {
            consumer.event(Event::Stack { parent, frame });
        }
    }

    fn frame(&mut self, frame: Value) -> Option<FrameId> {
        let key = frame.key("method").unwrap_or(0);
        let function = self.known_methods.get(&key).copied().unwrap_or_else(|| {
            let function = self.function(frame.get("method"));
            self.known_methods.insert(key, function);
            function
        })?;
        let line = frame.natural("lineNumber").filter(|&line| line > 0);
        Some(FrameId(self.frames.number((function, line))))
    }

    /// `None` for glue.
    fn function(&mut self, method: Option<Value>) -> Option<u32> {
        let describe = |method: Value<'_>| {
            let class = method.get("type")?;
            let module = class.get("package").and_then(|it| it.get("module")?.text("name"));
            // A library on the class path may use such a package, as the servlet API does.
            let is_loaded = class.get("classLoader").is_some_and(|it| it.get("type").is_some());
            Some((class_name(class)?, method.text("name")?, module, is_loaded))
        };
        let Some((class, name, module, is_loaded)) = method.and_then(describe) else {
            return Some(self.unknown_function());
        };
        let is_jdks = match module.filter(|module| !module.is_empty()) {
            Some(module) => JDK_MODULES.matches(&module),
            None => !is_loaded && JDK_PACKAGES.matches(&class),
        };
        let origin = if is_jdks { Origin::Runtime } else { Origin::User };
        (!GLUE.matches(&class)).then(|| self.functions.number((format!("{class}.{name}"), origin)))
    }

    fn unknown_function(&mut self) -> u32 {
        self.functions.number((UNKNOWN.into(), Origin::Library))
    }
}

/// A hidden class is `p/A$$Lambda+0x7f00.123`, `…+0x7f00/123` or `….0x7f00`, as JDKs differ.
fn class_name(class: Value) -> Option<String> {
    let name = class.text("name")?;
    let mut marks = name.match_indices("0x").map(|(at, _)| at);
    let Some(at) = marks.find(|&at| name[..at].ends_with(['+', '.', '/'])) else {
        return Some(java_source_name(&name));
    };
    let address = name[at..].split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    let end = if name.ends_with(';') { ";" } else { "" };
    Some(java_source_name(&format!("{}+{address}{end}", &name[..at - 1])))
}
