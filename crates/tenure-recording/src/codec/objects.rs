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
//! ```

use super::Declared;
use super::primitive::{Cursor, Put};
use crate::{Collection, Consumer, Died, Fault, ObjectEvent};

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

#[derive(Default)]
pub struct Encoder {
    pub body: Vec<u8>,
    newest: u64,
    last_freed: u64,
    last_died: u64,
}

impl Encoder {
    #[inline]
    pub fn encode(&mut self, event: ObjectEvent) {
        let out = &mut self.body;
        if out.is_empty() {
            out.number(self.newest);
            (self.last_freed, self.last_died) = (self.newest, self.newest);
        }
        match event {
            ObjectEvent::Birth { id, class, stack, bytes, weight } => {
                debug_assert_eq!(id, self.newest + 1);
                self.newest = id;
                out.number(if weight == 1 { BIRTH } else { SAMPLED_BIRTH });
                out.number(stack.0.into());
                out.number(class.0.into());
                out.number(bytes);
                if weight != 1 {
                    out.number(weight.into());
                }
            }
            ObjectEvent::Resize { id, bytes } => {
                out.number(RESIZE);
                out.number(self.newest - id);
                out.number(bytes);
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
                out.number(ms);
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
            _ => return Err(Fault::Impossible("operation")),
        };
        consumer.object(event);
    }
    Ok(())
}

fn weight(body: &mut Cursor) -> Result<u32, Fault> {
    u32::try_from(body.number()?).ok().filter(|&n| n != 0).ok_or(Fault::Impossible("weight"))
}
