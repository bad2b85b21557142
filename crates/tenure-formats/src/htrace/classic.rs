//! Reads the 2012 form. Its writer missed many allocations and stores, so surprises are counted
//! and never fatal.

use std::io::Read;

use tenure_recording::{
    Class, ClassId, ClassTotal, Collection, Consumer, Coverage, Event, Header, IntervalUpdate,
    ObjectEvent, Space, StackId, Timing, TraceEvent,
};

use super::Form;
use super::heap::TracedHeap;
use super::records::{Next, Records};
use crate::Result;

/// The form has no signature. But it has few tags, and its addresses and sizes are aligned.
pub fn is_plausible(head: &[u8]) -> bool {
    let mut records = Records::new(head, Form::Classic);
    let (mut count, mut objects) = (0, 0);
    loop {
        match records.next_record() {
            Ok(Next::Record(tag, [address, size, _])) => {
                let is_object = matches!(tag, b'A' | b'B');
                let aligned = address % 4 == 0 || matches!(tag, b'Z' | b'z');
                if !aligned || (is_object && (size == 0 || size % 8 != 0)) {
                    return false;
                }
                (count, objects) = (count + 1, objects + u32::from(is_object));
            }
            Ok(Next::End | Next::Torn) => return objects > 0 || (count > 500 && head[0] == b'O'),
            Err(_) => return false,
        }
    }
}

pub fn read(
    mut records: Records<impl Read>,
    consumer: &mut impl Consumer,
) -> Result<Option<String>> {
    let (runtime, program) = ("classic heap trace".into(), String::new());
    let (coverage, timing) = (Some(Coverage::All), Some(Timing::Estimated));
    consumer.event(Event::Start(Header { runtime, program, coverage, timing }));
    consumer.event(Event::Traced);
    consumer.event(Event::Class(Class::new("(unknown)")));

    let mut heap = TracedHeap::new(consumer);
    let mut sweeping = false;
    loop {
        let (tag, words @ [address, size, _]) = match records.next_record()? {
            Next::Record(tag, words) => (tag, words),
            Next::Torn => return Ok(records.cut_off()),
            Next::End => break,
        };
        match tag {
            b'A' | b'B' => {
                let space = if address % 8 == 4 { Space::Young } else { Space::Old };
                heap.birth(tag, [address, size], ClassId(0), StackId::EMPTY, space);
            }
            // The object store comes before the objects, and is never collected anyway.
            b'O' => {}
            b'R' => heap.trace(address, |id| TraceEvent::Revived { id, doubtful: false }),
            b'H' => heap.trace(address, |id| TraceEvent::Handle { id, slot: None }),
            b'h' | b's' => heap.consumer.trace(TraceEvent::ZoneClosed),
            _ => heap.common(tag, words),
        }
        match tag {
            b'{' => heap.surprises += u64::from(std::mem::replace(&mut sweeping, true)),
            b'L' => heap.consumer.object(ObjectEvent::Collection(Collection::Minor)),
            b'}' => {
                sweeping = false;
                heap.consumer.object(ObjectEvent::Collection(Collection::Major));
                census(&mut heap);
            }
            _ => {}
        }
    }
    census(&mut heap);
    let updates = vec![IntervalUpdate::new(0, heap.count(), heap.bytes)];
    heap.consumer.event(Event::Push { ms: 0, updates });
    heap.consumer.event(Event::End { ms: 0, misuses: heap.surprises + u64::from(sweeping) });
    Ok(None)
}

fn census(heap: &mut TracedHeap<impl Consumer>) {
    let total = ClassTotal { class: ClassId(0), count: heap.count(), bytes: heap.bytes };
    heap.consumer.event(Event::Census(vec![total]));
}
