use std::collections::BTreeMap;
use std::io::Write;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use tenure_formats::{Dump, Error, Options, Stream};
use tenure_heap::{Census, Graph, Node, PathTree, Retention, WhichThreads, Workspace};

pub static WORKSPACE: LazyLock<Workspace> = LazyLock::new(|| Workspace::new(None));

pub fn open(bytes: impl AsRef<[u8]>) -> Result<Dump, Error> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    Dump::open(&WORKSPACE, Stream::open(file.path())?)
}

pub fn read(bytes: impl AsRef<[u8]>) -> Result<Graph, Error> {
    open(bytes)?.graph(&WORKSPACE, Options::default())
}

pub fn refusal(bytes: impl AsRef<[u8]>) -> String {
    read(bytes).err().expect("the file is refused").to_string()
}

/// Count and bytes by class name.
pub fn rows(census: &Census) -> BTreeMap<String, (u64, u64)> {
    let mut rows = BTreeMap::<_, (u64, u64)>::new();
    for (class, total) in census.classes.iter().zip(&census.totals).filter(|row| row.1.count > 0) {
        let row = rows.entry(class.name.clone()).or_default();
        *row = (row.0 + total.count, row.1 + total.bytes);
    }
    rows
}

pub fn histogram(graph: &Graph) -> BTreeMap<String, (u64, u64)> {
    rows(&Census::of(graph, graph.nodes()))
}

pub fn node(graph: &Graph, id: u64) -> Node {
    graph.details.find(id).unwrap().expect("the id is in the dump")
}

pub fn retained(graph: &Graph, id: u64) -> u64 {
    let tree = Retention::new(&WORKSPACE, graph).unwrap().tree;
    tree.retained(tree.rows(&WORKSPACE, &[node(graph, id)]).unwrap()[0])
}

pub fn path(graph: &Graph, id: u64) -> Vec<String> {
    let hops = PathTree::new(&WORKSPACE, graph).unwrap().path(graph, node(graph, id)).unwrap();
    hops.iter().map(|hop| graph.details.spell(hop.label)).collect()
}

pub fn summary(graph: &Graph, id: u64) -> Option<String> {
    graph.details.summary(graph, node(graph, id), 100).unwrap()
}

/// All that a command could ask of a graph, as text.
pub fn everything(graph: &Graph) -> tenure_heap::Result<String> {
    let tree = Retention::new(&WORKSPACE, graph)?.tree;
    let paths = PathTree::new(&WORKSPACE, graph)?;
    let groups = paths.merge(&WORKSPACE, graph, |_| true)?.groups.len();
    let mut text = format!("{:?} {:?} {groups}\n", histogram(graph), tree.retained_by_class(graph));
    graph.details.vocabulary(&WORKSPACE, graph)?;
    graph.details.threads(&WORKSPACE, graph, WhichThreads::All)?;
    graph.details.loaded_classes(graph)?;
    graph.details.runtime_state(graph)?;
    let mut objects = graph.details.objects(graph);
    objects.named("cache")?;
    for node in graph.nodes() {
        objects.entries(node, 0, &mut |_| Ok(ControlFlow::Continue(())))?;
        objects.field(node, "next")?;
        objects.bytes(node, 1..9)?;
        objects.definition(node)?;
        let edges: Vec<_> = graph.edges.leaving(node).map(|(edge, ..)| (node, edge)).collect();
        let labels = graph
            .details
            .labels(graph, &edges)?
            .into_iter()
            .map(|label| graph.details.spell(label));
        let (summary, contents) =
            (graph.details.summary(graph, node, 50)?, graph.details.contents(graph, node, 0, 5)?);
        text += &format!(
            "{:?} {summary:?} {contents:?} {:?}\n",
            graph.details.ids(&[node])?,
            labels.collect::<Vec<_>>()
        );
    }
    Ok(text)
}
