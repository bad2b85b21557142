//! The class table, added up by package or by class loader.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tenure_heap::{Bits, Class, Graph, LoadedClass, Node, Result, TreeRow, Value};

use super::{Dominators, Explorer};
use crate::dump::Id;
use crate::dump::histogram::{ClassRow, Histogram};
use crate::{Ranking, Selection};

const MAX_NAME_LENGTH: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ts_rs::TS)]
#[serde(rename_all = "lowercase")]
pub enum Grouping {
    Package,
    Loader,
}

/// A group's name, and what tells it from its namesakes.
type Key = (String, Option<String>);

impl Explorer<'_> {
    /// `None` if the runtime has no loaders to group by.
    pub fn groups(
        self,
        by: Grouping,
        selection: &Selection,
        ranking: Ranking,
    ) -> Result<Option<Histogram>> {
        let graph = self.graph;
        let loaded = graph.details.loaded_classes(graph)?;
        let keys = match by {
            Grouping::Loader if loaded.is_empty() => return Ok(None),
            Grouping::Loader => loader_keys(graph, &loaded)?,
            Grouping::Package => {
                let packages = graph
                    .classes
                    .iter()
                    .map(|class| graph.details.package(&graph.shown_class(class)));
                packages.map(|package| (package.name, package.folder)).collect()
            }
        };
        let mut places: BTreeMap<_, _> = keys.iter().map(|key| (key, 0)).collect();
        places.values_mut().zip(0..).for_each(|(place, at)| *place = at);
        let group_of: Vec<usize> = keys.iter().map(|key| places[key]).collect();
        let row = |(name, origin): &Key| ClassRow {
            retained: Some(0),
            classes: Some(0),
            ..ClassRow::new(
                &Class { origin: origin.clone(), ..Class::named(name) },
                Default::default(),
            )
        };
        let mut rows: Vec<_> = places.into_keys().map(row).collect();

        // What a class's statics hold is that class's doing, and what a loader holds is its own.
        let mut adopted = FxHashMap::default();
        for &LoadedClass { class, node, loader } in &loaded {
            adopted.insert(node, group_of[class]);
            adopted
                .extend(loader.filter(|_| by == Grouping::Loader).map(|it| (it, group_of[class])));
        }
        self.dominators()?.add_up(&group_of, &adopted, &mut rows)?;
        let mut count_class = |class: usize| *rows[group_of[class]].classes.get_or_insert(0) += 1;
        match loaded.is_empty() {
            true => (0..graph.classes.len()).for_each(count_class),
            false => loaded.iter().for_each(|one| count_class(one.class)),
        }
        rows.retain(|row| row.retained > Some(0));
        let whole =
            self.classes(&Selection { limit: Some(0), filter: None }, Ranking::default())?;
        Ok(Some(
            Histogram { by: Some(by), classes: ClassRow::marked(rows), ..whole }
                .page(selection, ranking),
        ))
    }
}

impl Dominators<'_> {
    /// An adopted node's own size stays with its class's group, and what it retains goes to another.
    fn add_up(
        self,
        group_of: &[usize],
        adopted: &FxHashMap<Node, usize>,
        rows: &mut [ClassRow],
    ) -> Result<()> {
        let Self { explorer, graph, tree } = self;
        let is_adopted = Bits::of(explorer.workspace, graph.node_count(), adopted.keys().copied())?;
        let mut counted_until = vec![0; rows.len()];
        for (at, row) in tree.descendants(TreeRow::ROOT).enumerate() {
            let (node, own) = (tree.node(row), group_of[self.class_at(row)]);
            let bytes = graph.sizes.get(node);
            if bytes == 0 || !self.is_chosen(row) {
                continue;
            }
            (rows[own].count, rows[own].bytes) = (rows[own].count + 1, rows[own].bytes + bytes);
            let holder = if is_adopted.contains(node.index()) { adopted[&node] } else { own };
            if holder != own && at >= counted_until[own] {
                *rows[own].retained.get_or_insert(0) += bytes;
            }
            if at >= counted_until[holder] {
                *rows[holder].retained.get_or_insert(0) += tree.retained(row);
                counted_until[holder] = at + 1 + tree.descendants(row).len();
            }
        }
        Ok(())
    }
}

/// For each class: its loader's class and name, and that loader as the class table spells it.
fn loader_keys(graph: &Graph, loaded: &[LoadedClass]) -> Result<Vec<Key>> {
    let mut keys = vec![("(bootstrap)".to_owned(), None); graph.classes.len()];
    let (mut reader, mut known) = (graph.details.objects(graph), FxHashMap::<_, Key>::default());
    for (class, loader) in loaded.iter().filter_map(|one| Some((one.class, one.loader?))) {
        if let Entry::Vacant(place) = known.entry(loader) {
            // The name is one of the program's strings.
            let is_shown = |name: &Value| *name != Value::Null && graph.vocabulary.is_none();
            let name = reader.field(loader, "name")?.filter(is_shown);
            let name = name.map(|name| name.spell(graph, MAX_NAME_LENGTH)).transpose()?.flatten();
            let name = name.map(|name| format!(" {name}")).unwrap_or_default();
            let id = Id::of(graph, &[loader])?[0];
            place.insert((graph.class(loader).name.clone() + &name, Some(format!("loader {id}"))));
        }
        keys[class] = known[&loader].clone();
    }
    Ok(keys)
}
