//! The classes of a dump: their names, fields and sizes.

use std::iter::repeat;

use rustc_hash::FxHashMap;
use tenure_heap::{Class, ClassTotal, Pattern};

use super::scan::HeapScan;
use super::stack_chunks::StackChunks;
use super::tally::Tally;
use super::top_level::TopLevel;
use super::types::{PRIMITIVES, Type};
use super::walker::ClassRecord;
use super::{Layout, sizing};
use crate::Result;
use crate::rules::jvm;

/// No real hierarchy comes near this depth, and the work for each class grows with it.
const MAX_DEPTH: usize = 2000;

#[derive(Default)]
pub struct JavaClass {
    /// Zero for one that the file lacks and we supply.
    pub id: u64,
    pub name: String,
    /// `None` if the file has no record of it.
    pub record: Option<ClassRecord>,
    pub parent: Option<usize>,
    /// The fields that it declares.
    pub fields: Vec<(String, Type)>,
    pub statics: Vec<(String, Type, u64)>,
    /// The size of an instance, and of the class's own object.
    pub size: u64,
    pub own_size: u64,
}

pub struct Classes {
    /// The primitive arrays come first, in the order of [`PRIMITIVES`].
    pub list: Vec<JavaClass>,
    pub by_id: FxHashMap<u64, u32>,
    /// Indexes, each after that of its superclass.
    pub downwards: Vec<usize>,
    /// The index of `java.lang.Class`.
    pub class_class: usize,
    /// The bytes of an id.
    pub width: usize,
    pub layout: Layout,
    pub stack_chunks: Option<StackChunks>,
}

impl Classes {
    /// Also gives a sentence on where the sizes come from.
    pub fn new(
        top_level: &TopLevel,
        scan: &HeapScan,
        given: Option<Layout>,
        is_cut: bool,
    ) -> Result<(Self, String)> {
        let named = |name: String| JavaClass { name, ..JavaClass::default() };
        let layout =
            Layout::candidates(top_level.id_width, 0).next().expect("there are candidates");
        let mut classes = Self {
            list: PRIMITIVES.iter().map(|(.., name)| named(format!("{name}[]"))).collect(),
            by_id: FxHashMap::default(),
            downwards: Vec::new(),
            class_class: 0,
            width: top_level.id_width,
            layout,
            stack_chunks: None,
        };
        for (_, id, record) in &scan.classes {
            classes.add(top_level, *id, Some(record));
        }
        for tally in &scan.tallies[PRIMITIVES.len()..] {
            let is_known = classes.by_id.contains_key(&tally.class)
                || top_level.class_name(tally.class).is_some();
            if !is_known && !is_cut && !tally.is_array() {
                let Tally { first: (offset, _), class, .. } = *tally;
                bail_at!(offset, "an object's class, {class:#x}, is nowhere in the file");
            }
            classes.add(top_level, tally.class, None);
        }
        let found = classes.list.iter().position(|class| class.name == "java.lang.Class");
        classes.class_class = found.unwrap_or_else(|| {
            classes.list.push(named("java.lang.Class".to_owned()));
            classes.list.len() - 1
        });
        classes.link_parents(scan)?;
        classes.check_lengths(scan)?;
        classes.stack_chunks = StackChunks::find(&classes, scan);
        let note = sizing::assign(&mut classes, scan, given);
        Ok((classes, note))
    }

    /// Some JVMs write a class twice, and the first counts.
    fn add(&mut self, top_level: &TopLevel, id: u64, record: Option<&ClassRecord>) {
        self.by_id.entry(id).or_insert_with(|| {
            let name = |id| top_level.string(id).unwrap_or_else(|| "?".to_owned());
            let fields = record.iter().flat_map(|record| &record.fields);
            let statics = record.iter().flat_map(|record| &record.statics);
            self.list.push(JavaClass {
                id,
                name: top_level.class_name(id).unwrap_or_else(|| format!("(class {id:#x})")),
                record: record.cloned(),
                fields: fields.map(|&(id, kind)| (name(id), kind)).collect(),
                statics: statics.map(|&(id, kind, value)| (name(id), kind, value)).collect(),
                ..JavaClass::default()
            });
            self.list.len() as u32 - 1
        });
    }

    fn link_parents(&mut self, scan: &HeapScan) -> Result<()> {
        for class in &mut self.list {
            let parent =
                class.record.as_ref().map(|record| record.related[0]).filter(|&id| id != 0);
            class.parent = parent.and_then(|id| self.by_id.get(&id)).map(|&at| at as usize);
        }
        let mut depths = Vec::new();
        for (at, class) in self.list.iter().enumerate() {
            depths.push(self.lineage(at).take(MAX_DEPTH).count());
            if depths[at] == MAX_DEPTH {
                let found = scan.classes.iter().find(|found| found.1 == class.id);
                let offset = found.map_or(0, |found| found.0);
                bail_at!(offset, "{} extends itself, or {MAX_DEPTH} classes or more", class.name);
            }
        }
        self.downwards = (0..self.list.len()).collect();
        self.downwards.sort_by_key(|&at| depths[at]);
        Ok(())
    }

    fn check_lengths(&self, scan: &HeapScan) -> Result<()> {
        for (class, tally) in self.with_instances(scan) {
            let needed: usize = self.fields(class).map(|field| field.3.width(self.width)).sum();
            let (len, offset) = tally.shortest;
            if (len as usize) < needed {
                let name = &self.list[class].name;
                bail_at!(
                    offset,
                    "an instance of {name} has {len} bytes of values, and its fields need {needed}"
                );
            }
        }
        Ok(())
    }

    /// Whether our own recorder wrote them.
    pub fn are_ours(&self) -> bool {
        self.list.iter().flat_map(|class| &class.fields).any(|field| field.0 == "<more>")
    }

    /// A class, then its superclasses.
    pub fn lineage(&self, class: usize) -> impl Iterator<Item = &JavaClass> {
        std::iter::successors(Some(&self.list[class]), |class| Some(&self.list[class.parent?]))
    }

    /// Every field of an instance: its offset among the values, who declares it, its name and type.
    pub fn fields(&self, class: usize) -> impl Iterator<Item = (usize, &JavaClass, &str, Type)> {
        let all = self.lineage(class).flat_map(|owner| repeat(owner).zip(&owner.fields));
        all.scan(0, |end, (owner, (name, kind))| {
            let offset = std::mem::replace(end, *end + kind.width(self.width));
            Some((offset, owner, name.as_str(), *kind))
        })
    }

    pub fn matching(&self, names: Pattern) -> impl Iterator<Item = &JavaClass> {
        self.list.iter().filter(move |class| names.matches(&class.name))
    }

    pub fn with_instances<'a>(
        &self,
        scan: &'a HeapScan,
    ) -> impl Iterator<Item = (usize, &'a Tally)> {
        let tallies = scan.tallies.iter().filter(|tally| !tally.is_array());
        tallies.map(|tally| (self.by_id[&tally.class] as usize, tally))
    }

    /// For the scan's tally at `slot`: its class, and the type of its elements if it has any.
    pub fn of_tally(&self, scan: &HeapScan, slot: usize) -> (usize, Option<Type>) {
        let tally = &scan.tallies[slot];
        match PRIMITIVES.get(slot) {
            Some(primitive) => (slot, Some(primitive.0)),
            None => {
                (self.by_id[&tally.class] as usize, tally.is_array().then_some(Type::Reference))
            }
        }
    }

    pub fn totals(&self, scan: &HeapScan) -> Vec<ClassTotal> {
        let mut totals = vec![ClassTotal::default(); self.list.len()];
        for (slot, tally) in scan.tallies.iter().enumerate() {
            let (class, element) = self.of_tally(scan, slot);
            totals[class].count += tally.count;
            totals[class].bytes += match element {
                None => tally.count * self.list[class].size,
                Some(element) => {
                    let width = element.width(self.layout.reference as usize) as u64;
                    let overhead = |len| self.layout.array(element, len) - len * width;
                    let overheads =
                        (0..).zip(&tally.by_length).map(|(len, count)| count * overhead(len));
                    tally.elements * width + overheads.sum::<u64>()
                }
            };
        }
        for (_, id, _) in &scan.classes {
            totals[self.class_class].add(self.list[self.by_id[id] as usize].own_size);
        }
        totals
    }

    pub fn for_graph(&self) -> Vec<Class> {
        let classes = self.list.iter().map(|class| {
            let loader =
                class.record.as_ref().map(|record| record.related[1]).filter(|&id| id != 0);
            Class {
                origin: loader.map(|loader| format!("loader {loader:#x}")),
                catch_all: jvm::RULES.catch_all.matches(&class.name),
                ..Class::named(&class.name)
            }
        });
        classes.collect()
    }
}
