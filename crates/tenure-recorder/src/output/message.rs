//! Events packed into the ring's three words.

use tenure_recording::{ClassId, Collection, Died, ObjectEvent, StackId, TraceEvent};

use super::ring::Words;

/// Stands for the next event in the side channel, and keeps its place in the order.
pub const OTHER_EVENT: Words = [u64::MAX, 0, 0];

const BIRTH: u32 = 0;
const RESIZE: u32 = 1;
const RECLASS: u32 = 2;
const DIED_AT: u32 = 3;
const DIED_NOT_AFTER: u32 = 4;
const DIED_NOT_BEFORE: u32 = 5;
const MINOR: u32 = 6;
const MAJOR: u32 = 7;
const TIME: u32 = 8;
/// The low byte of a trace event. Its kind and its object's id fill the rest of the word.
const TRACE: u8 = 9;

#[inline(always)]
pub fn pack_trace(event: TraceEvent) -> Words {
    let (kind, object, target, word) = event.to_parts();
    [u64::from(TRACE) | u64::from(kind) << 8 | object << 16, target, word]
}

#[inline(always)]
pub fn unpack_trace([first, target, word]: Words) -> Option<TraceEvent> {
    TraceEvent::from_parts((first >> 8) as u8, first >> 16, target, word)
        .filter(|_| first as u8 == TRACE)
}

#[inline(always)]
pub fn pack(event: ObjectEvent) -> Words {
    let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    match event {
        ObjectEvent::Birth { id: _, class, stack, bytes, weight } => {
            [pair(BIRTH, class.0), pair(stack.0, weight), bytes]
        }
        ObjectEvent::Resize { id, bytes } => [RESIZE.into(), id, bytes],
        ObjectEvent::Reclass { id, class } => [pair(RECLASS, class.0), id, 0],
        ObjectEvent::Free { id, died: Died::At(time) } => [DIED_AT.into(), id, time],
        ObjectEvent::Free { id, died: Died::NotAfter(time) } => [DIED_NOT_AFTER.into(), id, time],
        ObjectEvent::Free { id, died: Died::NotBefore(time) } => [DIED_NOT_BEFORE.into(), id, time],
        ObjectEvent::Collection(Collection::Minor) => [MINOR.into(), 0, 0],
        ObjectEvent::Collection(_) => [MAJOR.into(), 0, 0],
        ObjectEvent::Time { ms } => [TIME.into(), ms, 0],
    }
}

/// A birth has no room for its id, which is one more than `newest`. `None` is any other message.
#[inline(always)]
pub fn unpack([first, second, third]: Words, newest: &mut u64) -> Option<ObjectEvent> {
    let class = ClassId((first >> 32) as u32);
    Some(match first as u32 {
        BIRTH => {
            *newest += 1;
            let (stack, weight) = (StackId(second as u32), (second >> 32) as u32);
            ObjectEvent::Birth { id: *newest, class, stack, bytes: third, weight }
        }
        RESIZE => ObjectEvent::Resize { id: second, bytes: third },
        RECLASS => ObjectEvent::Reclass { id: second, class },
        DIED_AT => ObjectEvent::Free { id: second, died: Died::At(third) },
        DIED_NOT_AFTER => ObjectEvent::Free { id: second, died: Died::NotAfter(third) },
        DIED_NOT_BEFORE => ObjectEvent::Free { id: second, died: Died::NotBefore(third) },
        MINOR => ObjectEvent::Collection(Collection::Minor),
        MAJOR => ObjectEvent::Collection(Collection::Major),
        TIME => ObjectEvent::Time { ms: second },
        _ => return None,
    })
}
