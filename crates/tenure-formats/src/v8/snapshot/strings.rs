//! Every string that a snapshot spells out.

use tenure_heap::{Bits, Graph, Node, Result, StoredText, StringVisitor, Workspace};

use super::details::SnapshotDetails;
use super::kinds::node;

/// V8 cuts a string at this many characters unless it is told otherwise, and our recorder at this
/// many bytes.
const MAX_LENGTH: usize = 1024;
/// A concatenation of more pieces is not put together, which keeps the cost linear.
const MAX_PIECES: usize = 32;

impl SnapshotDetails {
    pub fn each_text(&self, workspace: &Workspace, graph: &Graph, to: StringVisitor) -> Result<()> {
        let wholes = memchr::memchr_iter(node::CONCATENATED, &self.kinds);
        let pieces = wholes.flat_map(|whole| self.parts(graph, Node(whole as u32))).flatten();
        let pieces = Bits::of(workspace, graph.node_count(), pieces)?;
        let mut joined = String::new();
        for string in graph.nodes() {
            let bytes = || graph.sizes.get(string);
            match self.kinds[string.index()] {
                node::STRING if (to.wanted)(string) => {
                    let text = self.text(string);
                    let cut = is_cut(&text, bytes()).then(bytes);
                    (to.visit)(StoredText { node: string, text: &text, bytes: bytes(), cut });
                }
                node::CONCATENATED
                    if !pieces.contains(string.index())
                        && (to.wanted)(string)
                        && self.join(graph, string, &mut joined).is_some() =>
                {
                    let (text, bytes) = (&joined, bytes());
                    (to.visit)(StoredText { node: string, text, bytes, cut: None });
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Fails for one that V8 has flattened: its first half has all the text, and stands for it.
    fn join(&self, graph: &Graph, whole: Node, text: &mut String) -> Option<()> {
        text.clear();
        let mut pending = vec![whole];
        for _ in 0..2 * MAX_PIECES {
            let Some(piece) = pending.pop() else { return Some(()) };
            match self.kinds[piece.index()] {
                node::CONCATENATED => {
                    let [first, second] = self.parts(graph, piece);
                    let halves = [second?, first?];
                    let is_flat = self.text(halves[0]).is_empty();
                    (piece != whole || !is_flat).then(|| pending.extend(halves))?;
                }
                node::STRING => {
                    *text += &self.text(piece);
                    (text.len() < MAX_LENGTH).then_some(())?;
                }
                _ => return None,
            }
        }
        None
    }
}

/// The file does not say. A string's size shows whether it has room for more than is there.
pub(super) fn is_cut(text: &str, bytes: u64) -> bool {
    const HEADER: u64 = 32;
    let width = || if text.chars().all(|c| c <= '\u{ff}') { 1 } else { 2 };
    text.len() >= MAX_LENGTH && {
        let characters = text.chars().count();
        characters == MAX_LENGTH
            || text.len() < MAX_LENGTH + 3
            || bytes > characters as u64 * width() + HEADER
    }
}
