use super::{Hop, MAX_PERIOD};
use crate::Graph;

/// Leaving out fewer steps than this would hide more than it saves.
const MIN_SKIPPED: usize = 3;

/// Shortens each linked list on a path to its first and last link.
pub fn fold(graph: &Graph, hops: &[Hop]) -> Vec<Hop> {
    let key = |hop: &Hop| (graph.class_of[hop.node.index()], hop.label.general());
    let mut folded = Vec::new();
    let mut rest = hops;
    while let Some(&first) = rest.first() {
        let list = (1..=MAX_PERIOD.min(rest.len())).find_map(|period| {
            let repeats = rest.iter().zip(&rest[period..]).take_while(|(a, b)| key(a) == key(b));
            let skipped = (repeats.count() / period).saturating_sub(1) * period;
            (skipped >= MIN_SKIPPED).then_some((period, skipped))
        });
        if let Some((period, skipped)) = list {
            folded.extend(&rest[..period]);
            let earlier: u32 = rest[period..=period + skipped].iter().map(|hop| hop.skipped).sum();
            folded.push(Hop { skipped: skipped as u32 + earlier, ..rest[period + skipped] });
            rest = &rest[period + skipped + 1..];
        } else {
            folded.push(first);
            rest = &rest[1..];
        }
    }
    folded
}
