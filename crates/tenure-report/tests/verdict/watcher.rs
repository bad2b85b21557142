//! Records a simulated program as a watch would: its size at a few uneven times, and samples.

use tenure_recording::{
    Class, ClassId, Consumer, Coverage, Died, Event, Frame, FrameId, Header, Memory, ObjectEvent,
    Origin, Pool, StackId, Timing, Watched,
};
use tenure_report::leaks::Leaks;
use tenure_report::overview::OverviewAnalysis;
use tenure_report::recording::Replay;

use crate::program::{Program, Random, STEPS};

#[derive(Clone, Copy, Debug)]
pub struct Watcher {
    pub work_ms: f64,
    /// The step after which the program idles, and for what multiple of its work.
    pub idle: (usize, f64),
    /// From this step on, the work takes so many times as long, since others have the cores.
    pub starved: (usize, f64),
    /// What a collection is charged for each megabyte. The budget is a twentieth of the time.
    pub cost_ms: f64,
    /// From this step until the end, there is none.
    pub last_collection: usize,
    /// Bytes a millisecond, at work and when idle.
    pub paces: [f64; 2],
    pub is_sampled: bool,
    pub sample_bytes: f64,
    pub ends_by_itself: bool,
    pub runtime: &'static str,
    pub program: &'static str,
    /// So many of the first sites are in a library's code, and the rest in the user's.
    pub libraries: u32,
    /// The share of dead objects in a collected heap has risen to this by the end.
    pub dead_space: f64,
    /// Native memory, and buffers that objects own, by the share of the work.
    pub native: fn(f64) -> f64,
    pub buffers: fn(f64) -> f64,
}

impl Watcher {
    pub fn new(work_ms: f64) -> Self {
        Self {
            work_ms,
            idle: (0, 0.0),
            starved: (0, 1.0),
            cost_ms: 0.3,
            last_collection: STEPS,
            paces: [2000.0, 2.0],
            is_sampled: true,
            sample_bytes: 131_072.0,
            ends_by_itself: false,
            runtime: "toy",
            program: "app",
            libraries: 0,
            dead_space: 0.0,
            native: |_| 20e6,
            buffers: |_| 0.0,
        }
    }

    pub fn judge(self, program: &Program, random: &mut Random) -> Leaks {
        let mut replay = self.start(program);
        let step_ms = self.work_ms / STEPS as f64;
        let idle_ms = |step| if step > self.idle.0 { self.idle.1 * self.work_ms } else { 0.0 };
        let (since, slowness) = self.starved;
        let starved_ms =
            |step: usize| step.saturating_sub(since) as f64 * step_ms * (slowness - 1.0);
        let time =
            |step: usize| ((step + 1) as f64 * step_ms + idle_ms(step) + starved_ms(step)) as u64;
        let mut samples = Vec::new();
        for cohort in program.cohorts.iter().filter(|_| self.is_sampled) {
            let mut left = cohort.bytes + self.sample_bytes * random.unit().ln();
            while left > 0.0 {
                samples.push((cohort.born, cohort.dies, cohort.site));
                left += self.sample_bytes * random.unit().ln();
            }
        }
        samples.sort_unstable();

        let (mut due, mut spent, mut heap, mut jitter) = (0.0, 0.0, 0.0, 1.0);
        let (mut seen, mut next, mut previous) = (Vec::new(), 0, 0);
        for (step, live) in (0..=STEPS).zip(program.live()) {
            let (ms, work) = (time(step), (step + 1) as f64 * step_ms);
            let cost = 8.0 + self.cost_ms * heap / 1e6;
            let has_idled = self.idle.1 > 0.0 && step == self.idle.0 + 1;
            let is_due = work >= due && (step <= self.last_collection || has_idled);
            let collected = step == STEPS || is_due && spent + cost * jitter <= ms as f64 / 20.0;
            if collected {
                due = work + (work / 16.0).clamp(100.0, 60e3) * (0.6 + 0.8 * random.unit());
                (spent, heap, jitter) = (spent + cost, live, 1.0 + random.unit() / 2.0);
                // As on Node, a sample is seen only if a collection finds it alive.
                while let Some(&(born, dies, site)) = samples.get(next).filter(|it| it.0 <= step) {
                    next += 1;
                    if dies > step {
                        let (id, class, bytes) =
                            (next as u64, ClassId(0), self.sample_bytes as u64);
                        let stack = StackId(site as u32 + 1);
                        replay.object(ObjectEvent::Time { ms: time(born) });
                        replay.object(ObjectEvent::Birth { id, class, stack, bytes, weight: 0 });
                        seen.push((id, dies));
                    }
                }
                replay.object(ObjectEvent::Time { ms });
                for (id, _) in seen.extract_if(.., |sample| sample.1 <= step) {
                    replay.object(ObjectEvent::Free { id, died: Died::NotBefore(previous) });
                }
                previous = ms;
            }
            let pool = |name: &str, size: fn(f64) -> f64, owned| {
                let bytes = size(step as f64 / STEPS as f64) as u64;
                Pool { name: name.into(), bytes, owned }
            };
            let outside =
                vec![pool("native", self.native, false), pool("buffers", self.buffers, true)];
            let allocated = Some((work * self.paces[0] + idle_ms(step) * self.paces[1]) as u64);
            let garbage = if collected { 0.0 } else { 1e6 + (step * 7 % 10) as f64 * 1e6 };
            let dead = live * self.dead_space * step as f64 / STEPS as f64;
            let heap = (live + dead + garbage) as u64;
            replay.event(Event::Memory(Memory {
                ms,
                collected,
                heap,
                resident: None,
                outside,
                allocated,
                starved_ms: starved_ms(step) as u64,
            }));
        }
        if self.ends_by_itself {
            replay.event(Event::EndedByItself);
        }
        replay.finish(None).leaks
    }

    fn start(self, program: &Program) -> Replay<OverviewAnalysis> {
        let mut replay = Replay::new(OverviewAnalysis::default());
        let coverage = self.is_sampled.then_some(Coverage::Sampled);
        let timing = self.is_sampled.then_some(Timing::Bracketed);
        replay.event(Event::Start(Header {
            runtime: self.runtime.into(),
            program: self.program.into(),
            coverage,
            timing,
        }));
        replay.event(Event::Watched(Watched {
            process: 1,
            survivors_only: true,
            births_only: false,
        }));
        replay.event(Event::Class(Class::new("Thing")));
        for (site, part) in (0..).zip(&program.parts) {
            let origin = if site < self.libraries { Origin::Library } else { Origin::User };
            replay.event(Event::Frame(
                FrameId(site),
                Frame::new(*part, origin).at("app", site + 1, site + 1),
            ));
            replay.event(Event::Stack { parent: StackId::EMPTY, frame: FrameId(site) });
        }
        replay
    }
}
