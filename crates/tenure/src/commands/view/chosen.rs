//! Which of a dump's objects a question is about: those born in a range, or since another dump.

use std::ops::Range;
use std::sync::Arc;

use tenure_heap::{Bits, IdStyle, Population};
use tenure_recorder::DumpFormat;

use super::query::Query;
use super::refusal::{Answer, Refusal};
use super::viewer::Viewer;

#[derive(Clone, PartialEq)]
pub enum Choice {
    BornIn(Range<u64>),
    NewSince(usize),
}

impl Viewer {
    /// `None` stands for all of them.
    pub(super) fn chosen(&self, query: &Query) -> Answer<Option<Arc<Bits>>> {
        let choice = match (query.born_ms()?, query.old) {
            (None, None) => return Ok(None),
            (Some(born_ms), None) => Choice::BornIn(born_ms),
            (None, Some(old)) => Choice::NewSince(old),
            _ => return Err(Refusal::bad_request("`born` cannot be used with `old`")),
        };
        let choose = || match &choice {
            Choice::BornIn(born_ms) => self.born_in(query.source, born_ms),
            Choice::NewSince(old) => self.new_since(query.source, *old),
        };
        self.choices.get((query.source, choice.clone()), choose).map(Some)
    }

    /// The objects of dump `old`, with classes that are made up as in dump `new`.
    pub(super) fn population(&self, old: usize, new: usize) -> Answer<Arc<Population>> {
        self.populations.get((old, new), || {
            let (old, new) = (self.entry(old)?, self.loaded(new)?);
            Ok(self.catalog.open(old)?.population(false, Some(&new.heap.graph.classes))?)
        })
    }

    fn new_since(&self, source: usize, old: usize) -> Answer<Bits> {
        let (old, dump) = (self.population(old, source)?, self.loaded(source)?);
        Ok(dump.heap.checked(dump.explorer(None).choose_new(&old))?)
    }

    /// Only the recorder's own dumps have ids that tell.
    fn born_in(&self, source: usize, born_ms: &Range<u64>) -> Answer<Bits> {
        let unknown = || Refusal::lacking("this dump does not say when its objects were born");
        let history = self.history(self.entry(source)?.recording.ok_or_else(unknown)?)?;
        let timeline = &history.report.timeline;
        if !timeline.recording.capabilities.lasting_ids() {
            return Err(unknown());
        }
        let (ids, dump) = (timeline.ids_born_in(born_ms), self.loaded(source)?);
        let format = match dump.heap.graph.about.id_style {
            IdStyle::Serial => DumpFormat::HeapSnapshot,
            IdStyle::Address => DumpFormat::Hprof,
        };
        let is_born = |id| format.recorded_id(id).is_some_and(|id| ids.contains(&id));
        Ok(dump.heap.checked(dump.explorer(None).choose(is_born))?)
    }
}
