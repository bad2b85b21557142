//! Leaves out of a snapshot what is in the heap only because Tenure's Node agent is.
//!
//! `scripts` tells whose code each function is, `own` finds what is the agent's whoever refers to
//! it, and `marking` finds what only those objects keep.

mod marking;
mod own;
mod scripts;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tenure_heap::{Bits, Link, Node, Sizes, Texts, Workspace};

use super::columns::Columns;
use super::kinds::{edge, node};
use super::view::View;
use crate::Result;
use crate::rules::OURS;
use crate::rules::javascript::{MAIN_MODULE, MAIN_SCOPE};
use crate::text::is_capitalised;
use scripts::{CodeOwner, Scripts};

#[derive(Default)]
pub struct LeftOut {
    /// `None` if there is no agent.
    pub nodes: Option<Bits>,
    /// Their bytes, but for those that may be outside V8's heap.
    pub heap_bytes: u64,
    /// The names of Node's and the program's classes among them, as indexes of strings.
    pub classes: Vec<u32>,
}

/// Cuts the agent's objects off from the rest, before anything else looks at the edges.
pub fn leave_out(
    workspace: &Workspace,
    (columns, strings): (&mut Columns, &Texts),
    sizes: &mut Sizes,
    locations: &mut [[u32; 4]],
) -> Result<LeftOut> {
    let view = columns.view(strings);
    let Some((global, agent, scripts)) = find(workspace, view, locations)? else {
        return Ok(LeftOut::default());
    };
    let own::Own { nodes: own, originals } = own::find(workspace, view, agent, &scripts)?;
    // It holds the program's variables, so it stays, but it is no object of the program's.
    let holder = view.follow(global, edge::PROPERTY, MAIN_MODULE);
    let scope = holder.and_then(|holder| view.follow(holder, edge::PROPERTY, MAIN_SCOPE));
    holder.into_iter().chain(scope).for_each(|holder| sizes.clear(holder));
    restore(columns, &own, &originals);

    let view = columns.view(strings);
    let nodes = marking::left_out(workspace, view, &scripts, &own)?;
    let members = || nodes.iter().map(|at| Node(at as u32));
    let classes = members().filter(|&at| {
        view.kind(at) == node::CLOSURE && scripts.owner(at) != Some(CodeOwner::Agent)
    });
    let classes = classes.filter(|&function| is_capitalised(view.name_bytes(function)));
    let classes = classes.map(|class| columns.names[class.index()]).collect();

    let is_on_heap =
        |&at: &Node| !matches!(view.kind(at), node::NATIVE | node::SYNTHETIC | node::STRING);
    let heap_bytes = members().filter(is_on_heap).map(|member| sizes.get(member)).sum();
    members().for_each(|member| sizes.clear(member));
    columns.edges.cut_off(&nodes, Link(edge::WEAK));
    // A program's object may have one of the wrappers as its constructor.
    let is_ours = |row: &[u32; 4]| nodes.contains(row[0] as usize) || scripts.is_agents(row[1]);
    for row in locations.iter_mut().filter(|row| is_ours(row)) {
        row[0] = Node::ROOT.0;
    }
    Ok(LeftOut { nodes: Some(nodes), heap_bytes, classes })
}

/// The global object, and the agent's object on it.
fn find(
    workspace: &Workspace,
    view: View,
    locations: &[[u32; 4]],
) -> Result<Option<(Node, Node, Scripts)>> {
    let is_label = |&at: &u32| view.strings.get(at) == Some(OURS.as_bytes());
    let Some(label) = (0..view.strings.count() as u32).find(is_label) else { return Ok(None) };
    let edges = view.edges;
    let rows = view.edge_names.iter().zip(edges.links.iter()).enumerate();
    let rows = rows.filter(|(_, found)| *found == (&label, &edge::PROPERTY));
    // A program's data may have such a key too.
    for row in rows.map(|(row, _)| tenure_heap::Edge(row as u32)) {
        let (global, agent) = (edges.source(row), edges.target(row));
        if let Some(folder) = scripts::folder_of(view, agent) {
            return Ok(Some((global, agent, Scripts::new(workspace, view, locations, &folder)?)));
        }
    }
    Ok(None)
}

/// Points references to the agent's wrappers at the functions that they replaced.
fn restore(columns: &mut Columns, own: &Bits, originals: &FxHashMap<Node, Node>) {
    columns.edges.targets.par_iter_mut().filter(|to| own.contains(**to as usize)).for_each(|to| {
        let unwrapped = std::iter::successors(Some(Node(*to)), |to| originals.get(to).copied());
        *to = unwrapped.take(originals.len() + 1).last().map_or(*to, |original| original.0);
    });
}
