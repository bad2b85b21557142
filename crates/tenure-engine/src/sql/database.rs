//! A connection that can read our tables, and do nothing else.
#![allow(unsafe_code)]

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::path::Path;
use std::rc::Rc;

use regex::Regex;
use rusqlite::config::DbConfig;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, Statement};

use super::schema::Schema;
use super::table::{Cell, Table};
use super::vtab::{Failure, LazyTable, Lent, MODULE};
use super::{faults, schema};
use crate::{Error, ErrorKind, Result};

/// SQLite's instructions between two checks for cancellation, which take well under a millisecond.
const STEPS_A_CHECK: i32 = 2000;
const MAX_VALUE_BYTES: i32 = 1 << 27;
const PURE: FunctionFlags = FunctionFlags::SQLITE_UTF8.union(FunctionFlags::SQLITE_DETERMINISTIC);

/// Its callbacks borrow for `'a`. They go when the connection closes, as this is dropped.
pub struct Database<'a> {
    connection: Connection,
    source: &'a Path,
    schemas: Vec<&'static Schema>,
    is_cancelled: &'a dyn Fn() -> bool,
    /// It is an `Rc`, so this cannot leave its thread either.
    failure: Failure,
    invariant: PhantomData<&'a mut &'a ()>,
}

/// With this, the compiler requires that what was lent is still there while the fields are dropped.
impl Drop for Database<'_> {
    fn drop(&mut self) {}
}

impl<'a> Database<'a> {
    pub fn new(source: &'a Path, is_cancelled: &'a dyn Fn() -> bool) -> Result<Self> {
        let connection = Connection::open_in_memory().map_err(Error::on("query", source))?;
        let (schemas, failure, invariant) = Default::default();
        let database = Self { connection, source, schemas, is_cancelled, failure, invariant };
        database.checked(database.configure())?;
        Ok(database)
    }

    fn configure(&self) -> rusqlite::Result<()> {
        let (connection, is_cancelled) = (&self.connection, self.is_cancelled);
        // Or a misspelt column in double quotes would be taken for a string.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
        // A sort goes to a temporary file past this many kilobytes.
        connection.execute_batch("PRAGMA cache_size = -8000")?;
        connection.create_collation("by_value", by_value)?;
        connection.create_scalar_function("regexp", 2, PURE, |call| {
            let pattern = call.get_or_create_aux(0, |pattern| {
                Regex::new(pattern.as_str().map_err(|_| "REGEXP takes a pattern in quotes")?)
                    .map_err(|error| {
                        error.to_string().split_whitespace().collect::<Vec<_>>().join(" ")
                    })
            })?;
            Ok(call.get_raw(1).as_str().ok().map(|text| pattern.is_match(text)))
        })?;
        // SAFETY: the connection owns it, and `self` owns the connection.
        let check = unsafe { Lent::function(Rc::new(move |_| Ok(Cell::Boolean(is_cancelled())))) };
        let check = move || matches!(check.call(&[]), Ok(Cell::Boolean(true)));
        connection.progress_handler(STEPS_A_CHECK, Some(check))
    }

    pub fn add_table(
        &mut self,
        schema: &'static Schema,
        open: impl Fn() -> Result<Box<dyn Table + 'a>> + 'a,
    ) -> Result<()> {
        let open = Box::new(open);
        let table =
            LazyTable { schema, open, opened: Default::default(), failure: self.failure.clone() };
        // SAFETY: the connection owns it, and `self` owns the connection.
        let table = unsafe { Lent::table(Rc::new(table)) };
        self.schemas.push(schema);
        self.checked(self.connection.create_module(schema.name, &MODULE, Some(table)))?;
        let creation = format!("CREATE VIRTUAL TABLE {0} USING {0}", schema.name);
        self.checked(self.connection.execute_batch(&creation))
    }

    /// Adds all of [`schema::FUNCTIONS`]. `call` gets the name of one, and its arguments.
    pub fn add_functions(
        &self,
        call: impl Fn(&str, &[Cell]) -> Result<Cell<'static>> + Copy + 'a,
    ) -> Result<()> {
        for &(name, parameters) in schema::FUNCTIONS {
            let (failure, is_cancelled) = (self.failure.clone(), self.is_cancelled);
            // One call can take as long as thousands of instructions.
            let function = Rc::new(move |arguments: &[Cell]| match is_cancelled() {
                true => Err(rusqlite::Error::InvalidQuery),
                false => failure.keep(call(name, arguments)),
            });
            // SAFETY: the connection owns it, and `self` owns the connection.
            let function = unsafe { Lent::function(function) };
            let callback = move |call: &Context| {
                let argument =
                    |at| if at < call.len() { call.get_raw(at).into() } else { Cell::Null };
                function.call(&[argument(0), argument(1)])
            };
            let arity = parameters.len() as i32;
            self.checked(self.connection.create_scalar_function(name, arity, PURE, callback))?;
        }
        Ok(())
    }

    /// One statement that only reads. This loads nothing. No table can be added afterwards.
    pub(super) fn prepare(&self, sql: &str) -> Result<Statement<'_>> {
        let refuse = |why: &str| ErrorKind::BadRequest.on("query", self.source, why);
        self.checked(self.connection.authorizer(Some(authorise)))?;
        let prepared = self.connection.prepare(sql);
        let mut statement =
            prepared.map_err(|error| refuse(&faults::explain(&error, sql, &self.schemas)))?;
        // The authoriser is not asked about `VACUUM INTO`.
        if !statement.readonly() {
            return Err(refuse(faults::READ_ONLY));
        } else if statement.column_count() == 0 {
            return Err(refuse("there is no SELECT to run"));
        }
        // To SQLite `@123` is a parameter, and to V8's and Dart's users an id.
        for at in 1..=statement.parameter_count() {
            let name = statement.parameter_name(at).unwrap_or("?");
            let id = name.strip_prefix('@').and_then(|digits| digits.parse::<i64>().ok());
            let id = id.ok_or_else(|| refuse(&faults::parameter(name, sql)))?;
            self.checked(statement.raw_bind_parameter(at, id))?;
        }
        Ok(statement)
    }

    pub fn check(&self, sql: &str) -> Result<()> {
        self.prepare(sql).map(drop)
    }

    /// The outcome of a call to SQLite, with the error that lies behind any of its own.
    pub(super) fn checked<T>(&self, outcome: rusqlite::Result<T>) -> Result<T> {
        outcome.map_err(|error| match self.failure.0.take() {
            Some(error) => error,
            None if (self.is_cancelled)() => self.refusal("it was interrupted"),
            None => self.refusal(&error.to_string()),
        })
    }

    pub fn refusal(&self, why: &str) -> Error {
        ErrorKind::BadRequest.on("query", self.source, why)
    }
}

/// Whatever is not listed is refused, so a later SQLite brings nothing new with it.
fn authorise(context: AuthContext) -> Authorization {
    let is_allowed = match context.action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Recursive => true,
        AuthAction::Function { function_name } => {
            !matches!(function_name, "load_extension" | "fts3_tokenizer")
        }
        AuthAction::Pragma { pragma_name, .. } => pragma_name.eq_ignore_ascii_case("table_info"),
        _ => false,
    };
    if is_allowed { Authorization::Allow } else { Authorization::Deny }
}

/// Numbers come first, as SQLite has them among other values. Only the same text is equal.
fn by_value(a: &str, b: &str) -> Ordering {
    let number = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
    let by_number = match (number(a), number(b)) {
        // Large integers may round to the same.
        (Some(x), Some(y)) => x.total_cmp(&y).then(a.parse::<i64>().ok().cmp(&b.parse().ok())),
        (x, y) => x.is_none().cmp(&y.is_none()),
    };
    by_number.then(a.cmp(b))
}
