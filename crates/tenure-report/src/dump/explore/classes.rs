//! The class table, with retained sizes.

use tenure_heap::{Census, Result, TreeRow};

use super::{Dominators, Explorer};
use crate::dump::histogram::Histogram;
use crate::{Ranking, Selection};

impl<'a> Explorer<'a> {
    pub fn classes(self, selection: &Selection, ranking: Ranking) -> Result<Histogram> {
        Ok(match self.chosen {
            Some(_) => self.dominators()?.chosen_classes().page(selection, ranking),
            None => self.all_classes()?.page(selection, ranking),
        })
    }

    pub(super) fn all_classes(self) -> Result<&'a Histogram> {
        self.index
            .classes
            .get_or_try_init(|| Ok(Histogram::retained(self.graph, self.retention()?)))
    }
}

impl Dominators<'_> {
    fn chosen_classes(self) -> Histogram {
        let Self { explorer, graph, tree } = self;
        let mut census =
            Census::shown(graph, graph.nodes().filter(|&node| explorer.is_chosen(node)));
        census.about.unattributed_bytes = 0;
        let mut retained = vec![0; census.classes.len()];
        let mut counted_until = vec![0; census.classes.len()];
        for (at, row) in tree.descendants(TreeRow::ROOT).enumerate() {
            let class = self.class_at(row);
            if at >= counted_until[class] && self.is_chosen(row) {
                retained[class] += tree.retained(row);
                counted_until[class] = at + 1 + tree.descendants(row).len();
            }
        }
        Histogram::new(&census, Some(&retained))
    }
}
