//! `.heapprofile`: a call tree with estimated bytes. It has no classes, times or counts of objects,
//! and its samples need not add up to the tree, so only the tree is read.

use tenure_recording::{Class, ClassId, Consumer, Coverage, Event, Frame, ObjectEvent, StackId};

use super::json::Reader;
use super::sections::Sections;
use super::stacks::{self, Stacks};
use crate::error::unless_cut;
use crate::{Error, Input, Result};

#[derive(Default)]
struct Call {
    caller: usize,
    frame: Option<Frame>,
    bytes: u64,
}

pub fn replay(
    input: &Input,
    sections: &Sections,
    consumer: &mut dyn Consumer,
) -> Result<Option<String>> {
    let mut calls = Vec::new();
    unless_cut(read_tree(
        &mut Reader::new(input, sections.offset("head").unwrap_or(0)),
        &mut calls,
    ))?;

    stacks::start(consumer, "V8 sampling profile", Coverage::Sampled);
    consumer.event(Event::Class(Class::new("(unknown)")));
    let (mut stacks, mut stack_of, mut id) = (Stacks::default(), Vec::new(), 0);
    for Call { caller, frame, bytes } in calls {
        // The first call is the root, which is no function.
        let stack = stack_of.get(caller).map_or(StackId::EMPTY, |&parent| {
            let frame =
                stacks.frame(consumer, frame.unwrap_or_else(|| stacks::frame(b"?", b"", 0, 0)));
            stacks.call(consumer, parent, frame)
        });
        stack_of.push(stack);
        if bytes > 0 {
            id += 1;
            consumer.object(ObjectEvent::Birth { id, class: ClassId(0), stack, bytes, weight: 0 });
        }
    }
    consumer.event(Event::End { ms: 0, misuses: 0 });
    Ok(sections.is_cut.then(|| format!("the file is cut off at byte {}", input.len())))
}

/// Lists the calls, each after its caller. The tree can be too deep to recurse on.
fn read_tree(reader: &mut Reader, calls: &mut Vec<Call>) -> Result<()> {
    reader.expect(b'{')?;
    calls.push(Call::default());
    let (mut current, mut is_first, mut in_children, mut key) = (0, true, false, Vec::new());
    loop {
        let has_more = reader.next_item(if in_children { b']' } else { b'}' }, is_first)?;
        is_first = false;
        match (has_more, in_children) {
            (true, true) => {
                reader.expect(b'{')?;
                calls.push(Call { caller: current, ..Call::default() });
                (current, is_first, in_children) = (calls.len() - 1, true, false);
            }
            (false, true) => in_children = false,
            (false, false) if current == 0 => return Ok(()),
            (false, false) => (current, in_children) = (calls[current].caller, true),
            (true, false) => {
                reader.key(&mut key)?;
                match &key[..] {
                    b"callFrame" => calls[current].frame = Some(read_frame(reader)?),
                    b"selfSize" => {
                        let at = reader.at;
                        let bytes = reader.integer()?.try_into();
                        calls[current].bytes =
                            bytes.map_err(|_| Error::at(at, "a size is negative"))?;
                    }
                    b"children" => {
                        reader.expect(b'[')?;
                        (is_first, in_children) = (true, true);
                    }
                    _ => reader.skip()?,
                }
            }
        }
    }
}

fn read_frame(reader: &mut Reader) -> Result<Frame> {
    reader.expect(b'{')?;
    let (mut key, mut function, mut url, mut line) = (Vec::new(), Vec::new(), Vec::new(), -1);
    let (mut is_first, mut has_script) = (true, false);
    while reader.next_item(b'}', std::mem::take(&mut is_first))? {
        reader.key(&mut key)?;
        match &key[..] {
            b"functionName" => reader.string(&mut function)?,
            b"url" => reader.string(&mut url)?,
            b"lineNumber" => line = reader.integer()?,
            // A string in some versions, and a number in others.
            b"scriptId" => {
                has_script = reader.raw(100)?.iter().any(|digit| matches!(digit, b'1'..=b'9'))
            }
            _ => reader.skip()?,
        }
    }
    Ok(stacks::frame(&function, &url, has_script.into(), line.saturating_add(1)))
}
