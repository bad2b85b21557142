//! The verdict on a recording or a folder of them, with the holders that their dumps show.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use tenure_report::growth::{Growth, Verdict};
use tenure_report::leaks::{DumpSeries, HolderGains, LateSamples, Leaks};
use tenure_report::overview::Overview;
use tenure_report::recording::ReplayOptions;

use crate::source::{file_name, places, recordings_in};
use crate::{Engine, Request, Result, Wanted};

/// How to read each recording.
pub struct Judge<'a> {
    pub engine: &'a Engine,
    pub options: ReplayOptions,
    /// The fingerprints of the leaks to take out.
    pub accepted: &'a [String],
}

/// One heap's report.
pub struct Judged {
    pub path: PathBuf,
    pub overview: Overview,
    /// A small process that soon ended says nothing about the program, for better or worse.
    is_brief: bool,
}

impl Judged {
    fn size(&self) -> u64 {
        self.overview.leaks.live_bytes.last().copied().unwrap_or(0)
    }

    fn rank(&self) -> Reverse<(Option<Verdict>, u64, u64)> {
        let Leaks { verdict, leaks, .. } = &self.overview.leaks;
        let verdict = Some(*verdict).filter(|&it| it != Verdict::Inconclusive || !self.is_brief);
        Reverse((verdict, leaks.iter().filter_map(|leak| leak.growth_bytes).sum(), self.size()))
    }
}

impl Judge<'_> {
    /// Each heap of a folder, or else the one file. The worst is first, and then the largest.
    pub fn all(&self, request: &Request) -> Result<Vec<Judged>> {
        let recordings = recordings_in(&request.source);
        let only = || self.engine.find(&request.source, Wanted::Either).map(|(file, _)| vec![file]);
        let paths = if recordings.is_empty() { only()? } else { recordings };
        let mut all = self.each(paths)?;
        for one in all.iter_mut().filter(|one| !one.is_brief) {
            self.settle(one).unwrap_or_else(|why| self.engine.reader.notices.give(why.to_string()));
        }
        all.sort_by_key(Judged::rank);
        Ok(all)
    }

    /// Asks the dumps, if the recording left a doubt.
    fn settle(&self, Judged { path, overview, .. }: &mut Judged) -> Result<()> {
        let Overview { leaks, growth, samples, .. } = overview;
        let beside = places::dumps_beside(path);
        let Some(asked) = growth.dumps_to_ask(&beside) else { return Ok(()) };
        let third = asked.third.map(|it| self.earlier(it)).transpose()?;
        let expected = (growth.late_bytes, &*samples);
        let settle = |gains: HolderGains| leaks.settle(growth, &asked, gains, third.as_ref());
        if self.with_gains(asked.last, asked.baseline, expected, settle)? == Some(true) {
            let last = asked.last.to_string_lossy();
            leaks.baseline = asked.baseline.map(|it| it.0.to_string_lossy().into_owned());
            let has_findings = leaks.verdict == Verdict::Growing || !leaks.leaks.is_empty();
            leaks.dump = has_findings.then(|| last.to_string());
            leaks.peak.iter_mut().for_each(|peak| peak.name_dump(&last));
        }
        Ok(())
    }

    /// Gives `then` what the holders in the `last` dump have gained, if a baseline or samples show that.
    fn with_gains<T>(
        &self,
        last: &Path,
        baseline: Option<(&Path, f64)>,
        (late_bytes, samples): (u64, &LateSamples),
        then: impl FnOnce(HolderGains) -> tenure_heap::Result<T>,
    ) -> Result<Option<T>> {
        let samples = Some(samples).filter(|it| it.are_in(&file_name(last)));
        if baseline.is_none() && samples.is_none() {
            return Ok(None);
        }
        let baseline = baseline.map(|it| self.earlier(it)).transpose()?;
        let heap = self.engine.load(last)?;
        let dump = (&heap.workspace, &heap.graph);
        let gains = HolderGains::new(baseline.as_ref(), samples, (late_bytes, self.accepted), dump);
        heap.checked(gains.and_then(|gains| gains.map(then).transpose()))
    }

    pub fn each(&self, paths: Vec<PathBuf>) -> Result<Vec<Judged>> {
        let mut all = paths.into_iter().map(|path| self.one(path)).collect::<Result<Vec<_>>>()?;
        let duration = |one: &Judged| one.overview.recording.duration_ms;
        let size = Judged::size;
        let (longest, largest) = (all.iter().map(duration).max(), all.iter().map(size).max());
        let is_several = all.len() > 1;
        for one in &mut all {
            if is_several {
                one.overview.leaks.waive_length(&one.overview.growth);
            }
            one.is_brief = Some(duration(one) * 2) < longest && Some(size(one)) < largest;
        }
        all.sort_by_key(Judged::rank);
        Ok(all)
    }

    fn one(&self, path: PathBuf) -> Result<Judged> {
        let overview = self.engine.open(&path)?.overview(self.options.clone(), self.accepted)?;
        Ok(Judged { path, overview, is_brief: false })
    }

    /// Adds the holders. A dump that cannot be read costs only those.
    pub fn name_holders(&self, Judged { path, overview, .. }: &mut Judged) {
        let Overview { leaks, growth, samples, recording, .. } = overview;
        let beside = places::dumps_beside(path);
        let named = |name: &str| beside.iter().find(|dump| dump.file_name() == Some(name.as_ref()));
        let written = recording.dumps.iter().rev().filter(|name| !growth.is_after_growth(name));
        let dumps: Vec<_> = written.filter_map(|name| named(name)).collect();
        let after = recording.dumps.last().filter(|it| growth.is_after_growth(it));
        let after = after.and_then(|name| named(name));
        if let Some((last, earlier)) = dumps.split_first().filter(|_| leaks.wants_dump(growth))
            && !growth.is_before_growth(&file_name(last))
        {
            let joined = self.join(leaks, (growth, samples), (last, after), earlier);
            match joined.and_then(|()| self.add_released(leaks, growth, last, earlier)) {
                Ok(()) => leaks.dump = Some(last.to_string_lossy().into_owned()),
                Err(error) => self.engine.reader.notices.give(error.to_string()),
            }
            leaks.peak.iter_mut().for_each(|peak| peak.name_dump(&last.to_string_lossy()));
        }
        if let Some(dump) =
            leaks.dump_for_peak(growth, |name| named(name).is_some()).and_then(named)
        {
            let heap = self.engine.load(dump);
            let read = heap.and_then(|it| it.checked(leaks.explain_peak(&it.workspace, &it.graph)));
            read.unwrap_or_else(|error| self.engine.reader.notices.give(error.to_string()));
            leaks.peak.iter_mut().for_each(|peak| peak.name_dump(&dump.to_string_lossy()));
        }
    }

    /// The `earlier` dumps come latest first. The one `after` the last lacks what grew.
    fn join(
        &self,
        leaks: &mut Leaks,
        (growth, samples): (&Growth, &LateSamples),
        (last, after): (&Path, Option<&PathBuf>),
        earlier: &[&PathBuf],
    ) -> Result<()> {
        let baseline = baseline_for(growth, last, earlier);
        let compare = |gains: HolderGains| leaks.compare(growth, &gains);
        if growth.verdict == Verdict::Growing
            && self.with_gains(last, baseline, (growth.late_bytes, samples), compare)?.is_some()
        {
            leaks.baseline = baseline.map(|it| it.0.to_string_lossy().into_owned());
            return Ok(());
        }
        let mut series = DumpSeries::new(false, self.accepted);
        if self.accepted.is_empty() {
            // Even one from start-up shows what has not changed since.
            series = after
                .or(earlier.first().copied())
                .and_then(|dump| self.series_of(dump).ok())
                .unwrap_or(series);
        } else {
            // What else grew shows best against a dump from about the start of the last third.
            let latest = growth.live_bytes.unwrap_or(0);
            for dump in &earlier[earlier.len().saturating_sub(1) / 3..] {
                series = self.series_of(dump)?;
                if series.gain_until(latest) >= Some(growth.late_bytes / 2) {
                    break;
                }
            }
        }
        let heap = self.engine.load(last)?;
        heap.checked(leaks.join(growth, &series, &heap.workspace, &heap.graph))
    }

    /// For a shutdown that let go of only a part of what grew, before the `last` dump.
    fn add_released(
        &self,
        leaks: &mut Leaks,
        growth: &Growth,
        last: &Path,
        earlier: &[&PathBuf],
    ) -> Result<()> {
        let is_partly = growth.has_shut_down && !growth.released;
        let Some((dump, earlier)) = earlier.split_first().filter(|_| is_partly) else {
            return Ok(());
        };
        let Some(baseline) = baseline_for(growth, dump, earlier) else { return Ok(()) };
        let (after, name) = (self.series_of(last)?, dump.to_string_lossy());
        let add = |gains: HolderGains| leaks.add_released(growth, (gains, &name), &after);
        self.with_gains(dump, Some(baseline), (0, &LateSamples::default()), add).map(drop)
    }

    fn earlier(&self, (dump, since): (&Path, f64)) -> Result<(DumpSeries, f64)> {
        Ok((self.series_of(dump)?, since))
    }

    fn series_of(&self, dump: &Path) -> Result<DumpSeries> {
        let heap = self.engine.source(dump, Wanted::Dump)?.unshown().load()?;
        let mut series = DumpSeries::new(false, self.accepted);
        heap.checked(series.add(&heap.workspace, &heap.graph, 1))?;
        Ok(series)
    }

    /// The verdict on the first of `all`, with the leaks of every heap that grows.
    pub fn leaks(&self, all: Vec<Judged>) -> Leaks {
        let (is_one, partial) = (all.len() == 1, all.iter().any(|one| one.overview.leaks.partial));
        let matters = |(at, one): &(usize, Judged)| {
            *at == 0
                || !one.is_brief && one.overview.leaks.verdict != Verdict::Steady
                || one.overview.leaks.verdict == Verdict::Growing
        };
        let mut reports = Vec::new();
        for (_, mut one) in all.into_iter().enumerate().filter(matters) {
            // A heap without a verdict counts only if those before it are accepted.
            let is_decided =
                reports.iter().any(|other: &Leaks| other.remainder() != Verdict::Steady);
            if is_decided && one.overview.leaks.verdict != Verdict::Growing {
                break;
            }
            self.name_holders(&mut one);
            let Overview { mut leaks, growth, .. } = one.overview;
            leaks.accept_sites(&growth, self.accepted);
            let name = (!is_one).then(|| file_name(&one.path));
            leaks.leaks.iter_mut().for_each(|leak| leak.recording.clone_from(&name));
            reports.push(leaks);
        }
        reports.sort_by_key(|leaks| Reverse(leaks.remainder()));
        let mut all = reports.into_iter().reduce(Leaks::and).unwrap_or_default();
        all.partial = partial;
        all
    }
}

/// The one of the `earlier` dumps to compare `later` with, and the share of the work between the two.
fn baseline_for<'a>(
    growth: &Growth,
    later: &Path,
    earlier: &[&'a PathBuf],
) -> Option<(&'a Path, f64)> {
    let named = |name: &str| earlier.iter().find(|dump| file_name(dump) == name);
    let (name, since) = growth.baseline(&file_name(later), |name| named(name).is_some())?;
    Some((named(name)?, since))
}
