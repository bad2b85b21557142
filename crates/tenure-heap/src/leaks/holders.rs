//! Who holds a cluster: the objects at which the paths to its samples part.

use rustc_hash::{FxHashMap, FxHashSet};

use super::naming::{
    UNNAMED_THREADS, callback_of, defined_at, field_of, local_of, static_key, thread_of,
};
use super::referrers::ReferrerChain;
use super::runtime_holders::{queued, running_threads};
use super::stats::ClusterStats;
use super::wrappers::begins_chain;
use crate::linked::{MAX_LINK_LENGTH, repeating};
use crate::paths::{Abridger, Stop};
use crate::{
    AnnotatedPath, Graph, Label, NameKind, Node, PathTree, Pattern, ReferencePattern, Result, Role,
    Suspect,
};

/// More holders than this, and the objects are simply in wide use.
const MAX_HOLDERS: usize = 12;

/// One way in which a leak is held.
#[derive(Clone, Debug)]
pub struct Holder {
    /// From the root to one of the objects.
    pub path: AnnotatedPath,
    /// The step that leads to the collection, or to the first link of the list.
    pub collection: usize,
    /// The step to cut: the last that the program names, up to the collection.
    pub cut: usize,
    /// What the program calls the collection, with `[*]` for what seem to be keys.
    pub name: String,
    /// The step of the name's first word.
    pub named_from: usize,
    /// The samples that it holds.
    pub(super) samples: u32,
    is_list: bool,
    /// What it is that no pattern shows: a chain of wrappers, or many threads.
    pub(super) suspect: Option<Suspect>,
}

impl Holder {
    /// One that no reference of the program's stands for.
    pub(super) fn of_runtime(
        path: AnnotatedPath,
        at: usize,
        name: String,
        suspect: Suspect,
    ) -> Self {
        let (collection, cut, named_from, suspect) = (at, at, at, Some(suspect));
        Self { path, collection, cut, name, named_from, samples: u32::MAX, is_list: false, suspect }
    }

    /// The object that holds the cluster.
    pub fn node(&self) -> Node {
        self.path.hops[self.collection].node
    }

    /// The name, as a report may show it.
    pub fn shown_name(&self, graph: &Graph) -> Result<String> {
        let name = match graph.vocabulary {
            Some(_) if self.suspect == Some(Suspect::Threads) => UNNAMED_THREADS.into(),
            None if self.suspect == Some(Suspect::Threads) => self.name.clone(),
            _ => name_of(graph, &self.path, self.cut, self.collection, true)?.0,
        };
        if self.cut > self.collection {
            return Ok(name + &defined_at(graph, self.path.hops[self.cut].node)?);
        }
        // A realm's fields say nothing of which thread has outlived it.
        let is_threads = graph.about.rules.threads.matches(self.path.names(0)[1])
            && self.named_from == 1
            && name.split('.').next() == Some(self.path.names(1)[1]);
        if is_threads && graph.about.rules.realms.matches(self.path.names(self.collection)[2]) {
            return Ok(format!("{} through its {name}", thread_of(graph, self.path.hops[0].node)?));
        }
        // Its own thread may be the shortest way to a pool.
        let to_owner = self.named_from.checked_sub(1).map(|step| self.path.names(step));
        let is_private = |names| graph.about.rules.is_private(names);
        if graph.about.rules.threads.matches(self.path.names(0)[1])
            && to_owner.is_some_and(|names| is_private(names) && names[1].starts_with("this$"))
        {
            let owner = self.path.hops[self.named_from - 1].node;
            let class = graph.shown(NameKind::Class, &graph.class(owner).name);
            let class = || class.rsplit(['.', '$']).next().unwrap_or_default().into();
            return Ok(format!("{}.{name}", field_of(graph, owner)?.unwrap_or_else(class)));
        }
        Ok(name)
    }

    /// Whether the name tells it from other holders.
    pub fn is_named(&self) -> bool {
        self.path.roles[self.cut] == Role::Named || !self.name.is_empty()
    }

    /// Whether it is the same object, or one that is held in the same way.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let owner = |holder: &Self| holder.path.names(holder.cut)[0].to_owned();
        let is_owned_alike =
            self.suspect == Some(Suspect::Finalizers) || owner(self) == owner(other);
        self.node() == other.node() || self.is_named() && self.name == other.name && is_owned_alike
    }

    /// The class of the collection, if it is a realm and the cluster is its insides.
    pub(super) fn realm(&self, graph: &Graph) -> Option<u32> {
        let is_inside = self.path.parts.get(self.collection + 1) == Some(&true);
        let is_realm = graph.about.rules.realms.matches(self.path.names(self.collection)[2]);
        (is_inside && is_realm).then(|| graph.class_of[self.node().index()])
    }

    /// The holder of a chain of wrappers on the way to this one, if there is such a chain.
    pub(super) fn behind_chain(&self, graph: &Graph) -> Result<Option<Self>> {
        for at in 0..self.cut {
            if begins_chain(graph, self.path.hops[at].node)? {
                let chain = Self::new(graph, self.path.clone(), at, self.samples)?;
                return Ok(chain.map(Self::into_chain));
            }
        }
        Ok(None)
    }

    /// In one of the runtime's places, the program's function names an entry better than its data do.
    fn way_to_callback(&self, graph: &Graph, stops: &[Stop]) -> Result<Option<Vec<Stop>>> {
        let rules = &graph.about.rules;
        let callbacks = rules.place(self.path.names(self.cut)).map_or(&[][..], |_| rules.callbacks);
        for &(ReferencePattern(entries, label, _), _) in callbacks {
            let is_entry = |stop: &Stop| Pattern(entries).matches(&graph.class(stop.0).name);
            if let Some(at) = stops.iter().rposition(is_entry)
                && let Some(function) = graph.follow(stops[at].0, label)?
            {
                return Ok(Some([&stops[..=at], &[(function, 0)]].concat()));
            }
        }
        Ok(None)
    }

    pub(super) fn into_chain(self) -> Self {
        Self { suspect: Some(Suspect::Wrappers), ..self }
    }

    pub(super) fn is_chain(&self) -> bool {
        self.suspect == Some(Suspect::Wrappers)
    }

    pub(super) fn is_runtime_owned(&self, graph: &Graph) -> bool {
        let inside = (self.collection + 1..self.path.hops.len()).find(|&at| !self.path.parts[at]);
        let mut steps = self.cut..=inside.unwrap_or(self.collection);
        steps.any(|at| graph.about.rules.is_runtime_owned(self.path.names(at)))
    }

    /// Lower for the holder that the programmer would think of first.
    pub(super) fn rank(&self, graph: &Graph) -> impl Ord + use<> {
        let by_chance =
            (0..self.path.hops.len()).filter(|&at| self.path.is_local(graph, at)).count();
        (!self.is_named(), by_chance, self.cut, self.name.clone())
    }

    pub(super) fn new(
        graph: &Graph,
        mut path: AnnotatedPath,
        hub: usize,
        samples: u32,
    ) -> Result<Option<Self>> {
        let rules = &graph.about.rules;
        let start = list_start(graph, &path, hub);
        let collection = (0..=start.unwrap_or(hub)).rfind(|&at| !path.parts[at]).unwrap_or(0);
        if rules.clearable.iter().any(|it| it.matches(path.names(collection))) {
            path.roles[collection] = Role::Named;
        }
        let is_root = |at| rules.roots.matches(path.names(at)[2]);
        if is_root(collection) {
            return Ok(None);
        }
        let is_cut = |&at: &usize| {
            path.roles[at] == Role::Named
                || path.is_local(graph, at)
                || path.frame_of(graph, at).is_some()
        };
        let is_own = |&at: &usize| !is_root(at) && !rules.is_always_part(path.names(at)[2]);
        let named = (0..=collection).rfind(is_cut);
        // The browser's own list of listeners has no name, but the function that must leave it has.
        let inside = (collection + 1..path.hops.len()).find(|&at| !path.parts[at]);
        let is_listener = |&at: &usize| {
            let is_shown = |&(suspect, it): &(Suspect, ReferencePattern)| {
                suspect == Suspect::Listeners && it.matches(path.names(at - 1))
            };
            rules.named.matches(path.names(at)[2]) && rules.suspects.iter().any(is_shown)
        };
        let listener = inside.filter(|&at| at > collection + 1).filter(is_listener);
        let is_place = |&at: &usize| rules.place(path.names(at)).is_some();
        let is_callback = |&at: &usize| rules.callback(path.names(at)).is_some();
        let callback =
            named.filter(is_place).and((collection + 1..path.hops.len()).find(is_callback));
        let cut =
            listener.or(callback).or(named).or((0..=collection).find(is_own)).unwrap_or(collection);
        let (name, named_from) = name_of(graph, &path, cut, collection, false)?;
        let is_list = start.is_some();
        Ok(Some(Self { path, collection, cut, name, named_from, samples, is_list, suspect: None }))
    }
}

/// The name of the collection at a step, and the step of its first word.
fn name_of(
    graph: &Graph,
    path: &AnnotatedPath,
    cut: usize,
    collection: usize,
    is_shown: bool,
) -> Result<(String, usize)> {
    if let Some(name) = graph.about.rules.place(path.names(cut)) {
        return Ok((name.into(), cut));
    }
    Ok(match (path.roles[cut], path.frame_of(graph, cut)) {
        _ if cut > collection => {
            let kind = graph.about.rules.callback(path.names(cut)).unwrap_or("listener");
            (callback_of(graph, kind, path.hops[cut].node, is_shown)?, collection)
        }
        // What leads to it is private too, and would make a name that the program cannot write.
        _ if graph.about.rules.clearable.iter().any(|it| it.matches(path.names(cut))) => {
            (path.names(cut)[..2].join("."), cut)
        }
        (Role::Named, _) => {
            let (name, named_from) = path.expression(graph, collection, is_shown)?;
            (static_key(graph, &path.hops[cut..=collection])?.unwrap_or(name), named_from)
        }
        (_, Some(frame)) => (local_of(graph, frame, is_shown)?, cut),
        _ => (static_key(graph, &path.hops[cut..=collection])?.unwrap_or_default(), cut),
    })
}

/// Empty if no one object holds a good part of the cluster.
pub fn holders(
    graph: &Graph,
    (tree, abridger): (&PathTree, &mut Abridger),
    cluster: &ClusterStats,
    chains: &[ReferrerChain],
) -> Result<Vec<Holder>> {
    if let Some(holder) = running_threads(graph, tree, cluster)? {
        return Ok(vec![holder]);
    }
    // Any path to the runtime's own objects leads through its insides.
    let subject = &graph.classes[cluster.subject.0 as usize].name;
    if cluster.is_shared && graph.about.rules.is_runtime_owned([subject, "", ""]) {
        return Ok(Vec::new());
    }
    let path_by = |chain: &ReferrerChain| {
        let mut path = abridger.path(chain.nodes[0]);
        path.extend(chain.nodes[1..].iter().map(|&node| (node, 0)));
        // A way in from an object that the sample itself keeps is no other way.
        let sample = cluster.samples[chain.sample].0;
        path.truncate(path.iter().position(|stop| stop.0 == sample).map_or(0, |at| at + 1));
        path
    };
    let paths: Vec<Vec<Stop>> = chains.iter().map(path_by).collect();
    if let Some(found) = queued(graph, tree, cluster, &paths)? {
        return Ok(found);
    }

    // The samples behind each step. One that shares a step with few others is past the collection.
    let mut masks = FxHashMap::<_, u32>::default();
    let step = |path: &[Stop], at: usize| (at.checked_sub(1).map(|at| path[at].0), path[at].0);
    for (path, chain) in paths.iter().zip(chains) {
        (0..path.len())
            .for_each(|at| *masks.entry(step(path, at)).or_default() |= 1 << chain.sample);
    }
    let quorum = (cluster.samples.len() as u32 / 4).max(2).min(cluster.samples.len() as u32);
    let hub_of =
        |path: &[Stop]| (0..path.len()).rfind(|&at| masks[&step(path, at)].count_ones() >= quorum);
    let examples = chains.iter().map(|chain| cluster.samples[chain.sample].1);
    let way = |(path, example)| Some((path, hub_of(path)?, example));
    let mut ways: Vec<_> = paths.iter().map(Vec::as_slice).zip(examples).filter_map(way).collect();
    let above: FxHashSet<_> =
        ways.iter().flat_map(|&(path, hub, _)| &path[..hub]).map(|stop| stop.0).collect();
    // One that leads to another counts only if it has the objects as entries of its own too.
    let mut entries = FxHashMap::<Node, u32>::default();
    for (path, chain) in paths.iter().zip(chains).filter(|(path, _)| path.len() > 1) {
        *entries.entry(path[path.len() - 2].0).or_default() |= 1 << chain.sample;
    }
    let has_most = |node: &Node| {
        let own = entries.get(node).map_or(0, |mask| mask.count_ones());
        own >= quorum.max(2) && own as usize * 10 >= cluster.samples.len() * 7
    };
    ways.retain(|&(path, hub, _)| !above.contains(&path[hub].0) || has_most(&path[hub].0));
    ways.sort_by_key(|&(path, hub, example)| (path[hub].0, example.is_none(), hub, path.len()));
    ways.dedup_by_key(|&mut (path, hub, _)| path[hub].0);

    let mut found: Vec<Holder> = Vec::new();
    for (path, hub, example) in ways.into_iter().take(MAX_HOLDERS) {
        let member = path[path.len() - 1].0;
        let inside = example.map(|example| abridger.path(example)).unwrap_or_default();
        let inside = inside.into_iter().skip_while(|stop| stop.0 != member).skip(1);
        let stops: Vec<_> = path.iter().copied().chain(inside).collect();
        let whole = AnnotatedPath::new(graph, tree.along(graph, &stops)?);
        // Containers that merely nest, as in a syntax tree, are no list. A cut deep in them would free little.
        let main = path[..hub].iter().position(|stop| Some(stop.0) == cluster.main_link);
        let hub = main.filter(|_| list_start(graph, &whole, hub).is_none()).unwrap_or(hub);
        let Some(mut holder) = Holder::new(graph, whole, hub, masks[&step(path, hub)])? else {
            continue;
        };
        if let Some(stops) = holder.way_to_callback(graph, &stops)?.filter(|it| it.len() > hub) {
            let path = AnnotatedPath::new(graph, tree.along(graph, &stops)?);
            holder = Holder::new(graph, path, hub, holder.samples)?.unwrap_or(holder);
        }
        if holder.is_list {
            // It also holds what hangs from the links before the hub.
            holder.samples = masks[&step(path, holder.collection)];
        }
        if holder.is_runtime_owned(graph) {
            return Ok(Vec::new());
        }
        // Paths also part at any object that leads to much else, which makes it no collection.
        let path = &holder.path;
        let is_collection = path.parts[hub] || path.roles.get(hub + 1) == Some(&Role::Entry);
        if cluster.is_shared && !is_collection && !holder.is_list {
            continue;
        }
        match found.iter_mut().find(|other| other.is_like(&holder)) {
            Some(same) => same.samples |= holder.samples,
            None => found.push(holder),
        }
    }
    // Each end of a list is the nearer for half of it, yet holds all.
    let most = found.iter().map(|holder| holder.samples.count_ones()).max().unwrap_or(0);
    found.retain(|holder| holder.is_list || holder.samples.count_ones() * 10 >= most * 7);
    let held = found.iter().fold(0, |all, holder| all | holder.samples).count_ones();
    Ok(if held as usize * 3 >= cluster.samples.len() * 2 { found } else { Vec::new() })
}

/// The step that leads to the first link, if the object at `hub` is part of a list or tree.
fn list_start(graph: &Graph, path: &AnnotatedPath, hub: usize) -> Option<usize> {
    let key = |at: usize| {
        let (hop, [from, _, to]) = (path.hops[at], path.names(at));
        let is_branch = from == to && !graph.class(hop.node).catch_all;
        let is_named = matches!(hop.label, Label::Name(_)) && path.roles[at] != Role::Entry;
        (from, Some(hop.label).filter(|_| is_named && !is_branch), to)
    };
    // The step from the root is no link. Without it, a run's start is the step that leads to it.
    let keys: Vec<_> = (1..path.hops.len()).map(key).collect();
    let starts = (1..=MAX_LINK_LENGTH).filter_map(|length| {
        let mut runs =
            (hub.saturating_sub(length + 1)..=hub).map(|at| repeating(&keys, at, length));
        runs.find(|run| !run.is_empty()).filter(|run| run.len() >= 2 * length).map(|run| run.start)
    });
    starts.min()
}
