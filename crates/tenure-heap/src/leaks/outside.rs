//! Estimates the memory that objects stand for outside the heap, from a few of them.

use crate::{Graph, Node, Result};

const MAX_READ: usize = 256;

pub struct OutsideEstimate<'a> {
    graph: &'a Graph,
    is_handle: Vec<bool>,
    count: u64,
    /// Every `stride`th.
    kept: Vec<Node>,
    stride: u64,
}

impl<'a> OutsideEstimate<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let classes = graph.classes.iter();
        let is_handle = classes.map(|class| graph.about.rules.outside.0.matches(&class.name));
        Self { graph, is_handle: is_handle.collect(), count: 0, kept: Vec::new(), stride: 1 }
    }

    #[inline]
    pub fn note(&mut self, node: Node, class: usize) {
        if self.is_handle[class] {
            self.add(node);
        }
    }

    #[cold]
    fn add(&mut self, node: Node) {
        if self.count.is_multiple_of(self.stride) {
            self.kept.push(node);
        }
        self.count += 1;
        if self.kept.len() == MAX_READ {
            self.kept = self.kept.iter().copied().step_by(2).collect();
            self.stride *= 2;
        }
    }

    /// The class of the objects that were noted, if any were.
    pub fn class(&self) -> Option<usize> {
        self.kept.first().map(|node| self.graph.class_of[node.index()] as usize)
    }

    pub fn bytes(&self) -> Result<u64> {
        let mut sum = 0.0;
        for &node in &self.kept {
            let values = self.graph.details.contents(self.graph, node, 0, 0)?.values;
            let found = values.iter().find(|(name, _)| name == self.graph.about.rules.outside.1);
            sum += found.and_then(|(_, bytes)| bytes.parse::<u32>().ok()).map_or(0.0, f64::from);
        }
        Ok((sum * self.count as f64 / self.kept.len().max(1) as f64) as u64)
    }
}
