//! The fields, statics and elements of single objects.

use std::borrow::Cow;
use std::hint::black_box;

use rustc_hash::FxHashMap;
use tenure_heap::{Graph, Label, Node, Result, Value};

use super::details::HprofDetails;
use super::lookup::{Found, KNOWN_REFERENCES};
use super::types::{Type, id_at, number};
use super::walker::{Form, Object, STRIDE, Walker};
use crate::collections::{Layout, Parts, jdk};
use crate::input::Window;

/// Enough for an object and its neighbours, which are often its own strings.
const WINDOW: usize = 1 << 10;
/// Among an array's slots.
const NULL: u32 = u32::MAX;

pub struct JavaObjects<'a> {
    pub file: &'a HprofDetails,
    pub graph: &'a Graph,
    pub walker: Walker<'a>,
    layouts: FxHashMap<usize, Vec<&'static Layout>>,
    constants: FxHashMap<&'static str, Option<Node>>,
    /// By class, the library's fields that have been looked for.
    parts: FxHashMap<Option<usize>, Vec<Part>>,
    last: Option<Found>,
    link: Option<Link>,
}

type Part = (String, Option<Slot>);

/// What was last learnt about a class of links. A late page of a map passes a million of them.
#[derive(Clone, Copy)]
struct Link {
    of: (Option<usize>, [&'static str; 2]),
    has_item: bool,
    next: Option<Slot>,
}

/// A field of an instance.
#[derive(Clone, Copy)]
struct Slot {
    offset: usize,
    kind: Type,
    /// How many references come before it.
    place: usize,
}

impl<'a> JavaObjects<'a> {
    pub fn new(file: &'a HprofDetails, graph: &'a Graph) -> Self {
        let mut walker = file.walker();
        walker.window = Window::new(&file.input, WINDOW);
        let (layouts, constants, parts) = Default::default();
        Self { file, graph, walker, layouts, constants, parts, last: None, link: None }
    }

    pub fn record(&mut self, node: Node) -> Result<Object> {
        Ok(self.file.record_after(&mut self.last, &mut self.walker, node)?)
    }

    /// `None` for the root.
    pub fn class(&self, node: Node) -> Option<usize> {
        (node != Node::ROOT).then(|| self.graph.class_of[node.index()] as usize)
    }

    /// The names of its class and that one's superclasses.
    pub fn lineage(&self, node: Node) -> impl Iterator<Item = &'a str> + use<'a> {
        let classes = &self.file.references.classes;
        self.class(node).into_iter().flat_map(|at| classes.lineage(at)).map(|class| &*class.name)
    }

    /// The class that `node` stands for, if it is a class's object.
    pub fn described_class(&mut self, node: Node) -> Result<Option<usize>> {
        if self.class(node) != Some(self.file.references.classes.class_class) {
            return Ok(None);
        }
        let object = self.record(node)?;
        let is_class = matches!(object.form, Form::Class);
        Ok(is_class.then(|| self.file.references.class(object)).transpose()?)
    }

    /// The fields of this name, a subclass's first.
    fn slots_named(&self, node: Node, name: &str) -> impl Iterator<Item = Slot> {
        let classes = &self.file.references.classes;
        let mut references = 0;
        let fields = self.class(node).into_iter().flat_map(|class| classes.fields(class));
        fields.filter_map(move |(offset, _, other, kind)| {
            let place = references;
            references += usize::from(kind == Type::Reference);
            (other == name).then_some(Slot { offset, kind, place })
        })
    }

    /// The field that the library declares, whatever a subclass does.
    fn library_slot(&self, node: Node, name: &str) -> Option<Slot> {
        let mut slots = self.slots_named(node, name);
        // This one's own `next` hides that of `Reference`.
        let is_weak_entry = self.graph.class(node).name == "java.util.WeakHashMap$Entry";
        if is_weak_entry { slots.next() } else { slots.last() }
    }

    /// As Java finds a field: a subclass's hides its superclass's.
    pub fn visible_field(&mut self, node: Node, name: &str) -> Result<Option<Value>> {
        if let Some(class) = self.described_class(node)? {
            return self.static_field(node, class, name);
        }
        let slot = self.slots_named(node, name).next();
        slot.map_or(Ok(None), |slot| self.read(node, slot))
    }

    pub fn static_field(&self, node: Node, class: usize, name: &str) -> Result<Option<Value>> {
        let references = &self.file.references;
        let is_it =
            |label| matches!(label, Label::Name(at) if self.file.names[at as usize] == name);
        if let Some(place) = references.own(class).iter().position(|own| is_it(own.label)) {
            return Ok(Some(self.target(node, place)));
        }
        let found = references.classes.list[class].statics.iter().find(|found| found.0 == name);
        Ok(found.map(|&(_, kind, bits)| primitive(kind, bits)))
    }

    /// The object that has the statics of the class at this index.
    pub fn class_object(&self, class: usize) -> Result<Option<Node>> {
        match self.file.references.classes.list[class].id {
            0 => Ok(None),
            id => Ok(self.graph.details.find(id)?.filter(|&node| !self.graph.is_left_out(node))),
        }
    }

    fn target(&self, node: Node, place: usize) -> Value {
        let edge = self.graph.edges.rows(node).nth(place);
        edge.map_or(Value::Missing, |edge| Value::of_target(Node(self.graph.edges.targets[edge])))
    }

    fn read(&mut self, node: Node, Slot { offset, kind, place }: Slot) -> Result<Option<Value>> {
        let references = &self.file.references;
        let is_class = self.class(node) == Some(references.classes.class_class);
        if kind == Type::Reference && place < KNOWN_REFERENCES && !is_class {
            let present = self.file.present_references(node)?;
            let before = (present & ((1 << place) - 1)).count_ones() as usize;
            let is_null = present >> place & 1 == 0;
            return Ok(Some(if is_null { Value::Null } else { self.target(node, before) }));
        }
        let object = self.record(node)?;
        let Form::Instance { .. } = object.form else { return Ok(None) };
        let width = self.walker.width;
        let values = self.walker.window.get(object.values, offset + kind.width(width))?;
        Ok(Some(match number(&values[offset..]) {
            1.. if kind == Type::Reference => {
                let earlier = references.fields(references.class(object)?).iter().take(place);
                let before = earlier.filter(|field| id_at(values, field.id as usize, width) != 0);
                let before = before.count();
                self.target(node, before)
            }
            bits => primitive(kind, bits),
        }))
    }
}

impl<'a> Parts<'a> for JavaObjects<'a> {
    fn layouts(&mut self, node: Node) -> Vec<&'static Layout> {
        // The primitive arrays come first among the classes, and have values for elements.
        let class = self.class(node).filter(|&class| class >= super::types::PRIMITIVES.len());
        let Some(class) = class.filter(|_| !self.file.is_ours) else { return Vec::new() };
        let lineage = self.lineage(node);
        let of = |name| jdk::LAYOUTS.iter().filter(move |layout| layout.classes.matches(name));
        self.layouts.entry(class).or_insert_with(|| lineage.flat_map(of).collect()).clone()
    }

    fn part(&mut self, node: Node, name: &str) -> Result<Option<Value>> {
        let class = self.class(node);
        let known = self.parts.get(&class).and_then(|all| all.iter().find(|it| it.0 == name));
        let slot = known.map(|it| it.1).unwrap_or_else(|| {
            let slot = self.library_slot(node, name);
            self.parts.entry(class).or_default().push((name.into(), slot));
            slot
        });
        slot.map_or(Ok(None), |slot| self.read(node, slot))
    }

    fn prefetch(&self, slots: &[u32]) {
        let nodes = || slots.iter().filter_map(|&slot| self.slot(slot).node());
        let edges = &self.graph.edges;
        let last_target = |node| edges.rows(node).next_back().map_or(0, |edge| edges.targets[edge]);
        black_box(nodes().fold(0, |all, node| all ^ self.graph.class_of[node.index()]));
        black_box(nodes().fold(0, |all, node| all ^ last_target(node)));
        black_box(nodes().filter_map(|node| self.file.present_references(node).ok()).max());
    }

    fn has(&self, node: Node, names: &str) -> bool {
        names.split('|').any(|name| self.slots_named(node, name).next().is_some())
    }

    fn link(&mut self, node: Node, names: [&'static str; 2]) -> Result<Option<Option<Node>>> {
        let (of, [item, next]) = ((self.class(node), names), names);
        let link = self.link.filter(|link| link.of == of).unwrap_or_else(|| Link {
            of,
            has_item: self.has(node, item),
            next: self.library_slot(node, next),
        });
        self.link = Some(link);
        Ok(match link.next {
            _ if !link.has_item => None,
            Some(slot) => Some(self.read(node, slot)?.and_then(|value| value.node())),
            None => Some(self.object(node, next)?),
        })
    }

    fn slots(&mut self, array: Node) -> Result<Cow<'a, [u32]>> {
        let object = self.record(array)?;
        let Form::ObjectArray { len, .. } = object.form else { return Ok(Cow::default()) };
        let (len, width) = (len as usize, self.walker.width);
        let mut targets = self.graph.edges.targets[self.graph.edges.rows(array)].iter();
        let mut slots = Vec::with_capacity(len);
        while slots.len() < len {
            let at = object.values + (slots.len() * width) as u64;
            let ids = self.walker.window.get(at, (len - slots.len()).min(STRIDE / 8) * width)?;
            slots.extend(ids.chunks_exact(width).map(|id| match id_at(id, 0, width) {
                0 => NULL,
                _ => targets.next().copied().unwrap_or(Node::ROOT.0),
            }));
        }
        Ok(slots.into())
    }

    fn slot(&self, slot: u32) -> Value {
        if slot == NULL { Value::Null } else { Value::of_target(Node(slot)) }
    }

    fn constant(&mut self, name: &'static str) -> Result<Option<Node>> {
        if let Some(&known) = self.constants.get(name) {
            return Ok(known);
        }
        let (owner, field) = name.rsplit_once('.').unwrap_or_default();
        let mut found = None;
        if let Some(class) = self.file.references.classes.list.iter().position(|c| c.name == owner)
            && let Some(node) = self.class_object(class)?
        {
            found = self.static_field(node, class, field)?.and_then(|value| value.node());
        }
        self.constants.insert(name, found);
        Ok(found)
    }
}

/// A reference is taken to be null.
pub fn primitive(kind: Type, bits: u64) -> Value {
    match kind {
        Type::Reference => Value::Null,
        Type::Boolean => Value::Boolean(bits != 0),
        Type::Char => Value::Text(char::from_u32(bits as u32).unwrap_or('\u{fffd}').into()),
        // By way of its digits, so that 0.1f does not become 0.10000000149.
        Type::Float => {
            Value::Float(f32::from_bits(bits as u32).to_string().parse().unwrap_or(f64::NAN))
        }
        Type::Double => Value::Float(f64::from_bits(bits)),
        Type::Byte => Value::Integer((bits as i8).into()),
        Type::Short => Value::Integer((bits as i16).into()),
        Type::Int => Value::Integer((bits as i32).into()),
        Type::Long => Value::Integer(bits as i64),
    }
}
