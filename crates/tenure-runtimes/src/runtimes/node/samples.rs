//! Births and deaths, from one list of the sampler's live samples to the next.
//!
//! A sample has a number and no time. Numbers go up with the bytes allocated, and we know those
//! over time, so a birth is placed within the gap between two polls by its number.

use std::{iter::zip, mem::take};

use rustc_hash::FxHashMap;
use tenure_recorder::{Class, Handle, StackId};

use super::calibration::calibrate;
use super::frames::Frames;
use super::messages::Profile;
use crate::remote::RemoteRecorder;

const MAX_STEPS: usize = 4096;

pub struct Samples {
    /// By number, with the bytes that each stands for at the last poll.
    live: FxHashMap<u64, (Handle, u64)>,
    /// The highest number, and the time on the recording's clock, at the last poll.
    newest: u64,
    polled_at: u64,
    /// Times and bytes allocated, from the last poll on.
    pace: Vec<(u64, u64)>,
}

impl Default for Samples {
    fn default() -> Self {
        Self { live: FxHashMap::default(), newest: 0, polled_at: 0, pace: vec![(0, 0)] }
    }
}

impl Samples {
    pub fn allocated(&mut self, ms: u64, bytes: u64) {
        let (last_ms, last_bytes) = self.pace.last().copied().unwrap_or_default();
        if self.pace.len() >= MAX_STEPS {
            self.pace = self.pace.iter().copied().step_by(2).collect();
        }
        self.pace.push((ms.max(last_ms), bytes.max(last_bytes)));
    }

    pub fn poll(&mut self, profile: &Profile, frames: &mut Frames, remote: &mut RemoteRecorder) {
        let calls = profile.calls.iter().map(|&(id, up, f)| (id, (up, f))).collect();
        // A number that our own allocations took in a forked child is given out again by its parent.
        let is_new = |sample: &&(u64, u32, u64)| !self.live.contains_key(&sample.0);
        let mut born: Vec<_> = profile.samples.iter().filter(is_new).collect();
        born.sort_unstable();
        // The agent allocates one at each poll, so the last number belongs to this moment.
        let newest = born.last().map_or(self.newest, |sample| sample.0.max(self.newest));

        let class = remote.recorder.class(Class::new("(unknown)"));
        let mut stacks = Stacks { profile, calls, frames, known: FxHashMap::default() };
        for &&(number, call, bytes) in &born {
            if let Some(stack) = stacks.of(call, remote) {
                let since = |number: u64| number.saturating_sub(self.newest) as f64;
                let share = since(number) / since(newest).max(1.0);
                remote.advance(time_at(&self.pace, share));
                let handle = remote.recorder.weighed_birth(class, bytes, stack, 0);
                self.live.insert(number, (handle, bytes));
            }
        }

        let now = self.pace.last().map_or(0, |step| step.0);
        remote.advance(now);
        let mut dead = take(&mut self.live);
        let alive = |&(number, _, bytes): &_| Some((number, (dead.remove(&number)?.0, bytes)));
        self.live = profile.samples.iter().filter_map(alive).collect();
        let mut dead: Vec<_> = dead.into_iter().collect();
        dead.sort_unstable_by_key(|&(number, _)| number);
        dead.into_iter()
            .for_each(|(_, (handle, _))| remote.recorder.free_since(handle, self.polled_at));
        (self.newest, self.polled_at) = (newest, now);
        self.pace.drain(..self.pace.len().saturating_sub(1));
    }

    /// Gives the survivors their best sizes. `added` is what the heap had gained at the last poll.
    pub fn settle(&mut self, interval: u64, added: Option<u64>, remote: &mut RemoteRecorder) {
        let (handles, mut sizes): (Vec<_>, Vec<_>) = take(&mut self.live).into_values().unzip();
        added.into_iter().for_each(|added| calibrate(&mut sizes, interval, added));
        zip(handles, sizes).for_each(|(handle, bytes)| remote.recorder.resize(handle, bytes));
    }
}

/// When this share of all the bytes had been allocated.
fn time_at(pace: &[(u64, u64)], share: f64) -> u64 {
    let (Some(first), Some(last)) = (pace.first(), pace.last()) else { return 0 };
    let bytes = first.1 as f64 + (last.1 - first.1) as f64 * share;
    let after = pace.partition_point(|step| (step.1 as f64) < bytes).min(pace.len() - 1);
    let (from, to) = (pace[after.saturating_sub(1)], pace[after]);
    let within = (bytes - from.1 as f64) / (to.1 - from.1).max(1) as f64;
    from.0 + ((to.0 - from.0) as f64 * within) as u64
}

struct Stacks<'a> {
    profile: &'a Profile,
    calls: FxHashMap<u32, (u32, usize)>,
    frames: &'a mut Frames,
    known: FxHashMap<u32, Option<StackId>>,
}

impl Stacks<'_> {
    /// `None` if the agent is on the stack.
    fn of(&mut self, mut call: u32, remote: &mut RemoteRecorder) -> Option<StackId> {
        let mut unknown = Vec::new();
        while let Some(&(caller, function)) = self.calls.get(&call)
            && !self.known.contains_key(&call)
            && unknown.len() <= self.calls.len()
        {
            unknown.push((call, function));
            call = caller;
        }
        let mut stack = self.known.get(&call).copied().unwrap_or(Some(StackId::EMPTY));
        for (call, function) in unknown.into_iter().rev() {
            stack = stack.and_then(|stack| {
                let function = self.profile.functions.get(function)?;
                if self.frames.is_wrapper(function) {
                    return Some(stack);
                }
                let frame = self.frames.id(function, &mut remote.recorder)?;
                Some(remote.recorder.push(stack, frame))
            });
            self.known.insert(call, stack);
        }
        stack
    }
}

#[cfg(test)]
mod tests {
    use super::time_at;

    #[test]
    fn births_fall_where_the_bytes_were_allocated() {
        // Half of the bytes in the first tenth, nothing for a while, and then the rest.
        let pace = [(0, 1000), (100, 1500), (800, 1500), (1000, 2000)];
        assert_eq!([0.0, 0.25, 0.5, 0.75, 1.0].map(|s| time_at(&pace, s)), [0, 50, 100, 900, 1000]);
    }
}
