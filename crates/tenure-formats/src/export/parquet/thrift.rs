//! Thrift's compact protocol, in which Parquet describes its pages and columns.

use crate::export::varint;

/// A value. A struct's fields are in rising order of their ids, with gaps of under 16.
pub enum Thrift {
    I32(usize),
    I64(u64),
    Text(String),
    List(Vec<Thrift>),
    Struct(Vec<(u8, Thrift)>),
}

impl Thrift {
    fn code(&self) -> u8 {
        match self {
            Self::I32(_) => 5,
            Self::I64(_) => 6,
            Self::Text(_) => 8,
            Self::List(_) => 9,
            Self::Struct(_) => 12,
        }
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            // Zigzag, for numbers that are never negative.
            Self::I32(number) => varint(out, (*number as u64) << 1),
            Self::I64(number) => varint(out, number << 1),
            Self::Text(text) => {
                varint(out, text.len() as u64);
                out.extend(text.as_bytes());
            }
            Self::List(items) => {
                let code = items.first().unwrap_or(&Self::Struct(Vec::new())).code();
                out.push((items.len().min(15) as u8) << 4 | code);
                if items.len() >= 15 {
                    varint(out, items.len() as u64);
                }
                items.iter().for_each(|item| item.write(out));
            }
            Self::Struct(fields) => {
                let mut last = 0;
                for (id, value) in fields {
                    out.push((id - std::mem::replace(&mut last, *id)) << 4 | value.code());
                    value.write(out);
                }
                out.push(0);
            }
        }
    }
}
