use crate::{About, Class, Graph, Node};

/// How many objects of one class there are, and their own bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClassTotal {
    pub count: u64,
    /// The sum of their own sizes.
    pub bytes: u64,
}

impl ClassTotal {
    /// Counts a node of this size, unless it is mere bookkeeping.
    #[inline]
    pub fn add(&mut self, bytes: u64) {
        self.count += u64::from(bytes > 0);
        self.bytes += bytes;
    }
}

impl std::ops::AddAssign for ClassTotal {
    fn add_assign(&mut self, more: Self) {
        (self.count, self.bytes) = (self.count + more.count, self.bytes + more.bytes);
    }
}

/// A dump's totals by class. Some readers can take one without building a graph.
pub struct Census {
    pub about: About,
    /// The classes, some perhaps without objects.
    pub classes: Vec<Class>,
    /// One total for each class.
    pub totals: Vec<ClassTotal>,
}

impl Census {
    pub fn of(graph: &Graph, nodes: impl Iterator<Item = Node>) -> Self {
        let mut totals = vec![ClassTotal::default(); graph.classes.len()];
        for node in nodes {
            totals[graph.class_of[node.index()] as usize].add(graph.sizes.get(node));
        }
        Self { about: graph.about.clone(), classes: graph.classes.clone(), totals }
    }

    /// The same, with the names that a report may show.
    pub fn shown(graph: &Graph, nodes: impl Iterator<Item = Node>) -> Self {
        Self::of(graph, nodes).into_shown(graph)
    }

    pub fn into_shown(mut self, graph: &Graph) -> Self {
        for class in self.classes.iter_mut().filter(|_| graph.vocabulary.is_some()) {
            *class = graph.shown_class(class).into_owned();
        }
        self
    }

    pub fn total_bytes(&self) -> u64 {
        self.totals.iter().map(|total| total.bytes).sum::<u64>() + self.about.unattributed_bytes
    }
}
