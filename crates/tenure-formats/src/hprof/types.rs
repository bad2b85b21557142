use crate::{Error, Result};

/// The type of a field or an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Reference,
    Boolean,
    Char,
    Float,
    Double,
    Byte,
    Short,
    Int,
    Long,
}

/// In the order of their codes, from 4, with each one's letter in a descriptor and its name.
pub const PRIMITIVES: [(Type, char, &str); 8] = [
    (Type::Boolean, 'Z', "boolean"),
    (Type::Char, 'C', "char"),
    (Type::Float, 'F', "float"),
    (Type::Double, 'D', "double"),
    (Type::Byte, 'B', "byte"),
    (Type::Short, 'S', "short"),
    (Type::Int, 'I', "int"),
    (Type::Long, 'J', "long"),
];

impl Type {
    #[inline]
    pub fn from_code(code: u8, offset: u64) -> Result<Self> {
        match code {
            2 => Ok(Self::Reference),
            _ => Self::primitive(code)
                .ok_or_else(|| Error::at(offset, format!("{code} is not an HPROF type"))),
        }
    }

    #[inline]
    pub fn primitive(code: u8) -> Option<Self> {
        PRIMITIVES.get(usize::from(code.wrapping_sub(4))).map(|primitive| primitive.0)
    }

    /// Its place in [`PRIMITIVES`].
    #[inline]
    pub fn primitive_index(self) -> usize {
        self as usize - 1
    }

    /// Its bytes, where a reference takes `reference`.
    #[inline]
    pub fn width(self, reference: usize) -> usize {
        if self == Self::Reference { reference } else { 1 << (self.primitive_index() % 4) }
    }
}

#[inline]
pub fn u32_at(bytes: &[u8], at: usize) -> u32 {
    u32::from_be_bytes(bytes[at..at + 4].try_into().expect("four bytes"))
}

/// An id of `width` bytes, which is 4 or 8.
#[inline]
pub fn id_at(bytes: &[u8], at: usize, width: usize) -> u64 {
    match width {
        8 => u64::from_be_bytes(bytes[at..at + 8].try_into().expect("eight bytes")),
        _ => u64::from(u32_at(bytes, at)),
    }
}

/// A big-endian number of any width.
pub fn number(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// A class's name as source code has it: `[[Ljava/lang/String;` is `java.lang.String[][]`.
pub fn source_name(internal: &str) -> String {
    let element = internal.trim_start_matches('[');
    let rank = internal.len() - element.len();
    let primitive = PRIMITIVES.iter().find(|(_, letter, _)| element.chars().eq([*letter]));
    let object = element.strip_prefix('L').and_then(|name| name.strip_suffix(';'));
    let name = primitive.map(|found| found.2).or(object).filter(|_| rank > 0).unwrap_or(element);
    // A hidden class ends in its address, which the JVM shows after a slash.
    name.replace('/', ".").replace("+0x", "/0x") + &"[]".repeat(rank)
}
