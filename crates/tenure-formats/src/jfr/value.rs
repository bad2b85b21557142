//! An event or a constant, read a field at a time as its type says.
//!
//! A field that is null, or that this JDK does not write, is `None`.

use super::chunk::Chunk;
use super::cursor::{Cursor, Text};
use super::metadata::{Encoding, Field, Type};

/// The JDK's values nest three deep. A type may claim to contain itself.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Copy)]
pub struct Value<'a> {
    chunk: &'a Chunk<'a>,
    kind: &'a Type,
    bytes: Cursor<'a>,
}

impl<'a> Value<'a> {
    /// If the record has all of its fields.
    pub fn whole(chunk: &'a Chunk<'a>, kind: &'a Type, bytes: Cursor<'a>) -> Option<Self> {
        chunk.skip(kind, &mut { bytes }, 0).map(|()| Self { chunk, kind, bytes })
    }

    pub fn type_name(self) -> &'a str {
        &self.kind.name
    }

    pub fn get(self, name: &str) -> Option<Self> {
        let (field, mut bytes) = self.find(name).filter(|found| !found.0.is_array)?;
        self.follow(field, &mut bytes)
    }

    /// By which a constant is known within its chunk.
    pub fn key(self, name: &str) -> Option<u64> {
        self.find(name).filter(|found| found.0.is_constant)?.1.number()
    }

    pub fn number(self, name: &str) -> Option<u64> {
        let Self { kind, mut bytes, .. } = self.get(name)?;
        match kind.encoding {
            Encoding::Number => bytes.number(),
            Encoding::Bytes(1) => bytes.byte().map(u64::from),
            _ => None,
        }
    }

    /// A Java `int`, unless it is negative, which stands for unknown.
    pub fn natural(self, name: &str) -> Option<u32> {
        (self.number(name)? as i32).try_into().ok()
    }

    /// In milliseconds since 1970.
    pub fn time(self, name: &str) -> Option<i64> {
        self.number(name).map(|ticks| self.chunk.ms_at(ticks))
    }

    /// The same for an event's end.
    pub fn end_time(self) -> Option<i64> {
        let ticks = self.number("startTime")?.wrapping_add(self.number("duration")?);
        Some(self.chunk.ms_at(ticks))
    }

    /// A string, or the one in a symbol, a collector's name or the like.
    pub fn text(self, name: &str) -> Option<String> {
        let mut value = self.get(name)?;
        for _ in 0..MAX_DEPTH {
            if value.kind.encoding != Encoding::Text {
                value = value.get(&value.kind.fields.first()?.name)?;
                continue;
            }
            let mut rest = value.bytes;
            match self.chunk.text(&mut rest)? {
                Text::Constant(key) => value.bytes = self.chunk.constant(value.kind.id, key)?,
                text => return text.decode(),
            }
        }
        None
    }

    /// The elements of an array.
    pub fn each(self, name: &str) -> Option<impl Iterator<Item = Self>> {
        let (field, mut bytes) = self.find(name).filter(|found| found.0.is_array)?;
        Some((0..bytes.count()?).map_while(move |_| {
            let element = self.follow(field, &mut { bytes });
            self.chunk.skip_element(field, &mut bytes, 0).and(element)
        }))
    }

    fn find(self, name: &str) -> Option<(&'a Field, Cursor<'a>)> {
        let mut bytes = self.bytes;
        for field in &self.kind.fields {
            if *field.name == *name {
                return Some((field, bytes));
            }
            self.chunk.skip_field(field, &mut bytes, 0)?;
        }
        None
    }

    fn follow(self, field: &Field, at: &mut Cursor<'a>) -> Option<Self> {
        let kind = self.chunk.types.get(field.type_id)?;
        let bytes =
            if field.is_constant { self.chunk.constant(kind.id, at.number()?)? } else { *at };
        Some(Self { kind, bytes, ..self })
    }
}

impl Chunk<'_> {
    pub(super) fn skip(&self, kind: &Type, bytes: &mut Cursor, depth: usize) -> Option<()> {
        match kind.encoding {
            Encoding::Number => bytes.number().map(drop),
            Encoding::Bytes(len) => bytes.take(len).map(drop),
            Encoding::Text => self.text(bytes).map(drop),
            Encoding::Fields if depth == MAX_DEPTH => None,
            Encoding::Fields => {
                kind.fields.iter().try_for_each(|field| self.skip_field(field, bytes, depth + 1))
            }
        }
    }

    fn skip_field(&self, field: &Field, bytes: &mut Cursor, depth: usize) -> Option<()> {
        self.spend(1)?;
        if !field.is_array {
            return self.skip_element(field, bytes, depth);
        }
        let count = bytes.count()?;
        self.spend(count)?;
        (0..count).try_for_each(|_| self.skip_element(field, bytes, depth))
    }

    fn skip_element(&self, field: &Field, bytes: &mut Cursor, depth: usize) -> Option<()> {
        match field.is_constant {
            true => bytes.number().map(drop),
            false => self.skip(self.types.get(field.type_id)?, bytes, depth),
        }
    }

    /// Only UTF-16 has to be read to be passed over.
    fn text<'b>(&self, bytes: &mut Cursor<'b>) -> Option<Text<'b>> {
        let text = bytes.text()?;
        self.spend(if let Text::Utf16(units) = text { units.len() } else { 0 }).map(|()| text)
    }
}
