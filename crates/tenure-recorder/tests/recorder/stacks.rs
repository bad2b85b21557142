//! Folding, cutting and late descriptions.

use tenure_recorder::*;
use tenure_recording::Event;

use crate::support::{options, start};

/// Pushes calls such as `"main:1 f:2"`, and returns the stack as the recording has it.
fn recorded(calls: &str) -> String {
    let (mut recorder, file) = start(options(Level::Allocations));
    let stack = calls.split(' ').fold(StackId::EMPTY, |stack, call| {
        let (function, line) = call.split_once(':').unwrap();
        let frame = Frame::new(function, Origin::User).at("a.toy", 1, line.parse().unwrap());
        let frame = recorder.frame(frame);
        recorder.push(stack, frame)
    });
    recorder.finish().unwrap();

    let (mut frames, mut stacks) = (Vec::new(), vec![String::new()]);
    for event in file.read().events {
        match event {
            Event::Frame(_, frame) => {
                frames.push(format!("{}:{}", frame.function, frame.line.unwrap_or(0)));
            }
            Event::Stack { parent, frame } => {
                stacks.push(format!("{} {}", stacks[parent.index()], frames[frame.index()]));
            }
            Event::Recursive(stack) => stacks[stack.index()].push('*'),
            _ => {}
        }
    }
    stacks[stack.index()].trim().into()
}

#[test]
fn direct_recursion_is_one_frame_at_the_innermost_line() {
    assert_eq!(recorded("main:1 f:2 f:3 f:2 f:4"), "main:1 f:4*");
}

#[test]
fn mutual_recursion_stops_growing() {
    let calls = format!("main:1 {}leaf:9", "a:2 b:3 ".repeat(500));
    assert_eq!(recorded(&calls), "main:1 a:2 b:3* leaf:9");
}

#[test]
fn a_helper_used_twice_is_not_recursion() {
    let calls = "main:1 map:5 outer:2 map:5 inner:3";
    assert_eq!(recorded(calls), calls);
}

#[test]
fn a_deep_stack_keeps_its_inner_frames_and_says_that_it_was_cut() {
    let calls = |range: std::ops::Range<u32>| range.map(|n| format!("f{n}:1")).collect::<Vec<_>>();
    assert_eq!(recorded(&calls(0..128).join(" ")), calls(0..128).join(" "));
    let expected = format!("(outer frames cut):0 {}", calls(64..130).join(" "));
    assert_eq!(recorded(&calls(0..130).join(" ")), expected);
}

#[test]
fn a_frame_may_be_described_late_or_never() {
    let (mut recorder, file) = start(options(Level::Allocations));
    let [late, never] = [(); 2].map(|()| recorder.undescribed_frame());
    let outer = recorder.push(StackId::EMPTY, late);
    assert_ne!(recorder.push(outer, never), outer);
    recorder.describe(late, Frame::new("main", Origin::User));
    recorder.finish().unwrap();

    let names = file.read().events.into_iter().filter_map(|event| match event {
        Event::Frame(id, frame) => Some((id, frame.function)),
        _ => None,
    });
    let expected = [(late, "(unknown)"), (never, "(unknown)"), (late, "main")];
    assert_eq!(names.collect::<Vec<_>>(), expected.map(|(id, name)| (id, name.to_owned())));
}
