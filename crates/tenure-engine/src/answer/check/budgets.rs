//! The budgets of `check`, and what they are held against.

use std::path::{Path, PathBuf};

use tenure_heap::NameKind;
use tenure_report::check::UsageAnalysis;
use tenure_report::check::{Allowance, Budget, Usage};
use tenure_report::class_names::{nearest, none_named};
use tenure_report::words::BudgetKind;

use super::Checks;
use crate::source::{Series, recordings_in};
use crate::{Engine, Error, Kind, Request, Result, Source, Wanted};

const USUAL_GROWTH: Allowance = Allowance::Share(0.1);

/// The usage of each heap that a source stands for.
struct Usages<'a> {
    engine: &'a Engine,
    each: Vec<(PathBuf, Usage)>,
    most: Usage,
    is_recorded: bool,
}

/// Also says whether a source was damaged.
pub fn budgets(engine: &Engine, request: &Request, args: &Checks) -> Result<(Vec<Budget>, bool)> {
    let classes: Vec<_> = args.max_count.iter().chain(&args.max_bytes).map(|one| &one.0).collect();
    if args.max_heap.is_none() && args.baseline.is_none() && classes.is_empty() {
        return Ok((Vec::new(), false));
    }
    let usages = |path| Usages::of(engine, path, request);
    let baseline = args.baseline.as_deref().map(usages).transpose()?;
    let path = &*request.source;
    let heaps = usages(path)?;
    let (usage, refuse) = (&heaps.most, |why: &str| Err(Error::on("check", path)(why)));
    if baseline.as_ref().is_some_and(|baseline| baseline.is_recorded != heaps.is_recorded) {
        return refuse(
            "a recording and a dump measure different things. Give a baseline of its own kind",
        );
    }
    if !classes.is_empty() && usage.classes.is_none() {
        engine.refuse_gaps(path, usage.partial)?;
        return refuse("its classes were never counted; record it with `--dump-on exit`");
    }
    let is_unknown = |class: &&&String| !usage.knows(class) && !args.allow_unloaded.contains(class);
    if let Some(class) = classes.iter().find(is_unknown) {
        engine.refuse_gaps(path, usage.partial)?;
        let mut near = nearest(class, usage.class_names());
        near.retain(|&name| heaps.shown(name) == name);
        let advice = "If the program need not load it, add --allow-unloaded";
        let why = format!("{}. {advice}", none_named(class, &near));
        return Err(Error::on("find the class in", path)(why));
    }

    let heap = args.max_heap.map(|most| Budget::heap(usage, most));
    let counts = args.max_count.iter().map(|max| Budget::class(usage, BudgetKind::Count, max));
    let bytes = args.max_bytes.iter().map(|max| Budget::class(usage, BudgetKind::Bytes, max));
    let allowance = args.max_growth.unwrap_or(USUAL_GROWTH);
    let growth = baseline.as_ref().map(|baseline| Budget::growth(usage, &baseline.most, allowance));
    let mut budgets: Vec<_> = heap.into_iter().chain(counts).chain(bytes).chain(growth).collect();
    if !classes.is_empty() && usage.is_census_stale && budgets.iter().all(|budget| budget.passed) {
        engine.refuse_gaps(path, usage.partial)?;
        return refuse("it grew after its classes were last counted. `tenure report` says why");
    }
    for budget in &mut budgets {
        // Its names may take a pass over a dump.
        budget.evidence.retain(|_| args.explains_passes || !budget.passed);
        budget.evidence.iter_mut().for_each(|class| class.name = heaps.shown(&class.name));
    }
    Ok((budgets, usage.partial))
}

impl<'a> Usages<'a> {
    fn of(engine: &'a Engine, source: &Path, request: &Request) -> Result<Self> {
        let mut paths = recordings_in(source);
        paths.extend(Series::in_folder(source, &engine.reader)?.latest);
        if paths.is_empty() {
            paths.push(source.into());
        }
        let (mut each, mut is_recorded) = (Vec::new(), false);
        for path in paths {
            let opened = engine.source(&path, Wanted::Either)?;
            let path = opened.path.clone();
            if opened.is_flight_recording() {
                let why = "Flight Recorder sees the live size only when the JVM happens to collect \
                    the whole heap, so it may miss the most. Give a budget a heap dump";
                return Err(Error::on("check", &path)(why));
            }
            is_recorded = opened.kind() == Kind::Recording;
            let (options, analysis) = (request.replay_options(0), UsageAnalysis::default());
            let usage = match is_recorded {
                true => opened.unshown().analyse(None, options, analysis)?.report,
                false => Some(usage_of_dump(opened)?),
            };
            each.extend(usage.map(|usage| (path, usage)));
        }
        let Some(most) = each.iter().map(|heap| heap.1.clone()).reduce(Usage::most) else {
            engine.refuse_gaps(source, false)?;
            return Err(Error::on("check", source)(
                "its live size was never seen, or only in the warm-up",
            ));
        };
        Ok(Self { engine, each, most, is_recorded })
    }

    /// A class's name, as far as the heap with most of it shows that to be code.
    fn shown(&self, class: &str) -> String {
        let has_class = |heap: &&(_, Usage)| heap.1.class_names().any(|name| name == class);
        let heap = self.each.iter().filter(has_class).max_by_key(|heap| heap.1.of_class(class).1);
        let reader = &self.engine.reader;
        match reader.reading.sharing.as_ref().zip(heap) {
            Some((sharing, (path, _))) => {
                sharing.of_classes(path, reader).shareable(NameKind::Class, class).into()
            }
            None => class.into(),
        }
    }
}

fn usage_of_dump(source: Source) -> Result<Usage> {
    let dump = source.load()?;
    let defined = dump.checked(dump.graph.details.defined_classes(&dump.graph))?;
    let census = dump.census(true)?;
    if let Some(damage) = &census.about.damage {
        return Err(Error::on("check", &dump.path)(format!(
            "it is partial, so it would pass any budget: {damage}"
        )));
    }
    let classes = census.classes.iter().zip(&census.totals);
    let classes = classes.map(|(class, total)| (class.name.clone(), total.count, total.bytes));
    let classes = Usage::by_name(classes.chain(defined.into_iter().map(|name| (name, 0, 0))));
    Ok(Usage { live_bytes: census.total_bytes(), classes: Some(classes), ..Usage::default() })
}
