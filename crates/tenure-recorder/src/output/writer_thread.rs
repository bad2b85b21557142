//! The recorder's own thread: it encodes, compresses and writes, and keeps the time for pushes.

use std::io::{self, Write};
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use tenure_recording::{ClassId, Event, ObjectEvent, StackId, Writer};

use super::{Shared, message};
use crate::options::FailureHandler;

/// Half of the second that a killed program may lose.
const FLUSH_PERIOD: Duration = Duration::from_millis(500);

pub struct WriterThread<W> {
    /// After a failure, events are still taken, so that the program never waits.
    writer: io::Result<Writer<W>>,
    on_failure: Option<FailureHandler>,
    newest: u64,
    /// Held back because a VM often sizes and classifies an object straight after making it.
    birth: Option<Birth>,
}

/// Not an [`ObjectEvent`]: one of those is written by fields and copied whole, which stalls the processor.
struct Birth {
    id: u64,
    class: ClassId,
    stack: StackId,
    bytes: u64,
    weight: u32,
}

impl<W: Write> WriterThread<W> {
    pub fn new(out: W, on_failure: FailureHandler) -> Self {
        Self { writer: Writer::new(out), on_failure: Some(on_failure), newest: 0, birth: None }
    }

    pub fn run(mut self, shared: &Shared, events: &Receiver<Event>) -> io::Result<()> {
        let started = Instant::now();
        let (mut next_flush, mut next_push) = (Duration::ZERO, push_period(Duration::ZERO));
        loop {
            let closing = shared.closing.load(Acquire);
            shared.ring.drain(|words| {
                if let Some(event) = message::unpack(words, &mut self.newest) {
                    self.object(event);
                } else if let Some(event) = message::unpack_trace(words) {
                    self.release_birth();
                    self.write(|writer| writer.trace(event));
                } else if let Ok(event) = events.try_recv() {
                    self.event(&event);
                }
            });

            let now = started.elapsed();
            if closing || now >= next_flush {
                self.release_birth();
                self.write(Writer::flush);
                next_flush = now + FLUSH_PERIOD;
            }
            if let (Err(error), Some(_)) = (&self.writer, &self.on_failure) {
                self.on_failure.take().into_iter().for_each(|handler| handler(error));
            }
            if closing {
                return self.writer.map(drop);
            }
            if now >= next_push {
                shared.push_due.store(true, Relaxed);
                next_push = now + push_period(now);
            }
            std::thread::park_timeout(next_push.min(next_flush) - now);
        }
    }

    #[inline(always)]
    fn object(&mut self, event: ObjectEvent) {
        match (&mut self.birth, event) {
            (Some(birth), ObjectEvent::Resize { id, bytes }) if birth.id == id => {
                birth.bytes = bytes
            }
            (Some(birth), ObjectEvent::Reclass { id, class }) if birth.id == id => {
                birth.class = class
            }
            (_, ObjectEvent::Birth { id, class, stack, bytes, weight }) => {
                self.release_birth();
                self.birth = Some(Birth { id, class, stack, bytes, weight });
            }
            _ => {
                self.release_birth();
                self.write_object(event);
            }
        }
    }

    fn event(&mut self, event: &Event) {
        self.release_birth();
        self.write(|writer| writer.event(event));
        if matches!(event, Event::Start(_) | Event::Traced | Event::Watched(_)) {
            // The file now says what kind of recording it is, however soon it is cut off.
            self.write(Writer::flush);
        }
    }

    #[inline(always)]
    fn release_birth(&mut self) {
        if let Some(Birth { id, class, stack, bytes, weight }) = self.birth.take() {
            self.write_object(ObjectEvent::Birth { id, class, stack, bytes, weight });
        }
    }

    #[inline(always)]
    fn write_object(&mut self, event: ObjectEvent) {
        if let Ok(writer) = &mut self.writer
            && let Err(error) = writer.object(event)
        {
            self.writer = Err(error);
        }
    }

    #[inline]
    fn write(&mut self, step: impl FnOnce(&mut Writer<W>) -> io::Result<()>) {
        if let Ok(Err(error)) = self.writer.as_mut().map(step) {
            self.writer = Err(error);
        }
    }
}

/// Short at first, so that a brief program still has a timeline.
fn push_period(elapsed: Duration) -> Duration {
    (elapsed / 32).clamp(Duration::from_millis(1), Duration::from_millis(100))
}
