use super::Hop;
use crate::linked::{MAX_LINK_LENGTH, repeating};
use crate::{Graph, Label};

/// Leaving out fewer steps than this would hide more than it saves.
const MIN_SKIPPED: usize = 3;

/// Shortens each linked list on a path to its first and last link.
pub fn fold(graph: &Graph, hops: &[Hop]) -> Vec<Hop> {
    // All slots of an array are alike.
    let name = |hop: &Hop| Some(hop.label).filter(|label| matches!(label, Label::Name(_)));
    let keys: Vec<_> =
        hops.iter().map(|hop| (graph.class_of[hop.node.index()], name(hop))).collect();
    let (mut folded, mut rest) = (Vec::new(), hops);
    while let Some(&first) = rest.first() {
        let list = (1..=MAX_LINK_LENGTH).find_map(|length| {
            let run = repeating(&keys[hops.len() - rest.len()..], 0, length);
            let skipped = (run.len() / length).saturating_sub(1) * length;
            (skipped >= MIN_SKIPPED).then_some((length, skipped))
        });
        if let Some((length, skipped)) = list {
            folded.extend(&rest[..length]);
            let earlier: u32 = rest[length..=length + skipped].iter().map(|hop| hop.skipped).sum();
            folded.push(Hop { skipped: skipped as u32 + earlier, ..rest[length + skipped] });
            rest = &rest[length + skipped + 1..];
        } else {
            folded.push(first);
            rest = &rest[1..];
        }
    }
    folded
}
