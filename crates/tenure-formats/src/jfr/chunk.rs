//! One chunk: a header of big-endian fields, and then records.
//!
//! ```text
//!  0 "FLR\0"   4 major   6 minor   8 size   16 last checkpoint   24 metadata
//! 32 start, ns   40 duration, ns   48 start, ticks   56 ticks a second   64 state, 0 once finished
//!
//! record:     size  type  …            Type 0 is metadata, 1 a checkpoint, and any other an event
//! checkpoint: time  duration  previous  flags  count (type  count (key value)…)…
//! ```
//!
//! The header's two offsets point near the end. We look for those records from the start instead,
//! so that a chunk that was cut off still gives what came before the cut.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::metadata::Types;
use super::value::Value;
use crate::{Error, Input, Result};

pub const MAGIC: &[u8] = b"FLR\0";
const HEADER_BYTES: usize = 68;
const METADATA: u64 = 0;
const CHECKPOINT: u64 = 1;
/// A chunk is read into memory. The JVM begins a new one every 12 MB or so.
const MAX_BYTES: u64 = 2_000_000_000;
/// Real files take under ten. Types and constants can be made to refer to each other at any cost.
const STEPS_PER_BYTE: u64 = 100;

pub struct Header {
    offset: u64,
    /// As far as the file has it.
    pub len: u64,
    is_cut: bool,
    is_finished: bool,
    start_nanos: i64,
    duration_nanos: i64,
    start_ticks: i64,
    ticks_per_second: i64,
}

impl Header {
    pub fn read(input: &Input, offset: u64) -> Result<Self> {
        let (mut bytes, left) = ([0; HEADER_BYTES], input.len() - offset);
        let present = &mut bytes[..left.min(HEADER_BYTES as u64) as usize];
        input.read(offset, present)?;
        if !present.starts_with(MAGIC) && !MAGIC.starts_with(present) {
            bail_at!(offset, "a chunk should begin here, and none does");
        }
        if present.len() < HEADER_BYTES {
            bail_at!(input.len(), "the file is cut off in a chunk's header");
        }
        let [major, minor] = [4, 6].map(|at| u16::from_be_bytes([bytes[at], bytes[at + 1]]));
        if !(1..=2).contains(&major) {
            bail_at!(
                offset + 4,
                "this is Flight Recorder's format {major}.{minor}, and Tenure reads those of \
                 OpenJDK, 1 and 2"
            );
        }
        let [size, start_nanos, duration_nanos, start_ticks, ticks_per_second] =
            [8, 32, 40, 48, 56]
                .map(|at| i64::from_be_bytes(std::array::from_fn(|n| bytes[at + n])));
        let is_finished = bytes[64] == 0;
        let size = match u64::try_from(size) {
            Ok(size) if size > HEADER_BYTES as u64 => size,
            // The JVM first fills it in after a second.
            Ok(_) if !is_finished => left,
            _ => bail_at!(offset + 8, "a chunk cannot have {size} bytes"),
        };
        if ticks_per_second <= 0 {
            bail_at!(offset + 56, "a clock cannot tick {ticks_per_second} times a second");
        }
        let (len, is_cut) = (size.min(left), size > left);
        if len > MAX_BYTES {
            return Err(Error::TooLarge { what: "bytes in a chunk", count: len, limit: MAX_BYTES });
        }
        Ok(Self {
            offset,
            len,
            is_cut,
            is_finished,
            start_nanos,
            duration_nanos,
            start_ticks,
            ticks_per_second,
        })
    }

    /// Why there is less than a whole chunk.
    fn shortfall(&self) -> Option<Error> {
        let why = match (self.is_cut, self.is_finished) {
            (true, _) => "the file is cut off",
            (false, false) => "the JVM was killed or is still running, and its last chunk stops",
            (false, true) => return None,
        };
        Some(Error::at(self.offset + self.len, why))
    }
}

pub struct Chunk<'a> {
    header: &'a Header,
    bytes: &'a [u8],
    pub types: Rc<Types>,
    /// By type and key.
    constants: FxHashMap<(u64, u64), Cursor<'a>>,
    steps_left: Cell<u64>,
    /// Where the first record that cannot be read is, and what it is.
    fault: Cell<Option<(usize, &'static str)>>,
}

impl<'a> Chunk<'a> {
    /// `types` are those of the chunk before, which serve if this one's are lost. They become this one's.
    pub fn new(header: &'a Header, bytes: &'a [u8], types: &mut Option<Rc<Types>>) -> Result<Self> {
        let mut chunk = Self {
            header,
            bytes,
            types: Rc::default(),
            constants: FxHashMap::default(),
            steps_left: Cell::new(STEPS_PER_BYTE * header.len),
            fault: Cell::new(None),
        };
        let of_type = |id| chunk.records().filter(move |record| record.0 == id).map(|it| it.1);
        let (metadata, checkpoints) =
            (Vec::from_iter(of_type(METADATA)), Vec::from_iter(of_type(CHECKPOINT)));
        // Each description has all the types of those before it.
        let own = metadata.iter().rev().find_map(|&record| {
            Types::read(record).or_else(|| chunk.blame(record, "the description of the types"))
        });
        if own.is_none() && header.shortfall().is_none() {
            chunk.blame::<()>(Cursor(bytes), "a chunk's description of its types");
        }
        *types = own.map(Rc::new).or(types.take());
        let Some(types) = types else {
            let end = header.offset + header.len;
            let stops =
                "the file stops before the JVM had described its events, so none can be read";
            let fault = chunk.into_fault().filter(|_| header.shortfall().is_none());
            return Err(fault.unwrap_or_else(|| Error::at(end, stops)));
        };
        chunk.types = Rc::clone(types);
        for record in checkpoints {
            chunk.read_constants(record).or_else(|| chunk.blame(record, "a table of constants"));
        }
        Ok(chunk)
    }

    pub fn events(&self) -> impl Iterator<Item = Value<'_>> {
        self.records().filter(|record| record.0 > CHECKPOINT).filter_map(|(id, record)| {
            let event = self.types.get(id).and_then(|kind| Value::whole(self, kind, record));
            event.or_else(|| self.blame(record, "an event"))
        })
    }

    pub fn constant(&self, type_id: u64, key: u64) -> Option<Cursor<'a>> {
        self.constants.get(&(type_id, key)).copied()
    }

    /// Its start and end, in milliseconds since 1970.
    pub fn period(&self) -> (i64, i64) {
        let Header { start_nanos, duration_nanos, .. } = *self.header;
        (start_nanos / 1_000_000, start_nanos.saturating_add(duration_nanos.max(0)) / 1_000_000)
    }

    pub fn ms_at(&self, ticks: u64) -> i64 {
        let Header { start_nanos, start_ticks, ticks_per_second, .. } = *self.header;
        let passed = (ticks as i64).saturating_sub(start_ticks) as f64 / ticks_per_second as f64;
        start_nanos.saturating_add((passed * 1e9) as i64) / 1_000_000
    }

    /// `None` once the chunk has cost more than any sound one of its size.
    #[inline]
    pub fn spend(&self, steps: usize) -> Option<()> {
        let left = self.steps_left.get().checked_sub(steps as u64);
        self.steps_left.set(left.unwrap_or(0));
        left.map(drop).or_else(|| self.blame(Cursor(self.bytes), "a chunk's nesting of values"))
    }

    pub fn has_fault(&self) -> bool {
        self.fault.get().is_some() || self.header.shortfall().is_some()
    }

    pub fn into_fault(self) -> Option<Error> {
        let describe = |(at, what): (usize, &str)| {
            Error::at(self.header.offset + at as u64, format!("{what} is damaged"))
        };
        self.fault.get().map(describe).or_else(|| self.header.shortfall())
    }

    /// Each record's type and the rest of it, up to the first whose size is impossible.
    fn records(&self) -> impl Iterator<Item = (u64, Cursor<'a>)> {
        let mut rest = Cursor(&self.bytes[HEADER_BYTES..]);
        let mut next = move || {
            let size = usize::try_from({ rest }.number()?).ok()?;
            let mut record = Cursor(rest.take(size)?);
            record.number()?;
            Some((record.number()?, record))
        };
        let mut last = Cursor(&self.bytes[..HEADER_BYTES]);
        std::iter::from_fn(move || {
            let end = self.offset_of(last) + last.0.len();
            let record = next().inspect(|record| last = record.1);
            if record.is_none() && end < self.bytes.len() && self.header.shortfall().is_none() {
                self.blame::<()>(Cursor(&self.bytes[end..]), "the size of a record");
            }
            record
        })
    }

    fn read_constants(&mut self, mut record: Cursor<'a>) -> Option<()> {
        (0..3).try_for_each(|_| record.number().map(drop))?;
        record.byte()?;
        let types = Rc::clone(&self.types);
        for _ in 0..record.count()? {
            let kind = types.get(record.number()?)?;
            for _ in 0..record.count()? {
                let (key, value) = (record.number()?, record);
                self.skip(kind, &mut record, 0)?;
                // As in the JDK's reader, the first in the file counts.
                self.constants.entry((kind.id, key)).or_insert(value);
            }
        }
        record.0.is_empty().then_some(())
    }

    fn offset_of(&self, part: Cursor) -> usize {
        part.0.as_ptr().addr() - self.bytes.as_ptr().addr()
    }

    #[cold]
    fn blame<T>(&self, part: Cursor, what: &'static str) -> Option<T> {
        self.fault.set(self.fault.get().or(Some((self.offset_of(part), what))));
        None
    }
}
