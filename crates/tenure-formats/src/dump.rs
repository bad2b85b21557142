use std::io::Write;
use std::sync::Arc;

use tenure_heap::{Census, Class, Graph, Workspace};
use tenure_recording::Consumer;

use crate::format::Format;
use crate::redaction::{CUT_OFF, Copier, MARK, Redacted};
use crate::{Error, Input, Layout, Result, Stream, dart, hprof, v8};

/// Choices about how to read a dump. Each format takes those that apply to it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Which of an HPROF file's heaps to read, from 0.
    pub heap: usize,
    /// How the JVM laid objects out, in place of what the addresses suggest.
    pub layout: Option<Layout>,
    /// Another dump's classes. Those that a reader makes up are then made up alike, for a diff.
    pub classes_like: Option<&'a [Class]>,
}

/// What is wanted of a file's past.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum History {
    /// Where objects were allocated.
    Stacks,
    /// When the survivors were.
    Intervals,
}

/// A file of a format that we read.
pub struct Dump {
    input: Arc<Input>,
    content: Content,
}

enum Content {
    V8(Box<v8::Sections>),
    Hprof,
    Dart,
}

impl Dump {
    /// Whether the stream begins like a file that we read.
    pub fn recognises(stream: &Stream) -> bool {
        Format::of(stream.head()).is_ok()
    }

    /// Whether it also looks like one with objects, as profiles and other JSON files do not.
    pub fn recognises_snapshot(stream: &Stream) -> bool {
        match Format::of(stream.head()) {
            Ok(Format::V8) => memchr::memmem::find(stream.head(), b"\"node_fields\"").is_some(),
            format => format.is_ok(),
        }
    }

    /// Whether the stream begins like a copy that [`Dump::redact`] wrote.
    pub fn is_redacted(stream: &Stream) -> bool {
        Self::recognises(stream) && memchr::memmem::find(stream.head(), MARK.as_bytes()).is_some()
    }

    /// Tells the format by content, and refuses others before unpacking any more of them.
    pub fn open(workspace: &Workspace, stream: Stream) -> Result<Self> {
        let format = Format::of(stream.head())?;
        let input = Arc::new(stream.settle(workspace)?);
        let content = match format {
            Format::V8 => Content::V8(Box::new(v8::Sections::read(workspace, &input)?)),
            Format::Hprof => Content::Hprof,
            Format::Dart => Content::Dart,
        };
        Ok(Self { input, content })
    }

    /// Whether it is a sampling profile, which has stacks and no objects.
    pub fn is_profile(&self) -> bool {
        matches!(&self.content, Content::V8(sections) if sections.is_profile())
    }

    /// Whether [`census`](Self::census) costs less than the graph. Such a format has no lasting
    /// ids and no made-up classes, so that is also all that a diff needs.
    pub fn has_quick_census(&self) -> bool {
        matches!(self.content, Content::Hprof)
    }

    pub fn graph(self, workspace: &Workspace, options: Options) -> Result<Graph> {
        let mut graph = match self.content {
            Content::V8(sections) => v8::graph(workspace, &self.input, *sections, options),
            Content::Hprof => hprof::graph(workspace, &self.input, options),
            Content::Dart => dart::graph(workspace, &self.input),
        }?;
        graph.about.damage = graph.about.damage.or_else(|| self.input.damage());
        if graph.about.damage.is_none() && graph.nodes().all(|node| graph.sizes.get(node) == 0) {
            return Err(Error::Lacks("it holds no objects, and no real heap is empty"));
        }
        Ok(graph)
    }

    /// Totals by class, without a graph where the format allows.
    pub fn census(self, workspace: &Workspace, options: Options) -> Result<Census> {
        let Content::Hprof = self.content else {
            return self.graph(workspace, options).map(|graph| Census::of(&graph, graph.nodes()));
        };
        let mut census = hprof::census(workspace, &self.input, options)?;
        census.about.damage = census.about.damage.or_else(|| self.input.damage());
        Ok(census)
    }

    /// Whether it is a profile, or a timeline with allocation stacks.
    pub fn has_stacks(&self) -> bool {
        let Content::V8(sections) = &self.content else { return false };
        let header = sections.header.as_ref();
        sections.is_profile()
            || header.is_some_and(|header| header.trace_function_count > 1 && !header.is_ours())
    }

    /// Writes a copy without the program's data. With `all_keys`, no property keeps its name.
    pub fn redact(
        self,
        workspace: &Workspace,
        options: Options,
        all_keys: bool,
        out: &mut dyn Write,
    ) -> Result<Redacted> {
        let (input, out) = (&self.input, &mut Copier::new(&self.input, out));
        match self.content {
            _ if input.damage().is_some() => Err(CUT_OFF),
            Content::V8(sections) => v8::redact(workspace, input, *sections, all_keys, out),
            Content::Hprof => hprof::redact(workspace, input, options, all_keys, out),
            Content::Dart => dart::redact(workspace, input, out),
        }
    }

    /// Tells the file's past as a recording's events. Returns what is missing, if it was cut off.
    pub fn replay(
        self,
        workspace: &Workspace,
        history: History,
        consumer: &mut dyn Consumer,
    ) -> Result<Option<String>> {
        let damage = match self.content {
            Content::V8(sections) if !sections.is_profile() => {
                v8::replay_timeline(workspace, &self.input, *sections, history, consumer)
            }
            Content::V8(sections) if history == History::Stacks => {
                v8::replay_profile(&self.input, &sections, consumer)
            }
            Content::V8(_) => Err(Error::Lacks(
                "a sampling profile has no times; `tenure allocs` shows its stacks",
            )),
            _ => Err(Error::Lacks(NO_HISTORY)),
        }?;
        Ok(damage.or_else(|| self.input.damage()))
    }
}

pub const NO_HISTORY: &str = "a dump shows the heap at one moment, and not where or when objects were \
    allocated; that takes `tenure record`, or from V8 a .heaptimeline or .heapprofile";
