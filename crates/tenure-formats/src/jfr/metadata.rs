//! A chunk's description of its types.
//!
//! ```text
//! time  duration  id  strings: count string…  element
//! element: name  attributes: count (key value)…  children: count element…
//! ```
//!
//! Names, keys and values are positions among the strings. The elements that matter are
//! `root/metadata/class/field`.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cursor::Cursor;

/// The JDK's deepest is an annotation of a field, at 4.
const MAX_DEPTH: usize = 16;

#[derive(Default)]
pub struct Types {
    all: Vec<Type>,
    by_id: FxHashMap<u64, usize>,
}

pub struct Type {
    pub id: u64,
    pub name: Rc<str>,
    pub encoding: Encoding,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Number,
    Bytes(usize),
    Text,
    /// Its fields, one after another.
    Fields,
}

pub struct Field {
    pub name: Rc<str>,
    pub type_id: u64,
    /// What is stored is a key in its type's pool.
    pub is_constant: bool,
    pub is_array: bool,
}

impl Types {
    pub fn read(mut record: Cursor) -> Option<Self> {
        (0..3).try_for_each(|_| record.number().map(drop))?;
        let count = record.count()?;
        let strings = (0..count).map(|_| Some(record.text()?.decode().unwrap_or_default().into()));
        let strings = strings.collect::<Option<Vec<_>>>()?;
        let mut types = Self::default();
        types.read_element(&mut record, &strings, 0)?;
        types.by_id = types.all.iter().enumerate().map(|(at, one)| (one.id, at)).collect();
        Some(types)
    }

    #[inline]
    pub fn get(&self, id: u64) -> Option<&Type> {
        self.by_id.get(&id).map(|&at| &self.all[at])
    }

    fn read_element(&mut self, from: &mut Cursor, strings: &[Rc<str>], depth: usize) -> Option<()> {
        let string = |from: &mut Cursor| strings.get(usize::try_from(from.number()?).ok()?);
        let element = string(from).filter(|_| depth < MAX_DEPTH)?;
        let (mut name, mut id, mut is_constant, mut is_array) = (None, None, false, false);
        for _ in 0..from.count()? {
            let (key, value) = (string(from)?, string(from)?);
            match &**key {
                "name" => name = Some(Rc::clone(value)),
                // A class has the first, and a field the second.
                "id" | "class" => id = value.parse().ok(),
                "constantPool" => is_constant = &**value == "true",
                "dimension" => is_array = &**value != "0",
                _ => {}
            }
        }
        match (depth, &**element) {
            (2, "class") => {
                let name = name?;
                let encoding = Encoding::of(&name);
                self.all.push(Type { id: id?, name, encoding, fields: Vec::new() });
            }
            (3, "field") => {
                let field = Field { name: name?, type_id: id?, is_constant, is_array };
                self.all.last_mut()?.fields.push(field);
            }
            _ => {}
        }
        (0..from.count()?).try_for_each(|_| self.read_element(from, strings, depth + 1))
    }
}

impl Encoding {
    fn of(type_name: &str) -> Self {
        match type_name {
            "long" | "int" | "short" | "char" => Self::Number,
            "boolean" | "byte" => Self::Bytes(1),
            "float" => Self::Bytes(4),
            "double" => Self::Bytes(8),
            "java.lang.String" => Self::Text,
            _ => Self::Fields,
        }
    }
}
