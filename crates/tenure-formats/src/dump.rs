use std::sync::Arc;

use tenure_heap::{Census, Class, Graph, Workspace};

use crate::format::Format;
use crate::{Input, Layout, Result, Stream, dart, hprof, v8};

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

/// A file of a format that we read.
pub struct Dump {
    format: Format,
    input: Arc<Input>,
}

impl Dump {
    /// Tells the format by content, and refuses others before unpacking any more of them.
    pub fn open(workspace: &Workspace, stream: Stream) -> Result<Self> {
        let format = Format::of(stream.head())?;
        Ok(Self { format, input: Arc::new(stream.settle(workspace)?) })
    }

    /// Reads the whole graph.
    pub fn graph(&self, workspace: &Workspace, options: Options) -> Result<Graph> {
        let mut graph = match self.format {
            Format::V8 => v8::graph(workspace, &self.input, options),
            Format::Hprof => hprof::graph(workspace, &self.input, options),
            Format::Dart => dart::graph(workspace, &self.input),
        }?;
        graph.about.damage = graph.about.damage.or_else(|| self.input.damage());
        Ok(graph)
    }

    /// Totals by class, without a graph where the format allows.
    pub fn census(&self, workspace: &Workspace, options: Options) -> Result<Census> {
        if self.has_lasting_ids() {
            return self.graph(workspace, options).map(|graph| Census::of(&graph, graph.nodes()));
        }
        let mut census = hprof::census(workspace, &self.input, options)?;
        census.about.damage = census.about.damage.or_else(|| self.input.damage());
        Ok(census)
    }

    /// Whether objects may be recognised in a later dump. If not, a census is all that a diff needs.
    pub fn has_lasting_ids(&self) -> bool {
        !matches!(self.format, Format::Hprof)
    }
}
