//! What an object holds that shows the collector nothing, as code does, or a NumPy view its array.
//!
//! Any word of its structure that leads to a likely count and a true class is taken for a reference.

use std::fs::File;
use std::io::Read;
use std::ops::Range;

use crate::cpython::{Object, python, read};

const HEADER: usize = 16;
const CLASS: usize = 8;
/// As far as the last slot that we read.
const TYPE_BYTES: usize = 400;
const MRO: usize = 344;
/// Of all that is allocated. A static object may lie between, and has a count that never runs out.
const ALIGNMENT: usize = 16;
const STATIC_COUNT: u32 = 1 << 29;
/// Room for the list of some forty thousand mappings.
const MAPS_BYTES: usize = 4 << 20;

/// The memory that objects can be in, in order.
pub struct Pointers(Vec<Range<usize>>);

impl Pointers {
    /// Call it before the walk allocates. A buffer of ours is unmapped when it grows or is freed, so none
    /// may be in the list, except this one, which does neither.
    pub fn new() -> Self {
        let mut maps = Vec::with_capacity(MAPS_BYTES);
        let _ = File::open("/proc/self/maps").and_then(|mut file| file.read_to_end(&mut maps));
        let maps = maps.leak();
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for range in String::from_utf8_lossy(maps).lines().filter_map(private_memory) {
            match ranges.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => ranges.push(range),
            }
        }
        Self(ranges)
    }

    pub fn inside(&self, object: Object) -> impl Iterator<Item = Object> {
        let offsets = (HEADER..object.class().basic_size() & !7).step_by(8);
        // SAFETY: The object is that large.
        offsets.filter_map(move |offset| self.object_at(unsafe { object.field(offset) }))
    }

    fn is_readable(&self, address: usize, bytes: usize) -> bool {
        let range = self.0.get(self.0.partition_point(|range| range.end <= address));
        address.is_multiple_of(8)
            && range.is_some_and(|range| range.start <= address && bytes <= range.end - address)
    }

    pub fn word(&self, address: usize) -> Option<usize> {
        // SAFETY: The address is checked first.
        self.is_readable(address, 8).then(|| unsafe { read(address) })
    }

    pub fn object_at(&self, address: usize) -> Option<Object> {
        let count = self.word(address)?;
        let class = self.word(address + CLASS)?;
        // A freed block begins with zero, or with a link to the next.
        let is_alive = count as u32 != 0
            && (count >> 32 == 0 || count >> 48 != 0)
            && !self.is_readable(count, 8);
        let is_placed = address.is_multiple_of(ALIGNMENT) || count as u32 >= STATIC_COUNT;
        (is_alive && is_placed && self.is_class(class)).then_some(())?;
        // SAFETY: It is an object, as far as anything can tell. If not, only this child is harmed.
        let object = unsafe { Object::at(address) }?;
        let is_whole = self.is_readable(address, object.class().basic_size());
        match object.as_type() {
            Some(_) => self.is_class(address).then_some(object),
            None => is_whole.then_some(object),
        }
    }

    /// A class is the first of its own bases, which no stray data imitates.
    fn is_class(&self, address: usize) -> bool {
        let bases = self.is_readable(address, TYPE_BYTES).then(|| self.word(address + MRO));
        let tuple = python().api.tuple_type.object().address();
        bases.flatten().filter(|&it| self.is_readable(it, HEADER)).is_some_and(|bases| {
            self.word(bases + CLASS) == Some(tuple)
                && self.word(bases + python().layout.tuple_items) == Some(address)
        })
    }
}

/// Reading what is shared, or a device, might do something.
fn private_memory(line: &str) -> Option<Range<usize>> {
    let mut words = line.split(' ');
    let (start, end) = words.next()?.split_once('-')?;
    let address = |digits| usize::from_str_radix(digits, 16).ok();
    (words.next()? == "rw-p" && !line.contains(" /dev/")).then_some(address(start)?..address(end)?)
}
