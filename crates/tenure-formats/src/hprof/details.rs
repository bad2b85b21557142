//! Finds objects in the file again, for their ids, labels and values.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tenure_heap::{
    AllCode, Class, Contents, Details, Edge, EdgeKind, Graph, Label, LoadedClass, Node,
    ObjectReader, Occupancy, Package, Result, RuntimeState, StringVisitor, Thread, Vocabulary,
    WhichThreads, Workspace,
};

use super::fields::JavaObjects;
use super::lookup::Lookup;
use super::references::{Reference, References};
use super::scan::Piece;
use super::threads::ThreadRoot;
use super::types::Type;
use super::walker::{Object, Values, Walker};
use crate::redaction::{RecordedNames, StandIns};
use crate::rules::packages;
use crate::{Error, Input};

pub struct HprofDetails {
    pub input: Arc<Input>,
    /// Which of the file's heaps this is.
    pub heap: usize,
    /// Our own recorder wrote it.
    pub is_ours: bool,
    pub lookup: Lookup,
    pub threads: Vec<ThreadRoot>,
    pub pieces: Vec<Piece>,
    /// The first node of each piece, and at last the count of nodes.
    pub starts: Vec<usize>,
    pub references: References,
    pub roots: Vec<Reference>,
    pub names: Vec<String>,
    /// In our own dumps, the fields that are no data.
    pub code_names: Option<Vec<String>>,
}

/// Walks to one node after another, going back only when it must.
pub struct Finder<'a> {
    file: &'a HprofDetails,
    pub walker: Walker<'a>,
    /// The nodes that are still ahead in the current piece.
    ahead: std::ops::Range<usize>,
}

impl Finder<'_> {
    /// The record of any node but the root.
    pub fn object(&mut self, node: Node) -> crate::Result<Object> {
        let starts = &self.file.starts;
        if !self.ahead.contains(&node.index()) {
            let piece = starts.partition_point(|&start| start <= node.index()) - 1;
            self.walker.span = self.file.pieces[piece].span;
            self.ahead = starts[piece]..starts[piece + 1];
        }
        loop {
            let object =
                self.walker.next_object()?.ok_or_else(|| Error::changed(self.walker.span.start))?;
            if self.ahead.next() == Some(node.index()) {
                return Ok(object);
            }
        }
    }
}

impl HprofDetails {
    pub fn walker(&self) -> Walker<'_> {
        Walker::new(&self.input, self.references.classes.width)
    }

    pub fn finder(&self) -> Finder<'_> {
        Finder { file: self, walker: self.walker(), ahead: 0..0 }
    }

    /// The objects of a piece whose ids are among the `wanted`, which are sorted.
    fn find_in(&self, piece: usize, wanted: &[u64]) -> crate::Result<Vec<(u64, Node)>> {
        let (ids, mut finder) = (&self.pieces[piece].ids, self.finder());
        let first = wanted.partition_point(|id| id < ids.start());
        let wanted = &wanted[first..wanted.partition_point(|id| id <= ids.end()).max(first)];
        let nodes = (self.starts[piece]..self.starts[piece + 1]).take_while(|_| !wanted.is_empty());
        let all = nodes.map(|at| Node(at as u32)).map(|node| Ok((finder.object(node)?.id, node)));
        all.filter_ok(|(id, _)| wanted.binary_search(id).is_ok()).collect()
    }
}

/// The positions in `items`, in the order of `key`.
fn in_order<T, K: Ord>(items: &[T], key: impl Fn(&T) -> K) -> Vec<usize> {
    (0..items.len()).sorted_unstable_by_key(|&at| key(&items[at])).collect()
}

impl Details for HprofDetails {
    fn vocabulary(&self, workspace: &Workspace, graph: &Graph) -> Result<Box<dyn Vocabulary>> {
        let classes = &self.references.classes;
        if !self.is_ours {
            return Ok(Box::new(AllCode));
        }
        let fields = classes.list.iter().flat_map(|class| &class.fields);
        let fields: FxHashSet<_> = fields.map(|field| &field.0).collect();
        let labels = self.names.iter().filter(|name| !fields.contains(name)).cloned();
        let code = RecordedNames::new(workspace, graph, self.code_names.as_deref())?;
        Ok(Box::new(StandIns::new(Box::new(code.with_labels(labels)), graph)))
    }

    fn ids(&self, nodes: &[Node]) -> Result<Vec<u64>> {
        let (mut finder, mut ids) = (self.finder(), vec![0; nodes.len()]);
        for same in in_order(nodes, |&node| node).chunk_by(|&a, &b| nodes[a] == nodes[b]) {
            if nodes[same[0]] != Node::ROOT {
                let id = finder.object(nodes[same[0]])?.id;
                same.iter().for_each(|&at| ids[at] = id);
            }
        }
        Ok(ids)
    }

    fn find(&self, id: u64) -> Result<Option<Node>> {
        Ok(self.find_all(&[id])?[0])
    }

    fn find_all(&self, ids: &[u64]) -> Result<Vec<Option<Node>>> {
        let wanted = Vec::from_iter(ids.iter().copied().sorted_unstable());
        let pieces = (0..self.pieces.len()).into_par_iter().map(|at| self.find_in(at, &wanted));
        let found = pieces.collect::<crate::Result<Vec<_>>>()?;
        let found = FxHashMap::from_iter(found.into_iter().flatten());
        Ok(ids.iter().map(|id| found.get(id).copied()).collect())
    }

    fn labels(&self, graph: &Graph, edges: &[(Node, Edge)]) -> Result<Vec<Label>> {
        let (mut finder, mut labels) = (self.finder(), vec![Label::Index(0); edges.len()]);
        for same in in_order(edges, |&edge| edge).chunk_by(|&a, &b| edges[a].0 == edges[b].0) {
            let source = edges[same[0]].0;
            let (mut wanted, mut row) = (same.iter().peekable(), graph.edges.first[source.index()]);
            let mut visit = |reference: Reference| {
                while let Some(&at) = wanted.next_if(|&&at| edges[at].1 == Edge(row)) {
                    labels[at] = reference.label;
                }
                row += 1;
            };
            if source == Node::ROOT {
                self.roots.iter().copied().for_each(&mut visit);
            } else {
                let object = finder.object(source)?;
                let class = self.references.class(object)?;
                let mut values = Values::InFile(&mut finder.walker);
                self.references.each(&mut values, object, class, visit)?;
            }
        }
        Ok(labels)
    }

    fn name(&self, name: u32) -> Cow<'_, str> {
        self.names[name as usize].as_str().into()
    }

    fn summary(&self, graph: &Graph, node: Node, limit: usize) -> Result<Option<String>> {
        JavaObjects::new(self, graph).summary(node, limit)
    }

    fn contents(&self, _: &Graph, node: Node, skip: usize, limit: usize) -> Result<Contents> {
        if node == Node::ROOT {
            return Ok(Contents::default());
        }
        Ok(self.values(&mut self.walker(), node, skip, limit)?)
    }

    fn objects<'a>(&'a self, graph: &'a Graph) -> Box<dyn ObjectReader + 'a> {
        Box::new(JavaObjects::new(self, graph))
    }

    fn threads(
        &self,
        workspace: &Workspace,
        graph: &Graph,
        which: WhichThreads,
    ) -> Result<Vec<Thread>> {
        JavaObjects::new(self, graph).threads(workspace, which)
    }

    fn loaded_classes(&self, graph: &Graph) -> Result<Vec<LoadedClass>> {
        if self.is_ours { Ok(Vec::new()) } else { JavaObjects::new(self, graph).loaded_classes() }
    }

    fn package(&self, class: &Class) -> Package {
        if self.is_ours { packages::of_lua(&class.name) } else { packages::of_java(&class.name) }
    }

    fn runtime_state(&self, graph: &Graph) -> Result<Option<RuntimeState>> {
        (!self.is_ours).then(|| JavaObjects::new(self, graph).runtime_state()).transpose()
    }

    fn strings(&self, workspace: &Workspace, graph: &Graph, to: StringVisitor) -> Result<()> {
        Ok(self.each_text(workspace, graph, to)?)
    }

    fn defined_classes(&self, _: &Graph) -> Result<Vec<String>> {
        let names = self.references.classes.list.iter().map(|class| class.name.clone());
        Ok(names.filter(|name| name != super::agent::HOOK).collect())
    }

    fn occupancy(&self, graph: &Graph, node: Node) -> Option<Occupancy> {
        let targets = || graph.edges.leaving(node).map(|edge| edge.1);
        let name = |node| &graph.class(node).name;
        let Some(store) = targets().find(|&target| name(target).ends_with("[]")) else {
            let is_entry =
                |target| name(target).ends_with("$Node") || name(target).ends_with("$Entry");
            return (!targets().any(is_entry)).then(Occupancy::default);
        };
        let layout = self.references.classes.layout;
        let slot_bytes = Type::Reference.width(layout.reference as usize) as u64;
        let room = graph.sizes.get(store).saturating_sub(layout.array(Type::Reference, 0));
        let used = graph.edges.leaving(store).filter(|edge| edge.2.kind() == EdgeKind::Element);
        Some(Occupancy {
            used: used.count() as u64,
            slots: room / slot_bytes,
            slot_bytes,
            may_be_fuller: false,
        })
    }
}
