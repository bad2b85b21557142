//! `report` and `leaks`, which judge all that a source has: each heap, or each dump in turn.

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use tenure_recording::files;
use tenure_report::Selection;
use tenure_report::growth::Verdict;
use tenure_report::leaks::{DumpSeries, Leaks};
use tenure_report::recording::ReplayOptions;

use super::verdict::{Judge, Judged};
use crate::request::ROWS;
use crate::source::{self, Series, file_name};
use crate::{Answer, Engine, Kind, LoadedDump, Report, Request, Result, Wanted};

/// The tables then fit one screen.
const OVERVIEW_ROWS: usize = 6;

/// What a verdict rests on.
enum Evidence {
    Recordings,
    Profile(PathBuf),
    /// A folder's, or the one that was named.
    Dumps(Series),
}

impl Engine {
    pub(super) fn overview(&self, request: &Request) -> Result<Answer> {
        let selection = request.selection(OVERVIEW_ROWS);
        let (series, dump) = match self.evidence(request)? {
            Evidence::Recordings => return self.worst_heap(request),
            Evidence::Profile(source) => {
                return self.allocs(&Request { source, ..request.clone() }, false, false);
            }
            Evidence::Dumps(one) if one.dumps.len() == 1 => (None, self.load(&one.dumps[0])?),
            Evidence::Dumps(all) => {
                let (mut leaks, last) = self.compare_folder(&all, &[])?;
                leaks.summarise();
                (Some(leaks.select(&selection)), last)
            }
        };
        let mut overview = dump.checked(dump.explorer(None).overview(&selection))?;
        let partial = series.as_ref().map_or(dump.graph.about.damage.is_some(), |all| all.partial);
        overview.series = series;
        Ok(Answer::new(partial, Report::DumpOverview { overview, file: dump.path.clone() }))
    }

    pub(super) fn leaks(&self, request: &Request) -> Result<Answer> {
        let mut leaks = self.verdict(request, &[])?;
        leaks.allow_for(self.unmeasured());
        leaks.summarise();
        let leaks = leaks.select(&request.selection(ROWS));
        Ok(Answer::new(leaks.partial, Report::Leaks(leaks)))
    }

    /// `accepted` are the fingerprints of the leaks to take out.
    pub(super) fn verdict(&self, request: &Request, accepted: &[String]) -> Result<Leaks> {
        let Request { earlier, source, is_order_guessed, .. } = request;
        if !earlier.is_empty() {
            refuse_warm_up(request)?;
            // Opening all first finds a wrong name before the long work does.
            let find = |path: &PathBuf| self.find(path, Wanted::Dump).map(|(file, _)| file);
            let dumps: Vec<_> = earlier.iter().chain([source]).map(find).try_collect()?;
            return Ok(self.compare(&dumps, *is_order_guessed, accepted)?.0);
        }
        Ok(match self.evidence(request)? {
            Evidence::Recordings => {
                let options =
                    ReplayOptions { selection: Selection::default(), ..request.replay_options(0) };
                let judge = Judge { engine: self, options, accepted };
                judge.leaks(judge.all(request)?)
            }
            Evidence::Profile(file) => self.compare(&[file], false, accepted)?.0,
            Evidence::Dumps(all) if source::places::is_folder(source) => {
                self.compare_folder(&all, accepted)?.0
            }
            Evidence::Dumps(one) => self.compare(&one.dumps, false, accepted)?.0,
        })
    }

    fn evidence(&self, request: &Request) -> Result<Evidence> {
        if !source::recordings_in(&request.source).is_empty() {
            return Ok(Evidence::Recordings);
        }
        let folder = Series::in_folder(&request.source, &self.reader)?;
        let beside = source::places::files_in(&request.source).unwrap_or_default();
        let flight = beside.into_iter().find(|file| files::is_flight_recording(file));
        if let Some(flight) = flight.filter(|_| !folder.dumps.is_empty()) {
            self.reader.notices.give(format!("{} has a verdict of its own", flight.display()));
        }
        let evidence = match folder.dumps.is_empty() {
            false => Evidence::Dumps(folder),
            true => match self.find(&request.source, Wanted::Either)? {
                (_, Kind::Recording) => return Ok(Evidence::Recordings),
                (file, Kind::Profile) => Evidence::Profile(file),
                (file, Kind::Dump) => Evidence::Dumps(Series { dumps: vec![file], ..folder }),
            },
        };
        refuse_warm_up(request).map(|()| evidence)
    }

    fn worst_heap(&self, request: &Request) -> Result<Answer> {
        let judge =
            Judge { engine: self, options: request.replay_options(OVERVIEW_ROWS), accepted: &[] };
        let mut all = judge.all(request)?;
        let several = all.iter().filter(|_| all.len() > 1).map(|one| one.path.clone());
        let several = several.sorted().collect();
        let Leaks { verdict, peak, .. } = &all[0].overview.leaks;
        if *verdict == Verdict::Growing || peak.is_some() {
            judge.name_holders(&mut all[0]);
        }
        let Judged { path, mut overview, .. } = all.swap_remove(0);
        overview.leaks.allow_for(self.unmeasured());
        overview.leaks.summarise();
        let heaps = source::ranked(several).into_iter().sorted_by_key(|(other, _)| *other != path);
        let heaps = heaps.map(|(path, summary)| (file_name(&path), summary)).collect();
        let partial = overview.leaks.partial;
        Ok(Answer::new(partial, Report::Overview { overview, heaps }))
    }

    fn compare_folder(
        &self,
        folder: &Series,
        accepted: &[String],
    ) -> Result<(Leaks, Arc<LoadedDump>)> {
        let names = folder.dumps.iter().map(|path| file_name(path)).join(", then ");
        self.reader.notices.give(format!("using {names}"));
        self.compare(&folder.dumps, folder.is_order_guessed, accepted)
    }

    /// The verdict on one or more dumps, and the last of them.
    fn compare(
        &self,
        dumps: &[PathBuf],
        is_order_guessed: bool,
        accepted: &[String],
    ) -> Result<(Leaks, Arc<LoadedDump>)> {
        let (last, earlier) = dumps.split_last().expect("a series has a dump");
        let mut series = DumpSeries::new(is_order_guessed, accepted);
        for (at, file) in earlier.iter().enumerate() {
            let dump = self.open(file)?.unshown().load()?;
            dump.checked(series.add(&dump.workspace, &dump.graph, earlier.len() - at))?;
        }
        let dump = self.load(last)?;
        Ok((dump.checked(series.finish(&dump.workspace, &dump.graph))?, dump))
    }
}

/// An option that did nothing would let a check seem more lenient than it is.
fn refuse_warm_up(request: &Request) -> Result<()> {
    let why = "--warm-up is for recordings. With dumps, take the first after the warm-up";
    request.filters.warm_up.map_or(Ok(()), |_| Err(request.bad(why)))
}
