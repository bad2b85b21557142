//! Writes HPROF, in two walks.
//!
//! Each object is an instance of its class. Its named references are fields, and the rest are in
//! an `Object[]` under `<more>`. A class has the size of its smallest instance; a string's text,
//! or the rest of a larger instance's size, is a `byte[]` under `<bytes>`. Weak references are
//! left out, since Java tools would take them as strong.

mod layouts;
mod records;

use std::io;

use layouts::{ClassLayout, Layouts, array_bytes, field_name};
use records::{ROOT, Records};

use super::walk::{Pass, Walker};
use super::{DumpContext, DumpError, DumpId, Out};
use crate::objects::Object;
use crate::{ClassId, EdgeName, Handle};

const EXTRA_FIELDS: [&str; 2] = ["<more>", "<bytes>"];

const OBJECT: u64 = 8;
const REFERENCE: u64 = 16;
const OBJECT_ARRAY: u64 = 24;
/// Java tools refuse a heap without these. Each is an id, a name and a superclass.
const JAVA_CLASSES: [(u64, &str, u64); 10] = [
    (OBJECT, "java/lang/Object", 0),
    (REFERENCE, "java/lang/ref/Reference", OBJECT),
    (OBJECT_ARRAY, "[Ljava/lang/Object;", OBJECT),
    (32, "[B", OBJECT),
    (40, "java/lang/Class", OBJECT),
    (48, "java/lang/ClassLoader", OBJECT),
    (56, "java/lang/ref/WeakReference", REFERENCE),
    (64, "java/lang/ref/SoftReference", REFERENCE),
    (72, "java/lang/ref/FinalReference", REFERENCE),
    (80, "java/lang/ref/PhantomReference", REFERENCE),
];

/// The next id is for the class's block of overhead, if it is one.
fn class_id(class: ClassId) -> u64 {
    0x100 + u64::from(class.0) * 16
}

/// Stable from dump to dump. The next two ids are for the object's arrays.
fn object_id(id: u64) -> u64 {
    (1 << 40) + id * 32
}

/// An object's arrays count as the object.
pub fn recorded_id(object: u64) -> Option<u64> {
    Some(object.checked_sub(object_id(0))? / 32)
}

pub(super) fn write(mut walker: Walker, dump_id: DumpId, out: &mut Out) -> Result<(), DumpError> {
    let context = walker.context;
    let classes = context.histogram.classes().iter().map(|_| None).collect();
    let seen = vec![false; context.objects.capacity()];
    let layouts = walker.run(Layouts { classes, seen, ..Layouts::default() })?;

    let mut records = Records::begin(out, dump_id.run)?;
    records.code_names(&context.code_names)?;
    write_classes(context, &layouts, &mut records)?;
    let mut objects = Objects {
        context,
        layouts: &layouts,
        records,
        open: None,
        fields: Vec::new(),
        more: Vec::new(),
    };
    for &root in &layouts.roots {
        objects.id_of(root).into_iter().for_each(|id| objects.records.root(ROOT, id));
    }
    let mut objects = walker.run(objects)?;
    objects.close()?;
    Ok(objects.records.end()?)
}

fn write_classes(
    context: &DumpContext,
    layouts: &Layouts,
    records: &mut Records,
) -> io::Result<()> {
    for (id, name, parent) in JAVA_CLASSES {
        // A size for `Object` is what makes VisualVM believe the other classes' sizes.
        records.class(id, name, parent, 16, if id == REFERENCE { &["referent"] } else { &[] })?;
    }
    // Java tools would take a name that starts with a bracket for an array's.
    let name = |class: ClassId| {
        let name = &context.histogram.classes()[class.index()].name;
        if name.starts_with('[') { format!("_{name}") } else { name.clone() }
    };
    for (class, layout) in (0..).map(ClassId).zip(&layouts.classes) {
        let Some(ClassLayout { fields, bytes }) = layout else { continue };
        let mut names = vec![""; fields.len()];
        fields.iter().for_each(|(name, &index)| names[index] = name);
        names.extend(EXTRA_FIELDS);
        records.class(class_id(class), &name(class), OBJECT, *bytes, &names)?;
    }
    let overheads = || {
        context.histogram.overheads().filter(|(class, _)| layouts.classes[class.index()].is_none())
    };
    for (class, bytes) in overheads() {
        records.class(class_id(class), &name(class), OBJECT, bytes, &[])?;
    }
    for (class, _) in overheads() {
        records.root(ROOT, class_id(class) + 8);
        records.instance(class_id(class) + 8, class_id(class), &[])?;
    }
    Ok(())
}

struct Objects<'a, 'b> {
    context: &'a DumpContext<'a>,
    layouts: &'a Layouts,
    records: Records<'a, 'b>,
    /// The object whose references are coming in, its layout, and whether its text has been written.
    open: Option<(Object, &'a ClassLayout, bool)>,
    fields: Vec<u64>,
    more: Vec<u64>,
}

impl Objects<'_, '_> {
    fn id_of(&self, handle: Handle) -> Option<u64> {
        let object =
            self.context.objects.get(handle).filter(|_| self.layouts.seen[handle.index()])?;
        Some(object_id(object.id))
    }

    fn close(&mut self) -> io::Result<()> {
        let Some((object, layout, mut has_bytes)) = self.open.take() else { return Ok(()) };
        let (id, mut excess) = (object_id(object.id), object.bytes.saturating_sub(layout.bytes));
        if !self.more.is_empty() {
            excess = excess.saturating_sub(array_bytes(8 * self.more.len() as u64));
            self.records.object_array(id + 8, OBJECT_ARRAY, &self.more)?;
        }
        if !has_bytes && excess >= array_bytes(0) {
            self.records.byte_array(id + 16, &[], excess - array_bytes(0))?;
            has_bytes = true;
        }
        let (more, bytes) = (u64::from(!self.more.is_empty()), u64::from(has_bytes));
        self.fields.extend([more * (id + 8), bytes * (id + 16)]);
        self.records.instance(id, class_id(object.class), &self.fields)
    }
}

impl Pass for Objects<'_, '_> {
    fn object(&mut self, _: Handle, object: &Object, text: Option<&[u8]>) -> io::Result<()> {
        self.close()?;
        let Some(layout) = &self.layouts.classes[object.class.index()] else { return Ok(()) };
        self.open = Some((*object, layout, text.is_some()));
        self.more.clear();
        self.fields.clear();
        self.fields.resize(layout.fields.len(), 0);
        text.map_or(Ok(()), |text| {
            self.records.byte_array(object_id(object.id) + 16, text, text.len() as u64)
        })
    }

    fn edge(&mut self, name: EdgeName, target: Handle, weak: bool) -> io::Result<()> {
        let (Some((_, layout, _)), Some(target), false) = (self.open, self.id_of(target), weak)
        else {
            return Ok(());
        };
        match field_name(name).and_then(|name| layout.fields.get(name)) {
            Some(&index) if self.fields[index] == 0 => self.fields[index] = target,
            _ => self.more.push(target),
        }
        Ok(())
    }
}
