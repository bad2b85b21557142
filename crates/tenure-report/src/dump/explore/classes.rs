//! A page of the class table.

use tenure_heap::{Census, TreeRow};

use super::{Column, Explorer, Ranking};
use crate::dump::histogram::Histogram;
use crate::{Page, Selection};

impl<'a> Explorer<'a> {
    /// `omitted` counts the rows on other pages.
    pub fn classes(self, filter: &Selection, ranking: Ranking, page: Page) -> Histogram {
        let chosen = self.chosen.map(|_| self.chosen_classes());
        let all = chosen.as_ref().unwrap_or_else(|| self.all_classes());
        let rows = all.classes.iter().enumerate();
        let keys = rows
            .filter(|(_, row)| filter.admits_named(&row.name, row.library.as_deref()))
            .map(|(at, row)| {
                let key = match ranking.by {
                    Column::Name => at as u64,
                    Column::Count => !row.count,
                    Column::Bytes => !row.bytes,
                    Column::Retained => !row.retained.unwrap_or(0),
                };
                (if ranking.reversed { !key } else { key }, at)
            });
        let (keys, count) = page.pick(keys);
        Histogram {
            dump: all.dump.clone(),
            omitted: count - keys.len(),
            classes: keys.into_iter().map(|(_, at)| all.classes[at].clone()).collect(),
            ..*all
        }
    }

    pub(super) fn all_classes(self) -> &'a Histogram {
        if let Some(classes) = self.index.classes.get() {
            return classes;
        }
        // Not within `get_or_init`, since this waits for other threads.
        let all = Histogram::of_retention(self.graph, &self.index.retention, &Selection::default());
        self.index.classes.get_or_init(|| all)
    }

    fn chosen_classes(self) -> Histogram {
        let tree = &self.index.retention.tree;
        let mut census = Census::of(self.graph, self.graph.nodes().filter(|&n| self.is_chosen(n)));
        census.about.unattributed_bytes = 0;
        let mut retained = vec![0; census.classes.len()];
        let mut counted_until = vec![0; census.classes.len()];
        for (row, place) in tree.descendants(TreeRow::ROOT).enumerate() {
            let class = self.class_at(place);
            if row >= counted_until[class] && self.is_chosen(tree.node(place)) {
                retained[class] += tree.retained(place);
                counted_until[class] = row + 1 + tree.descendants(place).len();
            }
        }
        Histogram::unranked(&census, Some(&retained), &Selection::default())
    }
}
