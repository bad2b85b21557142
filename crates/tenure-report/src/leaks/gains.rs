//! What each holder in a run's last dump has gained: since a baseline, or else by its samples.

use tenure_heap::{Accumulation, Field, Graph, Result, Workspace};

use super::dump_summary::DumpSummary;
use super::dumps::DumpSeries;
use super::late_samples::{LateSamples, SampledGain};

pub struct HolderGains<'a> {
    pub(super) baseline: Option<&'a DumpSummary>,
    /// The share of the work that the gains took.
    pub(super) since: f64,
    pub(super) last: DumpSummary,
    pub(super) graph: &'a Graph,
    pub(super) found: Vec<Accumulation>,
    /// Of each of those.
    pub(super) gains: Vec<u64>,
    pub(super) sampled: Vec<SampledGain>,
    pub(super) accepted: &'a [String],
}

impl<'a> HolderGains<'a> {
    /// A `baseline` comes with the share of the work since. The heap gains `late_bytes` in a third of
    /// the work. `None` if nothing dates the holders, or a dump is damaged.
    pub fn new(
        baseline: Option<&'a (DumpSeries, f64)>,
        samples: Option<&LateSamples>,
        (late_bytes, accepted): (u64, &'a [String]),
        (workspace, graph): (&Workspace, &'a Graph),
    ) -> Result<Option<Self>> {
        let baseline = baseline.and_then(|(series, since)| Some((series.latest()?, *since)));
        let (baseline, since) = baseline.filter(|it| !it.0.is_partial).unzip();
        let located = samples.map(|it| it.locate(graph)).transpose()?.flatten();
        let since = since.or(samples.filter(|_| located.is_some()).map(|it| it.since));
        let Some(since) = since.filter(|_| graph.about.damage.is_none()) else { return Ok(None) };

        let is_sample = |node| located.as_ref().is_some_and(|it| it.contains(node));
        let choose = |fields: &[Field]| match baseline {
            Some(baseline) => baseline.grown_fields(fields),
            None => located.iter().flat_map(|it| it.grown_fields(fields, 0)).collect(),
        };
        let (mut last, mut found) =
            DumpSummary::new(workspace, graph, is_sample, Some(&choose), accepted)?;
        let sampled =
            located.map_or(vec![SampledGain::default(); found.len()], |it| it.gains(&found));
        let gains = match baseline {
            Some(baseline) => {
                baseline.refine(&mut last, (graph, &mut found), accepted)?;
                baseline.all_gains(&last)
            }
            None => {
                // If what grows evenly is not half of what the heap gains, the leak comes in steps.
                let even: f64 = sampled.iter().map(|it| it.pace).sum();
                let late_pace = samples.map_or(0.0, LateSamples::late_pace);
                let has_steps = even < 1.5 * late_bytes as f64 && even <= late_pace / 2.0;
                let pace = |it: &SampledGain| if has_steps { it.mean_pace } else { it.pace };
                sampled.iter().map(|it| (pace(it) * since) as u64).collect()
            }
        };
        // Half of what the heap is known to gain is no swing of a large cache.
        let enough = Some((1.5 * late_bytes as f64 * since) as u64).filter(|&it| it > 0);
        let gains = last.noticeable(gains, enough.unwrap_or(u64::MAX));
        let all = Self { baseline, since, last, graph, found, gains, sampled, accepted };
        Ok(Some(all).filter(|it| !it.last.is_partial))
    }
}
