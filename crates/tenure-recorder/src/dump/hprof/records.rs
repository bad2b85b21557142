//! HPROF's records, big-endian and with 8-byte ids.
//!
//! ```text
//! file   = "JAVA PROFILE 1.0.2\0" id-width:u4 ms:u8 record*
//! record = tag:u1 time:u4 length:u4 body       the heap is in segments, which hold sub-records
//! ```

use std::io::{self, Read, Write};
use std::time::SystemTime;

use crate::dump::Out;

const STRING: u8 = 0x01;
const LOAD_CLASS: u8 = 0x02;
const TRACE: u8 = 0x05;
const SEGMENT: u8 = 0x1c;
const END_OF_HEAP: u8 = 0x2c;

pub const ROOT: u8 = 0xff;
pub const ROOT_CLASS: u8 = 0x05;
const CLASS: u8 = 0x20;
const INSTANCE: u8 = 0x21;
const OBJECT_ARRAY: u8 = 0x22;
const PRIMITIVE_ARRAY: u8 = 0x23;

const REFERENCE: u8 = 2;
const BYTE: u8 = 8;
/// The serial number of the one, empty, stack trace.
const NO_TRACE: [u8; 4] = 1u32.to_be_bytes();

/// The id of a string that no record uses. It has the fields that are no data, one to a line.
const CODE_NAMES: u64 = 1 << 62;

const SEGMENT_BYTES: usize = 1 << 20;
/// Readers take a record's length as signed. A longer array is cut, as HotSpot cuts it.
const MAX_ARRAY_BYTES: u64 = (1 << 31) - (4 << 20);

pub struct Records<'a, 'b> {
    out: &'a mut Out<'b>,
    segment: Vec<u8>,
    strings: u64,
    classes: u32,
}

impl<'a, 'b> Records<'a, 'b> {
    pub fn begin(out: &'a mut Out<'b>, run: u64) -> io::Result<Self> {
        let ms = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
        out.write_all(
            &[&b"JAVA PROFILE 1.0.2\0"[..], &8u32.to_be_bytes(), &ms.to_be_bytes()].concat(),
        )?;
        let mut records = Self { out, segment: Vec::new(), strings: 0, classes: 0 };
        records.record(TRACE, &[&NO_TRACE, &[0; 8]])?;
        records.string(&format!("Tenure run {run}"))?;
        Ok(records)
    }

    pub fn code_names(&mut self, names: &[&str]) -> io::Result<()> {
        self.record(STRING, &[&CODE_NAMES.to_be_bytes(), names.join("\n").as_bytes()])
    }

    /// Declares a class with reference fields. Its heap record waits in the segment, so that all
    /// names come before the heap.
    pub fn class(
        &mut self,
        id: u64,
        name: &str,
        parent: u64,
        bytes: u64,
        fields: &[&str],
    ) -> io::Result<()> {
        let name = self.string(name)?;
        self.classes += 1;
        self.record(
            LOAD_CLASS,
            &[&self.classes.to_be_bytes(), &id.to_be_bytes(), &NO_TRACE, &name],
        )?;
        self.open(CLASS, id);
        self.segment.extend(parent.to_be_bytes());
        self.segment.extend([0; 5 * 8]);
        self.segment.extend((bytes.min(MAX_ARRAY_BYTES) as u32).to_be_bytes());
        self.segment.extend([0; 4]);
        self.segment.extend((fields.len() as u16).to_be_bytes());
        for field in fields {
            let name = self.string(field)?;
            self.segment.extend(name.into_iter().chain([REFERENCE]));
        }
        self.root(ROOT_CLASS, id);
        Ok(())
    }

    pub fn root(&mut self, kind: u8, id: u64) {
        self.segment.push(kind);
        self.segment.extend(id.to_be_bytes());
    }

    pub fn instance(&mut self, id: u64, class: u64, fields: &[u64]) -> io::Result<()> {
        self.open(INSTANCE, id);
        self.segment.extend(class.to_be_bytes());
        self.segment.extend((fields.len() as u32 * 8).to_be_bytes());
        fields.iter().for_each(|field| self.segment.extend(field.to_be_bytes()));
        if self.segment.len() >= SEGMENT_BYTES { self.close_segment(0) } else { Ok(()) }
    }

    pub fn object_array(&mut self, id: u64, class: u64, elements: &[u64]) -> io::Result<()> {
        let elements = &elements[..elements.len().min(MAX_ARRAY_BYTES as usize / 8)];
        self.open(OBJECT_ARRAY, id);
        self.segment.extend((elements.len() as u32).to_be_bytes());
        self.segment.extend(class.to_be_bytes());
        let out = self.room_for(elements.len() as u64 * 8)?;
        elements.iter().try_for_each(|element| out.write_all(&element.to_be_bytes()))
    }

    /// `text`, and then zeros up to `length`.
    pub fn byte_array(&mut self, id: u64, text: &[u8], length: u64) -> io::Result<()> {
        let length = length.min(MAX_ARRAY_BYTES);
        self.open(PRIMITIVE_ARRAY, id);
        self.segment.extend((length as u32).to_be_bytes());
        self.segment.push(BYTE);
        let out = self.room_for(length)?;
        if text.len() as u64 == length {
            return out.write_all(text);
        }
        io::copy(&mut text.chain(io::repeat(0)).take(length), out).map(drop)
    }

    pub fn end(mut self) -> io::Result<()> {
        self.close_segment(0)?;
        self.record(END_OF_HEAP, &[])
    }

    fn open(&mut self, tag: u8, id: u64) {
        self.root(tag, id);
        self.segment.extend(NO_TRACE);
    }

    /// Where to write an array's contents. Large ones end the segment and skip its buffer.
    fn room_for(&mut self, bytes: u64) -> io::Result<&mut dyn Write> {
        if bytes < SEGMENT_BYTES as u64 {
            return Ok(&mut self.segment);
        }
        self.close_segment(bytes)?;
        Ok(self.out)
    }

    fn close_segment(&mut self, bytes_to_follow: u64) -> io::Result<()> {
        if !self.segment.is_empty() {
            self.header(SEGMENT, self.segment.len() as u64 + bytes_to_follow)?;
            self.out.write_all(&self.segment)?;
            self.segment.clear();
        }
        Ok(())
    }

    fn string(&mut self, text: &str) -> io::Result<[u8; 8]> {
        self.strings += 1;
        let id = self.strings.to_be_bytes();
        self.record(STRING, &[&id, text.as_bytes()]).map(|()| id)
    }

    fn record(&mut self, tag: u8, parts: &[&[u8]]) -> io::Result<()> {
        self.header(tag, parts.iter().map(|part| part.len() as u64).sum())?;
        parts.iter().try_for_each(|part| self.out.write_all(part))
    }

    fn header(&mut self, tag: u8, length: u64) -> io::Result<()> {
        self.out.write_all(&[tag, 0, 0, 0, 0])?;
        self.out.write_all(&(length as u32).to_be_bytes())
    }
}
