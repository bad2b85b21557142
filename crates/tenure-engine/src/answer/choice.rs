//! Which of a dump's objects a question is about: those born in a range, or since another dump.

use std::cmp::Ordering;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenure_heap::{Bits, Comparison, IdStyle, Matching, Population};
use tenure_recorder::DumpFormat;
use tenure_recording::files;
use tenure_report::dump::diff::id_advice;

use crate::{Engine, ErrorKind, Filters, LoadedDump, Question, Report, Request, Result, Wanted};

/// The filters `born` and `old`.
pub type Choice = (Option<Range<u64>>, Option<PathBuf>);

impl Engine {
    /// `None` stands for all of them.
    pub(super) fn chosen(&self, request: &Request, dump: &LoadedDump) -> Result<Option<Arc<Bits>>> {
        let Filters { born, old, .. } = &request.filters;
        let key = (dump.path.clone(), (born.clone(), old.clone()));
        match (born, old) {
            (None, None) => Ok(None),
            (Some(born_ms), None) => {
                self.choices.get(key, || self.born_in(dump, born_ms)).map(Some)
            }
            (None, Some(old)) => self.choices.get(key, || self.new_since(dump, old)).map(Some),
            _ => Err(request.bad("`born` cannot be used with `old`")),
        }
    }

    /// The objects of dump `old`. What leaks is common in the later dump, so its shapes of plain
    /// objects serve for both.
    pub(super) fn population_before(
        &self,
        old: &Path,
        (file, new): (&Path, &Population),
        live: bool,
    ) -> Result<Arc<Population>> {
        self.populations.get((old.into(), file.into(), live), || {
            self.source(old, Wanted::Dump)?.population(live, Some(&new.census.classes))
        })
    }

    fn new_since(&self, dump: &LoadedDump, old: &Path) -> Result<Bits> {
        let new = dump.population(false)?;
        let old = self.population_before(old, (&dump.path, &new), false)?;
        if Comparison::new(&old, &new).matching != Matching::ById {
            let why = "the two dumps do not have lasting ids for the same objects. `diff` compares their totals";
            let why = id_advice([&old, &new]).map_or(why.into(), |how| format!("{why}. {how}"));
            return Err(ErrorKind::Lacking.on("find what is new in", &dump.path, why));
        }
        let [before, after] = [&*old, &new].map(|side| &side.census.about.provenance);
        if before.order(after).is_some_and(Ordering::is_ge) {
            let why = format!("the old dump was not taken before {}", dump.path.display());
            self.reader.notices.give(why);
        }
        dump.checked(dump.explorer(None).choose_new(&old, dump.select(false)?.1))
    }

    /// Only the recorder's own dumps have ids that tell.
    fn born_in(&self, dump: &LoadedDump, born_ms: &Range<u64>) -> Result<Bits> {
        let lacking = |why| ErrorKind::Lacking.on("read", &dump.path, why);
        let unknown = || lacking("this dump does not say when its objects were born");
        let recording = files::recording_of(&dump.path).ok_or_else(|| {
            lacking(
                "only its recording can say when its objects were born, and that is not beside it",
            )
        })?;
        let question = Question::Timeline { charts: true };
        let answer = self.answer(&Request::new(question, recording, Filters::default()))?;
        let Report::TimelineCharts(history) = &answer.report else { return Err(unknown()) };
        let timeline = &history.timeline;
        if !timeline.recording.capabilities.lasting_ids() {
            return Err(unknown());
        }
        let ids = timeline.ids_born_in(born_ms);
        let format = match dump.graph.about.id_style {
            IdStyle::Serial => DumpFormat::HeapSnapshot,
            IdStyle::Address => DumpFormat::Hprof,
        };
        let is_born = |id| format.recorded_id(id).is_some_and(|id| ids.contains(&id));
        dump.checked(dump.explorer(None).choose(is_born))
    }
}
