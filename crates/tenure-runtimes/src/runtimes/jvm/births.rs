//! The agent's samples, as the recorder's births and frees.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use tenure_recorder::{ClassId, Frame, FrameId, Handle, Level, Origin, StackId, WatchedRecorder};
use tenure_recording::Event;

use super::cost::Population;
use super::messages::Method;
use super::names::{self, Function};
use crate::remote::RemoteRecorder;
use crate::runtimes::work::Amount;

/// The agent keeps this many frames.
const DEPTH: usize = 256;
const ROWS_PER_RECORD: usize = 4096;

#[derive(Default)]
pub struct Births {
    classes: Vec<ClassId>,
    functions: Vec<Option<Function>>,
    libraries: FxHashMap<String, bool>,
    frames: FxHashMap<(u64, u64), Option<FrameId>>,
    /// The last sample's frames, outermost first, each with the stack that it ends.
    stack: Vec<(Option<FrameId>, StackId)>,
    /// With its size, as far as that goes.
    alive: FxHashMap<u64, (Handle, u32)>,
    born: u64,
    /// How many had been born at the last collection.
    old: u64,
}

impl Births {
    /// The agent's clock started with the recording's.
    pub fn advance(remote: &mut RemoteRecorder, microseconds: u64) {
        let moment =
            (remote.info.started + Duration::from_micros(microseconds)).min(Instant::now());
        remote.advance(remote.time_of(moment));
    }

    pub fn class(&mut self, recorder: &mut WatchedRecorder, signature: &str) {
        self.classes.push(recorder.class(names::class(signature)));
    }

    pub fn method(&mut self, method: Method) {
        self.functions.push(Function::of(method, |url| {
            *self.libraries.entry(url.into()).or_insert_with(|| names::is_library(url))
        }));
    }

    /// `None` if the numbers make no sense.
    pub fn add(
        &mut self,
        remote: &mut RemoteRecorder,
        mut numbers: &[u64],
        population: &mut Population,
    ) -> Option<()> {
        while let Some((&[time, class, bytes, shared, more], rest)) = numbers.split_first_chunk() {
            let positions;
            (positions, numbers) = rest.split_at_checked((more as usize).checked_mul(2)?)?;
            Self::advance(remote, time);
            self.stack.truncate(shared as usize);
            for &position in positions.as_chunks().0 {
                self.enter(&mut remote.recorder, position)?;
            }
            let stack = self.whole_stack(&mut remote.recorder);
            let handle = remote.recorder.birth(*self.classes.get(class as usize)?, bytes, stack);
            let bytes = bytes.try_into().unwrap_or(u32::MAX);
            self.alive.insert(self.born, (handle, bytes));
            let stands_for = weight(remote, bytes);
            *remote.allocated.get_or_insert(0) += stands_for.bytes as u64;
            population.add(stands_for);
            self.born += 1;
        }
        Some(())
    }

    /// `since` is when they were last known to be reachable.
    pub fn free(
        &mut self,
        remote: &mut RemoteRecorder,
        dead: &[u64],
        since: u64,
        population: &mut Population,
    ) {
        let (mut old, mut young) = (Amount::default(), Amount::default());
        for number in dead {
            let Some((handle, bytes)) = self.alive.remove(number) else { continue };
            remote.recorder.free_since(handle, since);
            *if *number < self.old { &mut old } else { &mut young } += weight(remote, bytes);
        }
        self.old = self.born;
        population.collected(old, young);
    }

    /// `rows` are the numbers of births, with their addresses in the last dump.
    pub fn locate(&self, recorder: &mut WatchedRecorder, rows: &[[u64; 2]]) {
        for rows in rows.chunks(ROWS_PER_RECORD) {
            let with_id = |&[number, address]: &[u64; 2]| {
                Some((recorder.recorded(self.alive.get(&number)?.0)?.id, address))
            };
            let rows = rows.iter().filter_map(with_id).collect();
            recorder.event(Event::Addresses(rows));
        }
    }

    fn enter(&mut self, recorder: &mut WatchedRecorder, [method, offset]: [u64; 2]) -> Option<()> {
        let function = self.functions.get(method as usize)?.as_ref();
        let describe = || Some(recorder.frame(function?.at(offset.checked_sub(1))));
        let frame = *self.frames.entry((method, offset)).or_insert_with(describe);
        let outer = self.stack.last().map_or(StackId::EMPTY, |&(_, stack)| stack);
        self.stack.push((frame, frame.map_or(outer, |frame| recorder.push(outer, frame))));
        Some(())
    }

    fn whole_stack(&self, recorder: &mut WatchedRecorder) -> StackId {
        if self.stack.len() < DEPTH {
            return self.stack.last().map_or(StackId::EMPTY, |&(_, stack)| stack);
        }
        let cut = recorder.frame(Frame::new("(outer frames cut)", Origin::Runtime));
        let frames = std::iter::once(cut).chain(self.stack.iter().filter_map(|&(frame, _)| frame));
        frames.fold(StackId::EMPTY, |stack, frame| recorder.push(stack, frame))
    }
}

/// What a sample of this size stands for.
fn weight(remote: &RemoteRecorder, bytes: u32) -> Amount {
    let bytes = f64::from(bytes.max(1));
    let chance = match remote.info.level {
        Level::Sampled { interval } => -(-bytes / interval as f64).exp_m1(),
        _ => 1.0,
    };
    Amount { objects: 1.0, bytes } * chance.recip()
}
