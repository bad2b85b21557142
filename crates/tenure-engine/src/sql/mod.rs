//! Read-only SQL, through SQLite's virtual tables.
//!
//! Nothing is copied into SQLite. A table numbers its rows and gives one cell at
//! a time, so a query pays only for the columns that it names. Each query has a connection of its
//! own, and what is worth keeping stays with the dump, in its `Lookups`.

mod database;
mod dump;
mod export;
mod faults;
mod listed;
mod lives;
mod reports;
mod rows;
pub mod schema;
mod statement;
mod table;
mod vtab;

pub(crate) use database::Database;
pub(crate) use dump::{Heap, Lookups};
pub(crate) use lives::Lives;
pub(crate) use reports::{classes_of_recording, sites, tables};
pub use rows::Rows;
pub use statement::{begins_statement, is_complete};
pub use table::Cell;
pub(crate) use table::{Table, boxed};
