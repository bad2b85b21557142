//! The JVM's own state: its classes and their loaders, its properties and its finalizers.

use rustc_hash::FxHashSet;
use tenure_heap::{LoadedClass, Node, Pattern, Result, RuntimeState};

use super::fields::JavaObjects;
use crate::collections::Parts;

impl JavaObjects<'_> {
    pub fn loaded_classes(&mut self) -> Result<Vec<LoadedClass>> {
        let (graph, class_class) = (self.graph, self.file.references.classes.class_class as u32);
        let (mut loaded, mut seen) = (Vec::new(), FxHashSet::default());
        for node in graph.nodes().filter(|node| graph.class_of[node.index()] == class_class) {
            if let Some(class) = self.described_class(node)?.filter(|&class| seen.insert(class)) {
                let loader = self.static_field(node, class, "<loader>")?;
                loaded.push(LoadedClass { class, node, loader: loader.and_then(|it| it.node()) });
            }
        }
        Ok(loaded)
    }

    pub fn runtime_state(&mut self) -> Result<RuntimeState> {
        let is_finalizer = self.graph.is_of(Pattern("java.lang.ref.Finalizer"));
        let mut state = RuntimeState {
            properties: self.constant("java.lang.System.props")?,
            ..RuntimeState::default()
        };
        for finalizer in self.graph.nodes().filter(|&node| is_finalizer(node)) {
            state.finalizable += u64::from(self.object(finalizer, "referent")?.is_some());
        }
        let queue = self.constant("java.lang.ref.Finalizer.queue")?;
        let mut link = queue.map(|queue| self.object(queue, "head")).transpose()?.flatten();
        // The last leads to itself. This `next` is that of `Reference`, which `Finalizer` hides.
        let mut seen = FxHashSet::<Node>::default();
        while let Some(finalizer) = link.filter(|&node| seen.insert(node)) {
            state.finalizer_queue.extend(self.object(finalizer, "referent")?);
            link = self.object(finalizer, "next")?;
        }
        Ok(state)
    }
}
