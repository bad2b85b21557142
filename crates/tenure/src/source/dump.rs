//! Finds a source's dump, and loads as much of it as a command needs.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tenure_formats::{Dump, Options, Redacted, Stream};
use tenure_heap::{
    Census, Class, Graph, Node, Population, Reach, Reachability, Workspace, garbage_note,
};
use tenure_recording::files;

use super::{Content, Source, Wanted, warn_of};
use crate::error::{Error, Result};
use crate::output;

const NO_DUMP: &str = "this command needs a heap dump, and the recording has none";

/// A dump's graph, with room to analyse it.
pub struct Heap {
    pub path: PathBuf,
    pub workspace: Workspace,
    pub graph: Graph,
}

impl Source {
    pub fn heap(self) -> Result<Heap> {
        self.heap_like(None)
    }

    fn heap_like(self, classes_like: Option<&[Class]>) -> Result<Heap> {
        let Self { path, content, workspace, options, reading } = self;
        let Content::Dump(dump) = content else { return Err(Error::on("read", &path)(NO_DUMP)) };
        let graph = dump.graph(&workspace, Options { classes_like, ..options });
        let mut graph = graph.map_err(Error::on("read", &path))?;
        if reading.all_strong {
            graph.edges.strengthen();
            graph.about.notes.push("Weak and soft references count as strong.".into());
        }
        warn_of(&path, graph.about.damage.as_deref());
        let mut heap = Heap { path, workspace, graph };
        heap.graph.vocabulary =
            reading.sharing.map(|sharing| sharing.of_heap(&heap)).transpose()?;
        Ok(heap)
    }

    /// Writes a copy without the program's data. The inner error is the output's.
    pub fn redact(self, all_keys: bool, out: &mut dyn Write) -> Result<io::Result<Redacted>> {
        let Content::Dump(dump) = self.content else {
            return Err(Error::on("read", &self.path)(NO_DUMP));
        };
        match dump.redact(&self.workspace, self.options, all_keys, out) {
            Err(tenure_formats::Error::Write(error)) => Ok(Err(error)),
            outcome => outcome.map(Ok).map_err(Error::on("redact", &self.path)),
        }
    }

    /// Totals by class. With `live`, or if the runtime did not collect first, they leave out what is unreachable.
    pub fn census(self, live: bool) -> Result<Census> {
        match self.content {
            Content::Dump(dump) if !live && dump.has_quick_census() => {
                let census = dump.census(&self.workspace, self.options);
                let census = census.map_err(Error::on("read", &self.path))?;
                warn_of(&self.path, census.about.damage.as_deref());
                Ok(census)
            }
            _ => self.heap()?.census(live),
        }
    }

    /// One side of a diff. Classes that a reader makes up are made up as in `like`.
    pub fn population(self, live: bool, like: Option<&[Class]>) -> Result<Population> {
        match &self.content {
            Content::Dump(dump) if !dump.has_lasting_ids() => {
                self.census(live).map(Population::from)
            }
            _ => self
                .heap_like(like)?
                .select(live, |heap, keep| Population::new(&heap.workspace, &heap.graph, keep)),
        }
    }
}

impl Heap {
    /// The outcome of an analysis, with any error blamed on this dump.
    pub fn checked<T>(&self, outcome: tenure_heap::Result<T>) -> Result<T> {
        outcome.map_err(Error::on("analyse", &self.path))
    }

    /// The node that the user means by `id`.
    pub fn node(&self, id: &str) -> Result<Node> {
        let style = self.graph.about.id_style;
        let missing = |why: String| Error::on("find the object in", &self.path)(why);
        let example = style.spell(1234);
        let number = style
            .parse(id)
            .ok_or_else(|| missing(format!("{id} is not an id, such as {example}")))?;
        let node = self.checked(self.graph.details.find(number))?;
        let node = node.filter(|&node| !self.graph.is_left_out(node));
        node.ok_or_else(|| missing(format!("none has the id {}", style.spell(number))))
    }

    /// Totals by class. With `live`, they leave out what is unreachable.
    pub fn census(self, live: bool) -> Result<Census> {
        self.select(live, |heap, keep| {
            Ok(Census::of(&heap.graph, heap.graph.nodes().filter(|&n| keep(n))))
        })
    }

    /// Calls `take` with a test for the nodes to keep.
    fn select<T>(
        mut self,
        live: bool,
        take: impl FnOnce(&Self, &dyn Fn(Node) -> bool) -> tenure_heap::Result<T>,
    ) -> Result<T> {
        let (was_asked, live) = (live, live || self.graph.about.is_live_by_default());
        let reach = self
            .checked(live.then(|| Reachability::new(&self.workspace, &self.graph)).transpose())?;
        if let Some(reach) = &reach {
            let totals = reach.totals(&self.graph);
            let about = &mut self.graph.about;
            about.notes.push("Unreachable objects are left out.".into());
            if totals[Reach::Strong as usize].count == 0 {
                about.damage.get_or_insert_with(|| "no root leads to any object".into());
            }
            if !warn_of(&self.path, about.damage.as_deref())
                && was_asked
                && let Some(note) = garbage_note(&totals)
            {
                output::notice(&format!("{}: {note}", self.path.display()));
            }
        }
        self.checked(take(&self, &|node| {
            reach.as_ref().is_none_or(|reach| reach.of(node) != Reach::Unreachable)
        }))
    }
}

/// The largest dump in `folder`.
pub fn largest_in(folder: &Path) -> Result<Option<PathBuf>> {
    let entries = fs::read_dir(folder).map_err(Error::on("read", folder))?.flatten();
    Ok(largest(entries.map(|entry| entry.path())))
}

fn largest(paths: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    let mut dumps: Vec<_> =
        paths.into_iter().filter_map(|path| Some((rough_size(&path)?, path))).collect();
    dumps.sort();
    if let Some((_, largest)) = dumps.last() {
        let among = if dumps.len() > 1 {
            format!(", the largest of {} dumps", dumps.len())
        } else {
            String::new()
        };
        output::notice(&format!("using {}{among}", largest.display()));
    }
    dumps.pop().map(|(_, path)| path)
}

/// Whether it is a file with a heap's objects in it, or is named as one. A dump that was left empty
/// or spoilt must not drop out of a series unnoticed.
pub fn is_snapshot(path: &Path) -> bool {
    let is_recognised =
        || Stream::open(path).is_ok_and(|stream| Dump::recognises_snapshot(&stream));
    path.is_file() && (files::has_dump_extension(path) || is_recognised())
}

/// For ranking dumps without reading them. `None` for a file that is no dump.
pub fn rough_size(path: &Path) -> Option<u64> {
    let length = path.metadata().ok().filter(|metadata| metadata.is_file())?.len();
    let stream = Stream::open(path).ok().filter(Dump::recognises)?;
    Some(stated_heap_bytes(stream.head()).unwrap_or(length))
}

/// A snapshot's length says little about its heap, since strings are cut. Ours state the size.
fn stated_heap_bytes(head: &[u8]) -> Option<u64> {
    let head = String::from_utf8_lossy(head);
    head.strip_prefix(r#"{"snapshot":{"heap_bytes":"#)?.split(',').next()?.parse().ok()
}

/// The largest dump that was written with a recording.
pub fn beside(recording: &Path) -> Result<PathBuf> {
    largest(files::dumps_beside(recording)).ok_or_else(|| Error::on("read", recording)(NO_DUMP))
}

pub fn none_in(folder: &Path, wanted: Wanted) -> Error {
    Error::on("read", folder)(match wanted {
        Wanted::Dump => "this command needs a heap dump, and the folder holds none",
        Wanted::Either => "the folder holds no .tenure recording, and no dump",
    })
}
