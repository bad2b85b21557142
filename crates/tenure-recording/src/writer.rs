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
        move_into_record(&mut self.records, kind, &mut self.scratch);
        self.flush_if_full()
    }

    /// Births must come in the order of their ids.
    #[inline]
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

    #[inline]
    fn flush_if_full(&mut self) -> io::Result<()> {
        let full = self.records.len() + self.objects.body.len() >= CHUNK_TARGET;
        if full { self.flush() } else { Ok(()) }
    }

    fn close_objects(&mut self) {
        if !self.objects.body.is_empty() {
            move_into_record(&mut self.records, records::OBJECTS, &mut self.objects.body);
        }
    }
}

fn move_into_record(records: &mut Vec<u8>, kind: u64, body: &mut Vec<u8>) {
    records.number(kind);
    records.number(body.len() as u64);
    records.append(body);
}
