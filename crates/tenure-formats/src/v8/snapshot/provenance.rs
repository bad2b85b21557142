//! What tells one isolate's snapshots from another's, and which came first.
//!
//! A snapshot has no time and no pid, and its ids start again when a debugger disconnects. But V8
//! draws a seed for its hash tables once, and the seed shows in where their keys lie.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use tenure_heap::{Agreement, Evidence, Node, Pattern, Provenance};

use super::kinds::{edge, node};
use super::view::{Reference, View};
use crate::v8::header::Header;

/// Every global object has these, and redaction leaves their names.
const BUILT_INS: Pattern = Pattern(
    "Object|Function|Array|Number|Boolean|String|Symbol|BigInt|Date|RegExp|Promise|Proxy|Map|Set|\
     WeakMap|WeakSet|WeakRef|Error|EvalError|RangeError|ReferenceError|SyntaxError|TypeError|\
     URIError|ArrayBuffer|DataView|Int8Array|Uint8Array|Uint8ClampedArray|Int16Array|Uint16Array|\
     Int32Array|Uint32Array|Float32Array|Float64Array|BigInt64Array|BigUint64Array|parseInt|\
     parseFloat|isNaN|isFinite|decodeURI|encodeURI|decodeURIComponent|encodeURIComponent|escape",
);
/// A key's slot is the low bits of its hash, unless another key came first. So modulo a power of
/// two that no global object's table is smaller than, it stays as the table grows.
const MIN_SLOTS: u32 = 64;
/// With one seed, half of the keys or more agree. With two, one in [`MIN_SLOTS`] does.
const SAME_SEED: Agreement = Agreement::Share { share: 0.125, min_keys: 32 };

/// While ids last, hardly any function or string changes its name.
const SAME_IDS: Agreement = Agreement::Share { share: 0.98, min_keys: 1 };
const SAMPLED_IDS: u64 = 1 << 14;

pub fn read(view: View, header: &Header) -> Provenance {
    if header.is_ours() {
        // Its ids are given at birth, so the highest falls when the youngest die.
        let process = vec![crate::run::evidence(header.run)];
        return Provenance { process, sequence: header.dump_number, epoch: None };
    }
    let slots = built_in_slots(view).unwrap_or_default();
    let process = vec![Evidence::new("hash seeds that V8 drew at start-up", SAME_SEED, slots)];
    if header.is_forked() {
        // Its highest id only counts its objects.
        return Provenance { process, sequence: header.taken_us, epoch: None };
    }
    Provenance {
        process,
        // V8 numbers objects as a snapshot first meets them. Even ids are the embedder's.
        sequence: view.ids.all().filter(|id| id % 2 == 1).max(),
        epoch: Some(names_by_id(view)),
    }
}

/// Where the built-in functions lie in the table of a global object's properties.
fn built_in_slots<'a>(view: View<'a>) -> Option<Vec<(&'a [u8], u32)>> {
    let follow = |from, name| view.follow(from, edge::INTERNAL, name);
    let slot = |cell: Reference| {
        let function = follow(cell.target, "value").filter(|&to| view.kind(to) == node::CLOSURE)?;
        let index: u32 = view.label(cell).parse().ok()?;
        let name = view.name_bytes(function);
        BUILT_INS.matches(str::from_utf8(name).ok()?).then_some((name, index % MIN_SLOTS))
    };
    let is_context = |&at: &Node| view.name_bytes(at).starts_with(b"system / NativeContext");
    let table = view.of_kind(node::HIDDEN).filter(is_context).find_map(|context| {
        let global = follow(context, "global_object").or_else(|| follow(context, "extension"))?;
        follow(global, "properties")
    })?;
    Some(view.references_of(table, edge::INTERNAL).filter_map(slot).collect())
}

/// The names of some functions and strings. They are picked by id, so two samples overlap.
fn names_by_id(view: View) -> Evidence {
    let limit = (u64::MAX / view.kinds.len() as u64).saturating_mul(SAMPLED_IDS);
    let picked = view.ids.all().enumerate().filter(|(_, id)| FxBuildHasher.hash_one(id) <= limit);
    let picked = picked.map(|(at, id)| (id, Node(at as u32)));
    let named = picked.filter(|&(_, at)| matches!(view.kind(at), node::CLOSURE | node::STRING));
    let names: Vec<_> = named.map(|(id, at)| (id, view.name_bytes(at))).collect();
    Evidence::new("ids", SAME_IDS, names)
}
