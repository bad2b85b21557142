//! Every record but the one for objects. A reader ignores bytes after the fields that it knows,
//! so a later version can append fields.
//!
//! ```text
//! 1 start      runtime:text program:text coverage:n timing:n
//! 2 class      name:text library:text internal:n
//! 3 frame      id:n function:text file:text function-line:n line:n origin:n
//! 4 stack      parent:n frame:n
//! 5 recursive  stack:n
//! 6 census     rows:n { class:n count:n bytes:n }
//! 7 push       ms:n rows:n { interval:n count:n bytes:n }
//! 8 end        ms:n misuses:n
//! 10 traced
//! 11 dump      ms:n name:text
//! 12 watched   process:n survivors-only:n births-only:n
//! 13 memory    ms:n collected:n heap:n resident:n rows:n { name:text bytes:n owned:n }
//! 14 pause     ms:n microseconds:n purpose:n budgeted:n
//! 15 note      text:text
//! 16 names-are-code
//! 17 agent     bytes:n
//! 18 not-code  name:text
//! 19 census-taken  ms:n bytes:n
//! 20 ended-by-itself
//! 21 garbage   rows:n { stack:n count:n bytes:n label:text [ from:n to:n ] }
//! 22 addresses rows:n { id:n address:n }
//! ```

use super::Declared;
use super::primitive::{Cursor, Put};
use crate::{
    Class, ClassTotal, ClosingReference, Coverage, Event, Fault, Frame, Garbage, Header,
    IntervalUpdate, Memory, Origin, Pause, Pool, Purpose, Timing, Watched,
};

pub const START: u64 = 1;
pub const CLASS: u64 = 2;
pub const FRAME: u64 = 3;
pub const STACK: u64 = 4;
const RECURSIVE: u64 = 5;
const CENSUS: u64 = 6;
const PUSH: u64 = 7;
const END: u64 = 8;
pub const OBJECTS: u64 = 9;
const TRACED: u64 = 10;
const DUMP: u64 = 11;
const WATCHED: u64 = 12;
const MEMORY: u64 = 13;
const PAUSE: u64 = 14;
const NOTE: u64 = 15;
const NAMES_ARE_CODE: u64 = 16;
const AGENT: u64 = 17;
const NOT_CODE: u64 = 18;
const CENSUS_TAKEN: u64 = 19;
const ENDED_BY_ITSELF: u64 = 20;
const GARBAGE: u64 = 21;
const ADDRESSES: u64 = 22;

const MAX_POOLS: u64 = 64;
const COVERAGES: [Option<Coverage>; 3] = [None, Some(Coverage::All), Some(Coverage::Sampled)];
const TIMINGS: [Option<Timing>; 4] =
    [None, Some(Timing::Exact), Some(Timing::Bracketed), Some(Timing::Estimated)];
const ORIGINS: [Origin; 3] = [Origin::User, Origin::Library, Origin::Runtime];
const PURPOSES: [Purpose; 3] = [Purpose::Collection, Purpose::Census, Purpose::Dump];

/// Appends the event's body and returns its kind.
pub fn encode(event: &Event, out: &mut Vec<u8>) -> u64 {
    let numbers =
        |out: &mut Vec<u8>, numbers: &[u64]| numbers.iter().for_each(|&n| out.quantity(n));
    match event {
        Event::Start(header) => {
            out.text(&header.runtime);
            out.text(&header.program);
            numbers(out, &[code(&COVERAGES, header.coverage), code(&TIMINGS, header.timing)]);
            START
        }
        Event::Class(class) => {
            out.text(&class.name);
            out.text(class.library.as_deref().unwrap_or(""));
            out.number(class.internal.into());
            CLASS
        }
        Event::Frame(id, frame) => {
            out.number(id.0.into());
            out.text(&frame.function);
            out.text(frame.file.as_deref().unwrap_or(""));
            numbers(out, &[frame.function_line, frame.line].map(|line| line.unwrap_or(0).into()));
            out.number(code(&ORIGINS, frame.origin));
            FRAME
        }
        Event::Stack { parent, frame } => {
            numbers(out, &[parent.0.into(), frame.0.into()]);
            STACK
        }
        Event::Recursive(stack) => {
            out.number(stack.0.into());
            RECURSIVE
        }
        Event::Census(rows) => {
            out.number(rows.len() as u64);
            rows.iter().for_each(|row| numbers(out, &[row.class.0.into(), row.count, row.bytes]));
            CENSUS
        }
        Event::Push { ms, updates } => {
            numbers(out, &[*ms, updates.len() as u64]);
            updates.iter().for_each(|row| numbers(out, &[row.interval, row.count, row.bytes]));
            PUSH
        }
        Event::Garbage(rows) => {
            out.number(rows.len() as u64);
            for Garbage { stack, count, bytes, closed_by } in rows {
                numbers(out, &[stack.0.into(), *count, *bytes]);
                let closed_by = closed_by.as_ref().filter(|it| !it.label.is_empty());
                out.text(closed_by.map_or("", |it| &it.label));
                closed_by
                    .into_iter()
                    .for_each(|it| numbers(out, &[it.from.0.into(), it.to.0.into()]));
            }
            GARBAGE
        }
        Event::Addresses(rows) => {
            out.number(rows.len() as u64);
            rows.iter().flat_map(|&(id, address)| [id, address]).for_each(|it| out.number(it));
            ADDRESSES
        }
        Event::Traced => TRACED,
        Event::NamesAreCode => NAMES_ARE_CODE,
        Event::NotCode(name) => {
            out.text(name);
            NOT_CODE
        }
        Event::Dump { ms, name } => {
            out.quantity(*ms);
            out.text(name);
            DUMP
        }
        &Event::Watched(Watched { process, survivors_only, births_only }) => {
            numbers(out, &[process.into(), survivors_only.into(), births_only.into()]);
            WATCHED
        }
        Event::Memory(Memory { ms, collected, heap, resident, outside, allocated, starved_ms }) => {
            let resident = resident.unwrap_or(0);
            numbers(out, &[*ms, (*collected).into(), *heap, resident, outside.len() as u64]);
            for pool in outside {
                out.text(&pool.name);
                numbers(out, &[pool.bytes, pool.owned.into()]);
            }
            allocated.iter().for_each(|&bytes| numbers(out, &[bytes, *starved_ms]));
            MEMORY
        }
        &Event::Pause(Pause { ms, microseconds, purpose, budgeted }) => {
            numbers(out, &[ms, microseconds, code(&PURPOSES, purpose), budgeted.into()]);
            PAUSE
        }
        Event::Note(text) => {
            out.text(text);
            NOTE
        }
        Event::EndedByItself => ENDED_BY_ITSELF,
        &Event::CensusTaken { ms, bytes } => {
            numbers(out, &[ms, bytes]);
            CENSUS_TAKEN
        }
        &Event::AgentBytes(bytes) => {
            out.quantity(bytes);
            AGENT
        }
        Event::End { ms, misuses } => {
            numbers(out, &[*ms, *misuses]);
            END
        }
    }
}

/// One event's kind and body, for another format to carry.
pub fn encode_record(event: &Event) -> (u64, Vec<u8>) {
    let mut body = Vec::new();
    (encode(event, &mut body), body)
}

/// Returns `None` for a kind that this version does not know.
pub fn decode_record(
    kind: u64,
    body: &[u8],
    declared: &mut Declared,
) -> Result<Option<Event>, Fault> {
    let mut body = Cursor(body);
    Ok(Some(match kind {
        START => Event::Start(Header {
            runtime: body.text()?,
            program: body.text()?,
            coverage: choice(&COVERAGES, &mut body, "coverage")?,
            timing: choice(&TIMINGS, &mut body, "timing")?,
        }),
        CLASS => {
            declared.classes += 1;
            Event::Class(Class {
                name: body.text()?,
                library: optional_text(&mut body)?,
                internal: body.number()? != 0,
            })
        }
        FRAME => {
            let id = body.number()?;
            declared.frames += u64::from(id == declared.frames);
            let frame = Frame {
                function: body.text()?,
                file: optional_text(&mut body)?,
                function_line: line(&mut body)?,
                line: line(&mut body)?,
                origin: choice(&ORIGINS, &mut body, "origin")?,
            };
            Event::Frame(declared.frame(id)?, frame)
        }
        STACK => {
            let parent = declared.stack(body.number()?)?;
            declared.stacks += 1;
            Event::Stack { parent, frame: declared.frame(body.number()?)? }
        }
        RECURSIVE => Event::Recursive(declared.stack(body.number()?)?),
        CENSUS => Event::Census(rows(&mut body, |class, count, bytes| {
            Ok(ClassTotal { class: declared.class(class)?, count, bytes })
        })?),
        PUSH => {
            declared.intervals += 1;
            let ms = body.quantity()?;
            let updates = rows(&mut body, |interval, count, bytes| {
                let update = IntervalUpdate { interval, count, bytes };
                (interval < declared.intervals)
                    .then_some(update)
                    .ok_or(Fault::Impossible("interval"))
            })?;
            Event::Push { ms, updates }
        }
        END => Event::End { ms: body.quantity()?, misuses: body.number()? },
        GARBAGE => {
            let rows = (0..body.number()?).map(|_| garbage(&mut body, declared));
            Event::Garbage(rows.collect::<Result<_, _>>()?)
        }
        ADDRESSES => {
            let rows = (0..body.number()?).map(|_| Ok((body.number()?, body.number()?)));
            Event::Addresses(rows.collect::<Result<_, Fault>>()?)
        }
        TRACED => Event::Traced,
        NAMES_ARE_CODE => Event::NamesAreCode,
        NOT_CODE => Event::NotCode(body.text()?),
        DUMP => Event::Dump { ms: body.quantity()?, name: body.text()? },
        WATCHED => Event::Watched(Watched {
            process: body.number()?.try_into().map_err(|_| Fault::Impossible("process"))?,
            survivors_only: body.number()? != 0,
            births_only: body.number()? != 0,
        }),
        MEMORY => Event::Memory(Memory {
            ms: body.quantity()?,
            collected: body.number()? != 0,
            heap: body.quantity()?,
            resident: Some(body.quantity()?).filter(|&bytes| bytes != 0),
            outside: pools(&mut body)?,
            allocated: (!body.is_empty()).then(|| body.quantity()).transpose()?,
            starved_ms: if body.is_empty() { 0 } else { body.quantity()? },
        }),
        PAUSE => Event::Pause(Pause {
            ms: body.quantity()?,
            microseconds: body.quantity()?,
            purpose: choice(&PURPOSES, &mut body, "purpose")?,
            budgeted: body.number()? != 0,
        }),
        NOTE => Event::Note(body.text()?),
        ENDED_BY_ITSELF => Event::EndedByItself,
        CENSUS_TAKEN => Event::CensusTaken { ms: body.quantity()?, bytes: body.quantity()? },
        AGENT => Event::AgentBytes(body.quantity()?),
        _ => return Ok(None),
    }))
}

fn code<T: PartialEq>(choices: &[T], value: T) -> u64 {
    choices.iter().take_while(|&choice| *choice != value).count() as u64
}

fn choice<T: Copy>(choices: &[T], body: &mut Cursor, what: &'static str) -> Result<T, Fault> {
    choices.get(body.quantity()? as usize).copied().ok_or(Fault::Impossible(what))
}

fn optional_text(body: &mut Cursor) -> Result<Option<String>, Fault> {
    Ok(Some(body.text()?).filter(|text| !text.is_empty()))
}

fn line(body: &mut Cursor) -> Result<Option<u32>, Fault> {
    Ok(u32::try_from(body.number()?).ok().filter(|&line| line != 0))
}

fn pools(body: &mut Cursor) -> Result<Vec<Pool>, Fault> {
    let rows = body.number()?;
    if rows > MAX_POOLS {
        return Err(Fault::Impossible("number of pools"));
    }
    let mut pool =
        || Ok(Pool { name: body.text()?, bytes: body.quantity()?, owned: body.number()? != 0 });
    (0..rows).map(|_| pool()).collect()
}

fn garbage(body: &mut Cursor, declared: &Declared) -> Result<Garbage, Fault> {
    let (stack, count, bytes) =
        (declared.stack(body.number()?)?, body.quantity()?, body.quantity()?);
    let closed_by = optional_text(body)?.map(|label| {
        let (from, to) = (declared.class(body.number()?)?, declared.class(body.number()?)?);
        Ok(ClosingReference { from, label, to })
    });
    Ok(Garbage { stack, count, bytes, closed_by: closed_by.transpose()? })
}

fn rows<T>(
    body: &mut Cursor,
    row: impl Fn(u64, u64, u64) -> Result<T, Fault>,
) -> Result<Vec<T>, Fault> {
    (0..body.number()?).map(|_| row(body.number()?, body.quantity()?, body.quantity()?)).collect()
}
