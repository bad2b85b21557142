//! A route and its parameters, as the engine's request.

use std::collections::BTreeMap;
use std::iter::once;

use regex::Regex;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::{self, MapAccessDeserializer, MapDeserializer};
use tenure_engine::{Catalog, Filters, Kind, Question, Request, Sort, parse_born};

use super::error::{ApiError, ApiResult};

/// A browser has no use for more in one answer.
const MAX_ROWS: usize = 10_000;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Query {
    pub source: usize,
    old: Option<usize>,
    id: Option<String>,
    class: Option<String>,
    born: Option<String>,
    warm_up: Option<String>,
    filter: Option<String>,
    sort: Option<Sort>,
    reverse: bool,
    offset: usize,
    limit: Option<usize>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The parameters that are the route's own.
    #[serde(flatten)]
    pub own: BTreeMap<String, String>,
}

impl Query {
    pub fn parse(text: &str) -> ApiResult<Self> {
        serde_urlencoded::from_str(text).map_err(ApiError::bad_request)
    }

    pub fn request(self, route: &str, catalog: &Catalog) -> ApiResult<Request> {
        let Self { source, id, class, sort, reverse, offset, .. } = self;
        question(route, "").map_err(|_| ApiError::no_route())?;
        let own = serde_urlencoded::to_string(self.own).map_err(ApiError::bad_request)?;
        let question = question(route, &own).map_err(ApiError::bad_request)?;
        if self.limit.is_some_and(|limit| !(1..=MAX_ROWS).contains(&limit)) {
            return Err(ApiError::bad_request(format!("`limit` must be from 1 to {MAX_ROWS}")));
        }
        let filters = Filters {
            limit: Some(self.limit.unwrap_or(rows(&question, catalog.entry(source)?.kind))),
            pattern: parsed(self.filter, Regex::new)?,
            born: parsed(self.born, parse_born)?,
            warm_up: parsed(self.warm_up, humantime::parse_duration)?,
            old: self.old.map(|old| catalog.entry(old)).transpose()?.map(|old| old.path.clone()),
            ..Filters { id, class, sort, reverse, offset, ..Filters::default() }
        };
        Ok(catalog.request(question, source, filters)?)
    }
}

/// How many rows the page shows, or 0 for all.
fn rows(question: &Question, source: Kind) -> usize {
    match question {
        Question::Histogram { .. } if source == Kind::Dump => 50,
        // The page sorts and searches these itself. In a flame graph most are narrower than a pixel.
        Question::Histogram { .. } | Question::Allocs { .. } => 5000,
        Question::Lifetimes { .. } | Question::Cycles {} | Question::Diff { .. } => 5000,
        Question::Timeline { .. } | Question::Simulate(_) => 0,
        Question::Report {} => 8,
        Question::Path {} => 3,
        _ => 50,
    }
}

fn parsed<T, E: ToString>(
    text: Option<String>,
    parse: fn(&str) -> Result<T, E>,
) -> ApiResult<Option<T>> {
    text.as_deref().map(parse).transpose().map_err(ApiError::bad_request)
}

/// The route names the variant, and the parameters fill it.
fn question(route: &str, parameters: &str) -> Result<Question, value::Error> {
    let variant = MapDeserializer::new(once((route, Parameters(parameters))));
    Question::deserialize(MapAccessDeserializer::new(variant))
}

struct Parameters<'a>(&'a str);

impl<'a> IntoDeserializer<'a> for Parameters<'a> {
    type Deserializer = serde_urlencoded::Deserializer<'a>;

    fn into_deserializer(self) -> Self::Deserializer {
        serde_urlencoded::Deserializer::new(form_urlencoded::parse(self.0.as_bytes()))
    }
}
