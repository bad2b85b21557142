//! Which file a query is about, and the tables that this gives it.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use once_cell::unsync::OnceCell;
use tenure_heap::{IdStyle, Workspace};

use crate::source::file_name;
use crate::sql::{self, Cell, Database, Heap, Lives, Rows, Table, boxed, schema};
use crate::{Answer, Engine, ErrorKind, Filters, Kind, Question, Report, Request, Result, Wanted};

/// What has been read for a query. None of it is until a row is wanted.
struct Reads<'a> {
    engine: &'a Engine,
    file: &'a Path,
    notes: RefCell<Vec<String>>,
    is_partial: std::cell::Cell<bool>,
}

impl Engine {
    /// A recording answers, unless the SQL needs what only its dump has.
    pub(crate) fn query(
        &self,
        request: &Request,
        sql: Option<&str>,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Answer> {
        let Filters { born, old, .. } = &request.filters;
        if born.is_some() || old.is_some() {
            return Err(request.bad("a query takes neither `born` nor `old`"));
        }
        let (file, kind) = self.find(&request.source, Wanted::Either)?;
        let Some(sql) = sql else {
            let schemas = if kind == Kind::Dump { schema::OF_DUMP } else { schema::OF_RECORDING };
            let rows = Rows { file: file_name(&file), ..sql::tables(schemas) };
            return Ok(Answer::new(false, Report::Rows(rows)));
        };
        let reads = Reads::new(self, &file);
        if kind == Kind::Dump {
            return reads.ask_dump(sql, &request.filters, is_cancelled);
        }
        let database = reads.recording(is_cancelled)?;
        let Err(fault) = database.check(sql) else {
            return Ok(reads.answer(database.rows(sql, &request.filters)?));
        };
        let Err(other) = Reads::new(self, &file).check_on_dump(sql) else {
            let (dump, _) = self.find(&request.source, Wanted::Dump)?;
            return Reads::new(self, &dump).ask_dump(sql, &request.filters, is_cancelled);
        };
        Err(match other.cause == fault.cause {
            true => fault,
            false => database.refusal(&format!(
                "for a recording, {}. For its dump, {}",
                fault.cause, other.cause
            )),
        })
    }
}

impl<'a> Reads<'a> {
    fn new(engine: &'a Engine, file: &'a Path) -> Self {
        Self { engine, file, notes: RefCell::default(), is_partial: false.into() }
    }

    fn answer(&self, rows: Rows) -> Answer {
        let rows = Rows { file: file_name(self.file), notes: self.notes.take(), ..rows };
        Answer::new(self.is_partial.get(), Report::Rows(rows))
    }

    fn recording(&'a self, is_cancelled: &'a dyn Fn() -> bool) -> Result<Database<'a>> {
        let mut database = Database::new(self.file, is_cancelled)?;
        database.add_table(&schema::LIVES, || {
            let workspace = Workspace::new(self.engine.reader.reading.max_memory);
            let read = || Lives::read(self.engine.open(self.file)?, &workspace);
            let lives = self.engine.lives.get(self.file.into(), read)?;
            let notes = lives.notes.iter().map(|note| format!("In `objects`, {note}."));
            self.notes.borrow_mut().extend(notes);
            self.is_partial.set(self.is_partial.get() || lives.is_partial);
            Ok(boxed(lives))
        })?;
        database.add_table(&schema::CENSUSES, || {
            let question =
                Question::Histogram { retained: None, live: false, classic: false, by: None };
            match &self.report(question)?.report {
                Report::Histogram(histogram) => Ok(boxed(sql::classes_of_recording(histogram))),
                _ => Err(ErrorKind::Lacking.on("query", self.file, "a profile has no classes")),
            }
        })?;
        database.add_table(&schema::SITES, || self.sites())?;
        Ok(database)
    }

    fn dump<'h>(
        &'a self,
        heap: &'a dyn Fn() -> Result<&'a Heap<'h>>,
        is_cancelled: &'a dyn Fn() -> bool,
    ) -> Result<Database<'a>> {
        let mut database = Database::new(self.file, is_cancelled)?;
        for &schema in schema::OF_DUMP {
            database
                .add_table(schema, move || heap()?.table(schema).unwrap_or_else(|| self.sites()))?;
        }
        database.add_functions(|function, arguments| heap()?.call(function, arguments))?;
        Ok(database)
    }

    fn check_on_dump(&self, sql: &str) -> Result<()> {
        let heap = || Err(ErrorKind::Lacking.on("query", self.file, "no dump has been chosen"));
        self.dump(&heap, &|| false)?.check(sql)
    }

    fn ask_dump(
        &self,
        sql: &str,
        filters: &Filters,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Answer> {
        let dump = OnceCell::new();
        let view = OnceCell::new();
        let heap = || {
            let dump = dump.get_or_try_init(|| self.engine.load(self.file))?;
            Ok(view.get_or_init(|| Heap::new(dump)))
        };
        let mut rows = self.dump(&heap, is_cancelled)?.rows(sql, filters)?;
        if let Some((dump, heap)) = dump.get().zip(view.get()) {
            let about = &dump.graph.about;
            rows.hexadecimal_ids = about.id_style == IdStyle::Address;
            self.is_partial.set(self.is_partial.get() || about.damage.is_some());
            self.notes.borrow_mut().extend(heap.notes().into_iter().map(Into::into));
            mark_computed_ids(&mut rows, heap)?;
        }
        Ok(self.answer(rows))
    }

    fn sites(&self) -> Result<Box<dyn Table + 'a>> {
        let lacking = |why| ErrorKind::Lacking.on("query", self.file, why);
        match &self.report(Question::Allocs { as_tree: false, classic: false })?.report {
            Report::AllocSites(allocs) => {
                allocs.unavailable.map_or(Ok(boxed(sql::sites(allocs))), |why| Err(lacking(why)))
            }
            _ => Err(lacking("it has no sites")),
        }
    }

    fn report(&self, question: Question) -> Result<Arc<Answer>> {
        let all = Filters { limit: Some(0), ..Filters::default() };
        let answer = self.engine.answer(&Request::new(question, self.file.into(), all))?;
        self.is_partial.set(self.is_partial.get() || answer.partial);
        Ok(answer)
    }
}

/// SQLite knows the type only of a table's own column. One that is computed counts by its name, if
/// every number in it is an object's.
fn mark_computed_ids(rows: &mut Rows, heap: &Heap) -> Result<()> {
    for (at, name) in rows.columns.iter().enumerate() {
        let name = name.to_ascii_lowercase();
        let is_call =
            name.ends_with(')') && (name.starts_with("ref(") || name.starts_with("object("));
        let mut is_id = !rows.id_columns.contains(&at)
            && (is_call || ["id", "min(id)", "max(id)"].contains(&&*name));
        for row in &rows.rows {
            if let (true, &Cell::Integer(id)) = (is_id, &row[at]) {
                is_id = heap.has(id)?;
            }
        }
        rows.id_columns.extend(is_id.then_some(at));
    }
    Ok(())
}
