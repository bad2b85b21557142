//! What a forked child does: it finds every object, tells garbage from the rest, reports, and writes a
//! dump if Tenure asks. It never runs the collector, so no finalizer runs and few pages are copied.

mod code_names;
mod dump;
mod exit_functions;
mod graph;
mod labels;
mod memory_files;
mod pointers;
mod sizes;

use std::fs::File;
use std::io::{self, Write};

use graph::Graph;
use labels::Label;
use sizes::Sizes;

use crate::cpython::{Collector, Thread, python};
use crate::fork::child;
use crate::shared::addresses::ByAddress;
use crate::shared::records::*;

/// Tenure reads the program's ring between two pieces.
const PIECE_WORDS: usize = 1 << 13;
/// Enough to find the references that close the cycles of any site that matters.
const MAX_GARBAGE_EDGES: usize = 1 << 18;

/// Words on their way to Tenure.
pub struct Output<'a> {
    link: &'a File,
    pub words: Vec<u64>,
    has_headings: bool,
}

impl Output<'_> {
    /// Call it between records.
    pub fn send_if_full(&mut self) -> io::Result<()> {
        if self.words.len() >= PIECE_WORDS { self.send() } else { Ok(()) }
    }

    pub fn send(&mut self) -> io::Result<()> {
        if self.words.is_empty() {
            return Ok(());
        }
        let heading = if self.has_headings { format!("{}\n", self.words.len()) } else { "".into() };
        let mut bytes = heading.into_bytes();
        self.words.drain(..).for_each(|word| bytes.extend(word.to_le_bytes()));
        self.link.write_all(&bytes)
    }
}

pub fn report(thread: Thread, collector: Collector) {
    let work = || {
        let link = child::link()?;
        let mut out = Output { link: &link, words: Vec::new(), has_headings: true };
        out.words.push(head(COLLECTOR_IS_ON, collector.is_on().into()));
        // SAFETY: We have the lock. Asking for sizes allocates, which must start no collection.
        unsafe { (python().api.stop_collector)() };
        let mut graph = Graph::new(thread, collector);
        report_objects(&graph, &mut out)?;
        report_garbage(&mut graph, &mut out)?;
        out.send()?;
        // The empty piece. Tenure then asks for the dump, or hangs up.
        child::exchange("0")?;
        out.has_headings = false;
        dump::write(&mut graph, &mut out)
    };
    let _: io::Result<()> = work();
}

fn report_objects(graph: &Graph, out: &mut Output) -> io::Result<()> {
    let (mut numbers, mut sizes) = (ByAddress::<u32>::default(), Sizes::default());
    for (&object, &state) in graph.objects.iter().zip(&graph.states) {
        let mut number = 0;
        // A class is told of even if it has no objects.
        for class in object.as_type().into_iter().chain([object.class()]) {
            let next = numbers.len() as u32;
            number = *numbers.entry(class.object().address() as u64).or_insert_with(|| {
                class.describe(next, &mut out.words);
                next
            });
        }
        out.words.push(head(OBJECT, object.address() as u64 | u64::from(state)));
        out.words.push(pair(number.into(), sizes.of(object)));
        out.send_if_full()?;
    }
    Ok(())
}

fn report_garbage(graph: &mut Graph, out: &mut Output) -> io::Result<()> {
    let mut left = MAX_GARBAGE_EDGES;
    for source in 0..graph.objects.len() as u32 {
        if !graph.is_garbage(source) || left == 0 {
            continue;
        }
        for edge in labels::edges(graph, source) {
            if !graph.is_garbage(edge.target) || edge.kind == EdgeKind::Weak || left == 0 {
                continue;
            }
            left -= 1;
            let label = match edge.label {
                Label::Name(name) => name.text().unwrap_or_default(),
                Label::Fixed(name) => name.to_string_lossy().into(),
                Label::Index(_) if edge.kind == EdgeKind::Hidden => "(in C)".into(),
                Label::Index(_) | Label::Key(_) => "[*]".into(),
            };
            out.words.extend([head(GARBAGE_EDGE, source.into()), edge.target.into()]);
            push_text(&mut out.words, &label);
            out.send_if_full()?;
        }
    }
    Ok(())
}
