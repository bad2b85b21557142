//! The heap's sub-records, without their values.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_heap::{MASK, Pattern};

use super::boxes::Boxes;
use crate::hprof::classes::Classes;
use crate::hprof::scan::HeapScan;
use crate::hprof::types::{Type, number};
use crate::hprof::walker::{Form, HEAP_INFO, Object, Record, Span, Walker};
use crate::redaction::Copier;
use crate::{Input, Result};

/// The JDK's fields that say how large something is or how to read it, which tools rely on.
/// Hash codes are not among them: a short secret can be worked out from its hash.
const MEASURED: Pattern = Pattern(
    "java.lang.String|java.lang.AbstractStringBuilder|java.lang.Thread|java.lang.Thread$FieldHolder|\
     java.nio.Buffer|java.util.*List|java.util.*Map|java.util.*Queue|java.util.*Deque|\
     java.util.Vector|java.util.Hashtable|jdk.internal.vm.StackChunk",
);
const MEASURES: Pattern = Pattern(
    "coder|offset|count|size|elementCount|baseCount|head|tail|threshold|loadFactor|capacity|\
     limit|position|daemon|priority|threadStatus",
);
/// Its statics are offsets of fields, from which VisualVM tells how wide a reference is.
const OFFSETS: Pattern = Pattern("java.lang.Class$Atomic");
/// An entry's bucket is the low bits of its key's hash, and the hash of a box is its value.
const BUCKETS: Pattern = Pattern(
    "java.util.*$Node[]|java.util.*$Entry[]|java.util.*$HashEntry[]|java.util.*$HashMapEntry[]",
);
const SLOTS_AT_ONCE: u64 = 1 << 12;

pub struct HeapCopy<'a> {
    walker: Walker<'a>,
    boxes: Boxes,
    /// For each class that has instances, the place and type of each of their values that stays.
    kept: FxHashMap<u64, Vec<(usize, Type)>>,
    offsets: FxHashSet<u64>,
    buckets: FxHashSet<u64>,
    buffer: Vec<u8>,
}

impl<'a> HeapCopy<'a> {
    pub fn new(input: &'a Input, classes: &Classes, scan: &HeapScan, boxes: Boxes) -> Self {
        let fields = |class| {
            let kept = classes.fields(class).filter(|&(_, owner, name, kind)| {
                kind == Type::Reference || MEASURES.matches(name) && MEASURED.matches(&owner.name)
            });
            kept.map(|(at, _, _, kind)| (at, kind)).collect()
        };
        let named = |names| classes.matching(names).map(|class| class.id).collect();
        Self {
            walker: Walker::new(input, classes.width),
            boxes,
            kept: classes.with_instances(scan).map(|(at, one)| (one.class, fields(at))).collect(),
            offsets: named(OFFSETS),
            buckets: named(BUCKETS),
            buffer: Vec::new(),
        }
    }

    /// Writes the body of one segment.
    pub fn write(&mut self, Range { start, end }: Range<u64>, out: &mut Copier) -> Result<()> {
        self.walker.span = Span { start, segment_end: end, end };
        let mut at = start;
        while let Some(record) = self.walker.next()? {
            let end = self.walker.span.start;
            match record {
                Record::Root { tag, .. } => {
                    self.read(at..end)?;
                    if tag != HEAP_INFO {
                        self.boxes.redirect(&mut self.buffer[1..1 + self.walker.width]);
                    }
                    out.put(&self.buffer)?;
                }
                Record::Object(object) => {
                    out.copy(at..object.values)?;
                    self.write_values(object, end, out)?;
                }
            }
            at = end;
        }
        Ok(())
    }

    fn read(&mut self, Range { start, end }: Range<u64>) -> Result<()> {
        self.buffer.clear();
        self.buffer.extend_from_slice(self.walker.window.get(start, (end - start) as usize)?);
        Ok(())
    }

    fn write_values(&mut self, object: Object, end: u64, out: &mut Copier) -> Result<()> {
        let (Object { id, values, form }, width) = (object, self.walker.width);
        let len = end - values;
        match form {
            Form::PrimitiveArray { element: Type::Byte | Type::Char, .. } => out.fill(MASK, len),
            Form::PrimitiveArray { .. } => out.fill(0, len),
            Form::ObjectArray { .. } if self.boxes.caches.contains(&id) => out.copy(values..end),
            Form::ObjectArray { class, .. } => self.write_slots(class, values..end, out),
            Form::Class if self.offsets.contains(&id) => out.copy(values..end),
            Form::Class => {
                self.read(values..end)?;
                self.blank_statics(id, values)?;
                out.put(&self.buffer)
            }
            Form::Instance { class, .. } => {
                let kept = self.kept.get(&class).map_or(&[][..], Vec::as_slice);
                let last = kept.last().map_or(0, |&(at, kind)| at + kind.width(width));
                let original = self.walker.window.get(values, last.min(len as usize))?;
                self.buffer.clear();
                for &(at, kind) in kept {
                    let Some(value) = original.get(at..at + kind.width(width)) else { break };
                    self.buffer.resize(at, 0);
                    self.buffer.extend_from_slice(value);
                    if kind == Type::Reference {
                        self.boxes.redirect(&mut self.buffer[at..]);
                    }
                }
                out.put(&self.buffer)?;
                out.fill(0, len - self.buffer.len() as u64)
            }
        }
    }

    /// The buckets of a hash table are moved up to its front.
    fn write_slots(&mut self, class: u64, slots: Range<u64>, out: &mut Copier) -> Result<()> {
        let (width, is_table, mut empty) = (self.walker.width, self.buckets.contains(&class), 0);
        let step = SLOTS_AT_ONCE * width as u64;
        for start in slots.clone().step_by(step as usize) {
            self.read(start..slots.end.min(start + step))?;
            for slot in self.buffer.chunks_exact_mut(width) {
                if is_table && slot.iter().all(|&byte| byte == 0) {
                    empty += width as u64;
                } else {
                    self.boxes.redirect(slot);
                    out.put(slot)?;
                }
            }
        }
        out.fill(0, empty)
    }

    /// Goes through the constants and statics of the class's record in the buffer, which the walker
    /// has checked.
    fn blank_statics(&mut self, class: u64, offset: u64) -> Result<()> {
        let (record, width) = (&mut self.buffer, self.walker.width);
        let mut at = 6 * width + 4;
        for key_width in [2, width] {
            at += 2;
            for _ in 0..number(&record[at - 2..at]) {
                let kind = Type::from_code(record[at + key_width], offset)?;
                let value = at + key_width + 1;
                at = value + kind.width(width);
                if kind != Type::Reference {
                    record[value..at].fill(0);
                } else if !self.boxes.caches.contains(&class) {
                    self.boxes.redirect(&mut record[value..at]);
                }
            }
        }
        Ok(())
    }
}
