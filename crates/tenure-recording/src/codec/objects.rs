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

#[derive(Default)]
pub struct Encoder {
    pub body: Vec<u8>,
    newest: u64,
    last_freed: u64,
    last_died: u64,
    last_words: Words,
}

impl Encoder {
    #[inline]
    fn open(&mut self) {
        if self.body.is_empty() {
            self.body.number(self.newest);
            (self.last_freed, self.last_died) = (self.newest, self.newest);
            self.last_words = Words::default();
        }
    }

    #[inline]
    pub fn encode_trace(&mut self, event: TraceEvent) {
        self.open();
        let (kind, object, target, word) = event.to_parts();
        self.body.number(FIRST_TRACE + u64::from(kind));
        for id in [object, target] {
            self.body.number(if id == 0 { 0 } else { self.newest + 1 - id });
        }
        self.body
            .difference(word, std::mem::replace(&mut self.last_words[usize::from(kind)], word));
    }

    #[inline]
    pub fn encode(&mut self, event: ObjectEvent) {
        self.open();
        let out = &mut self.body;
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
                out.difference(id, self.last_freed);
                out.difference(time, self.last_died);
                (self.last_freed, self.last_died) = (id, time);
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
