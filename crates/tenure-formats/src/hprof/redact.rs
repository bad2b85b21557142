//! A copy of one heap, with its values overwritten and only the names that its records use.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_heap::{MASK, Pattern, Workspace};

use super::classes::Classes;
use super::outline::{
    FRAME, HEAP_END, LOAD_CLASS, Outline, RECORD_HEADER, SEGMENT, STRING, TRACE, WHOLE_HEAP,
};
use super::survey::Survey;
use super::types::{Type, id_at, number, u32_at};
use super::walker::{Form, Span, Walker};
use crate::input::Window;
use crate::redaction::{CUT_OFF, Copier, KEPT_KEYS, Redacted, Vocabulary};
use crate::{Input, Options, Result};

/// The JDK's fields that say how large something is or how to read it, which tools rely on.
/// Hash codes are not among them: a short secret can be worked out from its hash.
const MEASURED: Pattern = Pattern(
    "java.lang.String|java.lang.AbstractStringBuilder|java.lang.Thread|java.lang.Thread$FieldHolder|\
     java.nio.Buffer|java.util.*List|java.util.*Map|java.util.*Queue|java.util.*Deque|\
     java.util.Vector|java.util.Hashtable",
);
const MEASURES: Pattern = Pattern(
    "coder|offset|count|size|elementCount|baseCount|head|tail|threshold|loadFactor|capacity|\
     limit|position|daemon|priority|threadStatus",
);
/// Its statics are offsets of fields, from which VisualVM tells how wide a reference is.
const OFFSETS: &str = "java.lang.Class$Atomic";
const ANDROID_SPACES: Pattern = Pattern("default|app|zygote|image");

pub fn redact(
    workspace: &Workspace,
    input: &Arc<Input>,
    options: Options,
    all_keys: bool,
    out: &mut Copier,
) -> Result<Redacted> {
    let (outline, survey, classes, about) = super::first_pass(workspace, input, options)?;
    if about.damage.is_some() {
        return Err(CUT_OFF);
    }
    let records = || classes.list.iter().filter_map(|class| class.record.as_ref());
    let statics = records().flat_map(|record| &record.statics).map(|field| field.0);
    let fields = records().flat_map(|record| &record.fields).map(|field| field.0);
    let used: FxHashSet<_> = outline
        .class_name_ids()
        .chain(outline.frame_name_ids())
        .chain(statics)
        .chain(fields)
        .collect();

    let mut redacted = Redacted {
        removed: vec!["the contents of all strings and arrays of primitives".into()],
        kept: vec![
            "the names of classes, fields, methods and source files",
            "the length of each string and array, the sizes of the JDK's collections, and addresses",
        ],
    };
    let mut renamed = FxHashMap::default();
    // In our own dumps a table's keys are fields.
    if classes.list.iter().flat_map(|class| &class.fields).any(|field| field.0 == "<more>") {
        let mut words =
            Vocabulary::new(workspace, &super::graph(workspace, input, options)?, all_keys)?;
        for (class, total) in classes.list.iter().zip(classes.totals(&survey)) {
            let ids = class.record.iter().flat_map(|record| &record.fields).map(|field| field.0);
            for (id, (key, _)) in ids.zip(&class.fields) {
                if !words.keeps(key, total.count > 3) {
                    words.replace(key);
                    renamed.insert(id, Vocabulary::stand_in(id));
                }
            }
        }
        redacted.removed.push(format!("{} keys", renamed.len()));
        redacted.kept.extend((!all_keys).then_some(KEPT_KEYS));
        let names = outline.class_name_ids().filter_map(|id| Some((id, outline.string(id)?)));
        renamed.extend(names.map(|(id, name)| (id, words.lua_class(&name))));
    } else {
        redacted
            .removed
            .push("all other primitive values, and the symbols of string literals".into());
    }
    redacted.removed.extend((outline.heap_count > 1).then(|| "the file's other heaps".into()));

    workspace.begin("Redacting", input.len());
    let width = outline.id_width;
    let offsets =
        classes.by_id.iter().find(|&(_, &class)| classes.list[class as usize].name == OFFSETS);
    let offsets = offsets.map(|(&id, _)| id);
    let mut heap = Heap {
        walker: Walker::new(input, width),
        kept: kept_ranges(&classes, &survey, width),
        offsets,
    };
    let (mut window, mut at, mut is_open) = (Window::new(input, 1 << 12), 31, false);
    out.copy(0..at)?;
    // What follows a later heap's beginning may be cut off, and nothing here depends on it.
    while let Ok(header) = window.get(at, RECORD_HEADER as usize) {
        let (tag, len, start) = (header[0], u32_at(header, 5), at + RECORD_HEADER);
        let end = start + u64::from(len);
        match tag {
            _ if end > input.len() => break,
            STRING => {
                let body = window.get(start, len as usize)?;
                let id = id_at(body, 0, width);
                if let Some(name) = renamed.get(&id) {
                    out.copy(at..at + 5)?;
                    out.put(&((width + name.len()) as u32).to_be_bytes())?;
                    out.put(&[&body[..width], name.as_bytes()].concat())?;
                } else if used.contains(&id)
                    || std::str::from_utf8(&body[width..])
                        .is_ok_and(|text| ANDROID_SPACES.matches(text))
                {
                    out.copy(at..end)?;
                }
            }
            LOAD_CLASS | FRAME | TRACE => out.copy(at..end)?,
            WHOLE_HEAP | SEGMENT if is_chosen(&outline, start) => {
                out.copy(at..start)?;
                heap.write(start..end, out)?;
                is_open = tag == SEGMENT;
            }
            HEAP_END if std::mem::take(&mut is_open) => out.copy(at..end)?,
            _ => {}
        }
        workspace.advance(end - at);
        at = end;
    }
    Ok(redacted)
}

fn is_chosen(outline: &Outline, segment: u64) -> bool {
    let after = outline.spans.partition_point(|span| span.start <= segment);
    after > 0 && segment <= outline.spans[after - 1].end
}

/// For each class that has instances, the parts of their values that stay.
fn kept_ranges(
    classes: &Classes,
    survey: &Survey,
    width: usize,
) -> FxHashMap<u64, Vec<Range<usize>>> {
    let ranges = |class| {
        let kept = classes.fields(class, width).filter(|&(_, owner, name, kind)| {
            kind == Type::Reference || MEASURES.matches(name) && MEASURED.matches(&owner.name)
        });
        kept.map(|(at, _, _, kind)| at..at + kind.width(width)).collect()
    };
    let ids = survey.tallies.iter().filter(|tally| !tally.is_array()).map(|tally| tally.class);
    ids.map(|id| (id, ranges(classes.by_id[&id] as usize))).collect()
}

struct Heap<'a> {
    walker: Walker<'a>,
    kept: FxHashMap<u64, Vec<Range<usize>>>,
    offsets: Option<u64>,
}

impl Heap<'_> {
    fn write(&mut self, Range { start, end }: Range<u64>, out: &mut Copier) -> Result<()> {
        self.walker.span = Span { start, segment_end: end, end };
        let (mut copied, mut blanked) = (start, Vec::new());
        while let Some(object) = self.walker.next_object()? {
            let (values, len) = (object.values, self.walker.span.start - object.values);
            if matches!(object.form, Form::ObjectArray { .. }) || Some(object.id) == self.offsets {
                continue;
            }
            out.copy(copied..values)?;
            copied = values + len;
            match object.form {
                Form::PrimitiveArray { element: Type::Byte | Type::Char, .. } => {
                    out.fill(MASK, len)?
                }
                Form::Instance { class, .. } => {
                    let kept = self.kept.get(&class).map_or(&[][..], Vec::as_slice);
                    let last = kept.last().map_or(0, |last| last.end).min(len as usize);
                    let original = self.walker.window.get(values, last)?;
                    blanked.clear();
                    for range in kept.iter().filter(|range| range.end <= last) {
                        blanked.resize(range.start, 0);
                        blanked.extend_from_slice(&original[range.clone()]);
                    }
                    out.put(&blanked)?;
                    out.fill(0, len - blanked.len() as u64)?;
                }
                Form::Class => {
                    let mut record = self.walker.window.get(values, len as usize)?.to_vec();
                    blank_statics(&mut record, self.walker.width, values)?;
                    out.put(&record)?;
                }
                _ => out.fill(0, len)?,
            }
        }
        out.copy(copied..end)
    }
}

/// Zeroes the primitives among the constants and statics of a class's record, which the walker
/// has checked.
fn blank_statics(record: &mut [u8], width: usize, offset: u64) -> Result<()> {
    let mut at = 6 * width + 4;
    for key_width in [2, width] {
        at += 2;
        for _ in 0..number(&record[at - 2..at]) {
            let kind = Type::from_code(record[at + key_width], offset)?;
            let value = at + key_width + 1;
            at = value + kind.width(width);
            if kind != Type::Reference {
                record[value..at].fill(0);
            }
        }
    }
    Ok(())
}
