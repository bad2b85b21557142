//! Whose code each function is.

use rustc_hash::FxHashMap;
use tenure_heap::{Column, Node, Workspace};

use crate::Result;
use crate::v8::snapshot::code::{own_name, script_of};
use crate::v8::snapshot::kinds::{edge, node};
use crate::v8::snapshot::view::View;

/// The script that makes the agent's object. The others are beside it.
const FIRST_SCRIPT: &str = "thread.cjs";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CodeOwner {
    Agent,
    /// A built-in module that Node loaded for the agent. The program may have used it since.
    AgentsImport,
    Node,
    Program,
}

pub struct Scripts {
    /// Where the agent's are, without the last slash.
    pub folder: String,
    /// One more than the id of each function's script.
    of_node: Column<u32>,
    by_id: FxHashMap<u32, CodeOwner>,
}

/// Where the agent's scripts are, if this is the agent's object.
pub fn folder_of(view: View, agent: Node) -> Option<String> {
    let methods = view.targets(agent, edge::PROPERTY).filter(|&to| view.kind(to) == node::CLOSURE);
    let mut scripts = methods.filter_map(|method| script_name(view, method));
    scripts
        .find_map(|name| Some(name.strip_suffix(FIRST_SCRIPT)?.to_owned()))
        .filter(|folder| folder.len() > 1 && folder.ends_with('/'))
}

fn script_name(view: View, function: Node) -> Option<String> {
    let shared = view.follow(function, edge::INTERNAL, "shared")?;
    Some(own_name(view, script_of(view, shared)?))
}

impl Scripts {
    pub fn new(
        workspace: &Workspace,
        view: View,
        locations: &[[u32; 4]],
        folder: &str,
    ) -> Result<Self> {
        let mut of_node = Column::<u32>::new(workspace, view.kinds.len())?;
        let mut by_id = FxHashMap::default();
        for &[function, script, ..] in locations {
            if view.kind(Node(function)) == node::CLOSURE {
                of_node[function as usize] = script.wrapping_add(1);
                by_id.entry(script).or_insert_with(|| match script_name(view, Node(function)) {
                    Some(name) if name.starts_with(folder) => CodeOwner::Agent,
                    Some(name) if name.starts_with("node:") => CodeOwner::Node,
                    _ => CodeOwner::Program,
                });
            }
        }
        // V8 numbers scripts as it compiles them, and the agent is loaded in one go.
        let first = |owner, after| {
            let ids = by_id.iter().filter(|found| *found.1 == owner && *found.0 >= after);
            ids.map(|found| *found.0).min().unwrap_or(u32::MAX)
        };
        let start = first(CodeOwner::Agent, 0);
        let loading = start..first(CodeOwner::Program, start);
        for (_, owner) in by_id.iter_mut().filter(|(id, _)| loading.contains(id)) {
            if *owner == CodeOwner::Node {
                *owner = CodeOwner::AgentsImport;
            }
        }
        Ok(Self { folder: folder.trim_end_matches('/').to_owned(), of_node, by_id })
    }

    pub fn is_agents(&self, script: u32) -> bool {
        self.by_id.get(&script) == Some(&CodeOwner::Agent)
    }

    /// `None` for anything but a function that has a script.
    #[inline]
    pub fn id(&self, function: Node) -> Option<u32> {
        self.of_node[function.index()].checked_sub(1)
    }

    #[inline]
    pub fn owner(&self, function: Node) -> Option<CodeOwner> {
        self.by_id.get(&self.id(function)?).copied()
    }
}
