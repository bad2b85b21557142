//! A copy of one heap, with its values overwritten and only the names that its records use.

mod boxes;
mod heap;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tenure_heap::{NameKind, Pattern, Workspace};

use super::FirstPass;
use super::classes::Classes;
use super::top_level::{
    CODE_NAMES, FRAME, HEAP_END, LOAD_CLASS, RECORD_HEADER, SEGMENT, STRING, TRACE, TopLevel,
    WHOLE_HEAP,
};
use super::types::{id_at, source_name, u32_at};
use crate::input::Window;
use crate::redaction::{
    CUT_OFF, CodeNames, Copier, MARK, RecordedNames, Redacted, keeps_key, stand_in, without_keys,
};
use crate::{Input, Options, Result};
use boxes::Boxes;
use heap::HeapCopy;

/// No symbol lies at this address, of either width.
const MARK_ID: u64 = !7;
const ANDROID_SPACES: Pattern = Pattern("default|app|zygote|image");

pub fn redact(
    workspace: &Workspace,
    input: &Arc<Input>,
    options: Options,
    all_keys: bool,
    out: &mut Copier,
) -> Result<Redacted> {
    let FirstPass { top_level, scan, classes, about } =
        super::first_pass(workspace, input, options)?;
    if about.damage.is_some() {
        return Err(CUT_OFF);
    }
    let records = || classes.list.iter().filter_map(|class| class.record.as_ref());
    let statics = records().flat_map(|record| &record.statics).map(|field| field.0);
    let fields = records().flat_map(|record| &record.fields).map(|field| field.0);
    let named = top_level.class_name_ids().chain(top_level.frame_name_ids());
    let used: FxHashSet<_> = named.chain(statics).chain(fields).collect();

    let values = "the contents of all strings and arrays of primitives".to_owned();
    let (mut redacted, mut renamed, boxes) = if classes.are_ours() {
        let graph = super::graph(workspace, input, options)?;
        let code = RecordedNames::new(workspace, &graph, top_level.code_names().as_deref())?;
        let (renamed, replaced) = rename(&top_level, &classes, &code, all_keys);
        let redacted = Redacted::of_dynamic_language(values, replaced, all_keys);
        (redacted, renamed, Boxes::of_lua(workspace, &graph)?)
    } else {
        let removed = vec![
            values,
            "all other primitive values, and the symbols of string literals".into(),
            "which cached box or boolean each reference leads to, and the buckets of hash tables"
                .into(),
        ];
        let kept = vec![
            "the names of classes, fields, methods and source files",
            "the length of each string and array, the sizes of the JDK's collections, and addresses",
            "which references are null, and which lead to one object, such as an enum's constant",
        ];
        let boxes = Boxes::of_jvm(workspace, input, &top_level, &classes)?;
        (Redacted { removed, kept }, FxHashMap::default(), boxes)
    };
    redacted.removed.extend((top_level.heap_count > 1).then(|| "the file's other heaps".into()));

    workspace.begin("Redacting", input.len());
    let width = top_level.id_width;
    let mut heap = HeapCopy::new(input, &classes, &scan, boxes);
    let (mut window, mut at, mut is_open) = (Window::new(input, 1 << 12), 31, false);
    // Our own recorder's first record names its run.
    if classes.are_ours() && top_level.run().is_some() {
        at += RECORD_HEADER + u64::from(u32_at(window.get(at, RECORD_HEADER as usize)?, 5));
    }
    out.copy(0..at)?;
    write_string(&MARK_ID.to_be_bytes()[8 - width..], MARK, out)?;
    // What follows a later heap's beginning may be cut off, and nothing here depends on it.
    while let Ok(header) = window.get(at, RECORD_HEADER as usize) {
        let (tag, len, start) = (header[0], u32_at(header, 5), at + RECORD_HEADER);
        let end = start + u64::from(len);
        match tag {
            _ if end > input.len() => break,
            STRING => {
                let body = window.get(start, len as usize)?;
                let id = id_at(body, 0, width);
                if let Some(name) = renamed.get(&id).filter(|_| id != CODE_NAMES) {
                    write_string(&body[..width], name, out)?;
                } else if used.contains(&id)
                    || std::str::from_utf8(&body[width..])
                        .is_ok_and(|text| ANDROID_SPACES.matches(text))
                {
                    out.copy(at..end)?;
                }
            }
            LOAD_CLASS | FRAME | TRACE => out.copy(at..end)?,
            WHOLE_HEAP | SEGMENT if is_chosen(&top_level, start) => {
                if let Some(names) = renamed.remove(&CODE_NAMES) {
                    write_string(&CODE_NAMES.to_be_bytes()[8 - width..], &names, out)?;
                }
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

/// In our own dumps a table's keys are fields. Gives the copy's text for the strings that name
/// fields and classes, with its list of names that are no data, and counts the stand-ins.
fn rename(
    top_level: &TopLevel,
    classes: &Classes,
    code: &RecordedNames,
    all_keys: bool,
) -> (FxHashMap<u64, String>, u64) {
    let (mut renamed, mut serials) = (FxHashMap::default(), FxHashMap::default());
    let mut replace = |kind, name: &str| {
        let next = serials.len() as u64 + 1;
        stand_in(kind, *serials.entry(name.to_owned()).or_insert(next))
    };
    for class in &classes.list {
        let ids = class.record.iter().flat_map(|record| &record.fields).map(|field| field.0);
        for (id, (key, _)) in ids.zip(&class.fields) {
            let stays = keeps_key(code, key, all_keys);
            renamed.insert(id, if stays { key.clone() } else { replace(NameKind::Key, key) });
        }
    }
    for id in itertools::sorted(top_level.class_name_ids()) {
        let Some(raw) = top_level.string(id) else { continue };
        let name = source_name(&raw);
        let left = match code.keep(NameKind::Class, &name) {
            Some(class) if all_keys => without_keys(class).into_owned(),
            Some(class) => class.into_owned(),
            None => replace(NameKind::Class, &name),
        };
        renamed.insert(id, if left == name { raw } else { left });
    }
    let names = itertools::sorted(renamed.values()).dedup().join("\n");
    renamed.insert(CODE_NAMES, names);
    (renamed, serials.len() as u64)
}

fn write_string(id: &[u8], text: &str, out: &mut Copier) -> Result<()> {
    let len = ((id.len() + text.len()) as u32).to_be_bytes();
    out.put(&[&[STRING, 0, 0, 0, 0], &len[..], id, text.as_bytes()].concat())
}

fn is_chosen(top_level: &TopLevel, segment: u64) -> bool {
    let after = top_level.spans.partition_point(|span| span.start <= segment);
    after > 0 && segment <= top_level.spans[after - 1].end
}
