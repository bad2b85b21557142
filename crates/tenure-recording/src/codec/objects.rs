//! The record that holds a run of object events.
//!
//! Collectors sweep neighbours together, and neighbours die together, so a free is written as its
//! difference from the one before. That is what makes the stream compress.
//!
//! ```text
//! objects = born-so-far:n operation*           d is a zigzagged difference
//! 0 birth          stack:n class:n bytes:n
//! 1 sampled birth  stack:n class:n bytes:n weight:n
//! 2 resize         age:n bytes:n               age is the newest id less this one
//! 3 reclass        age:n class:n
//! 4, 5, 6 free     id:d died:d                 at, not after, not before
//! 7 minor collection   8 major collection
//! 9 time           ms:n
//! 16 and up        object:n target:n word:d   trace events; an id is its age plus 1, or 0
//! ```

use super::Declared;
use super::primitive::{Cursor, Put};
use crate::{Collection, Consumer, Died, Fault, ObjectEvent, TraceEvent};

const BIRTH: u64 = 0;
const SAMPLED_BIRTH: u64 = 1;
const RESIZE: u64 = 2;
const RECLASS: u64 = 3;
const DIED_AT: u64 = 4;
const DIED_NOT_AFTER: u64 = 5;
const DIED_NOT_BEFORE: u64 = 6;
const MINOR: u64 = 7;
const MAJOR: u64 = 8;
const TIME: u64 = 9;
const FIRST_TRACE: u64 = 16;

/// The previous word of each kind of trace event.
type Words = [u64; TraceEvent::KINDS];

/// Room for the longest operation, and for the count that opens a record.
const WINDOW: usize = 64;

/// The bytes of one operation. With room set aside for all of them, none needs a check.
struct Window<'a> {
    bytes: &'a mut [u8; WINDOW],
    length: usize,
}

impl Put for Window<'_> {
    #[inline(always)]
    fn byte(&mut self, byte: u8) {
        self.bytes[self.length % WINDOW] = byte;
        self.length += 1;
    }
}

#[derive(Default)]
pub struct Encoder {
    /// The record's body is the first `length` bytes.
    buffer: Vec<u8>,
    length: usize,
    previous: Previous,
}

#[derive(Default)]
struct Previous {
    newest: u64,
    freed: u64,
    died: u64,
    words: Words,
}

impl Encoder {
    #[inline]
    pub fn length(&self) -> usize {
        self.length
    }

    /// The next operation begins another record.
    pub fn take_body(&mut self) -> &[u8] {
        &self.buffer[..std::mem::take(&mut self.length)]
    }

    #[inline(always)]
    pub fn encode(&mut self, event: ObjectEvent) {
        let (mut out, previous) = self.window();
        previous.encode(event, &mut out);
        self.length += out.length;
    }

    #[inline]
    pub fn encode_trace(&mut self, event: TraceEvent) {
        let (mut out, previous) = self.window();
        let (kind, object, target, word) = event.to_parts();
        out.number(FIRST_TRACE + u64::from(kind));
        for id in [object, target] {
            out.number(if id == 0 { 0 } else { previous.newest + 1 - id });
        }
        out.difference(word, std::mem::replace(&mut previous.words[usize::from(kind)], word));
        self.length += out.length;
    }

    #[inline(always)]
    fn window(&mut self) -> (Window<'_>, &mut Previous) {
        if self.buffer.len() < self.length + WINDOW {
            self.buffer.resize(2 * (self.length + WINDOW), 0);
        }
        let bytes = self.buffer[self.length..].first_chunk_mut().expect("it has just been grown");
        let (mut out, newest) = (Window { bytes, length: 0 }, self.previous.newest);
        if self.length == 0 {
            out.number(newest);
            self.previous =
                Previous { newest, freed: newest, died: newest, words: Words::default() };
        }
        (out, &mut self.previous)
    }
}

impl Previous {
    #[inline(always)]
    fn encode(&mut self, event: ObjectEvent, out: &mut Window) {
        match event {
            ObjectEvent::Birth { id, class, stack, bytes, weight } => {
                debug_assert_eq!(id, self.newest + 1);
                self.newest = id;
                out.number(if weight == 1 { BIRTH } else { SAMPLED_BIRTH });
                out.number(stack.0.into());
                out.number(class.0.into());
                out.quantity(bytes);
                if weight != 1 {
                    out.number(weight.into());
                }
            }
            ObjectEvent::Resize { id, bytes } => {
                out.number(RESIZE);
                out.number(self.newest - id);
                out.quantity(bytes);
            }
            ObjectEvent::Reclass { id, class } => {
                out.number(RECLASS);
                out.number(self.newest - id);
                out.number(class.0.into());
            }
            ObjectEvent::Free { id, died } => {
                let (operation, time) = match died {
                    Died::At(time) => (DIED_AT, time),
                    Died::NotAfter(time) => (DIED_NOT_AFTER, time),
                    Died::NotBefore(time) => (DIED_NOT_BEFORE, time),
                };
                out.number(operation);
                out.difference(id, self.freed);
                out.difference(time, self.died);
                (self.freed, self.died) = (id, time);
            }
            ObjectEvent::Collection(Collection::Minor) => out.number(MINOR),
            ObjectEvent::Collection(Collection::Major) => out.number(MAJOR),
            ObjectEvent::Time { ms } => {
                out.number(TIME);
                out.quantity(ms);
            }
        }
    }
}

pub fn decode(
    mut body: Cursor,
    declared: &mut Declared,
    consumer: &mut impl Consumer,
) -> Result<(), Fault> {
    if body.number()? != declared.objects {
        return Err(Fault::Impossible("object count"));
    }
    let (mut freed, mut died) = (declared.objects, declared.objects);
    let mut words = Words::default();
    while !body.is_empty() {
        let event = match body.number()? {
            operation @ (BIRTH | SAMPLED_BIRTH) => {
                declared.objects += 1;
                ObjectEvent::Birth {
                    id: declared.objects,
                    stack: declared.stack(body.number()?)?,
                    class: declared.class(body.number()?)?,
                    bytes: body.quantity()?,
                    weight: if operation == BIRTH { 1 } else { weight(&mut body)? },
                }
            }
            RESIZE => ObjectEvent::Resize {
                id: declared.object(declared.objects.wrapping_sub(body.number()?))?,
                bytes: body.quantity()?,
            },
            RECLASS => ObjectEvent::Reclass {
                id: declared.object(declared.objects.wrapping_sub(body.number()?))?,
                class: declared.class(body.number()?)?,
            },
            operation @ (DIED_AT | DIED_NOT_AFTER | DIED_NOT_BEFORE) => {
                freed = declared.object(body.difference(freed)?)?;
                died = body.difference(died)?;
                let died = match operation {
                    DIED_AT => Died::At(died),
                    DIED_NOT_AFTER => Died::NotAfter(died),
                    _ => Died::NotBefore(died),
                };
                ObjectEvent::Free { id: freed, died }
            }
            MINOR => ObjectEvent::Collection(Collection::Minor),
            MAJOR => ObjectEvent::Collection(Collection::Major),
            TIME => ObjectEvent::Time { ms: body.quantity()? },
            operation => {
                let kind = operation.wrapping_sub(FIRST_TRACE);
                consumer.trace(decode_trace(kind, &mut body, declared, &mut words)?);
                continue;
            }
        };
        consumer.object(event);
    }
    Ok(())
}

#[inline(always)]
fn decode_trace(
    kind: u64,
    body: &mut Cursor,
    declared: &Declared,
    words: &mut Words,
) -> Result<TraceEvent, Fault> {
    let unknown = || Fault::Impossible("operation");
    let word = words.get_mut(usize::try_from(kind).map_err(|_| unknown())?).ok_or_else(unknown)?;
    let mut id = || match body.number()? {
        0 => Ok(0),
        age => declared.object((declared.objects + 1).wrapping_sub(age)),
    };
    let (object, target) = (id()?, id()?);
    *word = body.difference(*word)?;
    TraceEvent::from_parts(kind as u8, object, target, *word).ok_or_else(unknown)
}

fn weight(body: &mut Cursor) -> Result<u32, Fault> {
    u32::try_from(body.number()?).map_err(|_| Fault::Impossible("weight"))
}
