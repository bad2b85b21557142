//! The text of strings, in any version's form.

use encoding_rs::{UTF_16BE, UTF_16LE};
use rayon::prelude::*;
use tenure_heap::{Graph, List, Node, StoredText, StringVisitor, Workspace};

use super::details::{Finder, HprofDetails};
use super::types::{PRIMITIVES, Type};
use super::values::value;
use super::walker::{Form, Object};
use crate::Result;
use crate::input::Window;
use crate::text::{latin1, utf16};

/// No more of one string is held in memory.
const MAX_LENGTH: u64 = 1 << 24;
const UTF16: u32 = 1;
/// Not one of Java's: our own recorder writes this.
pub const UTF8: u32 = 2;

/// Which part of its array a string is, and in what encoding.
#[derive(Clone, Copy)]
pub struct Extent {
    pub coder: u32,
    pub start: u32,
    pub count: u32,
}

impl Extent {
    pub const WHOLE: Self = Self { coder: 0, start: 0, count: u32::MAX };
}

/// Where an instance has its `coder`, `offset` and `count`.
pub type StringFields = [Option<(u64, Type)>; 3];

impl HprofDetails {
    pub fn string_fields(&self, class: usize) -> StringFields {
        ["coder", "offset", "count"].map(|wanted| {
            let mut fields = self.references.classes.fields(class);
            fields.find(|field| field.2 == wanted).map(|field| (field.0 as u64, field.3))
        })
    }

    /// Reads the strings in file order, and then their arrays in file order.
    pub fn each_text(&self, workspace: &Workspace, graph: &Graph, to: StringVisitor) -> Result<()> {
        let class_of = |node: Node| graph.class_of[node.index()] as usize;
        let kinds = graph.classes.iter().enumerate().map(|(at, class)| match &*class.name {
            "java.lang.String" => Some((self.string_fields(at), 0)),
            "string" => Some(([None; 3], UTF8)),
            _ => None,
        });
        let (kinds, mut finder): (Vec<_>, _) = (kinds.collect(), self.finder());
        let mut strings = List::<[u32; 5]>::new(workspace, graph.node_count())?;
        for node in graph.nodes() {
            let Some((fields, usual)) = &kinds[class_of(node)] else { continue };
            let mut targets = graph.edges.leaving(node).map(|edge| edge.1);
            if (to.wanted)(node)
                && let Some(array) = targets.find(|&at| class_of(at) < PRIMITIVES.len())
            {
                let object = finder.object(node)?;
                let Extent { coder, start, count } = finder.extent(object, *fields)?;
                strings.push([array.0, node.0, coder | usual, start, count]);
            }
        }
        let mut strings = strings.into_column();
        strings.par_sort_unstable();

        for sharing in strings.chunk_by(|a, b| a[0] == b[0]) {
            let array = finder.object(Node(sharing[0][0]))?;
            let mut unclaimed = graph.sizes.get(Node(sharing[0][0]));
            for &[_, node, coder, start, count] in sharing {
                let extent = Extent { coder, start, count };
                if let Some((text, cut)) =
                    characters(&mut finder.walker.window, array, extent, MAX_LENGTH)?
                {
                    let bytes = graph.sizes.get(Node(node)) + std::mem::take(&mut unclaimed);
                    (to.visit)(StoredText { node: Node(node), text: &text, bytes, cut });
                }
            }
        }
        Ok(())
    }
}

impl Finder<'_> {
    pub fn extent(&mut self, string: Object, fields: StringFields) -> Result<Extent> {
        let [coder, offset, count] = fields;
        let mut read = |field: Option<(u64, Type)>, otherwise| {
            field.map_or(Ok(otherwise), |(at, kind)| {
                value(&mut self.walker, string, at, kind).map(|n| n as u32)
            })
        };
        Ok(Extent {
            coder: read(coder, 0)?,
            start: read(offset, 0)?,
            // Without an offset, Android's count also holds a flag, and the array is the whole text.
            count: read(offset.and(count), u32::MAX)?,
        })
    }
}

/// At most `limit` characters, and the whole length if there are more.
pub fn characters(
    window: &mut Window,
    array: Object,
    Extent { coder, start, count }: Extent,
    limit: u64,
) -> Result<Option<(String, Option<u64>)>> {
    let Form::PrimitiveArray { element, len, has_values: true } = array.form else {
        return Ok(None);
    };
    let unit = if element == Type::Char || coder == UTF16 { 2 } else { 1 };
    let units = u64::from(len) * element.width(0) as u64 / unit;
    let start = u64::from(start).min(units);
    let count = u64::from(count).min(units - start);
    let shown = count.min(limit);
    let bytes = window.get(array.values + start * unit, (shown * unit) as usize)?;
    let text = match (element, coder) {
        (Type::Char, _) => utf16(bytes, UTF_16BE),
        // These are in the byte order of the machine, which the file does not record.
        (_, UTF16) => utf16(bytes, UTF_16LE),
        (_, UTF8) => String::from_utf8_lossy(bytes).into_owned(),
        _ => latin1(bytes),
    };
    Ok(Some((text, (shown < count).then_some(count))))
}
