//! Java Flight Recorder files: allocation samples, sizes after collections, and old-object samples.
//!
//! A file is a run of chunks, each of which describes its own types and has its own constants. So
//! `chunk`, `metadata` and `value` know the format and no event, and the rest asks for fields by name.
//!
//! A file also has the JVM's arguments, properties and environment. Of those we keep only the main
//! class or jar, so every name that leaves here is code. Threads' names are values, as in a dump.

mod allocations;
mod chunk;
mod code;
mod collections;
mod cursor;
mod metadata;
mod old_objects;
mod paths;
mod replay;
mod value;

use allocations::Allocations;
pub(crate) use chunk::MAGIC;
use chunk::{Chunk, Header};
use code::Code;
use collections::{Collection, Collections};
use old_objects::Emissions;
pub use paths::{OldSample, OldSamples};
pub use replay::LiveSizes;
use tenure_heap::Workspace;

use crate::{Error, Input, Result, Stream};

/// What a file says about memory. Times in it are milliseconds since 1970.
#[derive(Default)]
pub struct FlightRecording {
    /// The first thing that is wrong with the file. Whatever else could be read is here.
    pub damage: Option<String>,
    jvm: Option<Jvm>,
    has_several_jvms: bool,
    has_lost_events: bool,
    /// From the first chunk's start to the last one's end.
    period: Option<(i64, i64)>,
    code: Code,
    allocations: Allocations,
    collections: Vec<Collection>,
    old_objects: Emissions,
}

#[derive(Clone, Default, PartialEq)]
struct Jvm {
    process: u32,
    started: u64,
    version: String,
    program: String,
}

impl FlightRecording {
    pub fn recognises(stream: &Stream) -> bool {
        stream.head().starts_with(MAGIC)
    }

    /// Fails only if no chunk at all can be read.
    pub fn read(workspace: &Workspace, stream: Stream) -> Result<Self> {
        let input = stream.settle(workspace)?;
        workspace.begin("Reading", input.len());
        let (mut all, mut collections) = (Self::default(), Collections::default());
        let (mut offset, mut types, mut fault) = (0, None, None);
        while offset < input.len() {
            let header = match Header::read(&input, offset) {
                Ok(header) => header,
                Err(error @ (Error::Io(_) | Error::TooLarge { .. })) => return Err(error),
                Err(error) => {
                    fault.get_or_insert(error);
                    break;
                }
            };
            let bytes = read_bytes(&input, offset, header.len)?;
            match Chunk::new(&header, &bytes, &mut types) {
                Ok(chunk) => {
                    all.add(&chunk, &mut collections);
                    fault = fault.or(chunk.into_fault());
                }
                Err(error) => fault = fault.or(Some(error)),
            }
            offset += header.len;
            workspace.advance(header.len);
        }
        if all.period.is_none() {
            return Err(fault.unwrap_or(Error::Empty));
        }
        all.damage = fault.map(|fault| fault.to_string()).or_else(|| input.damage());
        all.collections = collections.finish();
        all.allocations.finish();
        Ok(all)
    }

    fn add(&mut self, chunk: &Chunk, collections: &mut Collections) {
        if let Some(jvm) = Jvm::of(chunk) {
            // One heap's sizes must not pass for another's growth.
            if self.jvm.as_ref().is_some_and(|earlier| *earlier != jvm) {
                (*collections, self.old_objects) = Default::default();
                self.has_several_jvms = true;
            }
            self.jvm = Some(jvm);
        }
        self.code.begin_chunk();
        self.old_objects.begin_chunk();
        let (start, mut end) = chunk.period();
        let mut latest = start;
        for event in chunk.events() {
            let Some(ms) = event.time("startTime") else { continue };
            latest = latest.max(ms);
            match event.type_name() {
                "jdk.DataLoss" => self.has_lost_events = true,
                "jdk.OldObjectSample" => self.old_objects.add(event, &mut self.code),
                _ => {
                    self.allocations.add(event, ms, &mut self.code);
                    collections.add(event, ms);
                }
            }
        }
        // The header still tells of what has been cut off.
        if chunk.has_fault() {
            end = if end > start { end.min(latest) } else { latest };
        }
        let (first, last) = self.period.unwrap_or((start, end));
        self.period = Some((first.min(start), last.max(end)));
    }

    /// On the clock of [`Self::replay`], which starts with the recording.
    fn elapsed(&self, ms: i64) -> u64 {
        let (start, end) = self.period.unwrap_or_default();
        ms.min(end).max(start).abs_diff(start)
    }
}

impl Jvm {
    fn of(chunk: &Chunk) -> Option<Self> {
        let event = chunk.events().find(|event| event.type_name() == "jdk.JVMInformation")?;
        // "OpenJDK 64-Bit Server VM (17.0.9+9) for linux-amd64 JRE (17.0.9+9), …". In JDK 8 the
        // first version is HotSpot's own, and a vendor's name may come before the second.
        let description = event.text("jvmVersion").unwrap_or_default();
        let parts = description.rsplit("JRE").next().unwrap_or_default().split('(');
        let version = parts.skip(1).find(|part| part.starts_with(|c: char| c.is_ascii_digit()));
        let version = version.unwrap_or_default();
        let arguments = event.text("javaArguments").unwrap_or_default();
        let main = arguments.split(' ').next().and_then(|path| path.rsplit(['/', '\\']).next());
        Some(Self {
            process: event.number("pid").unwrap_or(0) as u32,
            started: event.number("jvmStartTime").unwrap_or(0),
            version: version.chars().take_while(|&c| c.is_ascii_digit() || c == '.').collect(),
            program: main.unwrap_or_default().into(),
        })
    }
}

fn read_bytes(input: &Input, offset: u64, len: u64) -> Result<Vec<u8>> {
    let mut bytes = vec![0; len as usize];
    input.read(offset, &mut bytes).map(|()| bytes)
}
