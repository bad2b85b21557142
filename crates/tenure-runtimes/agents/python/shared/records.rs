//! What the agent and its forked children tell Tenure, in words of 64 bits.
//!
//! A record's first word has its tag in the low byte, and a value in the rest. Each tag below lists
//! that value, and then any further words. `a:b` is a pair of [`pair`], and a text is its length in
//! bytes and then its UTF-8, padded to whole words.

/// `address`, `class:bytes`. It was born on the current stack.
pub const BIRTH: u8 = 0;
/// `address`. Its count of references fell to zero.
pub const DEATH: u8 = 1;
/// `address`. The cycle collector freed it.
pub const COLLECTED: u8 = 2;
/// `bytes`, of the container whose death comes next.
pub const LAST_SIZE: u8 = 3;
/// `depth:frame`. The current stack keeps that many frames, and gains this one.
pub const CALL: u8 = 4;
/// `depth`.
pub const RETURN: u8 = 5;
/// `address`, `bytes`. A block of the interpreter's allocators was picked.
pub const SAMPLE: u8 = 6;
/// `first line:line`, `is a coroutine's`, `function`, `file`. The next frame. They count from 0.
pub const FRAME: u8 = 7;
/// `class:flags`, `address`, `module`, `name`, `module's file`. A number may be given again.
pub const CLASS: u8 = 8;
/// `is running`, `minor collections`, `major collections`. The collector has started or stopped.
pub const COLLECTOR: u8 = 9;
/// `has it again`. Another tool has taken the interpreter's one hook for births and deaths.
pub const EVICTED: u8 = 10;
/// `microseconds`, `minor collections`, `major collections`. The heap is now as the child has it.
pub const FORKED: u8 = 11;
/// `0`, `why`. With no text, the collector was in the way.
pub const NOT_FORKED: u8 = 12;
pub const OUT_OF_MEMORY: u8 = 13;
/// The program has reached its end, and waits.
pub const ENDING: u8 = 14;

// A child's report has `CLASS` and these. It comes in pieces, each after a line with its number of
// words. The last is empty.

/// `address:state`, `class:bytes`. The next object. They count from 0.
pub const OBJECT: u8 = 16;
/// `is on`. Whether the program's collector is.
pub const COLLECTOR_IS_ON: u8 = 17;
/// `object`, `target`, `label`. A reference between two objects that are garbage.
pub const GARBAGE_EDGE: u8 = 18;

// A dump follows the report, and has these.

/// `0`, `text`. The next text. They count from 0.
pub const TEXT: u8 = 32;
/// `0`, `name`. It is written in the program's code.
pub const CODE_NAME: u8 = 33;
/// `kind:has name`. The next node, whose name is the last text. The report's objects come first.
pub const NODE: u8 = 34;
/// `kinds:target`, `label`. It leaves the last node. The kinds are an edge's and, times 16, a label's.
pub const EDGE: u8 = 35;
/// The same, from the root.
pub const ROOT: u8 = 36;
pub const END: u8 = 37;

/// The flags of a class. Its objects have this many times 16 bytes in front of them.
pub const HEADERS: u64 = 3;
/// It is written in C.
pub const IS_NATIVE: u64 = 4;
/// While one of its objects is whole and alive, the collector lists it.
pub const IS_LISTED: u64 = 8;

/// The states of an object, which are the two low bits of its address.
pub const LIVE: u64 = 0;
pub const HELD_BY_C: u64 = 1;
pub const GARBAGE: u64 = 2;
pub const STATES: u64 = 3;

/// The kinds of node, as the snapshot lists them. DevTools knows the first fourteen.
pub const NODE_TYPES: [&str; 26] = [
    "hidden",
    "array",
    "string",
    "object",
    "code",
    "closure",
    "regexp",
    "number",
    "native",
    "synthetic",
    "concatenated string",
    "sliced string",
    "symbol",
    "bigint",
    "int",
    "float",
    "bool",
    "NoneType",
    "bytes",
    "module",
    "type",
    "bytecode",
    "frame",
    "generator",
    "coroutine",
    "async_generator",
];

#[derive(Clone, Copy, PartialEq)]
pub enum NodeKind {
    String = 2,
    Object = 3,
    Function = 5,
    Synthetic = 9,
    Int = 14,
    Float,
    Bool,
    None,
    Bytes,
    Module,
    Type,
    Code,
    Frame,
    Generator,
    Coroutine,
    AsyncGenerator,
}

/// As the snapshot numbers them.
#[derive(Clone, Copy, PartialEq)]
pub enum EdgeKind {
    Variable,
    Element,
    Field,
    Internal,
    Hidden,
    Shortcut,
    Weak,
}

/// An edge's label is a number, the number of a text, or a node whose name it shares.
pub const BY_INDEX: u64 = 0;
pub const BY_TEXT: u64 = 1;
pub const BY_NODE: u64 = 2;

const LOW_BITS: u32 = 24;

#[inline(always)]
pub fn head(tag: u8, value: u64) -> u64 {
    u64::from(tag) | value << 8
}

/// The first has 24 bits. The second has 40, or 32 in a record's first word.
#[inline(always)]
pub fn pair(low: u64, high: u64) -> u64 {
    low & ((1 << LOW_BITS) - 1) | high << LOW_BITS
}

#[inline(always)]
pub fn unpair(word: u64) -> (u64, u64) {
    (word & ((1 << LOW_BITS) - 1), word >> LOW_BITS)
}

pub fn push_text(words: &mut Vec<u64>, text: &str) {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    words.push(text.len() as u64);
    words.extend(text.as_bytes().chunks(8).map(word));
}
