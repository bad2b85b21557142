//! What is the agent's, although Node or the stack refers to it too.

use rustc_hash::FxHashMap;
use tenure_heap::{Bits, Node, Pattern, Workspace};

use super::scripts::{CodeOwner, Scripts};
use crate::Result;
use crate::v8::snapshot::kinds::{edge, node};
use crate::v8::snapshot::view::View;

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

pub fn find(workspace: &Workspace, view: View, agent: Node, scripts: &Scripts) -> Result<Own> {
    let nodes = Bits::new(workspace, view.kinds.len())?;
    let mut own = Own { nodes, originals: FxHashMap::default() };
    own.nodes.insert(agent.index());
    for function in view.nodes().filter(|&at| scripts.owner(at) == Some(CodeOwner::Agent)) {
        own.nodes.insert(function.index());
        let mut scope = view.follow(function, edge::INTERNAL, "context");
        let original = scope.and_then(|scope| view.follow(scope, edge::CONTEXT, ORIGINAL));
        own.originals.extend(original.map(|original| (function, original)));
        while let Some(context) = scope.filter(|&scope| view.is_context(scope))
            && own.nodes.insert(context.index())
        {
            own.add_variables(view, context);
            scope = view.follow(context, edge::INTERNAL, "previous");
        }
    }
    // Node's caches of paths have an entry for each of the agent's files.
    let folder = scripts.folder.as_bytes();
    for string in view.of_kind(node::STRING) {
        let text = view.name_bytes(string);
        if text.starts_with(folder) || text.ends_with(folder) {
            own.nodes.insert(string.index());
        }
    }
    Ok(own)
}

impl Own {
    fn add_variables(&mut self, view: View, context: Node) {
        for variable in view.references_of(context, edge::CONTEXT) {
            let (name, value) = (view.label(variable), variable.target);
            if OWNED.matches(&name) {
                self.add_object(view, value);
            } else if name == CLAIMED {
                let references = view.targets(value, edge::ELEMENT);
                let claimed = references.flat_map(|reference| view.targets(reference, edge::WEAK));
                claimed.for_each(|object| self.add_object(view, object));
            }
        }
    }

    /// With the native objects behind it and behind its fields.
    fn add_object(&mut self, view: View, object: Node) {
        if !matches!(view.kind(object), node::OBJECT | node::CLOSURE) {
            return;
        }
        self.nodes.insert(object.index());
        for wrapper in view.targets(object, edge::PROPERTY).chain([object]) {
            if let Some(native) = native_of(view, wrapper) {
                let callback = view.follow(native, edge::INTERNAL, "callback");
                for part in [wrapper, native].into_iter().chain(callback) {
                    self.nodes.insert(part.index());
                }
            }
        }
        // Timers of one duration are in a ring with their list, which goes with the last of them.
        let neighbours = view.targets(object, edge::PROPERTY);
        let mut lists = neighbours.filter(|&list| view.is(list, node::OBJECT, "TimersList"));
        if let (Some(before), Some(_)) = (lists.next(), lists.next()) {
            self.nodes.insert(before.index());
        }
    }
}

/// The C++ object that `wrapper` stands for.
pub fn native_of(view: View, wrapper: Node) -> Option<Node> {
    let is_wrapper = view.kind(wrapper) == node::OBJECT;
    is_wrapper.then(|| view.follow(wrapper, edge::INTERNAL, "javascript_to_native"))?
}
