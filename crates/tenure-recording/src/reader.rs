//! Streams a `.tenure` file to a consumer.

use std::io::Read;

use crate::chunk::ChunkReader;
use crate::codec::primitive::Cursor;
use crate::codec::{Declared, objects, records};
use crate::{Consumer, Damage, Event, Fault, ReadError};

/// Delivers every event up to the end or the first damage, and returns that damage.
pub fn read(input: impl Read, consumer: &mut impl Consumer) -> Result<Option<Damage>, ReadError> {
    let mut chunks = ChunkReader::new(input)?;
    let mut state = State::default();
    while !state.ended {
        let offset = chunks.offset();
        if let Err(fault) = chunks.next_chunk().and_then(|chunk| state.deliver(chunk, consumer)) {
            let damage = Damage { offset, fault };
            return if state.started { Ok(Some(damage)) } else { Err(ReadError::NoEvents(damage)) };
        }
    }
    Ok(None)
}

#[derive(Default)]
struct State {
    declared: Declared,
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
            if kind == records::OBJECTS {
                objects::decode(body, &mut self.declared, consumer)?;
            } else if let Some(event) = records::decode(kind, body, &mut self.declared)? {
                self.started = true;
                self.ended = matches!(event, Event::End { .. });
                consumer.event(event);
            }
        }
        Ok(())
    }
}
