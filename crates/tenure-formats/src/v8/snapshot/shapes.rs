//! Plain objects, regrouped by their properties into classes such as `{id, name}`.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::hash::{BuildHasher, RandomState};

use rustc_hash::{FxBuildHasher, FxHashMap};
use tenure_heap::{Class, Column, Node, Workspace};

use super::kinds::{edge, node};
use super::view::View;
use crate::Result;

/// In UTF-16 units. A first property is taken however long it is.
const MAX_NAME_LENGTH: usize = 120;

/// Moves each plain object to the fullest shape that it fits. The shapes are those among `like`,
/// or else the ones that are common in this heap.
pub fn assign(
    workspace: &Workspace,
    view: View,
    like: Option<&[Class]>,
    classes: &mut Vec<Class>,
    class_of: &mut [u32],
) -> Result<()> {
    let is_plain_class: Vec<_> = classes.iter().map(|class| class.name == "Object").collect();
    let is_plain = |object: &Node, class_of: &[u32]| {
        is_plain_class[class_of[object.index()] as usize] && view.kind(*object) == node::OBJECT
    };
    let mut shapes: Vec<Vec<String>> = match like {
        Some(like) => {
            like.iter().map(|class| class.shape.clone()).filter(|s| !s.is_empty()).collect()
        }
        None => common_shapes(view, view.nodes().filter(|object| is_plain(object, class_of))),
    };
    shapes.sort_by_key(|shape| Reverse(shape.len()));

    let mut matcher = Matcher::new(workspace, view, &shapes)?;
    let mut recent = Recent::new();
    for object in view.nodes() {
        if is_plain(&object, class_of)
            && let Some(shape) = recent.get(view, object, || matcher.best(view, object))
        {
            class_of[object.index()] = (classes.len() + shape) as u32;
        }
    }
    classes.extend(shapes.into_iter().map(|shape| {
        let properties: Vec<_> = shape.iter().map(|property| spell(property)).collect();
        let class = Class::named(format!("{{{}}}", properties.join(", ")));
        Class { shape, ..class }
    }));
    Ok(())
}

fn properties(view: View<'_>, object: Node) -> impl Iterator<Item = u32> {
    view.references_of(object, edge::PROPERTY).map(|one| one.name)
}

fn spell(property: &str) -> Cow<'_, str> {
    match property.contains([',', '\'', '"', '{', '}']) {
        true => serde_json::Value::from(property).to_string().into(),
        false => property.into(),
    }
}

/// As many of an object's first properties as fit in a name.
fn propose<'a>(view: View<'a>, object: Node, proposal: &mut Vec<Cow<'a, str>>) {
    proposal.clear();
    let mut len = "{".len();
    let names = properties(view, object).filter_map(|name| view.strings.get(name));
    for name in names.filter(|name| name != b"__proto__").map(String::from_utf8_lossy) {
        let more = spell(&name).encode_utf16().count();
        if len > 1 && len + more > MAX_NAME_LENGTH {
            break;
        }
        len += more + if len > 1 { ", ".len() } else { 0 };
        proposal.push(name);
    }
}

/// What at least two objects, and one in a thousand, propose. The most common comes first.
fn common_shapes(view: View, objects: impl Iterator<Item = Node>) -> Vec<Vec<String>> {
    // Keyed by hash, since objects used as dictionaries can make millions of proposals.
    let mut votes = FxHashMap::<u64, (u32, Node)>::default();
    let (hasher, mut proposal, mut total) = (RandomState::new(), Vec::new(), 0_u32);
    let mut recent = Recent::new();
    for object in objects {
        total += 1;
        let hash = recent.get(view, object, || {
            propose(view, object, &mut proposal);
            (!proposal.is_empty()).then(|| hasher.hash_one(&proposal))
        });
        if let Some(hash) = hash {
            votes.entry(hash).or_insert((0, object)).0 += 1;
        }
    }
    let needed = total.div_ceil(1000).max(2);
    let mut kept: Vec<_> = votes.into_values().filter(|&(count, _)| count >= needed).collect();
    kept.sort_unstable_by_key(|&(count, first)| (Reverse(count), first));
    let shape = |(_, first)| {
        propose(view, first, &mut proposal);
        proposal.drain(..).map(Cow::into_owned).collect()
    };
    kept.into_iter().map(shape).collect()
}

/// What was found for the latest lists of properties. Most objects share theirs with many others.
struct Recent<T> {
    cells: Vec<(Vec<u32>, Option<T>)>,
    names: Vec<u32>,
}

impl<T: Copy> Recent<T> {
    const CELLS: usize = 1 << 10;

    fn new() -> Self {
        Self { cells: vec![(Vec::new(), None); Self::CELLS], names: Vec::new() }
    }

    /// `find` must give nothing for an object with no properties.
    fn get(&mut self, view: View, object: Node, find: impl FnOnce() -> Option<T>) -> Option<T> {
        self.names.clear();
        self.names.extend(properties(view, object));
        let cell = &mut self.cells[FxBuildHasher.hash_one(&self.names) as usize % Self::CELLS];
        if cell.0 != self.names {
            *cell = (self.names.clone(), find());
        }
        cell.1
    }
}

struct Matcher {
    /// For each string, its number as a property of some shape, or zero.
    numbers: Column<u32>,
    /// Each shape's properties, with how often each occurs: a getter and its pair share a name.
    shapes: Vec<Vec<(u32, u32)>>,
    /// For each property, the shapes in which it is the rarest. Only those need trying.
    anchored: Vec<Vec<usize>>,
    /// How often the object at hand has each property.
    present: Vec<u32>,
}

impl Matcher {
    fn new(workspace: &Workspace, view: View, named: &[Vec<String>]) -> Result<Self> {
        let mut by_text = FxHashMap::default();
        let mut uses = vec![0];
        let shapes = named.iter().map(|shape| {
            let mut numbers = Vec::new();
            for property in shape {
                let number = *by_text.entry(property.as_bytes()).or_insert(uses.len() as u32);
                uses.resize(by_text.len() + 1, 0);
                uses[number as usize] += 1;
                numbers.push(number);
            }
            numbers.sort_unstable();
            numbers.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as u32)).collect()
        });
        let shapes: Vec<Vec<_>> = shapes.collect();
        let mut anchored = vec![Vec::new(); uses.len()];
        for (at, shape) in shapes.iter().enumerate() {
            let rarest = shape.iter().map(|&(number, _)| number as usize).min_by_key(|&n| uses[n]);
            anchored[rarest.expect("no shape is empty")].push(at);
        }
        let mut numbers = Column::new(workspace, view.strings.count())?;
        for (name, number) in (0..).zip(numbers.iter_mut()) {
            *number = view.strings.get(name).and_then(|text| by_text.get(text)).map_or(0, |&n| n);
        }
        Ok(Self { numbers, shapes, anchored, present: vec![0; uses.len()] })
    }

    fn best(&mut self, view: View, object: Node) -> Option<usize> {
        let Self { numbers, shapes, anchored, present } = self;
        let own = || {
            properties(view, object).filter_map(|name| Some(*numbers.get(name as usize)? as usize))
        };
        own().for_each(|number| present[number] += 1);
        let fits =
            |&&shape: &&usize| shapes[shape].iter().all(|&(n, times)| present[n as usize] >= times);
        let best = own().filter_map(|number| anchored[number].iter().find(fits)).min().copied();
        own().for_each(|number| present[number] = 0);
        best
    }
}
