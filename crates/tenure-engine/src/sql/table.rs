//! What a table owes to SQLite.

use std::borrow::Cow;

use serde::Serialize;

use crate::Result;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell<'a> {
    Null,
    Boolean(bool),
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
}

/// What a column is to equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Integer(i64),
    Text(String),
}

pub type RowNumbers<'a> = Box<dyn Iterator<Item = u64> + 'a>;

/// A row's number is the table's own affair, but the same in every search.
pub trait Table {
    fn all(&self) -> Result<RowNumbers<'_>>;

    /// At least the rows that have `key` in this column, which is one of the schema's keys. SQLite
    /// checks each again.
    fn find(&self, column: &str, key: &Key) -> Result<RowNumbers<'_>>;

    fn cell(&self, row: u64, column: usize) -> Result<Cell<'_>>;

    /// Why the rows have just ended early, if they have.
    fn take_failure(&self) -> Option<crate::Error> {
        None
    }
}

pub fn boxed<'a>(table: impl Table + 'a) -> Box<dyn Table + 'a> {
    Box::new(table)
}

impl Cell<'_> {
    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Null => Cell::Null,
            Self::Boolean(value) => Cell::Boolean(value),
            Self::Integer(value) => Cell::Integer(value),
            Self::Real(value) => Cell::Real(value),
            Self::Text(text) => Cell::Text(text.into_owned().into()),
        }
    }
}

/// As in Parquet, an id with its top bit set is negative.
impl From<u64> for Cell<'_> {
    fn from(number: u64) -> Self {
        Self::Integer(number as i64)
    }
}

impl From<u32> for Cell<'_> {
    fn from(number: u32) -> Self {
        Self::Integer(number.into())
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
