//! Streams a `.tenure` file to a consumer.

use std::io::Read;

use crate::chunk::ChunkReader;
use crate::codec::primitive::Cursor;
use crate::codec::{Declared, objects, records};
use crate::{Consumer, Damage, Event, Fault, ReadError};

/// Consumers keep every declaration, so a small file must not unpack to many. Real ones differ from
/// each other, and stay far below these.
const FREE_DECLARED_BYTES: u64 = 20_000_000;
const DECLARED_PER_STORED_BYTE: u64 = 2_000;
/// What one costs to keep, besides its text.
const DECLARATION_BYTES: u64 = 64;

/// Delivers every event up to the end or the first damage, and returns that damage.
pub fn read(input: impl Read, consumer: &mut impl Consumer) -> Result<Option<Damage>, ReadError> {
    let mut chunks = ChunkReader::new(input)?;
    let mut state = State { allowance: FREE_DECLARED_BYTES, ..State::default() };
    while !state.ended && !consumer.has_enough() {
        let offset = chunks.offset();
        let delivered = chunks.next_chunk().and_then(|(chunk, stored)| {
            state.allowance = state.allowance.saturating_add(stored * DECLARED_PER_STORED_BYTE);
            state.deliver(chunk, consumer)
        });
        if let Err(fault) = delivered {
            let damage = Damage { offset, fault };
            return if state.started { Ok(Some(damage)) } else { Err(ReadError::NoEvents(damage)) };
        }
    }
    Ok(None)
}

#[derive(Default)]
struct State {
    declared: Declared,
    /// How many more bytes of declarations may come.
    allowance: u64,
    started: bool,
    ended: bool,
}

impl State {
    fn deliver(&mut self, chunk: &[u8], consumer: &mut impl Consumer) -> Result<(), Fault> {
        let mut chunk = Cursor(chunk);
        while !chunk.is_empty() && !self.ended {
            let (kind, body) = (chunk.number()?, Cursor(chunk.bytes()?));
            if self.started == (kind == records::START) {
                return Err(Fault::Impossible("position"));
            }
            if matches!(kind, records::CLASS | records::FRAME | records::STACK) {
                let cost = DECLARATION_BYTES + body.0.len() as u64;
                self.allowance = self.allowance.checked_sub(cost).ok_or(Fault::TooPacked)?;
            }
            if kind == records::OBJECTS {
                objects::decode(body, &mut self.declared, consumer)?;
            } else if let Some(event) = records::decode_record(kind, body.0, &mut self.declared)? {
                self.started = true;
                self.ended = matches!(event, Event::End { .. });
                consumer.event(event);
            }
        }
        Ok(())
    }
}
