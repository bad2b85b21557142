//! The references in each object, in one order for every pass that counts, stores or names them.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_heap::{EdgeKind, Hold, Label, Link};

use super::classes::Classes;
use super::memo::Memo;
use super::scan::HeapScan;
use super::types::{Type, id_at};
use super::walker::{Form, Object, STRIDE, Values};
use crate::{Error, Result};

const FIELD: Link = Link::new(EdgeKind::Field, Hold::Owning);
const INTERNAL: Link = Link::new(EdgeKind::Internal, Hold::Owning);
/// The fields of `Reference` that the collector does not trace as it does others.
const REFERENT: Link = Link::new(EdgeKind::Field, Hold::Soft);

#[derive(Clone, Copy)]
pub struct Reference {
    pub id: u64,
    pub link: Link,
    pub label: Label,
}

/// The text of labels.
#[derive(Default)]
pub struct Names {
    pub list: Vec<String>,
    index: FxHashMap<String, u32>,
}

impl Names {
    pub fn reference(&mut self, id: u64, link: Link, name: &str) -> Reference {
        let label = self.index.get(name).copied().unwrap_or_else(|| {
            self.index.insert(name.to_owned(), self.list.len() as u32);
            self.list.push(name.to_owned());
            self.list.len() as u32 - 1
        });
        Reference { id, link, label: Label::Name(label) }
    }
}

#[derive(Default)]
struct Plan {
    /// The reference fields of an instance, with an offset among the values in place of an id.
    fields: Vec<Reference>,
    /// An object keeps its class loaded. That is left out for a class that is a root anyway.
    class: Option<Reference>,
    is_thread: bool,
    /// What the class's own object refers to.
    own: Vec<Reference>,
}

pub struct References {
    pub classes: Classes,
    plans: Vec<Plan>,
    /// What each thread's frames hold, by the id of its object.
    pub locals: FxHashMap<u64, Vec<Reference>>,
}

impl References {
    pub fn new(
        classes: Classes,
        scan: &HeapScan,
        rooted: &FxHashSet<u64>,
        locals: FxHashMap<u64, Vec<Reference>>,
        names: &mut Names,
    ) -> Self {
        let with_instances: FxHashSet<_> = classes.with_instances(scan).map(|(at, _)| at).collect();
        let plans = classes.list.iter().enumerate().map(|(at, class)| {
            let mut plan = Plan::default();
            if with_instances.contains(&at) {
                for (offset, owner, name, _) in
                    classes.fields(at).filter(|f| f.3 == Type::Reference)
                {
                    let is_referent = name == "referent" && owner.name == "java.lang.ref.Reference";
                    let link = if is_referent { REFERENT } else { FIELD };
                    plan.fields.push(names.reference(offset as u64, link, name));
                }
                plan.is_thread = classes.lineage(at).any(|class| class.name == "java.lang.Thread");
            }
            if let Some(record) = &class.record {
                plan.class = (!rooted.contains(&class.id))
                    .then(|| names.reference(class.id, INTERNAL, "<class>"));
                for (name, _, id) in
                    class.statics.iter().filter(|(_, kind, _)| *kind == Type::Reference)
                {
                    let link = if name.starts_with('<') { INTERNAL } else { FIELD };
                    plan.own.push(names.reference(*id, link, name));
                }
                let related = ["<super>", "<loader>", "<signers>", "<protection domain>"];
                for (&id, name) in record.related.iter().zip(related) {
                    plan.own.push(names.reference(id, INTERNAL, name));
                }
                plan.own.retain(|reference| reference.id != 0);
            }
            plan
        });
        Self { plans: plans.collect(), classes, locals }
    }

    /// The index of the class that an object belongs to or, for a class's object, stands for.
    pub fn class(&self, object: Object) -> Result<usize> {
        self.class_by(object, |id| self.classes.by_id.get(&id).copied())
    }

    /// The same, for a pass over every object.
    #[inline(always)]
    pub fn class_with(&self, memo: &mut Memo, object: Object) -> Result<usize> {
        self.class_by(object, |id| memo.get(id, || self.classes.by_id.get(&id).copied()))
    }

    #[inline(always)]
    fn class_by(&self, object: Object, find: impl FnOnce(u64) -> Option<u32>) -> Result<usize> {
        let id = match object.form {
            Form::Instance { class, .. } | Form::ObjectArray { class, .. } => class,
            Form::PrimitiveArray { element, .. } => return Ok(element.primitive_index()),
            Form::Class => object.id,
        };
        Ok(find(id).ok_or_else(|| Error::changed(object.values))? as usize)
    }

    /// The reference fields of an instance, with an offset among its values in place of an id.
    pub fn fields(&self, class: usize) -> &[Reference] {
        &self.plans[class].fields
    }

    /// What a class's own object refers to.
    pub fn own(&self, class: usize) -> &[Reference] {
        &self.plans[class].own
    }

    /// Whether the last reference of each instance is to its class.
    pub fn refers_to_class(&self, class: usize) -> bool {
        self.plans[class].class.is_some()
    }

    /// Whether the locals of this thread are among its object's references.
    #[inline]
    pub fn holds_locals(&self, object: Object, class: usize) -> bool {
        self.plans[class].is_thread && matches!(object.form, Form::Instance { .. })
    }

    /// Calls `visit` with each reference that is not null.
    #[inline(always)]
    pub fn each(
        &self,
        values: &mut Values,
        object: Object,
        class: usize,
        mut visit: impl FnMut(Reference),
    ) -> Result<()> {
        let (plan, width) = (&self.plans[class], values.width());
        match object.form {
            Form::PrimitiveArray { .. } => return Ok(()),
            Form::Class => {
                plan.own.iter().copied().for_each(visit);
                return Ok(());
            }
            Form::Instance { .. } => {
                let len = plan.fields.last().map_or(0, |last| last.id as usize + width);
                let values = values.get(object, 0, len)?;
                for field in &plan.fields {
                    let id = id_at(values, field.id as usize, width);
                    if id != 0 {
                        visit(Reference { id, ..*field });
                    }
                }
                if plan.is_thread {
                    self.locals.get(&object.id).into_iter().flatten().copied().for_each(&mut visit);
                }
            }
            Form::ObjectArray { len, .. } => {
                let link = Link::new(EdgeKind::Element, Hold::Owning);
                let mut index = 0;
                while index < len {
                    let count = ((len - index) as usize).min(STRIDE / 8);
                    let at = u64::from(index) * width as u64;
                    for element in values.get(object, at, count * width)?.chunks_exact(width) {
                        let id = id_at(element, 0, width);
                        if id != 0 {
                            visit(Reference { id, link, label: Label::Index(index) });
                        }
                        index += 1;
                    }
                }
            }
        }
        plan.class.into_iter().for_each(visit);
        Ok(())
    }
}
