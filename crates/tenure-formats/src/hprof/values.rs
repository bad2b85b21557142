//! Values as Java would print them.

use tenure_heap::{Contents, Node};

use super::details::HprofDetails;
use super::types::{Type, number};
use super::walker::{Form, Object, Walker};
use crate::Result;

impl HprofDetails {
    pub fn values(
        &self,
        walker: &mut Walker,
        node: Node,
        skip: usize,
        limit: usize,
    ) -> Result<Contents> {
        let object = self.record(walker, node)?;
        let (classes, class) = (&self.references.classes, self.references.class(object)?);
        let mut contents = Contents::default();
        let mut add = |name: &str, kind, value| {
            contents.values.extend(print(kind, value).map(|value| (name.to_owned(), value)));
        };
        match object.form {
            Form::Class => classes.list[class]
                .statics
                .iter()
                .for_each(|(name, kind, value)| add(name, *kind, *value)),
            Form::Instance { .. } => {
                for (offset, _, name, kind) in classes.fields(class) {
                    add(name, kind, value(walker, object, offset as u64, kind)?);
                }
            }
            Form::ObjectArray { len, .. } => contents.length = Some(len.into()),
            Form::PrimitiveArray { element, len, has_values } => {
                for index in (skip as u64..u64::from(len)).take(if has_values { limit } else { 0 })
                {
                    let value = value(walker, object, index * element.width(0) as u64, element)?;
                    add(&format!("[{index}]"), element, value);
                }
                contents.length = Some(len.into());
                contents.unread =
                    u64::from(len) * u64::from(has_values) - contents.values.len() as u64;
                return Ok(contents);
            }
        }
        Ok(contents.without(skip))
    }
}

pub fn value(walker: &mut Walker, object: Object, offset: u64, kind: Type) -> Result<u64> {
    let width = kind.width(walker.width);
    walker.window.get(object.values + offset, width).map(number)
}

/// `None` for a reference that is not null, which is an edge.
fn print(kind: Type, bits: u64) -> Option<String> {
    Some(match kind {
        Type::Reference => return (bits == 0).then(|| "null".to_owned()),
        Type::Boolean => (bits != 0).to_string(),
        Type::Char => {
            char::from_u32(bits as u32).map_or(format!("'\\u{bits:04x}'"), |c| format!("{c:?}"))
        }
        Type::Float => format!("{:?}", f32::from_bits(bits as u32)),
        Type::Double => format!("{:?}", f64::from_bits(bits)),
        Type::Byte => (bits as i8).to_string(),
        Type::Short => (bits as i16).to_string(),
        Type::Int => (bits as i32).to_string(),
        Type::Long => (bits as i64).to_string(),
    })
}
