//! Writes events as a `.tenure` file.

use std::io::{self, Write};

use crate::chunk::ChunkWriter;
use crate::codec::primitive::Put;
use crate::codec::{objects, records};
use crate::{Event, ObjectEvent, TraceEvent};

/// Large enough to compress well, small enough that compressing never holds up the VM.
const CHUNK_TARGET: usize = 128 << 10;

/// Events reach the output when a chunk fills, and on [`Writer::flush`].
pub struct Writer<W> {
    chunks: ChunkWriter<W>,
    records: Vec<u8>,
    scratch: Vec<u8>,
    objects: objects::Encoder,
}

impl<W: Write> Writer<W> {
    /// Writes the file's signature.
    pub fn new(out: W) -> io::Result<Self> {
        Ok(Self {
            chunks: ChunkWriter::new(out)?,
            records: Vec::new(),
            scratch: Vec::new(),
            objects: objects::Encoder::default(),
        })
    }

    pub fn event(&mut self, event: &Event) -> io::Result<()> {
        // A declaration only has to precede its uses, so it may overtake the open run of objects.
        if !matches!(event, Event::Class(_) | Event::Frame(..) | Event::Stack { .. }) {
            self.close_objects();
        }
        let kind = records::encode(event, &mut self.scratch);
        put_record(&mut self.records, kind, &self.scratch);
        self.scratch.clear();
        self.flush_if_full()
    }

    /// Births must come in the order of their ids.
    #[inline(always)]
    pub fn object(&mut self, event: ObjectEvent) -> io::Result<()> {
        self.objects.encode(event);
        self.flush_if_full()
    }

    #[inline]
    pub fn trace(&mut self, event: TraceEvent) -> io::Result<()> {
        self.objects.encode_trace(event);
        self.flush_if_full()
    }

    /// Writes whatever has been added as a chunk.
    pub fn flush(&mut self) -> io::Result<()> {
        self.close_objects();
        if !self.records.is_empty() {
            self.chunks.write(&self.records)?;
            self.records.clear();
        }
        Ok(())
    }

    #[inline(always)]
    fn flush_if_full(&mut self) -> io::Result<()> {
        let full = self.records.len() + self.objects.length() >= CHUNK_TARGET;
        if full { self.flush() } else { Ok(()) }
    }

    fn close_objects(&mut self) {
        if self.objects.length() > 0 {
            put_record(&mut self.records, records::OBJECTS, self.objects.take_body());
        }
    }
}

fn put_record(records: &mut Vec<u8>, kind: u64, body: &[u8]) {
    records.number(kind);
    records.number(body.len() as u64);
    records.extend_from_slice(body);
}
