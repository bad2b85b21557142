//! What a complete heap trace adds to births and frees: addresses, stores and roots.

use crate::Space;

/// Objects are named by id. A `target` of 0 is no object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceEvent {
    /// Where an object is: first straight after its birth, then after each move.
    Placed {
        id: u64,
        address: u64,
        space: Space,
    },
    /// The object just born was there when tracing began.
    Preexisting {
        id: u64,
    },
    Store {
        id: u64,
        offset: u64,
        target: u64,
    },
    /// The next store holds only while this key is reachable too.
    Keyed {
        key: u64,
    },
    /// The collector removed a reference, from an object that may itself be garbage.
    Cleared {
        id: u64,
        offset: u64,
    },
    Root {
        slot: u64,
        target: u64,
    },
    /// A root from now on: a class, or a member of the VM's object store.
    Permanent {
        id: u64,
        class: bool,
    },
    ZoneOpened {
        zone: u64,
    },
    /// A root until the innermost zone closes. A scoped handle has no `slot`.
    Handle {
        id: u64,
        slot: Option<u64>,
    },
    ZoneClosed,
    /// The object counts as reachable now. If `doubtful`, it may have been garbage.
    Revived {
        id: u64,
        doubtful: bool,
    },
    /// The collector has finished marking. Frees of what it found follow.
    Marked,
    /// These two come together. Whatever is left between the addresses is dead.
    VacatedFrom {
        address: u64,
    },
    VacatedTo {
        address: u64,
    },
}

impl TraceEvent {
    pub const KINDS: usize = 18;

    /// A kind, two ids and a word, which is how every trace event is stored.
    #[inline(always)]
    pub fn to_parts(self) -> (u8, u64, u64, u64) {
        match self {
            Self::Store { id, offset, target } => (0, id, target, offset),
            Self::Placed { id, address, space } => {
                (1 + u8::from(space == Space::Young), id, 0, address)
            }
            Self::Revived { id, doubtful } => (3 + u8::from(doubtful), id, 0, 0),
            Self::Root { slot, target } => (5, 0, target, slot),
            Self::Keyed { key } => (6, key, 0, 0),
            Self::Cleared { id, offset } => (7, id, 0, offset),
            Self::Marked => (8, 0, 0, 0),
            Self::Preexisting { id } => (9, id, 0, 0),
            Self::Permanent { id, class } => (10 + u8::from(class), id, 0, 0),
            Self::ZoneOpened { zone } => (12, 0, 0, zone),
            Self::Handle { id, slot } => (13 + u8::from(slot.is_some()), id, 0, slot.unwrap_or(0)),
            Self::ZoneClosed => (15, 0, 0, 0),
            Self::VacatedFrom { address } => (16, 0, 0, address),
            Self::VacatedTo { address } => (17, 0, 0, address),
        }
    }

    #[inline(always)]
    pub fn from_parts(kind: u8, id: u64, target: u64, word: u64) -> Option<Self> {
        Some(match kind {
            0 => Self::Store { id, offset: word, target },
            1 => Self::Placed { id, address: word, space: Space::Old },
            2 => Self::Placed { id, address: word, space: Space::Young },
            3 | 4 => Self::Revived { id, doubtful: kind == 4 },
            5 => Self::Root { slot: word, target },
            6 => Self::Keyed { key: id },
            7 => Self::Cleared { id, offset: word },
            8 => Self::Marked,
            9 => Self::Preexisting { id },
            10 | 11 => Self::Permanent { id, class: kind == 11 },
            12 => Self::ZoneOpened { zone: word },
            13 | 14 => Self::Handle { id, slot: (kind == 14).then_some(word) },
            15 => Self::ZoneClosed,
            16 => Self::VacatedFrom { address: word },
            17 => Self::VacatedTo { address: word },
            _ => return None,
        })
    }
}
