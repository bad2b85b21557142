//! Loads as much of a dump as a question needs.

use std::io::{self, Write};
use std::path::PathBuf;

use tenure_formats::{Options, Redacted};
use tenure_heap::{
    About, Bits, Census, Class, Graph, NameError, NameKind, Node, Population, Reach, Reachability,
    Workspace, garbage_note,
};
use tenure_report::class_names::{is_short_name, nearest, none_named};
use tenure_report::dump::explore::{Explorer, Index};
use tenure_report::dump::is_qualified_name;

use super::finding::NO_DUMP;
use super::{Content, Source};
use crate::observer::Notices;
use crate::{Error, ErrorKind, Result};

/// A dump's graph, with room to analyse it and whatever has been worked out so far.
pub struct LoadedDump {
    pub path: PathBuf,
    pub workspace: Workspace,
    pub graph: Graph,
    index: Index,
    pub(crate) lookups: crate::sql::Lookups,
    notices: Notices,
}

impl Source {
    pub fn load(self) -> Result<LoadedDump> {
        self.load_like(None)
    }

    fn load_like(self, classes_like: Option<&[Class]>) -> Result<LoadedDump> {
        let Self { path, content, workspace, reader } = self;
        let Content::Dump(dump) = content else { return Err(Error::on("read", &path)(NO_DUMP)) };
        let graph = dump.graph(&workspace, Options { classes_like, ..reader.options() });
        let mut graph = graph.map_err(Error::on("read", &path))?;
        if reader.reading.all_strong {
            graph.edges.strengthen();
            graph.about.notes.push("Weak and soft references count as strong.".into());
        }
        reader.notices.of_damage(&path, graph.about.damage.as_deref());
        let (index, notices) = (Index::new(reader.reading.keep), reader.notices);
        let lookups = Default::default();
        let mut dump = LoadedDump { path, workspace, graph, index, lookups, notices };
        dump.graph.vocabulary =
            reader.reading.sharing.map(|sharing| sharing.of_dump(&dump)).transpose()?;
        Ok(dump)
    }

    /// Writes a copy without the program's data. The inner error is the output's.
    pub fn redact(self, all_keys: bool, out: &mut dyn Write) -> Result<io::Result<Redacted>> {
        let Content::Dump(dump) = self.content else {
            return Err(Error::on("read", &self.path)(NO_DUMP));
        };
        match dump.redact(&self.workspace, self.reader.options(), all_keys, out) {
            Err(tenure_formats::Error::Write(error)) => Ok(Err(error)),
            outcome => outcome.map(Ok).map_err(Error::on("redact", &self.path)),
        }
    }

    /// As [`LoadedDump::census`], without a graph where the format allows.
    pub(crate) fn census(self, live: bool) -> Result<Census> {
        match self.content {
            Content::Dump(dump) if !live && dump.has_quick_census() => {
                let census = dump.census(&self.workspace, self.reader.options());
                let census = census.map_err(Error::on("read", &self.path))?;
                self.reader.notices.of_damage(&self.path, census.about.damage.as_deref());
                Ok(census)
            }
            _ => self.load()?.census(live),
        }
    }

    /// One side of a diff. Classes that a reader makes up are made up as in `like`.
    pub(crate) fn population(self, live: bool, like: Option<&[Class]>) -> Result<Population> {
        match &self.content {
            Content::Dump(dump) if dump.has_quick_census() => {
                self.census(live).map(Population::from)
            }
            _ => self.load_like(like)?.population(live),
        }
    }
}

impl LoadedDump {
    /// The outcome of an analysis, with any error blamed on this dump.
    pub fn checked<T>(&self, outcome: tenure_heap::Result<T>) -> Result<T> {
        outcome.map_err(Error::on("analyse", &self.path))
    }

    pub fn retention(&self) -> tenure_heap::Result<&tenure_heap::Retention> {
        self.explorer(None).retention()
    }

    pub(crate) fn explorer<'a>(&'a self, chosen: Option<&'a Bits>) -> Explorer<'a> {
        Explorer { workspace: &self.workspace, graph: &self.graph, index: &self.index, chosen }
    }

    /// The node that the user means by an id or a name. Without either, the root.
    pub(crate) fn node(&self, id: Option<&str>) -> Result<Node> {
        let missing = |why: &str| ErrorKind::NotFound.on("find the object in", &self.path, why);
        let is_shared = self.graph.vocabulary.is_some();
        // Whether there is an answer would tell whether a guess at a key is right.
        let is_data = |word| self.graph.shown(NameKind::Key, word) != word;
        if is_shared && id.is_some_and(|id| id.contains('[') || id.split('.').skip(1).any(is_data))
        {
            return Err(missing(
                "keys are withheld, so a name can have only the program's own fields",
            ));
        }
        match id.map_or(Ok(Node::ROOT), |id| self.graph.resolve(id)) {
            Err(NameError::NotAnObject { name, .. }) if is_shared => {
                Err(missing(&format!("{name} is not an object")))
            }
            Err(NameError::Unreadable(error)) => self.checked(Err(error)),
            found => found.map_err(|why| missing(&why.to_string())),
        }
    }

    /// The class that the user means: by its whole name, or else without its package or outer class.
    pub(crate) fn class_named(&self, wanted: &str) -> Result<String> {
        let shown = Vec::from_iter(self.graph.classes.iter().map(|it| self.graph.shown_class(it)));
        if shown.iter().any(|class| is_qualified_name(wanted, class)) {
            return Ok(wanted.into());
        }
        let names = || shown.iter().map(|class| &*class.name);
        let mut short: Vec<_> = names().filter(|name| is_short_name(wanted, name)).collect();
        short.sort_unstable_by_key(|name| (name.len(), *name));
        short.dedup();
        let why = match short[..] {
            [name, ..] if name == wanted || short.len() == 1 => return Ok(name.into()),
            [] => none_named(wanted, &nearest(wanted, names())),
            _ => format!("{wanted} could be {}", short[..short.len().min(4)].join(" or ")),
        };
        Err(ErrorKind::NotFound.on("find the class in", &self.path, why))
    }

    /// Totals by class. With `live`, or if the runtime did not collect first, they leave out what
    /// is unreachable.
    pub(crate) fn census(&self, live: bool) -> Result<Census> {
        let (about, is_kept) = self.select(live)?;
        let kept = self.graph.nodes().filter(|&node| is_kept(node));
        Ok(Census { about, ..Census::of(&self.graph, kept) })
    }

    /// The same, with each object's identity.
    pub(crate) fn population(&self, live: bool) -> Result<Population> {
        let (about, is_kept) = self.select(live)?;
        let mut population =
            self.checked(Population::new(&self.workspace, &self.graph, is_kept))?;
        population.census.about = about;
        Ok(population)
    }

    /// A test for the nodes to keep, and what there is to say about those.
    pub(crate) fn select(&self, live: bool) -> Result<(About, impl Fn(Node) -> bool)> {
        let mut about = self.graph.about.clone();
        let reach = (live || about.is_live_by_default())
            .then(|| self.checked(Reachability::new(&self.workspace, &self.graph)))
            .transpose()?;
        if let Some(reach) = &reach {
            let totals = reach.totals(&self.graph);
            about.notes.push("Unreachable objects are left out.".into());
            if totals[Reach::Strong as usize].count == 0 {
                about.damage.get_or_insert_with(|| "no root leads to any object".into());
            }
            self.notices.of_damage(&self.path, about.damage.as_deref());
            if let Some(note) = garbage_note(&totals).filter(|_| live && about.damage.is_none()) {
                self.notices.give(format!("{}: {note}", self.path.display()));
            }
        }
        Ok((about, move |node| reach.as_ref().is_none_or(|all| all.of(node) != Reach::Unreachable)))
    }
}
