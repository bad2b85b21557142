//! What is the agent's, although Node or the stack refers to it too.

use rustc_hash::FxHashMap;
use tenure_heap::{Bits, Node, Pattern, Workspace};

use super::scripts::{CodeOwner, Scripts};
use crate::Result;
use crate::v8::snapshot::columns::Snapshot;
use crate::v8::snapshot::kinds::{edge, node};

/// The agent's variables for objects that Node holds as well. Its others may hold shared ones.
const OWNED: Pattern = Pattern("relay|session|profiler|timer");
/// Its variable for an array of weak references to more of them.
const CLAIMED: &str = "claimed";
/// A wrapper's variable for the function that it replaced.
const ORIGINAL: &str = "original";

pub struct Own {
    pub nodes: Bits,
    /// By the wrapper.
    pub originals: FxHashMap<Node, Node>,
}

pub fn find(workspace: &Workspace, heap: Snapshot, agent: Node, scripts: &Scripts) -> Result<Own> {
    let nodes = Bits::new(workspace, heap.columns.kinds.len())?;
    let mut own = Own { nodes, originals: FxHashMap::default() };
    own.nodes.insert(agent.index());
    for function in heap.nodes().filter(|&at| scripts.owner(at) == Some(CodeOwner::Agent)) {
        own.nodes.insert(function.index());
        let mut scope = heap.follow(function, edge::INTERNAL, "context");
        let original = scope.and_then(|scope| heap.follow(scope, edge::CONTEXT, ORIGINAL));
        own.originals.extend(original.map(|original| (function, original)));
        while let Some(context) = scope.filter(|&scope| heap.is_context(scope))
            && own.nodes.insert(context.index())
        {
            own.add_variables(heap, context);
            scope = heap.follow(context, edge::INTERNAL, "previous");
        }
    }
    // Node's caches of paths have an entry for each of the agent's files.
    let folder = scripts.folder.as_bytes();
    for string in heap.nodes().filter(|&at| heap.kind(at) == node::STRING) {
        if heap.name(string).starts_with(folder) || heap.name(string).ends_with(folder) {
            own.nodes.insert(string.index());
        }
    }
    Ok(own)
}

impl Own {
    fn add_variables(&mut self, heap: Snapshot, context: Node) {
        for (row, value, _) in heap.edges(context).filter(|found| found.2 == edge::CONTEXT) {
            let name = String::from_utf8_lossy(heap.label(row));
            if OWNED.matches(&name) {
                self.add_object(heap, value);
            } else if name == CLAIMED {
                let references = heap.targets(value, edge::ELEMENT);
                let claimed = references.flat_map(|reference| heap.targets(reference, edge::WEAK));
                claimed.for_each(|object| self.add_object(heap, object));
            }
        }
    }

    /// With the native objects behind it and behind its fields.
    fn add_object(&mut self, heap: Snapshot, object: Node) {
        if !matches!(heap.kind(object), node::OBJECT | node::CLOSURE) {
            return;
        }
        self.nodes.insert(object.index());
        for wrapper in heap.targets(object, edge::PROPERTY).chain([object]) {
            if let Some(native) = native_of(heap, wrapper) {
                let callback = heap.follow(native, edge::INTERNAL, "callback");
                for part in [wrapper, native].into_iter().chain(callback) {
                    self.nodes.insert(part.index());
                }
            }
        }
        // Timers of one duration are in a ring with their list, which goes with the last of them.
        let mut lists = heap
            .targets(object, edge::PROPERTY)
            .filter(|&list| heap.is(list, node::OBJECT, "TimersList"));
        if let (Some(before), Some(_)) = (lists.next(), lists.next()) {
            self.nodes.insert(before.index());
        }
    }
}

/// The C++ object that `wrapper` stands for.
pub fn native_of(heap: Snapshot, wrapper: Node) -> Option<Node> {
    let is_wrapper = heap.kind(wrapper) == node::OBJECT;
    is_wrapper.then(|| heap.follow(wrapper, edge::INTERNAL, "javascript_to_native"))?
}
