//! A recording's classes and frames, without the names that may have come from data.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tenure_heap::{NameKind, Vocabulary};
use tenure_recording::{Class, Consumer, Coverage, Event, Frame, ObjectEvent, Origin, TraceEvent};

use crate::rules;
use crate::v8::loaded_url;

const LEFT_OUT: &str = "(name left out)";
const GENERATED: &str = "(generated code)";

/// Which of a recording's names its runtime may have made from data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unproven {
    /// Only those that the recording marks.
    Nothing,
    /// Classes, and the frames of code that was compiled from a string.
    ClassesAndEval,
    #[default]
    All,
}

/// Learns from a recording which of its classes may be shared.
#[derive(Default)]
pub struct RecordedClasses {
    /// What the recording does not speak for.
    pub unproven: Unproven,
    /// The names that the recording itself says may be data.
    marked: FxHashSet<String>,
}

impl RecordedClasses {
    fn follow(&mut self, event: &Event) {
        match event {
            Event::Start(header) => self.unproven = rules::of_recording(&header.runtime).1,
            Event::NamesAreCode => self.unproven = Unproven::Nothing,
            Event::NotCode(name) => _ = self.marked.insert(name.clone()),
            _ => {}
        }
    }
}

impl Consumer for RecordedClasses {
    fn event(&mut self, event: Event) {
        self.follow(&event);
    }

    fn object(&mut self, _: ObjectEvent) {}

    fn reads_trace(&self) -> bool {
        false
    }
}

/// It is the whole verdict only if nothing else is unproven.
impl Vocabulary for RecordedClasses {
    fn shareable<'a>(&self, _: NameKind, name: &'a str) -> Cow<'a, str> {
        if self.marked.contains(name) { LEFT_OUT.into() } else { name.into() }
    }
}

/// For want of a dump, it knows only the names that a runtime gives to its own kinds of object.
pub struct NoEvidence;

impl Vocabulary for NoEvidence {
    fn shareable<'a>(&self, _: NameKind, name: &'a str) -> Cow<'a, str> {
        let kind = name.strip_prefix('(').and_then(|name| name.strip_suffix(')'));
        let is_kind =
            kind.is_some_and(|kind| kind.chars().all(|c| c.is_ascii_lowercase() || c == ' '));
        if is_kind { name.into() } else { LEFT_OUT.into() }
    }
}

/// Passes a recording's events on with only the names that may be shared.
pub struct Shareable<'a, C> {
    consumer: &'a mut C,
    vocabulary: &'a dyn Fn() -> Arc<dyn Vocabulary>,
    shows_censuses: bool,
    recorded: RecordedClasses,
}

impl<'a, C> Shareable<'a, C> {
    /// `vocabulary` is that of the same process's dump, and is asked for only when it is needed.
    /// Without `shows_censuses`, the classes that only censuses have are left as they are.
    pub fn new(
        consumer: &'a mut C,
        vocabulary: &'a dyn Fn() -> Arc<dyn Vocabulary>,
        shows_censuses: bool,
    ) -> Self {
        Self { consumer, vocabulary, shows_censuses, recorded: RecordedClasses::default() }
    }

    fn name(&self, kind: NameKind, name: &str) -> String {
        (self.vocabulary)().shareable(kind, name).into_owned()
    }

    fn class(&self, class: &mut Class) {
        let &RecordedClasses { unproven, ref marked } = &self.recorded;
        class.library.take_if(|file| marked.contains(file));
        if marked.contains(&class.name) {
            class.name = LEFT_OUT.into();
        }
        if unproven == Unproven::All || unproven == Unproven::ClassesAndEval && self.shows_censuses
        {
            class.name = self.name(NameKind::Class, &class.name);
            class.library =
                class.library.take().filter(|file| self.name(NameKind::File, file) == *file);
        }
    }

    fn frame(&self, frame: &mut Frame) {
        let &RecordedClasses { unproven, ref marked } = &self.recorded;
        match (unproven, &frame.file) {
            (_, Some(file)) if marked.contains(file) => {
                *frame = Frame::new(GENERATED, frame.origin)
            }
            (_, None) if marked.contains(&frame.function) => frame.function = LEFT_OUT.into(),
            (Unproven::Nothing, _) => {}
            (Unproven::ClassesAndEval, None) if frame.origin == Origin::Runtime => {}
            (Unproven::ClassesAndEval, file) => match file.as_deref().and_then(loaded_url) {
                Some(file) => frame.file = Some(file),
                None => *frame = Frame::new(GENERATED, frame.origin),
            },
            (Unproven::All, file) => {
                frame.file = file.clone().map(|file| self.name(NameKind::File, &file));
                frame.function = self.name(NameKind::Function, &frame.function);
            }
        }
    }
}

impl<C: Consumer> Consumer for Shareable<'_, C> {
    fn event(&mut self, mut event: Event) {
        self.recorded.follow(&event);
        match &mut event {
            // Each birth then has its class, which its site shows.
            Event::Start(header) => self.shows_censuses |= header.coverage == Some(Coverage::All),
            Event::Class(class) => self.class(class),
            Event::Frame(_, frame) => self.frame(frame),
            Event::Garbage(rows) => {
                let labels =
                    rows.iter_mut().filter_map(|row| Some(&mut row.closed_by.as_mut()?.label));
                labels
                    .filter(|it| self.recorded.marked.contains(*it))
                    .for_each(|it| *it = LEFT_OUT.into());
            }
            _ => {}
        }
        self.consumer.event(event);
    }

    #[inline]
    fn object(&mut self, event: ObjectEvent) {
        self.consumer.object(event);
    }

    fn trace(&mut self, event: TraceEvent) {
        self.consumer.trace(event);
    }

    fn reads_trace(&self) -> bool {
        self.consumer.reads_trace()
    }
}
