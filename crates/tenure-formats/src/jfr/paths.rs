//! The old-object samples and their paths as a small heap, so that holders are named as in a dump.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tenure_heap::{
    About, AllCode, Class, Column, Details, Edge, EdgeKind, Edges, Graph, Hold, Hop, IdStyle,
    Label, Link, Node, Package, Pattern, Site, Sizes, Vocabulary, Workspace, quoted,
};

use super::FlightRecording;
use super::collections::Extent;
use super::old_objects::{Emission, MAX_PATH, Object};
use crate::Result;
use crate::rules::{jvm, packages};

/// What the recorder keeps for itself, by the class or the statics that it is under.
const RECORDERS_OWN: Pattern = Pattern("jdk.jfr.*|Class Name: jdk.jfr.*");

pub struct OldSamples {
    /// Only the sampled objects have sizes, and only if the JDK gives them.
    pub graph: Graph,
    pub samples: Vec<OldSample>,
    /// When they were written.
    pub time_ms: u64,
    /// Whether the JVM looked for paths. A sample without one is then garbage.
    pub has_paths: bool,
}

pub struct OldSample {
    pub node: Node,
    pub born_ms: u64,
    /// A root leads to it, or else it has outlived a collection of the whole heap.
    pub is_live: bool,
    /// Empty if it has none.
    pub path: Vec<Hop>,
}

impl FlightRecording {
    pub fn old_samples(&self, workspace: &Workspace) -> Result<OldSamples> {
        let (latest, end) = (&self.old_objects.latest, self.elapsed(i64::MAX));
        // Paths are worth more than the last third of the run.
        let earlier = self.old_objects.with_paths.as_ref().filter(|_| !latest.has_paths());
        let emission = earlier.filter(|it| self.elapsed(it.ms) >= end / 3 * 2).unwrap_or(latest);
        let (graph, hops) = self.graph(workspace, emission)?;

        let whole = self.collections.iter().filter(|it| it.extent != Extent::Young);
        let swept = whole.filter(|it| it.end <= emission.ms).map(|it| it.start).max();
        let has_paths = emission.has_paths();
        let samples = emission.samples.iter().filter_map(|sample| {
            let holder = |&row: &usize| Some(emission.objects[row].referrer.as_ref()?.holder);
            let rows = std::iter::successors(Some(sample.object), holder).take(MAX_PATH + 1);
            let rows = Vec::from_iter(rows);
            let has_path = sample.root.is_some() && rows.len() <= MAX_PATH;
            let path = rows.iter().rev().filter(|_| has_path).map(|&row| hops[row]).collect();
            let is_recorders = |&row: &usize| {
                let Object { class, description, .. } = &emission.objects[row];
                RECORDERS_OWN
                    .matches(description.as_deref().unwrap_or(self.code.class_name(*class)))
            };
            (!rows.iter().any(is_recorders)).then(|| OldSample {
                node: hops[sample.object].node,
                born_ms: self.elapsed(sample.born),
                is_live: if has_paths { has_path } else { Some(sample.born) < swept },
                path,
            })
        });
        let (samples, time_ms) = (samples.collect(), self.elapsed(emission.ms));
        Ok(OldSamples { graph, samples, time_ms, has_paths })
    }

    /// Also the hop that leads to each object. Its node is the one after its row.
    fn graph(&self, workspace: &Workspace, emission: &Emission) -> Result<(Graph, Vec<Hop>)> {
        let (objects, node) = (&emission.objects, |row: usize| Node(row as u32 + 1));
        let mut details = Sampled { ids: vec![0], summaries: vec![None], ..Sampled::default() };
        let (mut sizes, mut tops) = (vec![0; objects.len() + 1], Vec::new());
        for (row, object) in objects.iter().enumerate() {
            tops.push(object.referrer.as_ref().map_or(row, |it| tops[it.holder]));
            details.ids.push(object.address);
            details.summaries.push(object.description.as_deref().map(summary));
        }
        let (mut roots, mut sites) = (FxHashMap::default(), FxHashMap::default());
        for sample in &emission.samples {
            roots.extend(sample.root.as_deref().map(|root| (tops[sample.object], root)));
            sizes[node(sample.object).index()] = sample.bytes;
            let site = sites.entry(sample.stack).or_insert_with(|| self.code.site(sample.stack));
            details.sites.extend(site.clone().map(|site| (node(sample.object), site)));
        }

        let class_of = |row: usize| self.code.class_name(objects[row].class);
        let mut numbers = FxHashMap::default();
        let mut named = |kind, name| {
            let next = numbers.len() as u32;
            (kind, Label::Name(*numbers.entry(name).or_insert(next)))
        };
        let references = objects.iter().enumerate().map(|(row, object)| {
            let Some(reference) = &object.referrer else {
                let (kind, name) = root(class_of(row), roots.get(&row).copied());
                return (Node::ROOT, named(kind, name), row, 0);
            };
            let how = match (&reference.field, reference.index) {
                (_, Some(index)) => (EdgeKind::Element, Label::Index(index)),
                (Some(field), _) => named(EdgeKind::Field, field),
                (None, None) => named(EdgeKind::Internal, "<internal>"),
            };
            (node(reference.holder), how, row, reference.skipped)
        });
        let edges = references.sorted_by_key(|edge| edge.0).collect_vec();
        details.names =
            numbers.into_iter().sorted_by_key(|it| it.1).map(|it| it.0.into()).collect();
        details.labels = edges.iter().map(|edge| edge.1.1).collect();
        let hops = (0..).zip(&edges).map(|(edge, &(_, (_, label), row, skipped))| Hop {
            edge: Edge(edge),
            label,
            node: node(row),
            skipped,
        });
        let hops = hops.sorted_by_key(|hop| hop.node).collect();

        let names = ["(root)"].into_iter().chain((0..objects.len()).map(class_of)).collect_vec();
        let classes = names.iter().copied().sorted().dedup().collect_vec();
        let class = |name: &&str| Class {
            catch_all: jvm::RULES.catch_all.matches(name),
            ..Class::named(*name)
        };
        let mut large = Vec::new();
        let sizes = (0..).zip(sizes).map(|(at, bytes)| Sizes::cell(Node(at), bytes, &mut large));
        let sizes = column(workspace, sizes)?;
        let first =
            (0..=names.len()).map(|at| edges.partition_point(|it| it.0.index() < at) as u32);
        let graph = Graph {
            about: About { id_style: IdStyle::Address, rules: jvm::RULES, ..About::default() },
            classes: classes.iter().map(class).collect(),
            class_of: column(
                workspace,
                names.iter().map(|it| classes.partition_point(|c| c < it) as u32),
            )?,
            sizes: Sizes::new(sizes, large)?,
            edges: Edges {
                first: column(workspace, first)?,
                targets: column(workspace, edges.iter().map(|edge| node(edge.2).0))?,
                links: column(workspace, edges.iter().map(|it| Link::new(it.1.0, Hold::Owning).0))?,
            },
            garbage_shares: false,
            left_out: None,
            details: Box::new(details),
            vocabulary: None,
        };
        Ok((graph, hops))
    }
}

/// In a dump's words. Whatever root the JVM found a class or a thread by, that is not what keeps it.
fn root<'a>(class: &str, kind: Option<&str>) -> (EdgeKind, &'a str) {
    match (class, kind.unwrap_or_default()) {
        ("java.lang.Class", _) => (EdgeKind::Field, "loaded class"),
        ("java.lang.Thread", _) => (EdgeKind::Field, "thread"),
        (_, "Stack Variable") => (EdgeKind::Stack, "local"),
        (_, "Local JNI Handle") => (EdgeKind::Stack, "JNI local"),
        (_, "Global JNI Handle") => (EdgeKind::Handle, "JNI global"),
        _ => (EdgeKind::Handle, "VM internal"),
    }
}

fn summary(description: &str) -> String {
    match description.split_once(": ") {
        Some(("Class Name", name)) => name.into(),
        Some(("Size", size)) => format!("of size {size}"),
        Some((_, name)) => quoted(name, usize::MAX, false),
        None => quoted(description, usize::MAX, false),
    }
}

fn column<T: bytemuck::Zeroable + Copy>(
    workspace: &Workspace,
    values: impl Iterator<Item = T>,
) -> Result<Column<T>> {
    let values = values.collect_vec();
    let mut column = Column::new(workspace, values.len())?;
    column.copy_from_slice(&values);
    Ok(column)
}

#[derive(Default)]
struct Sampled {
    /// These two are by node.
    ids: Vec<u64>,
    summaries: Vec<Option<String>>,
    sites: FxHashMap<Node, Site>,
    /// By edge.
    labels: Vec<Label>,
    names: Vec<String>,
}

impl Details for Sampled {
    fn ids(&self, nodes: &[Node]) -> tenure_heap::Result<Vec<u64>> {
        Ok(nodes.iter().map(|node| self.ids[node.index()]).collect())
    }

    fn find(&self, id: u64) -> tenure_heap::Result<Option<Node>> {
        Ok(self.ids.iter().position(|&other| other == id).map(|at| Node(at as u32)))
    }

    fn labels(&self, _: &Graph, edges: &[(Node, Edge)]) -> tenure_heap::Result<Vec<Label>> {
        Ok(edges.iter().map(|(_, edge)| self.labels[edge.0 as usize]).collect())
    }

    fn name(&self, name: u32) -> Cow<'_, str> {
        self.names[name as usize].as_str().into()
    }

    fn summary(&self, _: &Graph, node: Node, limit: usize) -> tenure_heap::Result<Option<String>> {
        Ok(self.summaries[node.index()].as_ref().map(|text| text.chars().take(limit).collect()))
    }

    fn vocabulary(&self, _: &Workspace, _: &Graph) -> tenure_heap::Result<Box<dyn Vocabulary>> {
        Ok(Box::new(AllCode))
    }

    fn sites(&self, nodes: &[Node]) -> tenure_heap::Result<Vec<Site>> {
        Ok(nodes.iter().filter_map(|node| self.sites.get(node).cloned()).collect())
    }

    fn package(&self, class: &Class) -> Package {
        packages::of_java(&class.name)
    }
}
