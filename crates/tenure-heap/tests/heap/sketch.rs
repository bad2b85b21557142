use std::borrow::Cow;
use std::sync::LazyLock;

use tenure_heap::*;

pub static WORKSPACE: LazyLock<Workspace> = LazyLock::new(|| Workspace::new(None));

pub const STRONG: Link = Link::new(EdgeKind::Field, Hold::Owning);
pub const SOFT: Link = Link::new(EdgeKind::Field, Hold::Soft);
pub const WEAK: Link = Link::new(EdgeKind::Field, Hold::Weak);
pub const ELEMENT: Link = Link::new(EdgeKind::Element, Hold::Owning);
pub const STACK: Link = Link::new(EdgeKind::Stack, Hold::Owning);

/// A heap under construction. It starts with the root.
#[derive(Clone, Debug)]
pub struct Sketch {
    /// Class, size and id.
    pub nodes: Vec<(&'static str, u64, u64)>,
    pub edges: Vec<(Node, String, Link, Node)>,
    pub garbage_shares: bool,
}

impl Sketch {
    pub fn new() -> Self {
        Self { nodes: vec![("(root)", 0, 0)], edges: Vec::new(), garbage_shares: false }
    }

    pub fn node(&mut self, class: &'static str, size: u64) -> Node {
        self.nodes.push((class, size, self.nodes.len() as u64));
        Node(self.nodes.len() as u32 - 1)
    }

    pub fn edge(&mut self, source: Node, name: &str, link: Link, target: Node) {
        self.edges.push((source, name.to_owned(), link, target));
    }

    /// A new object of 10 bytes that `source` points to.
    pub fn child(&mut self, source: Node, name: &str, link: Link, class: &'static str) -> Node {
        let target = self.node(class, 10);
        self.edge(source, name, link, target);
        target
    }

    pub fn graph(&self) -> Graph {
        let mut sorted = self.clone();
        sorted.edges.sort_by_key(|edge| edge.0);
        let (nodes, edges) = (&sorted.nodes, &sorted.edges);
        let mut names: Vec<_> = nodes.iter().map(|node| node.0).collect();
        names.sort_unstable();
        names.dedup();
        let mut large = Vec::new();
        let sizes =
            column((0..).zip(nodes).map(|(at, node)| Sizes::cell(Node(at), node.1, &mut large)));
        Graph {
            about: About::default(),
            classes: names.iter().map(|&name| Class::named(name)).collect(),
            class_of: column(nodes.iter().map(|node| names.binary_search(&node.0).unwrap() as u32)),
            sizes: Sizes::new(sizes, large).unwrap(),
            edges: Edges {
                first: column(
                    (0..=nodes.len()).map(|at| edges.partition_point(|e| e.0.index() < at) as u32),
                ),
                targets: column(edges.iter().map(|edge| edge.3.0)),
                links: column(edges.iter().map(|edge| edge.2.0)),
            },
            garbage_shares: self.garbage_shares,
            left_out: None,
            vocabulary: None,
            details: Box::new(sorted),
        }
    }
}

fn column<T: bytemuck::Zeroable + Copy>(values: impl Iterator<Item = T>) -> Column<T> {
    let values: Vec<_> = values.collect();
    let mut column = Column::new(&WORKSPACE, values.len()).unwrap();
    column.copy_from_slice(&values);
    column
}

impl Details for Sketch {
    fn vocabulary(&self, _: &Workspace, _: &Graph) -> Result<Box<dyn Vocabulary>> {
        Ok(Box::new(AllCode))
    }

    fn ids(&self, nodes: &[Node]) -> Result<Vec<u64>> {
        Ok(nodes.iter().map(|node| self.nodes[node.index()].2).collect())
    }

    fn find(&self, id: u64) -> Result<Option<Node>> {
        Ok(self.nodes.iter().position(|node| node.2 == id).map(|at| Node(at as u32)))
    }

    fn labels(&self, _: &Graph, edges: &[(Node, Edge)]) -> Result<Vec<Label>> {
        let label = |&(_, edge): &(Node, Edge)| {
            let name = &self.edges[edge.0 as usize].1;
            let first = || self.edges.iter().position(|other| other.1 == *name).unwrap();
            name.parse().map_or_else(|_| Label::Name(first() as u32), Label::Index)
        };
        Ok(edges.iter().map(label).collect())
    }

    fn name(&self, name: u32) -> Cow<'_, str> {
        self.edges[name as usize].1.as_str().into()
    }

    fn summary(&self, _: &Graph, _: Node, _: usize) -> Result<Option<String>> {
        Ok(None)
    }

    fn identity(&self, _: &Graph, node: Node) -> Option<Identity> {
        let (class, _, key) = self.nodes[node.index()];
        (key != 0).then(|| Identity { key, checksum: class.bytes().map(u32::from).sum() })
    }
}
