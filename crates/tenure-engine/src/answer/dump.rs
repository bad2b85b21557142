//! The reports on a heap at one moment.

use tenure_heap::NameKind;
use tenure_report::Column;
use tenure_report::dump::diff::Diff;
use tenure_report::dump::explore::Explorer;
use tenure_report::dump::histogram::Histogram;
use tenure_report::dump::top::TopView;

use crate::request::ROWS;
use crate::{Answer, Engine, Filters, Kind, LoadedDump, Report, Request, Result, Sort, Wanted};

impl Engine {
    /// A recording's, unless the request has something that only a dump can give.
    pub(super) fn histogram(
        &self,
        request: &Request,
        retained: Option<bool>,
        live: bool,
        classic: bool,
    ) -> Result<Answer> {
        let Filters { born, old, sort, .. } = &request.filters;
        let needs_tree = retained == Some(true)
            || born.is_some()
            || old.is_some()
            || *sort == Some(Sort::Retained);
        let needs_dump = needs_tree || live;
        let (file, kind) =
            self.find(&request.source, if needs_dump { Wanted::Dump } else { Wanted::Either })?;
        if kind != Kind::Dump && !needs_dump {
            return self.censuses(request, &file, classic);
        } else if classic {
            return Err(request.bad("--classic is for recordings, and this is a dump"));
        } else if live && needs_tree {
            return Err(
                request.bad("--live does not go with retained sizes, which count garbage apart")
            );
        }
        let selection = &request.selection(ROWS);
        let histogram = if needs_tree || retained.is_none() && !live {
            let (ranking, dump) = (request.ranking(Column::Retained)?, self.load(&file)?);
            let chosen = self.chosen(request, &dump)?;
            dump.checked(dump.explorer(chosen.as_deref()).classes(selection, ranking))?
        } else {
            let ranking = request.ranking(Column::Bytes)?;
            let census = match self.reader.reading.sharing {
                None => self.open(&file)?.census(live)?,
                // It takes the whole graph to tell which names may be shown.
                Some(_) => self
                    .load(&file)
                    .and_then(|dump| Ok(dump.census(live)?.into_shown(&dump.graph)))?,
            };
            Histogram::new(&census, None).page(selection, ranking)
        };
        Ok(Answer::new(histogram.dump.damage.is_some(), Report::DumpHistogram(histogram)))
    }

    pub(super) fn top(&self, request: &Request, view: TopView) -> Result<Answer> {
        let (selection, ranking) = (&request.selection(ROWS), request.ranking(Column::Retained)?);
        self.explore(request, |dump, explorer| {
            let node = dump.node(request.filters.id.as_deref())?;
            let class = request.filters.class.as_ref().map(|name| dump.class_named(name));
            dump.checked(match (class.transpose()?, view) {
                (Some(class), _) => {
                    explorer.members(&class, selection, ranking).map(Report::Objects)
                }
                (_, TopView::Children) => {
                    explorer.children(node, selection, ranking).map(Report::Objects)
                }
                (_, TopView::Above) => {
                    explorer.above(node, selection, ranking).map(Report::Objects)
                }
                (_, TopView::List) => explorer.list(node, selection, ranking).map(Report::Top),
                (_, TopView::Tree) => explorer.tree(node, selection).map(Report::Top),
            })
        })
    }

    pub(super) fn treemap(&self, request: &Request) -> Result<Answer> {
        self.explore(request, |dump, explorer| {
            dump.checked(explorer.treemap(dump.node(request.filters.id.as_deref())?))
                .map(Report::Treemap)
        })
    }

    pub(super) fn path(&self, request: &Request) -> Result<Answer> {
        let selection = &request.selection(ROWS);
        self.explore(request, |dump, explorer| {
            let paths = match &request.filters.class {
                Some(class) => explorer.paths_to_class(&dump.class_named(class)?, selection),
                None => explorer.paths_to_object(dump.node(Some(request.id()?))?, selection),
            };
            dump.checked(paths).map(Report::Paths)
        })
    }

    pub(super) fn inspect(&self, request: &Request) -> Result<Answer> {
        let (id, selection) = (request.id()?, &request.selection(ROWS));
        self.explore(request, |dump, explorer| {
            let node = dump.node(Some(id))?;
            let offset = request.filters.offset;
            let inspection = explorer.inspect(node, selection, offset);
            dump.checked(inspection.and_then(|it| it.into_shown(&dump.graph, node, offset)))
                .map(Report::Inspection)
        })
    }

    pub(super) fn strings(&self, request: &Request) -> Result<Answer> {
        if self.reader.reading.sharing.is_some() {
            return Err(request.bad("its strings are withheld without --include-data"));
        }
        self.explore(request, |dump, explorer| {
            dump.checked(explorer.strings(&request.selection(ROWS))).map(Report::Strings)
        })
    }

    pub(super) fn diff(&self, request: &Request, live: bool) -> Result<Answer> {
        let old =
            request.filters.old.as_ref().ok_or_else(|| request.bad("this route needs `old`"))?;
        // Opening both first finds a wrong name before the long work does.
        let ((old, _), (file, _)) =
            (self.find(old, Wanted::Dump)?, self.find(&request.source, Wanted::Dump)?);
        let new = match self.reader.reading.keep {
            true => self.load(&file)?.population(live)?,
            false => self.open(&file)?.population(live, None)?,
        };
        let old = self.population_before(&old, (&file, &new), live)?;
        let mut diff = Diff::new(&old, &new, &request.selection(ROWS));
        if let Some(sharing) = &self.reader.reading.sharing {
            let words = sharing.of_classes(&file, &self.reader);
            for class in &mut diff.classes {
                class.name = words.shareable(NameKind::Class, &class.name).into_owned();
            }
        }
        if diff.old.format != diff.new.format {
            let why = "the dumps are of different formats, which name and size objects differently";
            self.reader.notices.give(why.into());
        }
        let partial = diff.old.damage.is_some() || diff.new.damage.is_some();
        Ok(Answer::new(partial, Report::Diff(diff)))
    }

    /// A report on the request's dump, kept to the objects that `born` or `old` chooses.
    pub(super) fn explore(
        &self,
        request: &Request,
        make: impl FnOnce(&LoadedDump, Explorer) -> Result<Report>,
    ) -> Result<Answer> {
        let dump = self.load(&request.source)?;
        // An id from the folder's other dumps would be found too, and be some other object's.
        let has_id = request.filters.id.as_ref().is_some_and(|text| {
            text.split(['.', '[']).any(|step| step.starts_with('@')) || text.parse::<u64>().is_ok()
        });
        if has_id && dump.graph.about.is_forked && dump.path != request.source {
            self.reader.notices.give(format!(
                "the id is taken to be one of {}, since each dump numbers its objects afresh. Name \
                 the dump that it came from, or record Node with `--stable-ids`",
                dump.path.display()
            ));
        }
        let report = make(&dump, dump.explorer(self.chosen(request, &dump)?.as_deref()))?;
        Ok(Answer::new(dump.graph.about.damage.is_some(), report))
    }
}
