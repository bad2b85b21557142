//! Leaves out of a dump what is in the heap only because Tenure's JVM agent is.
//!
//! The agent's hook lists its objects. The management beans are its own too, for as long as the
//! program has not loaded the class through which it would get them.

use tenure_heap::{Bits, EdgeKind, Graph, Link, Node, Pattern, Workspace};

use super::classes::Classes;
use crate::Result;
use crate::rules::OURS;

/// The agent's only class.
pub const HOOK: &str = "tenure.Hook";
const FINDER: &str = "java.lang.management.ManagementFactory$PlatformMBeanFinder";
const MANAGEMENT: Pattern = Pattern("java.lang.management.*|sun.management.*|com.sun.management.*");

pub fn is_in(classes: &Classes) -> bool {
    classes.list.iter().any(|class| class.name == HOOK)
}

/// The ids of the classes that only the agent uses. Empty if there was no agent.
pub fn class_ids(classes: &Classes) -> Vec<u64> {
    if !is_in(classes) {
        return Vec::new();
    }
    let is_ours = is_agents(classes.list.iter().map(|class| &*class.name));
    classes.list.iter().filter(|class| is_ours(&class.name)).map(|class| class.id).collect()
}

/// A test for such a class, given the names of all.
fn is_agents<'a>(mut names: impl Iterator<Item = &'a str>) -> impl Fn(&str) -> bool {
    let is_shared = names.any(|name| name == FINDER);
    move |name| name == HOOK || !is_shared && MANAGEMENT.matches(name)
}

pub fn leave_out(workspace: &Workspace, graph: &mut Graph, class_ids: &[u64]) -> Result<()> {
    let mut ours = own(workspace, graph, class_ids)?;
    let mut kept = Bits::new(workspace, graph.node_count())?;
    kept.insert(Node::ROOT.index());
    graph.edges.flood(workspace, &mut kept, |_, to| !ours.contains(to.index()))?;
    graph.edges.flood(workspace, &mut ours, |_, to| !kept.contains(to.index()))?;

    ours.iter().for_each(|at| graph.sizes.clear(Node(at as u32)));
    graph.edges.cut_off(&ours, Link::BROKEN);
    graph.left_out = Some(ours);
    Ok(())
}

/// What is the agent's, whoever refers to it.
fn own(workspace: &Workspace, graph: &Graph, class_ids: &[u64]) -> Result<Bits> {
    let is_ours = is_agents(graph.classes.iter().map(|class| &*class.name));
    let by_class: Vec<_> = graph.classes.iter().map(|class| is_ours(&class.name)).collect();
    let is_class = graph.is_of(graph.about.rules.statics);
    let mirrors: Vec<_> = graph.nodes().filter(|&node| is_class(node)).collect();
    let ids = graph.details.ids(&mirrors)?;
    let ours = mirrors.into_iter().zip(ids).filter(|(_, id)| class_ids.contains(id));
    let mut own = Bits::of(workspace, graph.node_count(), ours.map(|mirror| mirror.0))?;
    for node in graph.nodes().filter(|node| by_class[graph.class_of[node.index()] as usize]) {
        own.insert(node.index());
        if graph.class(node).name == HOOK
            && let Some(list) = graph.follow(node, OURS)?
        {
            let listed =
                graph.edges.leaving(list).filter(|edge| edge.2.kind() == EdgeKind::Element);
            listed.for_each(|edge| _ = own.insert(edge.1.index()));
        }
    }
    own.remove(Node::ROOT.index());
    Ok(own)
}
