//! Every object of a recording, a row at a time, for export.

use super::Analysis;
use super::replay::{Death, Object, Run};

/// Times are on the recording's clock.
#[derive(Debug)]
pub struct ObjectRow<'a> {
    pub id: u64,
    /// Its class and size when it was last seen.
    pub class: &'a str,
    pub bytes: u64,
    pub function: &'a str,
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    pub born: u64,
    /// Both `None` for an object that is alive at the end.
    pub died: Option<u64>,
    pub freed: Option<u64>,
}

/// Hands each row to a function: the dead as they are freed, and then the survivors.
pub struct ObjectsAnalysis<F>(pub F);

impl<F: FnMut(ObjectRow)> ObjectsAnalysis<F> {
    fn emit(&mut self, run: &Run, object: &Object, death: Option<Death>) {
        let frame = run.catalog.site(object.stack).frame().map(|f| &run.catalog.frames[f.index()]);
        (self.0)(ObjectRow {
            id: object.id,
            class: &run.catalog.classes[object.class.index()].name,
            bytes: object.bytes,
            function: frame.map_or(super::replay::RUNTIME_SITE, |frame| &frame.function),
            file: frame.and_then(|frame| frame.file.as_deref()),
            line: frame.and_then(|frame| frame.line),
            born: object.born,
            died: death.map(|death| death.latest),
            freed: death.map(|_| run.now),
        });
    }
}

impl<F: FnMut(ObjectRow)> Analysis for ObjectsAnalysis<F> {
    type Report = ();

    fn freed(&mut self, run: &Run, object: &Object, death: Death) {
        self.emit(run, object, Some(death));
    }

    fn finish(mut self, run: &Run) {
        let mut survivors: Vec<_> = run.live().collect();
        survivors.sort_unstable_by_key(|object| object.id);
        survivors.into_iter().for_each(|object| self.emit(run, object, None));
    }
}
