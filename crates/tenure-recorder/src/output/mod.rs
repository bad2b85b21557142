//! Carries events from the VM's thread to the file.

mod message;
mod ring;
mod signals;
mod writer_thread;

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use ring::{Ring, Words};
pub use signals::spawn_without_signals;
use tenure_recording::{Event, ObjectEvent, TraceEvent};
use writer_thread::WriterThread;

use crate::Error;
use crate::options::FailureHandler;

/// How many messages are queued between two wakings of the writer.
const BATCH: u64 = ring::CAPACITY / 4;

#[derive(Default)]
struct Shared {
    ring: Ring,
    push_due: AtomicBool,
    closing: AtomicBool,
}

pub struct Output {
    shared: Arc<Shared>,
    /// For the events that do not fit the ring.
    events: Sender<Event>,
    position: u64,
    /// `None` once closed.
    thread: Option<JoinHandle<io::Result<()>>>,
    process: u32,
}

impl Output {
    pub fn new(out: impl Write + Send + 'static, on_failure: FailureHandler) -> io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let (events, receiver) = mpsc::channel();
        let theirs = Arc::clone(&shared);
        let thread = spawn_without_signals("tenure-writer", move || {
            WriterThread::new(out, on_failure).run(&theirs, &receiver)
        })?;
        Ok(Self { shared, events, position: 0, thread: Some(thread), process: std::process::id() })
    }

    #[inline(always)]
    pub fn object(&mut self, event: ObjectEvent) {
        self.put(message::pack(event));
    }

    #[inline(always)]
    pub fn trace(&mut self, event: TraceEvent) {
        self.put(message::pack_trace(event));
    }

    pub fn event(&mut self, event: Event) {
        if self.thread.is_some() && self.events.send(event).is_ok() {
            self.put(message::OTHER_EVENT);
        }
    }

    /// Whether it is time to close an interval. Says so once.
    #[inline]
    pub fn push_is_due(&self) -> bool {
        self.shared.push_due.load(Relaxed) && self.shared.push_due.swap(false, Relaxed)
    }

    /// A forked child has a copy of this, but not the thread that writes.
    pub fn is_forked(&self) -> bool {
        self.process != std::process::id()
    }

    #[inline(always)]
    fn put(&mut self, words: Words) {
        if self.position.is_multiple_of(BATCH) {
            self.make_room();
        }
        self.shared.ring.put(self.position, words);
        self.position += 1;
    }

    /// Wakes the writer, and waits until the ring has room for a batch or nobody is reading it.
    #[cold]
    fn make_room(&mut self) {
        while let Some(thread) = &self.thread {
            thread.thread().unpark();
            if self.position + BATCH <= self.shared.ring.limit() || thread.is_finished() {
                return;
            }
            if self.is_forked() {
                std::mem::forget(self.thread.take());
            }
            std::thread::sleep(Duration::from_micros(50));
        }
    }

    /// Waits until everything is written.
    pub fn close(&mut self) -> Result<(), Error> {
        let thread = self.thread.take();
        if self.is_forked() {
            std::mem::forget(thread);
            return Err(Error::Forked);
        }
        let Some(thread) = thread else { return Ok(()) };
        self.shared.closing.store(true, Release);
        thread.thread().unpark();
        let panicked = |_| Err(io::Error::other("the output panicked"));
        thread.join().unwrap_or_else(panicked).map_err(Error::Write)
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        // A failure has already gone to the handler.
        let _ = self.close();
    }
}
