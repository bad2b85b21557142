//! The budgets of `check`, and what they are held against.

use std::path::{Path, PathBuf};

use tenure_heap::NameKind;
use tenure_recording::files;
use tenure_report::check::{Allowance, Budget, Usage};
use tenure_report::class_names::{nearest, none_named};
use tenure_report::recording::usage::UsageAnalysis;

use super::refuse_gaps;
use crate::cli::dump::Reading;
use crate::cli::leaks::Check;
use crate::error::{Error, Result};
use crate::source::{Series, Source, Wanted};

const USUAL_GROWTH: Allowance = Allowance::Share(0.1);

/// The heaps that a SOURCE stands for.
struct Heaps<'a> {
    reading: &'a Reading,
    each: Vec<(PathBuf, Usage)>,
    most: Usage,
    is_recorded: bool,
}

/// Also says whether a source was damaged.
pub fn budgets(args: &Check) -> Result<(Vec<Budget>, bool)> {
    let counted = args.max_count.iter().map(|one| &one.class);
    let classes: Vec<_> = counted.chain(args.max_bytes.iter().map(|one| &one.class)).collect();
    if args.max_heap.is_none() && args.baseline.is_none() && classes.is_empty() {
        return Ok((Vec::new(), false));
    }
    let baseline = args.baseline.as_deref().map(|path| Heaps::of(path, args)).transpose()?;
    let path = args.leaks.later.last().unwrap_or(&args.leaks.report.source);
    let heaps = Heaps::of(path, args)?;
    let (usage, refuse) = (&heaps.most, |why: &str| Err(Error::on("check", path)(why)));
    if baseline.as_ref().is_some_and(|baseline| baseline.is_recorded != heaps.is_recorded) {
        return refuse(
            "a recording and a dump measure different things. Give a baseline of its own kind",
        );
    }
    if !classes.is_empty() && usage.classes.is_none() {
        refuse_gaps(path, usage.partial)?;
        return refuse("its classes were never counted; record it with `--dump-on exit`");
    }
    let is_unknown = |class: &&&String| !usage.knows(class) && !args.allow_unloaded.contains(class);
    if let Some(class) = classes.iter().find(is_unknown) {
        refuse_gaps(path, usage.partial)?;
        let mut near = nearest(class, usage.class_names());
        near.retain(|&name| heaps.shown(name) == name);
        let advice = "If the program need not load it, add --allow-unloaded";
        return Err(Error::on("find the class in", path)(format!(
            "{}. {advice}",
            none_named(class, &near)
        )));
    }

    let heap = args.max_heap.map(|most| Budget::heap(usage, most.0));
    let counts = args.max_count.iter().map(|one| Budget::count(usage, &one.class, one.most));
    let bytes = args.max_bytes.iter().map(|one| Budget::bytes(usage, &one.class, one.most.0));
    let allowance = args.max_growth.unwrap_or(USUAL_GROWTH);
    let growth = baseline.as_ref().map(|baseline| Budget::growth(usage, &baseline.most, allowance));
    let mut budgets: Vec<_> = heap.into_iter().chain(counts).chain(bytes).chain(growth).collect();
    if !classes.is_empty() && usage.is_census_stale && budgets.iter().all(|budget| budget.passed) {
        refuse_gaps(path, usage.partial)?;
        return refuse("it grew after its classes were last counted. `tenure report` says why");
    }
    for budget in &mut budgets {
        // Text has evidence only for a failure, and its names may take a pass over a dump.
        budget.evidence.retain(|_| args.leaks.report.json || !budget.passed);
        budget.evidence.iter_mut().for_each(|class| class.name = heaps.shown(&class.name));
    }
    Ok((budgets, usage.partial))
}

impl<'a> Heaps<'a> {
    fn of(source: &Path, args: &'a Check) -> Result<Self> {
        let reading = &args.leaks.report.reading;
        let mut paths = files::recordings(source).unwrap_or_default();
        paths.extend(Series::in_folder(source, reading)?.latest);
        if paths.is_empty() {
            paths.push(source.into());
        }
        let (mut each, mut is_recorded) = (Vec::new(), false);
        for path in paths {
            let opened = Source::open(&path, Wanted::Either, reading)?;
            let path = opened.path.clone();
            is_recorded = opened.is_recording();
            let usage = match is_recorded {
                true => {
                    opened
                        .unshown()
                        .analyse(None, UsageAnalysis::after(args.leaks.warm_up_ms()))?
                        .report
                }
                false => Some(usage_of_dump(opened)?),
            };
            each.extend(usage.map(|usage| (path, usage)));
        }
        let Some(most) = each.iter().map(|heap| heap.1.clone()).reduce(Usage::most) else {
            refuse_gaps(source, false)?;
            return Err(Error::on("check", source)(
                "its live size was never seen, or only in the warm-up",
            ));
        };
        Ok(Self { reading, each, most, is_recorded })
    }

    /// A class's name, as far as the heap with most of it shows that to be code.
    fn shown(&self, class: &str) -> String {
        let has_class = |heap: &&(_, Usage)| heap.1.class_names().any(|name| name == class);
        let heap = self.each.iter().filter(has_class).max_by_key(|heap| heap.1.of_class(class).1);
        match self.reading.sharing.as_ref().zip(heap) {
            Some((sharing, (path, _))) => {
                sharing.of_classes(path, self.reading).shareable(NameKind::Class, class).into()
            }
            None => class.into(),
        }
    }
}

fn usage_of_dump(source: Source) -> Result<Usage> {
    let heap = source.heap()?;
    let (path, defined) =
        (heap.path.clone(), heap.checked(heap.graph.details.defined_classes(&heap.graph))?);
    let census = heap.census(true)?;
    if let Some(damage) = &census.about.damage {
        return Err(Error::on("check", &path)(format!(
            "it is partial, so it would pass any budget: {damage}"
        )));
    }
    let classes = census.classes.iter().zip(&census.totals);
    let classes = classes.map(|(class, total)| (class.name.clone(), total.count, total.bytes));
    let classes = classes.chain(defined.into_iter().map(|name| (name, 0, 0)));
    Ok(Usage {
        live_bytes: census.total_bytes(),
        classes: Some(classes.collect()),
        ..Usage::default()
    })
}
