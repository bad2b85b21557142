//! `strings`. A reader gives them only all at once, so they are copied out.

use tenure_heap::{Column, List, Node, StoredText, StringVisitor, Texts};
use tenure_report::dump::WITHHELD;

use super::Heap;
use crate::sql::table::{Cell, Key, RowNumbers, Table};
use crate::{LoadedDump, Result};

pub struct Copied {
    /// In order: the node, its place in `texts`, its bytes, and whether its text is whole.
    rows: Column<[u64; 4]>,
    texts: Texts,
}

pub struct Strings<'h, 'a> {
    heap: &'h Heap<'a>,
    copied: &'a Copied,
}

impl<'h, 'a> Strings<'h, 'a> {
    pub fn new(heap: &'h Heap<'a>) -> Result<Self> {
        let dump = heap.dump;
        heap.graph.about.rules.string_limits.into_iter().for_each(|limits| heap.note(limits));
        let copied = dump.lookups.strings.get_or_try_init(|| copy(dump, !heap.is_shared()));
        Ok(Self { heap, copied: dump.checked(copied)? })
    }
}

fn copy(
    LoadedDump { workspace, graph, .. }: &LoadedDump,
    has_text: bool,
) -> tenure_heap::Result<Copied> {
    let (mut rows, mut texts) = (List::new(workspace, 1 << 12)?, Texts::new(workspace)?);
    let mut keep = |StoredText { node, text, bytes, cut }: StoredText| {
        rows.reserve(workspace, 1)?;
        rows.push([node.0.into(), texts.count() as u64, bytes, cut.is_none().into()]);
        texts.push(workspace, if has_text { text } else { WITHHELD }.as_bytes())
    };
    let mut outcome = Ok(());
    let visit = &mut |string: StoredText| {
        if outcome.is_ok() {
            outcome = keep(string);
        }
    };
    graph.details.strings(workspace, graph, StringVisitor { wanted: &|_| true, visit })?;
    let mut rows = outcome.map(|()| rows.into_column())?;
    rows.sort_unstable();
    Ok(Copied { rows, texts })
}

impl Table for Strings<'_, '_> {
    fn all(&self) -> Result<RowNumbers<'_>> {
        Ok(Box::new(0..self.copied.rows.len() as u64))
    }

    fn find(&self, _: &str, key: &Key) -> Result<RowNumbers<'_>> {
        let search =
            |node: Node| self.copied.rows.binary_search_by_key(&node.0.into(), |row| row[0]).ok();
        Ok(Box::new(self.heap.node(key)?.and_then(search).into_iter().map(|row| row as u64)))
    }

    fn cell(&self, row: u64, column: usize) -> Result<Cell<'_>> {
        let [node, text, bytes, is_whole] = self.copied.rows[row as usize];
        Ok(match column {
            0 => self.heap.id(Node(node as u32))?,
            1 => Cell::Text(String::from_utf8_lossy(
                self.copied.texts.get(text as u32).unwrap_or_default(),
            )),
            2 => bytes.into(),
            _ => Cell::Boolean(is_whole == 1),
        })
    }
}
