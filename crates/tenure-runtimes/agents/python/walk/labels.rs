//! Names an object's references as the program would: by attribute, slot, key, index, cell or local.
//!
//! A private field only lends its name to a reference that the collector is shown too, so a pointer
//! that is stale is never followed.

use std::ffi::CStr;

use super::graph::Graph;
use super::sizes::attribute_values;
use crate::cpython::{Frame, Object, flags, python, read};
use crate::shared::records::EdgeKind;

const FUNCTION_FIELDS: [(&CStr, usize); 3] =
    [(c"__code__", 48), (c"__defaults__", 56), (c"__kwdefaults__", 64)];
const CLOSURE: usize = 72;
/// The first after an object's header.
const FIRST_FIELD: usize = 16;

#[derive(Clone, Copy)]
pub enum Label {
    Index(u32),
    /// A string that names an attribute or a variable.
    Name(Object),
    /// Any object.
    Key(Object),
    Fixed(&'static CStr),
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub kind: EdgeKind,
    pub label: Label,
    pub target: u32,
}

struct Labeller<'a> {
    graph: &'a mut Graph,
    edges: Vec<Edge>,
    /// What the object is known to hold, in order of their numbers.
    held: Vec<u32>,
}

/// A dictionary's entry is an edge to the value, and then one called `key`.
pub fn edges(graph: &mut Graph, source: u32) -> Vec<Edge> {
    let Some(object) = graph.object(source) else { return Vec::new() };
    let (api, class) = (&python().api, object.class());
    let is_plain = [api.list_type, api.tuple_type, api.dict_type, api.set_type].contains(&class);
    if graph.targets(source).is_empty() && (is_plain || (api.is_gc)(object) == 0) {
        return Vec::new();
    }
    let shown = if is_plain { Vec::new() } else { graph.targets(source).to_vec() };
    let mut labeller = Labeller { graph, edges: Vec::new(), held: shown.clone() };
    labeller.held.sort_unstable();
    labeller.contents(object, &shown);
    if !is_plain {
        labeller.attributes(object);
        labeller.private_fields(object);
        labeller.others(object, &shown);
    }
    labeller.edges
}

/// The dictionary whose entries are shown as the object's own attributes, and so not as entries.
pub fn own_dict(object: Object) -> Option<Object> {
    let dict = dict_of(object)?;
    let is_namespace = is_module(object) || object.as_type().is_some();
    (dict.is(python().api.dict_type) && (is_namespace || dict.reference_count() == 1))
        .then_some(dict)
}

pub fn is_module(object: Object) -> bool {
    object.class().bases().any(|base| base == python().api.module_type)
}

fn dict_of(object: Object) -> Option<Object> {
    match object.as_type() {
        Some(class) => class.dict().filter(|_| class.has(flags::ON_HEAP)),
        None => object.dict(),
    }
}

impl Labeller<'_> {
    fn add(&mut self, kind: EdgeKind, label: Label, target: usize) {
        self.edges.extend(self.graph.number(target).map(|target| Edge { kind, label, target }));
    }

    fn holds(&mut self, target: usize) -> bool {
        self.graph.number(target).is_some_and(|number| self.held.binary_search(&number).is_ok())
    }

    fn add_if_held(&mut self, kind: EdgeKind, label: Label, target: usize) {
        if self.holds(target) {
            self.add(kind, label, target);
        }
    }

    fn contents(&mut self, object: Object, shown: &[u32]) {
        let items = object.items().iter().copied().chain(object.members().map(Some));
        for (index, item) in (0..).zip(items) {
            self.add(EdgeKind::Element, Label::Index(index), item.map_or(0, Object::address));
        }
        if !object.class().has(flags::DICT) {
            return;
        }
        let mut entries: Vec<_> = object.entries().collect();
        if object.class().bases().any(|base| base == python().api.ordered_dict_type) {
            // It shows the collector its keys first, in its own order.
            let mut places: Vec<_> = shown.iter().copied().zip(0_usize..).collect();
            places.sort_unstable();
            entries.sort_by_cached_key(|(key, _)| {
                let number = self.graph.number(key.address())?;
                places.get(places.partition_point(|place| place.0 < number)).map(|place| place.1)
            });
        }
        for (key, value) in entries {
            self.add(EdgeKind::Field, Label::Key(key), value.address());
            self.add(EdgeKind::Internal, Label::Fixed(c"key"), key.address());
        }
    }

    fn attributes(&mut self, object: Object) {
        if let Some(dict) = dict_of(object).filter(|dict| self.holds(dict.address())) {
            for (name, value) in dict.entries() {
                let is_name = name.class().has(flags::STRING);
                let label = if is_name { Label::Name(name) } else { Label::Key(name) };
                self.add(EdgeKind::Field, label, value.address());
            }
            self.add(EdgeKind::Internal, Label::Fixed(c"__dict__"), dict.address());
        } else if let Some(values) = attribute_values(object) {
            for (at, name) in object.class().shared_keys().take(values.count).enumerate() {
                // SAFETY: There are that many.
                let value = unsafe { read(values.first + 8 * at) };
                name.into_iter()
                    .for_each(|it| self.add_if_held(EdgeKind::Field, Label::Name(it), value));
            }
        }
        for base in object.class().bases() {
            // A class statement's slots have names of the program's, which its dictionary has too.
            let names =
                base.dict().filter(|_| base.has(flags::ON_HEAP) && !base.has(flags::IMMUTABLE));
            for (name, offset) in base.members().filter(|it| it.0 != c"__dict__") {
                let is_it = |key: &Object| {
                    key.characters().is_some_and(|it| it.eq(name.to_string_lossy().chars()))
                };
                let label = match names {
                    Some(names) => names.entries().map(|it| it.0).find(is_it).map(Label::Name),
                    None => Some(Label::Fixed(name)),
                };
                // The interpreter's own would make names that no program writes.
                let is_special = name.to_bytes().starts_with(b"__") && name != c"__self__";
                let kind = if is_special && names.is_none() {
                    EdgeKind::Internal
                } else {
                    EdgeKind::Field
                };
                // SAFETY: Objects of its class have that slot.
                let target = unsafe { object.field(offset) };
                label.into_iter().for_each(|label| self.add_if_held(kind, label, target));
            }
        }
    }

    fn private_fields(&mut self, object: Object) {
        use EdgeKind::{Field, Internal, Variable, Weak};
        let (python, class) = (python(), object.class());
        let api = &python.api;
        let mut field = |kind, name, offset| {
            // SAFETY: Each offset below is within the objects of its class.
            self.add_if_held(kind, Label::Fixed(name), unsafe { object.field(offset) });
        };
        if class == api.cell_type {
            field(Internal, c"cell_contents", FIRST_FIELD);
        } else if class == api.traceback_type {
            field(Field, c"tb_next", FIRST_FIELD);
        } else if class.has(flags::EXCEPTION) {
            field(Field, c"args", FIRST_FIELD + 8);
            let names = [c"__traceback__", c"__context__", c"__cause__"];
            (0..)
                .zip(names)
                .for_each(|(at, it)| field(Field, it, python.layout.exception_traceback + 8 * at));
        } else if class == api.frame_type {
            field(Internal, c"f_back", if python.minor == 10 { 24 } else { FIRST_FIELD });
        } else if class == api.function_type {
            let [(code, code_at), defaults @ ..] = FUNCTION_FIELDS;
            field(Internal, code, code_at);
            defaults.into_iter().for_each(|(name, offset)| field(Field, name, offset));
            // SAFETY: A function has its code, and a tuple of cells or nothing.
            let [code, closure] =
                [code_at, CLOSURE].map(|at| unsafe { object.field::<Option<Object>>(at) });
            let names: Vec<_> = code.into_iter().flat_map(Object::variable_names).collect();
            for (&name, cell) in
                names.iter().rev().zip(closure.map_or(&[][..], Object::items).iter().rev())
            {
                self.add(Variable, Label::Name(name), cell.map_or(0, Object::address));
            }
        } else if class.bases().any(|base| base == api.weak_reference_type) {
            // SAFETY: It is a weak reference.
            self.add(Weak, Label::Fixed(c"referent"), unsafe { object.field(FIRST_FIELD) });
        }
        let held: Vec<_> = self.held.iter().filter_map(|&it| self.graph.object(it)).collect();
        let frame = Frame::of(object, |address| held.iter().any(|it| it.address() == address));
        for (name, value) in frame.into_iter().flat_map(Frame::variables) {
            self.add_if_held(Variable, Label::Name(name), value);
        }
        self.add_if_held(Internal, Label::Fixed(c"__class__"), class.object().address());
    }

    /// Whatever else it holds. A deque shows the collector its items in their order.
    fn others(&mut self, object: Object, shown: &[u32]) {
        let is_deque = object.class().bases().any(|base| base.c_name() == c"collections.deque");
        let kind = if is_deque { EdgeKind::Element } else { EdgeKind::Hidden };
        let strong = self.edges.iter().filter(|edge| edge.kind != EdgeKind::Weak);
        let mut named: Vec<_> = strong.map(|edge| edge.target).collect();
        named.sort_unstable();
        let others = shown.iter().filter(|target| named.binary_search(target).is_err());
        let edge = |(index, &target)| Edge { kind, label: Label::Index(index), target };
        self.edges.extend((0..).zip(others).map(edge));
    }
}
