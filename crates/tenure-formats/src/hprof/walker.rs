//! The heap's sub-records. They carry no length, so each kind must be understood to be passed.

use super::top_level::RECORD_HEADER;
use super::types::{Type, id_at, number, u32_at};
use crate::input::Window;
use crate::{Error, Input, Result};

/// How much of the file a thread reads at once. A piece is a little shorter, to take one read.
pub const STRIDE: usize = 66 << 10;

/// Some whole sub-records, perhaps with the headers of further segments among them.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: u64,
    /// The end of the segment that `start` is in.
    pub segment_end: u64,
    pub end: u64,
}

/// An object's record. Its values begin at the offset `values`.
#[derive(Clone, Copy)]
pub struct Object {
    pub id: u64,
    pub values: u64,
    pub form: Form,
}

impl Object {
    /// The offset of its tag.
    pub fn start(self, width: usize) -> u64 {
        let header = match self.form {
            Form::Instance { .. } | Form::ObjectArray { .. } => 9 + 2 * width,
            Form::PrimitiveArray { .. } => 10 + width,
            Form::Class => 5 + width,
        };
        self.values - header as u64
    }
}

/// An instance's `len` counts bytes. Android can leave an array's values out.
#[derive(Clone, Copy)]
pub enum Form {
    Instance { class: u64, len: u32 },
    ObjectArray { class: u64, len: u32 },
    PrimitiveArray { element: Type, len: u32, has_values: bool },
    Class,
}

/// What a root's two numbers mean depends on its tag.
pub enum Record {
    Object(Object),
    Root { tag: u8, id: u64, numbers: [u32; 2] },
}

/// The body of a class's record.
#[derive(Clone, Default)]
pub struct ClassRecord {
    /// The superclass, loader, signers and protection domain.
    pub related: [u64; 4],
    pub instance_size: u32,
    /// The id of each name, the type and the value.
    pub statics: Vec<(u64, Type, u64)>,
    pub fields: Vec<(u64, Type)>,
}

/// Where the values of the object being visited are.
pub enum Values<'a, 'b> {
    /// With the width of an id.
    AtHand(&'a [u8], usize),
    InFile(&'a mut Walker<'b>),
}

impl Values<'_, '_> {
    #[inline(always)]
    pub fn width(&self) -> usize {
        match self {
            Self::AtHand(_, width) => *width,
            Self::InFile(walker) => walker.width,
        }
    }

    /// `len` bytes, from `offset` among those of `object`.
    #[inline(always)]
    pub fn get(&mut self, object: Object, offset: u64, len: usize) -> Result<&[u8]> {
        match self {
            Self::AtHand(bytes, _) => {
                let part = bytes.get(offset as usize..offset as usize + len);
                part.ok_or_else(|| Error::changed(object.values))
            }
            Self::InFile(walker) => walker.window.get(object.values + offset, len),
        }
    }
}

pub struct Walker<'a> {
    pub window: Window<'a>,
    /// What is left to walk.
    pub span: Span,
    pub width: usize,
    file_len: u64,
}

impl<'a> Walker<'a> {
    pub fn new(input: &'a Input, width: usize) -> Self {
        let span = Span { start: 0, segment_end: 0, end: 0 };
        Self { window: Window::new(input, STRIDE), span, width, file_len: input.len() }
    }

    /// Visits the records that begin before `until`. This is twice as fast as calling `next`.
    #[inline(always)]
    pub fn each(
        &mut self,
        until: u64,
        mut visit: impl FnMut(Record, Values) -> Result<()>,
    ) -> Result<()> {
        loop {
            match self.width {
                8 => self.each_at_hand::<8>(until, &mut visit)?,
                _ => self.each_at_hand::<4>(until, &mut visit)?,
            }
            let Some(record) =
                (self.span.start < until).then(|| self.next()).transpose()?.flatten()
            else {
                return Ok(());
            };
            visit(record, Values::InFile(self))?;
        }
    }

    /// Stops at anything but an instance or an array that is sound, and whole in the window.
    #[inline(always)]
    fn each_at_hand<const W: usize>(
        &mut self,
        until: u64,
        visit: &mut impl FnMut(Record, Values) -> Result<()>,
    ) -> Result<()> {
        let (mut at, end) = (self.span.start, self.span.segment_end.min(self.span.end));
        let mut rest = self.window.at_hand(at);
        rest = &rest[..end.saturating_sub(at).min(rest.len() as u64) as usize];
        while let Some(head) = rest.first_chunk().filter(|_| at < until)
            && let Some((form, header, len)) = instance_or_array::<W>(head)
            && header as u64 + len <= rest.len() as u64
        {
            let object = Object { id: id_at(head, 1, W), values: at + header as u64, form };
            let values;
            (values, rest) = rest[header..].split_at(len as usize);
            at = object.values + len;
            visit(Record::Object(object), Values::AtHand(values, W))?;
        }
        self.span.start = at;
        Ok(())
    }

    /// The next object, passing over roots.
    #[inline(always)]
    pub fn next_object(&mut self) -> Result<Option<Object>> {
        loop {
            match self.next()? {
                Some(Record::Object(object)) => return Ok(Some(object)),
                Some(Record::Root { .. }) => {}
                None => return Ok(None),
            }
        }
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<Record>> {
        // Constant widths make every offset below a constant.
        if self.width == 8 { self.next_with::<8>() } else { self.next_with::<4>() }
    }

    #[inline(always)]
    fn next_with<const W: usize>(&mut self) -> Result<Option<Record>> {
        while self.span.start == self.span.segment_end && self.span.start < self.span.end {
            let len = u32_at(self.window.get(self.span.start, RECORD_HEADER as usize)?, 5);
            self.span.start += RECORD_HEADER;
            self.span.segment_end = self.span.start + u64::from(len);
        }
        let at = self.span.start;
        if at >= self.span.end {
            return Ok(None);
        }
        let mut near_end = [0; 25];
        let head: &[u8; 25] = match self.window.at_least(at, 1)?.first_chunk() {
            Some(head) => head,
            None => {
                let len = (self.file_len - at).min(25) as usize;
                near_end[..len].copy_from_slice(self.window.get(at, len)?);
                &near_end
            }
        };
        let (tag, id) = (head[0], id_at(head, 1, W));
        let (form, header, values) = match tag {
            0x21..=0x23 | 0xc3 => {
                let Some(found) = instance_or_array::<W>(head) else {
                    let code = head[9 + W];
                    self.pass(10 + W as u64)?;
                    bail_at!(at + 9 + W as u64, "{code} is not a primitive type");
                };
                found
            }
            0x20 => {
                let start = at + 5 + W as u64;
                (Form::Class, 5 + W, self.class_record(start)?.1 - start)
            }
            _ => {
                let numbers = [u32_at(head, 1 + W), u32_at(head, 5 + W)];
                self.pass(1 + root_len(tag, W).ok_or_else(|| unknown(at, tag))? as u64)?;
                return Ok(Some(Record::Root { tag, id, numbers }));
            }
        };
        self.pass(header as u64 + values)?;
        Ok(Some(Record::Object(Object { id, values: at + header as u64, form })))
    }

    #[inline(always)]
    fn pass(&mut self, len: u64) -> Result<()> {
        let end = self.span.start + len;
        if end > self.span.segment_end.min(self.file_len) {
            return Err(match self.span.segment_end > self.file_len {
                true => Error::CutOff { offset: self.file_len },
                false => Error::at(self.span.start, "this record runs past the end of its segment"),
            });
        }
        self.span.start = end;
        Ok(())
    }

    /// Reads the class whose values begin at `at`, and finds where it ends.
    #[cold]
    pub fn class_record(&mut self, mut at: u64) -> Result<(ClassRecord, u64)> {
        let width = self.width;
        let mut take = |len: usize| {
            at += len as u64;
            self.window.get(at - len as u64, len).map(|bytes| (number(bytes), at))
        };
        let mut record = ClassRecord::default();
        for id in record.related.iter_mut().chain(&mut [0; 2]) {
            *id = take(width)?.0;
        }
        record.instance_size = take(4)?.0 as u32;
        // The constant pool, the statics and the fields: each entry is a key, a type, and but for
        // fields a value.
        for (list, key_width) in [2, width, width].into_iter().enumerate() {
            for _ in 0..take(2)?.0 {
                let (key, offset) = take(key_width)?;
                let kind = Type::from_code(take(1)?.0 as u8, offset)?;
                match list {
                    0 => _ = take(kind.width(width))?,
                    1 => record.statics.push((key, kind, take(kind.width(width))?.0)),
                    _ => record.fields.push((key, kind)),
                }
            }
        }
        Ok((record, at))
    }
}

/// The form of the record that begins with `head`, and the bytes of its header and of its values.
#[inline(always)]
fn instance_or_array<const W: usize>(head: &[u8; 25]) -> Option<(Form, usize, u64)> {
    let tag = head[0];
    if tag == 0x21 {
        let len = u32_at(head, 5 + 2 * W);
        return Some((Form::Instance { class: id_at(head, 5 + W, W), len }, 9 + 2 * W, len.into()));
    }
    let len = u32_at(head, 5 + W);
    if tag == 0x22 {
        let form = Form::ObjectArray { class: id_at(head, 9 + W, W), len };
        return Some((form, 9 + 2 * W, u64::from(len) * W as u64));
    }
    let (element, has_values) = (Type::primitive(head[9 + W])?, tag == 0x23);
    let values = u64::from(len) * element.width(W) as u64 * u64::from(has_values);
    let form = Form::PrimitiveArray { element, len, has_values };
    (has_values || tag == 0xc3).then_some((form, 10 + W, values))
}

/// Android's note of which of its spaces follows. It is passed over like a root.
pub const HEAP_INFO: u8 = 0xfe;

fn root_len(tag: u8, width: usize) -> Option<usize> {
    match tag {
        0xff | 0x05 | 0x07 | 0x89..=0x8d | 0x90 => Some(width),
        0x01 => Some(2 * width),
        0x02 | 0x03 | 0x08 | 0x8e => Some(width + 8),
        0x04 | 0x06 | HEAP_INFO => Some(width + 4),
        _ => None,
    }
}

fn unknown(offset: u64, tag: u8) -> Error {
    Error::at(offset, format!("{tag:#04x} is not the tag of anything in an HPROF heap"))
}
