//! Turns the program's records into calls of the recorder.

use std::time::Duration;

use tenure_recorder::{ClassId, Collection, FrameId, Recorder, StackId};
use tenure_recording::Died;

use super::ledger::Ledger;
use super::measurement::Measurement;
use super::names::Names;
use super::shared::records::*;
use super::words::Words;
use crate::probe::Failure;
use crate::remote::RemoteRecorder;

/// A sample's class, until a measurement finds it to be an object.
const BLOCK: &str = "(block)";
const EVICTED_BRIEFLY: &str = "Another tool took the interpreter's one hook for births and deaths for a moment. \
    A few of those may be missing.";
const EVICTED_FOR_LONG: &str = "Another tool took the interpreter's one hook for births and deaths, so \
    those are missing for as long as it kept it. Sizes, censuses and dumps are whole.";

pub struct Stream {
    pub names: Names,
    pub ledger: Ledger,
    /// By the agent's numbers.
    classes: Vec<ClassId>,
    /// Each with whether it is a coroutine's.
    frames: Vec<(Option<FrameId>, bool)>,
    block_class: Option<ClassId>,
    /// The current stack, and each that it has grown from.
    stacks: Vec<StackId>,
    /// How many frames are outside the outermost coroutine, if the stack is deeper than that.
    task_depth: usize,
    last_size: u64,
    /// The collector's counts, and the time at which they were told.
    collections: ([u64; 2], Option<u64>),
    is_evicted: bool,
    /// Objects up to this id may have died while another tool had the hook.
    unseen_until: u64,
    /// The answer to the latest request for a fork.
    pub forked: Option<Result<Measurement, Failure>>,
    /// The collector was off at the last measurement.
    pub keeps_garbage: bool,
    pub is_out_of_memory: bool,
    pub is_ending: bool,
}

impl Stream {
    pub fn new(names: Names) -> Self {
        Self {
            names,
            ledger: Ledger::default(),
            classes: Vec::new(),
            frames: Vec::new(),
            block_class: None,
            stacks: Vec::new(),
            task_depth: usize::MAX,
            last_size: 0,
            collections: ([0; 2], None),
            is_evicted: false,
            unseen_until: 0,
            forked: None,
            keeps_garbage: false,
            is_out_of_memory: false,
            is_ending: false,
        }
    }

    pub fn read(&mut self, mut words: Words, remote: &mut RemoteRecorder) -> Option<()> {
        let mut allocated = 0;
        while let Some((tag, value)) = words.head() {
            let recorder = &mut remote.recorder;
            match tag {
                BIRTH => {
                    let (class, bytes) = unpair(words.word()?);
                    let class = *self.classes.get(class as usize)?;
                    allocated += bytes;
                    // Half of all objects are gone before the next is made, and need no address.
                    if words.0.first() == Some(&head(DEATH, value)) {
                        words.word();
                        let handle = recorder.birth(class, bytes, self.stack());
                        let now = recorder.newest();
                        recorder.free_as(handle, Died::At(now));
                    } else {
                        self.ledger.birth(value, (class, bytes, self.stack()), recorder);
                    }
                }
                DEATH | COLLECTED => {
                    let bytes = std::mem::take(&mut self.last_size);
                    self.ledger.death(value, bytes, tag == COLLECTED, recorder);
                }
                LAST_SIZE => self.last_size = value,
                CALL => {
                    let (depth, frame) = unpair(value);
                    self.call(depth as usize, frame as usize, recorder)?;
                }
                RETURN => self.stacks.truncate(value as usize),
                SAMPLE => {
                    let add =
                        || self.names.add_class(BLOCK.into(), true, 0, String::new(), recorder).id;
                    let class = *self.block_class.get_or_insert_with(add);
                    let bytes = words.word()?.min(1 << 48);
                    let handle = self.ledger.birth(value, (class, bytes, self.stack()), recorder);
                    allocated += bytes * u64::from(recorder.recorded(handle)?.weight);
                }
                _ => self.read_rare(tag, value, &mut words, remote)?,
            }
        }
        *remote.allocated.get_or_insert(0) += allocated;
        Some(())
    }

    /// A task's stack begins at its coroutine. The line that started the loop has no part in what the
    /// task allocates, and would be its site wherever that is the standard library's doing.
    #[inline(always)]
    fn call(&mut self, depth: usize, frame: usize, recorder: &mut Recorder) -> Option<()> {
        let &(frame, is_coroutine) = self.frames.get(frame)?;
        self.stacks.truncate(depth);
        if depth <= self.task_depth {
            self.task_depth = if is_coroutine { depth } else { usize::MAX };
        }
        let outer = if depth == self.task_depth { StackId::EMPTY } else { self.stack() };
        self.stacks.push(frame.map_or(outer, |frame| recorder.push(outer, frame)));
        Some(())
    }

    #[inline]
    fn stack(&self) -> StackId {
        self.stacks.last().copied().unwrap_or(StackId::EMPTY)
    }

    #[inline(never)]
    fn read_rare(
        &mut self,
        tag: u8,
        value: u64,
        words: &mut Words,
        remote: &mut RemoteRecorder,
    ) -> Option<()> {
        match tag {
            FRAME => {
                let is_coroutine = words.word()? != 0;
                self.frames
                    .push((self.names.frame(value, words, &mut remote.recorder)?, is_coroutine));
            }
            CLASS => {
                let (number, _, class) = self.names.class(value, words, &mut remote.recorder)?;
                self.classes.resize(self.classes.len().max(number + 1), class.id);
                self.classes[number] = class.id;
            }
            COLLECTOR => self.count_collections(words, remote)?,
            EVICTED => {
                let was_evicted = std::mem::replace(&mut self.is_evicted, value == 0);
                match (was_evicted, self.is_evicted) {
                    (_, true) => remote.warn(EVICTED_FOR_LONG),
                    (true, false) => self.unseen_until = remote.recorder.newest(),
                    (false, false) => remote.note(EVICTED_BRIEFLY),
                }
            }
            FORKED => {
                remote.paused(Duration::from_micros(value));
                self.count_collections(words, remote)?;
                self.ledger.forked(&remote.recorder);
                let unseen_until = if self.is_evicted { u64::MAX } else { self.unseen_until };
                self.forked = Some(Ok(Measurement::new(unseen_until, remote)));
            }
            NOT_FORKED => {
                let why = words.text()?;
                self.forked =
                    Some(Err(if why.is_empty() { Failure::Stuck } else { Failure::refused(why) }));
            }
            OUT_OF_MEMORY => self.is_out_of_memory = true,
            ENDING => self.is_ending = true,
            _ => return None,
        }
        Some(())
    }

    fn count_collections(&mut self, words: &mut Words, remote: &mut RemoteRecorder) -> Option<()> {
        /// More in one step would be nonsense.
        const MAX_STEP: u64 = 1 << 20;
        let (counts, now) = ([words.word()?, words.word()?], Some(remote.recorder.now()));
        // The first are those from before the recording.
        let (before, Some(since)) = std::mem::replace(&mut self.collections, (counts, now)) else {
            return Some(());
        };
        for (at, kind) in [Collection::Minor, Collection::Major].into_iter().enumerate() {
            let more = counts[at].saturating_sub(before[at]).min(MAX_STEP);
            (0..more).for_each(|_| remote.recorder.count_collection(kind));
        }
        // A minor one spares what old garbage refers to, so it proves nothing.
        if counts[1] > before[1] {
            self.ledger.was_reachable(since);
        }
        Some(())
    }
}
