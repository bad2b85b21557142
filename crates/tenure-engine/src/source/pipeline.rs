//! Lets a producer of events and their consumer run at the same time.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::{mem, panic, thread};

use tenure_recording::{Consumer, Event, ObjectEvent, TraceEvent};

/// Events in a batch: enough to make waking a thread rare, and few enough to stay in the cache.
const BATCH: usize = 1 << 13;
/// How many batches the producer may be ahead by. A replay stalls at each collection.
const DEPTH: usize = 16;

enum Message {
    Event(Box<Event>),
    Object(ObjectEvent),
    Trace(TraceEvent),
}

/// The producer's end.
pub struct Pipe {
    batch: Vec<Message>,
    /// The rows of the tables that the batch's events hold, which count towards its size.
    rows: usize,
    passes_trace: bool,
    full: SyncSender<Vec<Message>>,
    emptied: Receiver<Vec<Message>>,
}

/// Runs `produce` on a thread of its own, and gives `consumer` its events in order on this one.
pub fn pipelined<T: Send>(
    consumer: &mut impl Consumer,
    produce: impl FnOnce(&mut Pipe) -> T + Send,
) -> T {
    let (full, batches) = mpsc::sync_channel(DEPTH);
    let (give_back, emptied) = mpsc::channel();
    let mut pipe =
        Pipe { batch: Vec::new(), rows: 0, passes_trace: consumer.reads_trace(), full, emptied };
    thread::scope(|scope| {
        let producer = scope.spawn(move || {
            let result = produce(&mut pipe);
            pipe.flush();
            result
        });
        for mut batch in batches {
            for message in batch.drain(..) {
                match message {
                    Message::Event(event) => consumer.event(*event),
                    Message::Object(event) => consumer.object(event),
                    Message::Trace(event) => consumer.trace(event),
                }
            }
            // The producer may have finished.
            let _ = give_back.send(batch);
        }
        producer.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}

impl Pipe {
    #[inline(always)]
    fn push(&mut self, message: Message) {
        if self.batch.len() + self.rows >= BATCH {
            self.flush();
        }
        self.batch.push(message);
    }

    #[cold]
    fn flush(&mut self) {
        // This fails only if the consumer has panicked, which its own thread reports.
        let _ = self.full.send(mem::take(&mut self.batch));
        self.batch = self.emptied.try_recv().unwrap_or_else(|_| Vec::with_capacity(BATCH));
        self.rows = 0;
    }
}

impl Consumer for Pipe {
    fn event(&mut self, event: Event) {
        self.rows += match &event {
            Event::Census(totals) => totals.len(),
            Event::Push { updates, .. } => updates.len(),
            _ => 0,
        };
        self.push(Message::Event(Box::new(event)));
    }

    #[inline(always)]
    fn object(&mut self, event: ObjectEvent) {
        self.push(Message::Object(event));
    }

    #[inline(always)]
    fn trace(&mut self, event: TraceEvent) {
        if self.passes_trace {
            self.push(Message::Trace(event));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Numbers(Vec<u64>);

    impl Consumer for Numbers {
        fn event(&mut self, event: Event) {
            let Event::End { ms, .. } = event else { panic!("unexpected {event:?}") };
            self.0.push(ms);
        }

        fn object(&mut self, event: ObjectEvent) {
            let ObjectEvent::Time { ms } = event else { panic!("unexpected {event:?}") };
            self.0.push(ms);
        }

        fn trace(&mut self, event: TraceEvent) {
            self.0.push(event.to_parts().1);
        }
    }

    fn count_to(end: u64, pipe: &mut Pipe) {
        for n in 0..end {
            match n % 3 {
                0 => pipe.event(Event::End { ms: n, misuses: 0 }),
                1 => pipe.object(ObjectEvent::Time { ms: n }),
                _ => pipe.trace(TraceEvent::Keyed { key: n }),
            }
        }
    }

    #[test]
    fn all_that_precedes_a_failure_arrives_in_order() {
        for end in [0, 1, BATCH, 3 * DEPTH * BATCH + 1].map(|end| end as u64) {
            let mut seen = Numbers::default();
            let result = pipelined(&mut seen, |pipe| {
                count_to(end, pipe);
                Err::<(), _>("cut off")
            });
            assert_eq!(result, Err("cut off"));
            assert!(seen.0.into_iter().eq(0..end));
        }
    }

    #[test]
    #[should_panic = "unexpected Traced"]
    fn a_consumer_that_panics_does_not_leave_the_producer_waiting() {
        pipelined(&mut Numbers::default(), |pipe| {
            pipe.event(Event::Traced);
            count_to((3 * DEPTH * BATCH) as u64, pipe);
        });
    }
}
