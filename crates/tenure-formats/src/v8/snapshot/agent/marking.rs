//! Marks what the heap would hold without the agent. The rest of what the agent reaches is its own.
//!
//! Node keeps the modules that it loaded for the agent, and the engine keeps whatever passes through
//! its tables. So references count in this order:
//!
//! 1. All others. A module is in use once they lead to one of its functions.
//! 2. The stack's, to what the agent does not reach. They are as good.
//! 3. Those by which a module leaves functions with the runtime as it loads: from C++ and its
//!    classes, and to nameless callbacks. They keep anything but an unused module's functions.
//! 4. Such a module's, to data. The program may have put it there, so only code is left out.
//!
//! Those of the engine's tables of strings and code never count.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_heap::{Bits, List, Node, Pattern, Workspace};

use super::own::native_of;
use super::scripts::{CodeOwner, Scripts};
use crate::Result;
use crate::v8::snapshot::kinds::{edge, node};
use crate::v8::snapshot::links::weak_map_table;
use crate::v8::snapshot::view::{Reference, View};

const STACKS: Pattern = Pattern("(Stack roots)|(Handle scope)|(Registers)|(Relocatable)");
const TABLES: Pattern = Pattern("(Internalized strings)|(External strings)|(Compilation cache)");
const TEMPLATE_CACHES: Pattern = Pattern("*_template_instantiations_cache");

struct Marking<'a> {
    view: View<'a>,
    scripts: &'a Scripts,
    own: &'a Bits,
    kept: Bits,
    pending: List<u32>,
    /// The nodes whose references wait for step 2, 3 or 4.
    deferred: Bits,
    /// For each script that is not in use, Node's records of the modules that export its functions.
    unused: FxHashMap<u32, Vec<Node>>,
    /// The functions that wait for step 3.
    held_back: Vec<Node>,
    /// From step 3 on, nothing shows that a module is in use.
    is_use_settled: bool,
}

pub fn left_out(workspace: &Workspace, view: View, scripts: &Scripts, own: &Bits) -> Result<Bits> {
    let count = view.kinds.len();
    let mut marking = Marking {
        view,
        scripts,
        own,
        kept: Bits::new(workspace, count)?,
        // A deferred node comes twice.
        pending: List::new(workspace, 2 * count)?,
        deferred: Bits::new(workspace, count)?,
        unused: FxHashMap::default(),
        held_back: Vec::new(),
        is_use_settled: false,
    };
    let Deferred { stacks, runtime, caches, modules } = marking.defer();
    marking.keep_from([Node::ROOT]);

    let mut ours = Bits::new(workspace, count)?;
    let is_waiting = |at: &Node| marking.deferred.contains(at.index());
    let unused = view.nodes().filter(|&at| marking.is_unused(at));
    let starts = own.iter().map(|at| Node(at as u32)).chain(unused);
    let held = || stacks.iter().flat_map(|&root| strong(view, root));
    let starts = starts.chain(held().filter(|&at| is_table_of_code(view, at)));
    for start in starts.chain(modules.iter().copied().filter(is_waiting)) {
        ours.insert(start.index());
    }
    view.edges.flood(workspace, &mut ours, |kind, to| {
        kind.0 != edge::WEAK && !marking.kept.contains(to.index())
    })?;
    marking.keep_from(held().filter(|to| !ours.contains(to.index())));

    marking.is_use_settled = true;
    marking.resume(&runtime);
    let held_back = std::mem::take(&mut marking.held_back);
    marking.keep_from(held_back);
    marking.keep_cached(&caches, &mut ours);
    marking.keep_data(&modules);

    marking.kept.iter().for_each(|kept| ours.remove(kept));
    view.edges.flood(workspace, &mut ours, |_, to| !marking.kept.contains(to.index()))?;
    Ok(ours)
}

#[derive(Default)]
struct Deferred {
    stacks: Vec<Node>,
    runtime: Vec<Node>,
    caches: Vec<Node>,
    modules: Vec<Node>,
}

impl Marking<'_> {
    fn defer(&mut self) -> Deferred {
        let (view, mut found) = (self.view, Deferred::default());
        for at in view.nodes() {
            match view.kind(at) {
                node::SYNTHETIC if TABLES.matches(&view.name(at)) => {
                    _ = self.deferred.insert(at.index())
                }
                node::SYNTHETIC if STACKS.matches(&view.name(at)) => found.stacks.push(at),
                node::HIDDEN if view.name_bytes(at).starts_with(b"system / NativeContext") => {
                    let named = view.references_of(at, edge::INTERNAL);
                    let caches = named.filter(|&one| TEMPLATE_CACHES.matches(&view.label(one)));
                    found.caches.extend(caches.map(|one| one.target));
                }
                node::CLOSURE => match self.scripts.id(at) {
                    Some(id) if self.scripts.owner(at) == Some(CodeOwner::AgentsImport) => {
                        self.unused.entry(id).or_default();
                    }
                    // A class that C++ defines. A bound function has no script either.
                    None if view.follow(at, edge::INTERNAL, "shared").is_some() => {
                        found.runtime.push(at)
                    }
                    _ => {}
                },
                node::OBJECT if view.name_bytes(at) == b"BuiltinModule" => {
                    found.modules.extend(self.defer_module(at))
                }
                _ => {}
            }
        }
        let Deferred { stacks, runtime, caches, modules } = &found;
        for at in [stacks, runtime, caches, modules].into_iter().flatten() {
            self.deferred.insert(at.index());
        }
        found
    }

    /// Node's record of a module and its facade for `import`, if it exports what the agent imported.
    fn defer_module(&mut self, record: Node) -> Vec<Node> {
        let (view, scripts) = (self.view, self.scripts);
        let exports = view.follow(record, edge::PROPERTY, "exports").into_iter();
        let values =
            exports.flat_map(|exports| view.targets(exports, edge::PROPERTY).chain([exports]));
        let imports = values.filter(|&at| scripts.owner(at) == Some(CodeOwner::AgentsImport));
        let imports: FxHashSet<_> = imports.filter_map(|at| scripts.id(at)).collect();
        if imports.is_empty() {
            return Vec::new();
        }
        let facade =
            view.targets(record, edge::PROPERTY).filter(|&to| native_of(view, to).is_some());
        let parts: Vec<_> = facade.chain([record]).collect();
        imports.into_iter().for_each(|id| self.unused.entry(id).or_default().extend(&parts));
        parts
    }

    /// Whether it is a function of a module that is not in use.
    fn is_unused(&self, at: Node) -> bool {
        self.scripts.id(at).is_some_and(|id| self.unused.contains_key(&id))
    }

    fn keep(&mut self, at: Node) {
        if self.kept.contains(at.index()) || self.own.contains(at.index()) {
            return;
        }
        if self.is_unused(at) {
            if self.is_use_settled {
                return;
            }
            let records = self.scripts.id(at).and_then(|id| self.unused.remove(&id));
            records.into_iter().flatten().for_each(|record| self.undefer(record));
        }
        self.kept.insert(at.index());
        self.pending.push(at.0);
    }

    fn undefer(&mut self, at: Node) {
        if self.deferred.contains(at.index()) {
            self.deferred.remove(at.index());
            if self.kept.contains(at.index()) {
                self.pending.push(at.0);
            }
        }
    }

    /// Keeps these, and all that they lead to.
    fn keep_from(&mut self, starts: impl IntoIterator<Item = Node>) {
        starts.into_iter().for_each(|start| self.keep(start));
        while let Some(source) = self.pending.pop().map(Node) {
            let view = self.view;
            if self.deferred.contains(source.index()) {
                continue;
            }
            let is_native = matches!(view.kind(source), node::SYNTHETIC | node::NATIVE);
            for to in strong(view, source) {
                match self.is_unused(to) && (is_native || view.name_bytes(to).is_empty()) {
                    true => self.held_back.push(to),
                    false => self.keep(to),
                }
            }
        }
    }

    fn resume(&mut self, deferred: &[Node]) {
        deferred.iter().for_each(|&at| self.undefer(at));
        self.keep_from([]);
    }

    /// V8 caches a blank object for each C++ class that has had an instance.
    fn keep_cached(&mut self, caches: &[Node], ours: &mut Bits) {
        let view = self.view;
        let class = |at: usize| (view.names[at], native_of(view, Node(at as u32)).is_some());
        let is_object = |&at: &usize| view.kinds[at] == node::OBJECT;
        let mut classes: FxHashSet<_> = self.own.iter().filter(is_object).map(class).collect();
        let names: FxHashSet<_> = classes.iter().map(|class| class.0).collect();
        let wrapped: FxHashSet<_> = classes.iter().filter(|c| c.1).map(|class| class.0).collect();
        let namesakes = self.kept.iter().filter(|&at| names.contains(&view.names[at]));
        namesakes.filter(is_object).for_each(|at| _ = classes.remove(&class(at)));
        for cached in caches.iter().flat_map(|&cache| strong(view, cache)) {
            let name = view.names[cached.index()];
            let is_only_ours = classes.contains(&(name, wrapped.contains(&name)));
            match is_object(&cached.index()) && is_only_ours {
                true => _ = ours.insert(cached.index()),
                false => self.keep_from([cached]),
            }
        }
    }

    /// Keeps the data that the unused modules hold, and a path to each piece of it.
    fn keep_data(&mut self, modules: &[Node]) {
        let view = self.view;
        // The first that is not kept, on each path from a record or from a replaced method.
        let is_entry = |to: &Node| !self.kept.contains(to.index());
        let records = modules.iter().filter(|at| self.deferred.contains(at.index()));
        let sources = self.kept.iter().map(|at| Node(at as u32));
        let functions = sources.flat_map(|at| strong(view, at)).filter(|&to| self.is_unused(to));
        let mut queue: Vec<_> =
            records.flat_map(|&at| strong(view, at)).chain(functions).filter(is_entry).collect();
        let mut before: FxHashMap<_, _> = queue.iter().map(|&at| (at, None)).collect();
        let (mut next, mut prototypes) = (0, FxHashSet::default());
        while let Some(&at) = queue.get(next) {
            next += 1;
            if self.own.contains(at.index()) || view.kind(at) == node::OTHER {
                continue;
            }
            if view.kind(at) == node::CLOSURE {
                prototypes.extend(view.follow(at, edge::PROPERTY, "prototype"));
            }
            for to in strong(view, at).filter(is_entry) {
                before.entry(to).or_insert_with(|| {
                    queue.push(to);
                    Some(at)
                });
            }
        }
        queue.retain(|&at| match view.kind(at) {
            _ if self.own.contains(at.index()) => false,
            node::OBJECT => !view.is_context(at) && !prototypes.contains(&at),
            _ => self.scripts.owner(at) == Some(CodeOwner::Program),
        });
        self.keep_from(queue.iter().copied());
        for data in queue {
            let mut at = data;
            while let Some(Some(holder)) = before.remove(&at) {
                self.kept.insert(holder.index());
                at = holder;
            }
        }
    }
}

/// V8 empties its compilation cache before a snapshot, but the call by which the agent asks for one
/// still has a handle to the old table.
fn is_table_of_code(view: View, table: Node) -> bool {
    let is_code = |to| view.follow(to, edge::INTERNAL, "script").is_some();
    view.kind(table) == node::ARRAY
        && strong(view, table).any(is_code)
        && strong(view, table).all(|to| !matches!(view.kind(to), node::OBJECT | node::CLOSURE))
}

/// What `source` keeps alive.
fn strong(view: View<'_>, source: Node) -> impl Iterator<Item = Node> {
    // A WeakMap's table keeps no value alive: its key does.
    let is_table = view.kind(source) == node::ARRAY;
    let id = view.ids.of(source);
    let is_entry = move |name| view.strings.get(name).and_then(weak_map_table) == Some(id);
    let holds = move |one: &Reference| {
        one.kind != edge::WEAK && !(is_table && one.kind == edge::INTERNAL && is_entry(one.name))
    };
    view.references(source).filter(holds).map(|one| one.target)
}
