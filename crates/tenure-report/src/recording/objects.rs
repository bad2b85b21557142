//! Every object of a recording, a row at a time, for export.

use super::Analysis;
use super::replay::{Death, Object, Run};

/// Times are on the recording's clock.
#[derive(Debug)]
pub struct ObjectRow<'a> {
    pub id: u64,
    /// Its class and size when it was last seen.
    pub class: &'a str,
    /// Where a row stands for several objects, this is the size of them all.
    pub bytes: u64,
    /// How many it stands for, if that is known, and whether it can be other than one.
    pub count: Option<u64>,
    pub is_weighed: bool,
    pub function: &'a str,
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    /// `None` if the source has no times.
    pub born: Option<u64>,
    /// Whether it is there at the end, if the source has deaths.
    pub alive: Option<bool>,
    /// All `None` unless it is known to have died. The first two are equal if it is known when.
    pub died_earliest: Option<u64>,
    pub died: Option<u64>,
    pub freed: Option<u64>,
}

/// How to read the rows.
pub struct Provenance {
    pub facts: Vec<(&'static str, String)>,
    /// What they leave out, in sentences.
    pub caveats: Vec<&'static str>,
}

/// Hands each row to a function: the dead as they are freed, and then the survivors.
pub struct ObjectsAnalysis<F>(pub F);

impl<F: FnMut(ObjectRow)> ObjectsAnalysis<F> {
    fn emit(&mut self, run: &Run, object: &Object, death: Option<Death>) {
        let source = run.capabilities();
        let frame = run.catalog.site(object.stack).frame().map(|f| &run.catalog.frames[f.index()]);
        (self.0)(ObjectRow {
            id: object.id,
            class: &run.catalog.classes[object.class.index()].name,
            bytes: object.total_bytes(),
            count: Some(object.count()).filter(|&count| count > 0),
            is_weighed: source.sampled || source.watched,
            function: frame.map_or(super::replay::RUNTIME_SITE, |frame| &frame.function),
            file: frame.and_then(|frame| frame.file.as_deref()),
            line: frame.and_then(|frame| frame.line),
            born: (source.timing.is_some() || object.born > 0).then_some(object.born),
            alive: (!source.births_only).then_some(death.is_none()),
            died_earliest: death.map(|death| death.earliest),
            died: death.map(|death| death.latest),
            freed: death.map(|_| run.now),
        });
    }
}

impl<F: FnMut(ObjectRow)> Analysis for ObjectsAnalysis<F> {
    /// Or why there are no rows.
    type Report = Result<Provenance, &'static str>;

    fn freed(&mut self, run: &Run, object: &Object, death: Death) {
        self.emit(run, object, Some(death));
    }

    fn finish(mut self, run: &Run) -> Self::Report {
        let source = run.capabilities();
        let coverage = run.reported_coverage().ok_or(source.runtime.no_births)?;
        run.live_by_id().for_each(|object| self.emit(run, &object, None));

        let facts = [
            ("runtime", &*run.about.runtime),
            ("program", &run.about.program),
            ("coverage", coverage.name()),
            ("clock", run.reported_clock().name()),
            ("partial", if run.about.damage.is_some() { "true" } else { "false" }),
        ];
        let facts =
            facts.into_iter().chain(run.reported_timing().map(|timing| ("timing", timing.name())));
        let caveats = [
            (source.sampled, "each row is a sample, and its bytes are those that it stands for"),
            (
                run.lacks_totals(),
                "objects that died young are missing, so only the live rows add up to a total",
            ),
            (
                source.births_only,
                "the recording has no deaths, so it is unknown which objects are alive",
            ),
        ];
        Ok(Provenance {
            facts: facts.map(|(key, value)| (key, value.to_owned())).collect(),
            caveats: caveats.iter().filter(|caveat| caveat.0).map(|caveat| caveat.1).collect(),
        })
    }
}
