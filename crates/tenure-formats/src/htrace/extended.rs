//! Reads the extended form.

use std::io::Read;

use rustc_hash::FxHashMap;
use tenure_recording::{
    ClassId, Collection, Consumer, Declared, Event, Fault, ObjectEvent, Space, StackId, TraceEvent,
    decode_record,
};

use super::heap::TracedHeap;
use super::records::{Next, Records};
use super::{MAGIC, VERSION};
use crate::{Error, Result};

const MAX_DECLARATION_BYTES: u64 = 32 << 20;
const MAX_OBJECT_BYTES: u64 = 1 << 48;

pub fn read(
    mut records: Records<impl Read>,
    consumer: &mut impl Consumer,
) -> Result<Option<String>> {
    let header =
        records.take(MAGIC.len() + 8)?.ok_or(Error::CutOff { offset: MAGIC.len() as u64 })?;
    if header[MAGIC.len()..] != VERSION.to_le_bytes() {
        bail_at!(MAGIC.len() as u64, "this version of the trace needs a newer Tenure");
    }
    let mut reader = Reader {
        heap: TracedHeap::new(consumer),
        declared: Declared::default(),
        started: false,
        kind: None,
        slot: None,
        roots: FxHashMap::default(),
    };
    loop {
        let (tag, first, second, third) = match records.next_in_buffer() {
            Some((tag, [first, second, third])) => (tag, first, second, third),
            None => match records.next_record()? {
                Next::Record(tag, [first, second, third]) => (tag, first, second, third),
                Next::End | Next::Torn => break,
            },
        };
        let offset = records.offset;
        let ended = match [first, second] {
            [kind, length] if tag == b'D' && length <= MAX_DECLARATION_BYTES => {
                let Some(body) = records.take(length as usize)? else { break };
                reader.declaration(kind, body)
            }
            _ => reader.record(tag, [first, second, third]).map(|()| false),
        };
        if ended.map_err(|fault| Error::at(offset, fault.to_string()))? {
            return Ok(None);
        }
    }
    if reader.heap.newest == 0 {
        return Err(Error::CutOff { offset: records.offset });
    }
    Ok(records.cut_off())
}

struct Reader<'a, C> {
    heap: TracedHeap<'a, C>,
    declared: Declared,
    started: bool,
    /// What the last `i` said of the births after it.
    kind: Option<(ClassId, StackId, Space)>,
    /// What a `Z` said of the next handle.
    slot: Option<u64>,
    /// By id: how many times each root is one.
    roots: FxHashMap<u64, u64>,
}

impl<C: Consumer> Reader<'_, C> {
    /// Returns whether it is the last.
    fn declaration(&mut self, kind: u64, body: &[u8]) -> Result<bool, Fault> {
        let Some(mut event) = decode_record(kind, body, &mut self.declared)? else {
            return Ok(false);
        };
        if std::mem::replace(&mut self.started, true) == matches!(event, Event::Start(_)) {
            return Err(Fault::Impossible("position"));
        }
        let mut ended = false;
        if let Event::End { misuses, .. } = &mut event {
            (*misuses, ended) = (misuses.saturating_add(self.heap.surprises), true);
        }
        self.heap.consumer.event(event);
        Ok(ended)
    }

    #[inline(always)]
    fn record(&mut self, tag: u8, [first, second, third]: [u64; 3]) -> Result<(), Fault> {
        let heap = &mut self.heap;
        match tag {
            b'A' | b'B' | b'N' if second >= MAX_OBJECT_BYTES => {
                return Err(Fault::Impossible("size"));
            }
            b'D' => return Err(Fault::Impossible("size")),
            b'i' => {
                let space = if third == 0 { Space::Old } else { Space::Young };
                self.kind =
                    Some((self.declared.class(first)?, self.declared.stack(second)?, space));
            }
            b'A' | b'B' => {
                let (class, stack, space) = self.kind.ok_or(Fault::Impossible("class"))?;
                heap.birth(tag, [first, second], class, stack, space);
            }
            b'N' => {
                let id = heap.id(first);
                heap.consumer.object(ObjectEvent::Resize { id, bytes: second });
            }
            b'Y' => {
                let (id, class) = (heap.id(first), self.declared.class(second)?);
                heap.consumer.object(ObjectEvent::Reclass { id, class });
            }
            b'T' | b'W' => {
                heap.trace(first, |id| TraceEvent::Revived { id, doubtful: tag == b'W' })
            }
            b'k' => heap.trace(first, |key| TraceEvent::Keyed { key }),
            b'V' => heap.trace(first, |id| TraceEvent::Cleared { id, offset: second }),
            b'R' | b'r' => self.root(first, tag == b'R'),
            b'y' => heap.consumer.trace(TraceEvent::ZoneOpened { zone: first }),
            b'Z' => self.slot = Some(first),
            b'H' => heap.trace(first, |id| TraceEvent::Handle { id, slot: self.slot.take() }),
            b'z' => heap.consumer.trace(TraceEvent::ZoneClosed),
            b'M' => heap.consumer.trace(TraceEvent::Marked),
            b'G' => {
                let collection = if first == 0 { Collection::Minor } else { Collection::Major };
                heap.consumer.object(ObjectEvent::Collection(collection));
            }
            _ => heap.common(tag, [first, second, third]),
        }
        Ok(())
    }

    /// The file has a multiset of roots, and events have slots: the nth copy of an id gets its own.
    fn root(&mut self, address: u64, added: bool) {
        let id = self.heap.id(address);
        let copies = self.roots.remove(&id).unwrap_or(0);
        let (nth, copies) = if added {
            (copies, copies + 1)
        } else {
            (copies.wrapping_sub(1), copies.saturating_sub(1))
        };
        self.roots.extend((copies != 0).then_some((id, copies)));
        let slot = id ^ nth.reverse_bits();
        self.heap.consumer.trace(TraceEvent::Root { slot, target: if added { id } else { 0 } });
    }
}
