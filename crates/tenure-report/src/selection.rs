//! `--limit` and `--filter`, which every report shares.

use regex::Regex;

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The most rows in a list, or `None` for all.
    pub limit: Option<usize>,
    pub filter: Option<Regex>,
}

impl Selection {
    /// Whether a row with these names passes the filter.
    pub fn admits<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> bool {
        self.filter.as_ref().is_none_or(|filter| names.into_iter().any(|n| filter.is_match(n)))
    }

    pub(crate) fn admits_class(&self, class: &tenure_recording::Class) -> bool {
        self.admits_named(&class.name, class.library.as_deref())
    }

    pub(crate) fn admits_named(&self, name: &str, library: Option<&str>) -> bool {
        self.admits([name].into_iter().chain(library))
    }

    /// Cuts sorted rows to the limit, and returns how many went.
    pub fn cut<T>(&self, rows: &mut Vec<T>) -> usize {
        let omitted = self.limit.map_or(0, |limit| rows.len().saturating_sub(limit));
        rows.truncate(rows.len() - omitted);
        omitted
    }
}
