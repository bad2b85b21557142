//! Every object that can be found, and what keeps each alive.
//!
//! The collector's objects lead to the rest. As in the collector, an object with more references than
//! the heap accounts for is held from outside, and what nothing outside leads to is garbage.

use super::exit_functions::ExitFunctions;
use super::memory_files;
use super::pointers::Pointers;
use crate::cpython::{Collector, Object, Thread, flags, python};
use crate::shared::addresses::AddressTable;
use crate::shared::records::{GARBAGE, HELD_BY_C, LIVE};

pub struct Graph {
    pub objects: Vec<Object>,
    pub states: Vec<u8>,
    /// The one that forked.
    pub thread: Thread,
    /// Its references are not counted, and keep nothing alive.
    pub interned_strings: Option<Object>,
    /// With the `atexit` module, which is shown to hold them.
    pub exit_functions: Option<(Object, ExitFunctions)>,
    numbers: AddressTable,
    /// Where each object's references end, and their targets.
    ends: Vec<usize>,
    targets: Vec<u32>,
    /// How many of each object's counted references have been found.
    found: Vec<u32>,
}

impl Graph {
    pub fn new(thread: Thread, collector: Collector) -> Self {
        let pointers = Pointers::new();
        let mut graph = Self {
            objects: Vec::new(),
            states: Vec::new(),
            thread,
            interned_strings: None,
            exit_functions: None,
            numbers: AddressTable::default(),
            ends: Vec::new(),
            targets: Vec::new(),
            found: Vec::new(),
        };
        collector.objects().for_each(|object| _ = graph.add(object, false));
        graph.interned_strings = graph.objects.iter().copied().find(|&it| is_intern_table(it));
        let atexit = Self::modules().find(|(name, _)| name.text().is_some_and(|it| it == "atexit"));
        graph.exit_functions = atexit.and_then(|(_, module)| {
            Some((module, ExitFunctions::find(thread.interpreter(), &graph.objects, &pointers)?))
        });
        let at_exit = Vec::from_iter(graph.exit_functions.iter().flat_map(|it| it.1.objects()));
        let frames = thread.all().flat_map(|thread| thread.frames(python().layout));
        // A generator may show the collector the same references, so these are not counted.
        let values = frames.flat_map(|frame| frame.values().map(|it| it.0).chain(frame.code()));
        let roots = Self::modules().map(|module| module.1).chain(values).chain(at_exit);
        let roots: Vec<_> = roots.map(|root| graph.add(root, false)).collect();
        graph.find_references(&pointers);
        graph.mark(roots);
        graph
    }

    /// Each with its name.
    pub fn modules() -> impl Iterator<Item = (Object, Object)> {
        // SAFETY: We have the lock.
        unsafe { (python().api.modules)() }.into_iter().flat_map(Object::entries)
    }

    pub fn number(&mut self, address: usize) -> Option<u32> {
        let number = self.numbers.get(address as u64)?;
        (self.object(number)?.address() == address).then_some(number)
    }

    pub fn object(&self, number: u32) -> Option<Object> {
        self.objects.get(number as usize).copied()
    }

    pub fn is_garbage(&self, number: u32) -> bool {
        self.states.get(number as usize) == Some(&(GARBAGE as u8))
    }

    pub fn targets(&self, number: u32) -> &[u32] {
        let end = |number: Option<u32>| number.and_then(|at| self.ends.get(at as usize).copied());
        let range = end(number.checked_sub(1)).unwrap_or(0)..end(Some(number)).unwrap_or(0);
        self.targets.get(range).unwrap_or_default()
    }

    #[inline]
    fn add(&mut self, object: Object, is_counted: bool) -> u32 {
        let (address, next) = (object.address() as u64, self.objects.len() as u32);
        let number = self.numbers.get(address).unwrap_or_else(|| {
            self.numbers.insert(address, next);
            self.objects.push(object);
            self.found.push(0);
            next
        });
        if let Some(found) = self.found.get_mut(number as usize) {
            *found = found.saturating_add(is_counted.into());
        }
        number
    }

    fn find_references(&mut self, pointers: &Pointers) {
        let mut guesses = Vec::new();
        while let Some(object) = self.objects.get(self.ends.len()).copied() {
            let is_guess = (python().api.is_gc)(object) == 0;
            if Some(object) != self.interned_strings {
                references(object, pointers, |target, is_counted| {
                    // The collector lists all that it tracks. So this is a guess at a stale pointer,
                    // and its traversal would follow nonsense.
                    let is_tracked = || (python().api.is_tracked)(target) != 0;
                    if !is_counted && is_tracked() && self.number(target.address()).is_none() {
                        return;
                    }
                    let number = self.add(target, is_counted && !is_guess);
                    guesses.extend(is_guess.then_some((self.targets.len(), target, is_counted)));
                    self.targets.push(number);
                });
            }
            self.ends.push(self.targets.len());
        }
        self.settle(guesses);
    }

    /// Each guess has its place in `targets`. It is stale if the sure references make up its target's count.
    fn settle(&mut self, guesses: Vec<(usize, Object, bool)>) {
        let (stale, likely): (Vec<_>, Vec<_>) =
            guesses.into_iter().partition(|&(at, target, _)| {
                let found =
                    self.targets.get(at).and_then(|&number| self.found.get(number as usize));
                found >= Some(&target.reference_count())
            });
        for (_, target, is_counted) in likely {
            self.add(target, is_counted);
        }
        self.ends.iter_mut().for_each(|end| *end -= stale.partition_point(|it| it.0 < *end));
        let (mut places, mut stale) = (0.., stale.iter().map(|it| it.0).peekable());
        self.targets.retain(|_| places.next().is_none_or(|at| stale.next_if_eq(&at).is_none()));
    }

    fn mark(&mut self, roots: Vec<u32>) {
        let mut states = vec![GARBAGE as u8; self.objects.len()];
        self.flood(roots, &mut states);
        let counts = self.objects.iter().zip(&self.found).zip(&states).enumerate();
        let is_held = |((object, &found), &state): ((&Object, &u32), &u8)| {
            state == GARBAGE as u8 && object.reference_count() > found
        };
        let held: Vec<_> = counts.filter(|it| is_held(it.1)).map(|it| it.0 as u32).collect();
        // One that another of them leads to needs no root of its own, unless they form a cycle.
        let inner = held.iter().flat_map(|&root| self.targets(root)).copied().collect();
        let mut reached = states.clone();
        self.flood(inner, &mut reached);
        let is_outermost = |root: &&u32| reached.get(**root as usize) == Some(&(GARBAGE as u8));
        for &root in held.iter().filter(is_outermost).chain(&held) {
            if let Some(state) = states.get_mut(root as usize).filter(|it| **it == GARBAGE as u8) {
                *state = HELD_BY_C as u8;
                self.flood(self.targets(root).to_vec(), &mut states);
            }
        }
        self.states = states;
    }

    fn flood(&self, mut pending: Vec<u32>, states: &mut [u8]) {
        while let Some(number) = pending.pop() {
            if let Some(state) = states.get_mut(number as usize).filter(|it| **it == GARBAGE as u8)
            {
                *state = LIVE as u8;
                pending.extend(self.targets(number));
            }
        }
    }
}

/// Visits what an object refers to, with whether the reference is sure to be in the target's count.
/// Counting one too many could make a live object pass for garbage.
fn references(object: Object, pointers: &Pointers, mut visit: impl FnMut(Object, bool)) {
    const SPLIT_VALUES: usize = 40;
    let (api, class) = (&python().api, object.class());
    if (api.is_gc)(object) == 0 {
        let is_plain = class.has(flags::STRING | flags::BYTES | flags::INTEGER | flags::TYPE);
        if !is_plain && class != api.float_type {
            // The collector takes what such an object holds to be held from outside.
            pointers.inside(object).for_each(|to| visit(to, (api.is_tracked)(to) == 0));
        }
        return;
    }
    // SAFETY: The collector may list it.
    unsafe { class.traverse(object, |target| visit(target, true)) };
    if class.has(flags::DICT) {
        // The collector is not shown keys that are all strings. Those of a split table are its class's.
        let mut shown = 0;
        // SAFETY: It is a dictionary.
        let is_split = unsafe {
            api.dict_type.traverse(object, |_| shown += 1);
            object.field::<usize>(SPLIT_VALUES) != 0
        };
        if is_split {
            object
                .entries()
                .for_each(|(key, value)| [key, value].into_iter().for_each(|it| visit(it, false)));
        } else if object.entries().nth(shown / 2).is_some() {
            object.entries().for_each(|(key, _)| visit(key, true));
        }
    } else if let Some(class) = object.as_type() {
        let names = class.shared_keys().chain([class.qualified_name()]).flatten();
        names.for_each(|name| visit(name, false));
    } else {
        for part in memory_files::contents(object, pointers) {
            let mut is_shown = false;
            // SAFETY: As above.
            unsafe { class.traverse(object, |target| is_shown |= target == part) };
            if !is_shown {
                visit(part, true);
            }
        }
    }
}

/// From 3.14 on the collector lists it. It has each of many thousand strings as its own key.
fn is_intern_table(object: Object) -> bool {
    const LOOKED_AT: usize = 1000;
    let is_interned = |(key, value): &(Object, Object)| key == value && key.is_interned();
    python().minor >= 14
        && object.is(python().api.dict_type)
        && object.entries().take_while(is_interned).nth(LOOKED_AT).is_some()
        && object.entry("__name__").is_some()
}
