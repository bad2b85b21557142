//! SQLite's side of a [`Table`]: the planner's questions, and cursors.
#![allow(unsafe_code)]

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::ffi::{CStr, CString, c_int};
use std::rc::Rc;

use itertools::Itertools;
use rusqlite::types::{ToSql, ToSqlOutput, ValueRef};
use rusqlite::vtab::IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ;
use rusqlite::vtab::{self, CreateVTab, IndexInfo, Module, VTab, VTabCursor, VTabKind};

use super::schema::{Schema, Type};
use super::table::{Cell, Key, RowNumbers, Table};
use crate::{Error, Result};

pub const MODULE: Module<'static, Virtual> = Module::read_only_module();

/// What a connection's callbacks borrow. `rusqlite` wants them to live for ever, on any thread.
pub struct Lent<T: ?Sized>(Rc<T>);

// SAFETY: only a `Database` makes one. That stays on its thread, where alone SQLite calls back.
unsafe impl<T: ?Sized> Send for Lent<T> {}
// SAFETY: as above.
unsafe impl<T: ?Sized> Sync for Lent<T> {}

pub type Function<'a> = dyn Fn(&[Cell]) -> rusqlite::Result<Cell<'static>> + 'a;

impl Lent<Function<'static>> {
    /// # Safety
    /// The result and its copies must stay on this thread, and be dropped within `'a`.
    pub unsafe fn function<'a>(function: Rc<Function<'a>>) -> Self {
        // SAFETY: only the lifetime changes, which the caller answers for.
        Self(unsafe { std::mem::transmute::<Rc<Function<'a>>, Rc<Function<'static>>>(function) })
    }

    pub fn call(&self, arguments: &[Cell]) -> rusqlite::Result<Cell<'static>> {
        (self.0)(arguments)
    }
}

impl Lent<LazyTable<'static>> {
    /// # Safety
    /// As for [`Lent::function`].
    pub unsafe fn table<'a>(table: Rc<LazyTable<'a>>) -> Self {
        // SAFETY: only the lifetime changes, which the caller answers for.
        Self(unsafe { std::mem::transmute::<Rc<LazyTable<'a>>, Rc<LazyTable<'static>>>(table) })
    }
}

/// SQLite passes on only a message, so the error itself waits here.
#[derive(Clone, Default)]
pub struct Failure(pub Rc<RefCell<Option<Error>>>);

impl Failure {
    pub fn keep<T>(&self, outcome: Result<T>) -> rusqlite::Result<T> {
        outcome.map_err(|error| {
            self.0.replace(Some(error));
            rusqlite::Error::ModuleError("failed".into())
        })
    }
}

/// It is opened when a row is first wanted, so that a mistake in the SQL costs no loading.
pub struct LazyTable<'a> {
    pub schema: &'static Schema,
    pub open: Box<dyn Fn() -> Result<Box<dyn Table + 'a>> + 'a>,
    pub opened: OnceCell<Result<Box<dyn Table + 'a>>>,
    pub failure: Failure,
}

impl LazyTable<'_> {
    fn table(&self) -> Result<&dyn Table> {
        self.opened
            .get_or_init(&self.open)
            .as_ref()
            .map(|table| &**table as _)
            .map_err(Error::clone)
    }
}

#[repr(C)]
pub struct Virtual {
    base: vtab::sqlite3_vtab,
    lazy: Rc<LazyTable<'static>>,
}

// SAFETY: it is `repr(C)`, and begins with SQLite's own structure.
unsafe impl<'v> VTab<'v> for Virtual {
    type Aux = Lent<LazyTable<'static>>;
    type Cursor = Cursor<'v>;

    fn connect(
        _: &mut vtab::VTabConnection,
        lent: Option<&Self::Aux>,
        _: &[u8],
        _: &[u8],
        _: &[u8],
        _: &[&[u8]],
    ) -> rusqlite::Result<(Cow<'static, CStr>, Self)> {
        let lazy = Rc::clone(&lent.ok_or(rusqlite::Error::InvalidQuery)?.0);
        let columns = lazy.schema.columns.iter();
        let columns =
            columns.map(|(name, kind)| format!("\"{name}\" {}", kind.declared())).join(",");
        let declaration = CString::new(format!("CREATE TABLE x({columns})"))?;
        Ok((declaration.into(), Self { base: Default::default(), lazy }))
    }

    /// The plan's number is that of the column to search by, from 1, or 0 for a scan.
    fn best_index(&self, info: &mut IndexInfo) -> rusqlite::Result<bool> {
        let schema = self.lazy.schema;
        let (mut rows, mut best) = (schema.rows, None);
        for (at, constraint) in info.constraints().enumerate() {
            let Some(&(name, kind)) = schema.columns.get(constraint.column() as usize) else {
                continue;
            };
            let Some(&(_, sharing)) = schema.keys.iter().find(|key| key.0 == name) else {
                continue;
            };
            if !constraint.is_usable() || constraint.operator() != SQLITE_INDEX_CONSTRAINT_EQ {
                continue;
            }
            if let (Type::Id, Some(ValueRef::Text([b'@', ..] | [b'0', b'x', ..]))) =
                (kind, info.rhs_value(at)?)
            {
                let why = format!("`{name}` is a number, so write the id without quotes");
                return Err(rusqlite::Error::ModuleError(why));
            }
            if sharing < rows && info.collation(at)?.eq_ignore_ascii_case("BINARY") {
                (rows, best) = (sharing, Some((at, constraint.column())));
            }
        }
        if let Some((at, column)) = best {
            info.constraint_usage(at).set_argv_index(1);
            info.set_idx_num(column + 1);
        }
        info.set_estimated_rows(rows.into());
        info.set_estimated_cost(rows.into());
        Ok(true)
    }

    fn open(&'v mut self) -> rusqlite::Result<Cursor<'v>> {
        let rest = Box::new(std::iter::empty());
        Ok(Cursor { base: Default::default(), lazy: &self.lazy, row: None, rest })
    }
}

impl CreateVTab<'_> for Virtual {
    const KIND: VTabKind = VTabKind::Default;
}

#[repr(C)]
pub struct Cursor<'v> {
    base: vtab::sqlite3_vtab_cursor,
    lazy: &'v LazyTable<'static>,
    row: Option<u64>,
    rest: RowNumbers<'v>,
}

// SAFETY: it is `repr(C)`, and begins with SQLite's own structure.
unsafe impl VTabCursor for Cursor<'_> {
    fn filter(
        &mut self,
        plan: c_int,
        _: Option<&str>,
        keys: &vtab::Filters,
    ) -> rusqlite::Result<()> {
        let lazy = self.lazy;
        let column = usize::try_from(plan - 1).ok().map(|column| lazy.schema.columns[column]);
        let rows = lazy.table().and_then(|table| match column.zip(keys.iter().next()) {
            // How SQLite compares text with a number depends on where each came from.
            None | Some(((_, Type::Text), ValueRef::Integer(_) | ValueRef::Real(_))) => table.all(),
            Some(((name, kind), value)) => match key(kind, value) {
                Some(key) => table.find(name, &key),
                None => Ok(Box::new(std::iter::empty()) as _),
            },
        });
        self.rest = lazy.failure.keep(rows)?;
        self.next()
    }

    fn next(&mut self) -> rusqlite::Result<()> {
        self.row = self.rest.next();
        let failure = self.row.is_none().then(|| self.lazy.table().ok()?.take_failure());
        self.lazy.failure.keep(failure.flatten().map_or(Ok(()), Err))
    }

    fn eof(&self) -> bool {
        self.row.is_none()
    }

    fn column(&self, result: &mut vtab::Context, column: c_int) -> rusqlite::Result<()> {
        let Some(row) = self.row else { return Ok(()) };
        let cell = self.lazy.table().and_then(|table| table.cell(row, column as usize));
        result.set_result(&self.lazy.failure.keep(cell)?)
    }

    fn rowid(&self) -> rusqlite::Result<i64> {
        Ok(self.row.unwrap_or(0) as i64)
    }
}

/// What a column of this type would have to hold to equal `value`, if anything would.
fn key(kind: Type, value: ValueRef) -> Option<Key> {
    match (kind, Cell::from(value)) {
        (Type::Text, Cell::Text(text)) => Some(Key::Text(text.into())),
        (_, Cell::Text(text)) => {
            let real = || text.trim().parse().ok().map(|real: f64| real as i64);
            text.trim().parse().ok().or_else(real).map(Key::Integer)
        }
        (_, Cell::Integer(number)) => Some(Key::Integer(number)),
        (_, Cell::Real(real)) => Some(Key::Integer(real as i64)),
        (_, Cell::Null | Cell::Boolean(_)) => None,
    }
}

impl<'a> From<ValueRef<'a>> for Cell<'a> {
    fn from(value: ValueRef<'a>) -> Self {
        match value {
            ValueRef::Null => Self::Null,
            ValueRef::Integer(number) => Self::Integer(number),
            ValueRef::Real(real) => Self::Real(real),
            ValueRef::Text(text) => Self::Text(String::from_utf8_lossy(text)),
            ValueRef::Blob(bytes) => format!("x'{:02x}'", bytes.iter().format("")).into(),
        }
    }
}

impl ToSql for Cell<'_> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(ToSqlOutput::Borrowed(match *self {
            Self::Null => ValueRef::Null,
            Self::Boolean(value) => ValueRef::Integer(value.into()),
            Self::Integer(number) => ValueRef::Integer(number),
            Self::Real(real) => ValueRef::Real(real),
            Self::Text(ref text) => ValueRef::Text(text.as_bytes()),
        }))
    }
}
