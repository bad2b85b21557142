//! Collections that hold nothing, or far less than they have room for.

use std::cmp::Reverse;

use crate::{ClassTotal, Graph, Node, Occupancy, Reach, Retention, TreeRow};

/// A smaller store is what a collection is born with, and cannot be helped.
const MIN_SLOTS: u64 = 10;
const SAMPLES: usize = 32;

/// The waste among the live collections of one class.
#[derive(Clone, Default)]
pub struct CollectionWaste {
    pub class: u32,
    /// Those that are empty, and all that they retain.
    pub empty: ClassTotal,
    /// Those that are under a quarter full, and the bytes of their free slots.
    pub sparse: ClassTotal,
    /// Those among them that may instead hold values that the format leaves out.
    pub unproven: ClassTotal,
    /// Some of either, picked in proportion to their waste.
    pub samples: Vec<Node>,
    /// The waste between one sample and the next, as a power of two.
    spacing: u32,
}

impl CollectionWaste {
    /// The classes with any waste, worst first.
    pub fn find(graph: &Graph, Retention { tree, reach }: &Retention) -> Vec<Self> {
        let collections = graph.about.rules.collections;
        let by_class = (0..).zip(&graph.classes).map(|(class, described)| {
            collections
                .matches(&described.name)
                .then(|| Box::new(Self { class, ..Self::default() }))
        });
        let mut by_class: Vec<_> = by_class.collect();
        for row in tree.descendants(TreeRow::ROOT) {
            tree.read_ahead(graph, row);
            let node = tree.node(row);
            if let Some(waste) = &mut by_class[graph.class_of[node.index()] as usize]
                && reach.of(node) != Reach::Unreachable
                && let Some(occupancy) = graph.details.occupancy(graph, node)
            {
                waste.add(node, occupancy, tree.retained(row));
            }
        }
        let mut by_class: Vec<_> = by_class.into_iter().flatten().map(|waste| *waste).collect();
        by_class.retain(|waste| waste.bytes() > 0);
        by_class.sort_by_key(|waste| Reverse(waste.bytes()));
        by_class
    }

    /// All that is wasted, or may be.
    pub fn bytes(&self) -> u64 {
        self.empty.bytes + self.sparse.bytes
    }

    fn add(&mut self, node: Node, occupancy: Occupancy, retained: u64) {
        let Occupancy { used, slots, slot_bytes, may_be_fuller } = occupancy;
        let (total, bytes) = if used == 0 {
            (&mut self.empty, retained)
        } else if slots >= MIN_SLOTS && used * 4 < slots {
            // A store that is shared is in no collection's retained size.
            (&mut self.sparse, ((slots - used) * slot_bytes).min(retained))
        } else {
            return;
        };
        total.add(bytes);
        if may_be_fuller {
            self.unproven.add(bytes);
        }
        while (self.bytes() >> self.spacing) > self.samples.len() as u64 {
            self.samples.push(node);
            if self.samples.len() == 2 * SAMPLES {
                self.samples = self.samples.iter().skip(1).step_by(2).copied().collect();
                self.spacing += 1;
            }
        }
    }
}
