//! The objects that stand for a value wherever it is held: the JDK's cached boxes, and the
//! characters of a Lua heap.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_heap::{Graph, Node, Pattern, StoredText, StringVisitor, Workspace};

use crate::hprof::classes::Classes;
use crate::hprof::top_level::TopLevel;
use crate::hprof::types::{Type, id_at};
use crate::hprof::walker::{Form, Walker};
use crate::redaction::{SharedValues, is_one_character};
use crate::{Input, Result};

/// For each class of box, the classes that cache it, in the JDK and on Android.
const CACHES: [Pattern; 8] = [
    Pattern("java.lang.Boolean"),
    Pattern("java.lang.Byte|java.lang.Byte$ByteCache"),
    Pattern("java.lang.Character|java.lang.Character$CharacterCache"),
    Pattern("java.lang.Short|java.lang.Short$ShortCache"),
    Pattern("java.lang.Integer|java.lang.Integer$IntegerCache"),
    Pattern("java.lang.Long|java.lang.Long$LongCache"),
    Pattern("java.math.BigInteger"),
    Pattern("java.math.BigDecimal"),
];
/// Their statics that hold a box or an array of them.
const STATICS: Pattern = Pattern(
    "TRUE|FALSE|cache|archivedCache|VALUES|SMALL_VALUES|posConst|negConst|ZERO|ONE|TWO|TEN|\
     NEGATIVE_ONE|ZERO_THROUGH_TEN|zeroThroughTen|ZERO_SCALED_BY",
);

pub struct Boxes {
    ids: Vec<u64>,
    by_id: FxHashMap<u64, Node>,
    shared: SharedValues,
    /// The classes and arrays that keep the boxes alive, whose references stay as they are.
    pub caches: FxHashSet<u64>,
}

impl Boxes {
    pub fn of_jvm(
        workspace: &Workspace,
        input: &Input,
        top_level: &TopLevel,
        classes: &Classes,
    ) -> Result<Self> {
        let (mut held, mut caches) = (FxHashMap::default(), FxHashSet::default());
        for class in &classes.list {
            let Some(pool) = CACHES.iter().position(|cache| cache.matches(&class.name)) else {
                continue;
            };
            caches.insert(class.id);
            let statics = class.statics.iter().filter(|(name, kind, id)| {
                *kind == Type::Reference && *id != 0 && STATICS.matches(name)
            });
            held.extend(statics.map(|&(.., id)| (id, pool as u8)));
        }
        let (width, mut members) = (top_level.id_width, Vec::new());
        let mut walker = Walker::new(input, width);
        for &span in &top_level.spans {
            walker.span = span;
            while let Some(object) = walker.next_object()? {
                match (held.get(&object.id), object.form) {
                    (Some(&pool), Form::Instance { .. }) => members.push((object.id, pool)),
                    (Some(&pool), Form::ObjectArray { len, .. }) => {
                        caches.insert(object.id);
                        let slots = walker.window.get(object.values, len as usize * width)?;
                        let ids = slots.chunks_exact(width).map(|slot| id_at(slot, 0, width));
                        members.extend(ids.filter(|&id| id != 0).map(|id| (id, pool)));
                    }
                    _ => {}
                }
            }
        }
        // References end up at a pool's first member, and a blank boolean is false.
        let statics = classes.matching(CACHES[0]);
        let blank = statics.flat_map(|class| &class.statics).find(|field| field.0 == "FALSE");
        members.sort_by_key(|member| Some(member.0) != blank.map(|field| field.2));
        Self::new(workspace, &members, caches)
    }

    pub fn of_lua(workspace: &Workspace, graph: &Graph) -> Result<Self> {
        let mut characters = Vec::new();
        let visit = &mut |string: StoredText| {
            characters.extend(is_one_character(string.text).then_some(string.node));
        };
        graph.details.strings(workspace, graph, StringVisitor { wanted: &|_| true, visit })?;
        let members = Vec::from_iter(graph.details.ids(&characters)?.into_iter().map(|id| (id, 0)));
        Self::new(workspace, &members, FxHashSet::default())
    }

    fn new(workspace: &Workspace, members: &[(u64, u8)], caches: FxHashSet<u64>) -> Result<Self> {
        let (mut shared, mut by_id) =
            (SharedValues::new(workspace, members.len())?, FxHashMap::default());
        for (member, &(id, pool)) in (0..).map(Node).zip(members) {
            shared.add(member, pool, !caches.is_empty());
            by_id.insert(id, member);
        }
        Ok(Self { ids: members.iter().map(|member| member.0).collect(), by_id, shared, caches })
    }

    /// Changes the id in `slot` to where that reference leads in the copy.
    #[inline]
    pub fn redirect(&mut self, slot: &mut [u8]) {
        if let Some(&member) = self.by_id.get(&id_at(slot, 0, slot.len())) {
            let id = self.ids[self.shared.redirect(member, true).index()];
            slot.copy_from_slice(&id.to_be_bytes()[8 - slot.len()..]);
        }
    }
}
