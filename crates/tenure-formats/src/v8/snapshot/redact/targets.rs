//! Where each edge leads in the copy, so that it gives no value away.

use tenure_heap::{Bits, Node, Pattern, Sizes, Workspace};

use super::shuffle::Shuffle;
use crate::Result;
use crate::redaction::{SharedValues, is_one_character};
use crate::v8::snapshot::code::{ScriptNames, read_only};
use crate::v8::snapshot::kinds::{edge, node};
use crate::v8::snapshot::view::{Reference, View};

const STRINGS: u8 = 0;
const BOOLEANS: u8 = 1;
const NUMBERS: u8 = 2;
const BYTES: u8 = 3;

/// V8 copies the pieces of a shorter result, so longer pieces are mostly concatenations themselves.
const MIN_CONCATENATION: usize = 13;
/// The roots that keep each string in a slot that follows from its value.
const VALUE_TABLES: Pattern = Pattern("*_string_cache|*_string_table");

pub struct Targets<'a> {
    view: View<'a>,
    shared: SharedValues,
    pub booleans: Bits,
    pub value_tables: Bits,
    /// The engine's objects, whose edges show which of its own words each string is.
    anchors: Bits,
    /// The strings that something besides a concatenation or a root holds.
    held: Bits,
    pub shuffle: Option<Shuffle>,
}

impl<'a> Targets<'a> {
    /// Without `code`, every string is taken to be interned, as a Lua heap's short ones are.
    pub fn new(
        workspace: &Workspace,
        view: View<'a>,
        sizes: &Sizes,
        code: Option<&ScriptNames>,
    ) -> Result<Self> {
        let new_set = || Bits::new(workspace, view.kinds.len());
        let mut targets = Self {
            view,
            shared: SharedValues::new(workspace, view.kinds.len())?,
            booleans: new_set()?,
            value_tables: new_set()?,
            anchors: read_only(workspace, view)?,
            held: new_set()?,
            shuffle: None,
        };
        let (mut once, mut twice) = (new_set()?, new_set()?);
        for source in view.nodes() {
            let holds = !matches!(view.kind(source), node::CONCATENATED | node::SYNTHETIC);
            for Reference { target, kind, .. } in view.references(source) {
                if !once.insert(target.index()) {
                    twice.insert(target.index());
                }
                if holds && kind != edge::WEAK {
                    targets.held.insert(target.index());
                }
            }
        }
        let is_shared = |string: &Node| code.is_none() || twice.contains(string.index());
        for string in view.of_kind(node::STRING).filter(is_shared) {
            if is_one_character(&view.name(string)) {
                targets.shared.add(string, STRINGS, false);
            }
        }
        // Python's small integers, booleans and `None`.
        for constant in view.of_kind(node::LITERAL).filter(|&it| sizes.get(it) == 0) {
            targets.shared.add(constant, NUMBERS, false);
        }
        // Its strings of one byte.
        for bytes in view.of_kind(node::LITERAL).filter(|&it| is_one_byte(view.name_bytes(it))) {
            targets.shared.add(bytes, BYTES, false);
        }
        if let Some(code) = code {
            targets.add_constants(sizes);
            targets.add_words(code);
        }
        Ok(targets)
    }

    fn add_constants(&mut self, sizes: &Sizes) {
        let view = self.view;
        for root in view.of_kind(node::SYNTHETIC).flat_map(|roots| view.references(roots)) {
            match &*view.label(root) {
                "true_value" | "false_value" => _ = self.booleans.insert(root.target.index()),
                label if VALUE_TABLES.matches(label) => {
                    self.value_tables.insert(root.target.index());
                    self.anchors.insert(root.target.index());
                }
                _ => {}
            }
        }
        for candidate in view.nodes() {
            let takes_no_room = || sizes.get(candidate) == 0;
            match view.kind(candidate) {
                // A small integer is no object, so a snapshot that shows it makes one for each value.
                node::NUMBER if takes_no_room() || self.anchors.contains(candidate.index()) => {
                    self.shared.add(candidate, NUMBERS, false)
                }
                node::OBJECT | node::HIDDEN | node::NATIVE
                    if takes_no_room() && matches!(&*view.name(candidate), "true" | "false") =>
                {
                    self.booleans.insert(candidate.index());
                }
                _ => {}
            }
        }
        self.booleans.iter().for_each(|at| self.shared.add(Node(at as u32), BOOLEANS, false));
    }

    /// A value that equals one of the engine's words, or a name that stays, may be that very string.
    fn add_words(&mut self, code: &ScriptNames) {
        let view = self.view;
        for holder in view.nodes().filter(|&holder| !view.edges.rows(holder).is_empty()) {
            let is_table = self.anchors.contains(holder.index());
            let is_engines = match view.kind(holder) {
                node::CODE => true,
                node::HIDDEN | node::SHAPE | node::NATIVE => {
                    Pattern("*DescriptorArray|*Info|Node / IsolateData").matches(&view.name(holder))
                }
                _ => false,
            };
            if !is_table && !is_engines {
                continue;
            }
            self.anchors.insert(holder.index());
            for Reference { target, kind, .. } in view.references(holder) {
                let is_string = view.kind(target) == node::STRING && kind != edge::WEAK;
                if is_string && !self.shared.contains(target) {
                    let text = view.name(target);
                    if !text.is_empty() && (is_table || code.is_word(&text)) {
                        self.shared.add(target, STRINGS, true);
                    }
                }
            }
        }
    }

    pub fn is_shared(&self, node: Node) -> bool {
        self.shared.contains(node)
    }

    /// Whether an edge is pointed at a member of a pool, be it by chance the one that it had.
    pub fn moves(&self, source: Node, Reference { target, kind, .. }: Reference) -> bool {
        let is_anchor = || kind == edge::WEAK || self.anchors.contains(source.index());
        self.shared.contains(target) && !(self.shared.is_anchored(target) && is_anchor())
    }

    /// Call this for every edge, in order.
    pub fn next(&mut self, source: Node, reference: Reference) -> Node {
        let (view, target) = (self.view, reference.target);
        if self.moves(source, reference) {
            return self.shared.redirect(target, reference.kind != edge::WEAK);
        }
        // Ids are often joined from a table of digits or syllables, which a piece's place gives away.
        let is_piece = view.kind(source) == node::CONCATENATED
            && view.kind(target) == node::STRING
            && self.held.contains(target.index())
            && (1..MIN_CONCATENATION).contains(&view.name(target).len());
        let blank = self.shared.representative(STRINGS).filter(|_| is_piece);
        blank.or_else(|| self.shuffle.as_mut()?.next(source, target)).unwrap_or(target)
    }
}

/// As in `b'a'`, `b'\n'` and `b'\x00'`.
fn is_one_byte(literal: &[u8]) -> bool {
    matches!(
        literal,
        [b'b', b'\'', _, _] | [b'b', _, b'\\', _, _] | [b'b', _, b'\\', b'x', _, _, _]
    )
}
