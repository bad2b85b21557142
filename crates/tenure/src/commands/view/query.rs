//! The parameters of the routes.

use std::ops::Range;

use regex::Regex;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use tenure_report::dump::explore::Ranking;
use tenure_report::{Page, Selection};

use super::refusal::{Answer, Refusal};

/// A browser has no use for more in one answer.
const MAX_ROWS: usize = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Query {
    pub source: usize,
    pub old: Option<usize>,
    pub id: Option<String>,
    pub class: Option<String>,
    pub born: Option<String>,
    pub filter: Option<String>,
    pub sort: Option<String>,
    pub reverse: bool,
    pub offset: usize,
    pub limit: Option<usize>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl Query {
    pub fn parse(text: &str) -> Answer<Self> {
        serde_urlencoded::from_str(text).map_err(Refusal::bad_request)
    }

    /// `rows` applies if no limit was given.
    pub fn page(&self, rows: usize) -> Answer<Page> {
        match self.limit.unwrap_or(rows) {
            limit @ 1..=MAX_ROWS => Ok(Page { offset: self.offset, limit }),
            _ => Err(Refusal::bad_request(format!("`limit` must be from 1 to {MAX_ROWS}"))),
        }
    }

    pub fn selection(&self, rows: usize) -> Answer<Selection> {
        let filter = self.filter.as_deref().map(Regex::new).transpose();
        let filter = filter.map_err(Refusal::bad_request)?;
        Ok(Selection { limit: Some(self.page(rows)?.limit), filter })
    }

    pub fn sort<T: Default + DeserializeOwned>(&self) -> Answer<T> {
        let parse = |word: &str| T::deserialize(word.into_deserializer());
        let sort: Result<_, value::Error> = self.sort.as_deref().map(parse).transpose();
        Ok(sort.map_err(Refusal::bad_request)?.unwrap_or_default())
    }

    pub fn ranking(&self) -> Answer<Ranking> {
        Ok(Ranking { by: self.sort()?, reversed: self.reverse })
    }

    pub fn born_ms(&self) -> Answer<Option<Range<u64>>> {
        let Some(text) = &self.born else { return Ok(None) };
        let ends = text.split_once('-');
        match ends.and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?)) {
            Some(range) if !Range::is_empty(&range) => Ok(Some(range)),
            _ => Err(Refusal::bad_request("`born` must be a range of milliseconds, as in 200-450")),
        }
    }
}

pub fn required<T>(value: Option<T>, name: &str) -> Answer<T> {
    value.ok_or_else(|| Refusal::bad_request(format!("this route needs `{name}`")))
}
