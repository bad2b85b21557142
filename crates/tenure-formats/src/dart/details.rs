use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

use tenure_heap::{
    AllCode, Class, Column, Contents, Details, Edge, Graph, Identity, Label, Node, ObjectReader,
    Occupancy, Package, Result, StoredText, StringVisitor, Vocabulary, Workspace,
};

use super::classes::DartClass;
use super::reader::{Payload, Reader};
use super::values::DartObjects;
use crate::Input;

pub struct DartDetails {
    pub input: Arc<Input>,
    pub classes: Vec<DartClass>,
    pub names: Vec<String>,
    pub payloads: Column<u64>,
    pub hashes: Column<u32>,
}

impl DartDetails {
    pub fn class(&self, graph: &Graph, node: Node) -> &DartClass {
        &self.classes[graph.class_of[node.index()] as usize]
    }

    fn reader(&self, node: Node) -> Reader<'_> {
        Reader::new(&self.input, self.payloads[node.index()], 64)
    }
}

impl Details for DartDetails {
    fn vocabulary(&self, _: &Workspace, _: &Graph) -> Result<Box<dyn Vocabulary>> {
        Ok(Box::new(AllCode))
    }

    fn ids(&self, nodes: &[Node]) -> Result<Vec<u64>> {
        Ok(nodes.iter().map(|node| u64::from(node.0) + 1).collect())
    }

    fn find(&self, id: u64) -> Result<Option<Node>> {
        Ok((1..=self.payloads.len() as u64).contains(&id).then(|| Node(id as u32 - 1)))
    }

    fn labels(&self, graph: &Graph, edges: &[(Node, Edge)]) -> Result<Vec<Label>> {
        let label = |&(source, edge): &(Node, Edge)| {
            let class = self.class(graph, source);
            let position = u64::from(edge.0 - graph.edges.first[source.index()]);
            match class.fields.get(&position) {
                Some(&(name, _)) => Label::Name(name),
                None => Label::Index(position.checked_sub(class.named).unwrap_or(position) as u32),
            }
        };
        Ok(edges.iter().map(label).collect())
    }

    fn name(&self, name: u32) -> Cow<'_, str> {
        self.names[name as usize].as_str().into()
    }

    fn summary(&self, graph: &Graph, node: Node, limit: usize) -> Result<Option<String>> {
        DartObjects::new(self, graph).summary(node, limit)
    }

    fn objects<'a>(&'a self, graph: &'a Graph) -> Box<dyn ObjectReader + 'a> {
        Box::new(DartObjects::new(self, graph))
    }

    fn package(&self, class: &Class) -> Package {
        crate::rules::packages::of_dart(class)
    }

    fn contents(&self, graph: &Graph, node: Node, skip: usize, _: usize) -> Result<Contents> {
        let mut contents = Contents::default();
        if let Payload::Length(len) | Payload::Text(len, ..) = self.reader(node).payload()? {
            contents.length = Some(len);
        }
        let class = self.class(graph, node);
        let mut fields = graph.edges.leaving(node).take(class.named as usize);
        contents.caveat = (!class.library.is_empty() && fields.any(|edge| edge.1 == Node::ROOT))
            .then_some("A snapshot leaves out the numbers that the VM keeps unboxed in fields.");
        if let hash @ 1.. = self.hashes[node.index()] {
            contents.values.push(("identityHashCode".to_owned(), hash.to_string()));
        }
        Ok(contents.without(skip))
    }

    fn strings(&self, _: &Workspace, graph: &Graph, to: StringVisitor) -> Result<()> {
        let mut reader = Reader::new(&self.input, 0, 1 << 16);
        for node in graph.nodes().filter(|&node| (to.wanted)(node)) {
            reader.at = self.payloads[node.index()];
            if let payload @ Payload::Text(len, ..) = reader.payload()? {
                let cut = payload.is_cut().then_some(len);
                let text = payload.text().unwrap_or_default();
                (to.visit)(StoredText { node, text: &text, bytes: graph.sizes.get(node), cut });
            }
        }
        Ok(())
    }

    /// A free slot refers to `null`, or in a map to its own list.
    fn occupancy(&self, graph: &Graph, node: Node) -> Option<Occupancy> {
        let is = |node, name| self.class(graph, node).name == name;
        let mut targets = graph.edges.leaving(node).map(|edge| edge.1);
        let store = targets.find(|&to| is(to, "_List") || is(to, "_ImmutableList"))?;
        let slots = graph.edges.leaving(store).skip(self.class(graph, store).named as usize);
        let (mut count, mut used) = (0, 0);
        for (_, target, _) in slots {
            count += 1;
            used += u64::from(target != Node::ROOT && target != store && !is(target, "Null"));
        }
        Some(Occupancy {
            used,
            slots: count,
            slot_bytes: graph.sizes.get(store) / (count + 3),
            may_be_fuller: false,
        })
    }

    /// Lists, maps, strings and numbers have no hash. Hashes collide, so the class is in the key.
    fn identity(&self, graph: &Graph, node: Node) -> Option<Identity> {
        let (class, hash) = (self.class(graph, node), self.hashes[node.index()]);
        let checksum = rustc_hash::FxBuildHasher.hash_one((&class.name, &class.library)) as u32;
        (hash != 0)
            .then_some(Identity { key: u64::from(checksum) << 32 | u64::from(hash), checksum })
    }
}
