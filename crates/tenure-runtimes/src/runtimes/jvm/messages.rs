//! What the agent says. Times are microseconds since its hello.
//!
//! We answer the hello with our config, and then send `resume`, `measure`, `collect`, `census`,
//! `dump`, `write` and `release`. `write` is a dump with no collection before it.

use serde::Deserialize;
use tenure_recording::Pool;

/// As in `agents/jvm/link.rs`.
pub const VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Message {
    Hello(Hello),
    Ready(Ready),
    /// In place of `Ready`: another copy of the agent is at work.
    Busy,
    /// In place of `Ready`: the JVM will write an archive of its classes.
    Archiving,
    /// Classes, methods and births are each numbered from 0, in the order of their messages.
    Class {
        name: Text,
    },
    Method(Method),
    Births {
        /// As `agents/jvm/samples.rs` lays them out.
        numbers: Vec<u64>,
        lost: u64,
    },
    Collected(Collected),
    /// Answers `measure`.
    Sizes(Sizes),
    /// The first answer to `collect`, `census` and `dump`.
    Paused {
        microseconds: u64,
    },
    Census {
        /// A signature, a count and bytes.
        rows: Vec<(Text, u64, u64)>,
    },
    /// The number of each birth that is in the dump just written, and its address there.
    Located {
        rows: Vec<[u64; 2]>,
    },
    /// Their last answer.
    Done {
        ok: bool,
    },
    /// A thread has run out of memory, and waits for `resume`.
    OutOfMemory,
    /// Comes before `Ending` if SIGTERM is the cause. The program waits only until this time.
    Terminated {
        deadline: u64,
    },
    /// The program waits for `release`.
    Ending,
}

#[derive(Deserialize)]
pub struct Hello {
    pub version: u32,
    pub pid: u32,
    pub java: u32,
    pub release: Text,
    pub command: Text,
}

#[derive(Deserialize)]
pub struct Ready {
    /// The name of the major collector's bean, if it is known.
    pub collector: String,
    pub sampling: bool,
    pub dumps: bool,
}

impl Ready {
    /// Whether the program runs on during a major collection.
    pub fn is_concurrent(&self) -> bool {
        self.collector.ends_with("Cycles")
    }
}

#[derive(Deserialize)]
pub struct Method {
    pub class: Text,
    pub name: Text,
    pub file: Text,
    /// The URL of the class's jar or folder.
    pub origin: Text,
    /// An offset in the bytecode, and the line that starts there.
    pub lines: Vec<(u64, u32)>,
}

/// The collections since the last such message.
#[derive(Deserialize)]
pub struct Collected {
    pub time: u64,
    pub pauses: u64,
    pub minor: u64,
    pub major: u64,
    /// After the last major one.
    pub left: Option<Sizes>,
    pub dead: Vec<u64>,
}

#[derive(Deserialize)]
pub struct Sizes {
    pub heap: u64,
    buffers: Option<u64>,
    metaspace: Option<u64>,
    pub native: Option<u64>,
    /// The agent's tables.
    #[serde(default)]
    pub ours: u64,
}

impl Sizes {
    /// `freed` is the native memory that would still be there but for our collections.
    pub fn outside(&self, freed: u64) -> Vec<Pool> {
        let pools = [
            ("direct buffers", self.buffers, true),
            ("metaspace", self.metaspace, false),
            ("native memory", self.native.map(|native| native + freed), false),
        ];
        let pool = |(name, bytes, owned): (&str, Option<u64>, bool)| {
            Some(Pool { name: name.into(), bytes: bytes?, owned })
        };
        pools.into_iter().filter_map(pool).collect()
    }
}

/// It comes as modified UTF-8, with a character for each byte.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Text(pub String);

impl From<String> for Text {
    fn from(spelt: String) -> Self {
        if spelt.is_ascii() {
            return Self(spelt);
        }
        let bytes: Vec<_> = spelt.chars().map(|byte| byte as u8).collect();
        let text =
            cesu8::from_java_cesu8(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes));
        Self(text.into_owned())
    }
}
