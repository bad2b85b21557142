//! Tells apart the kinds of memory that a Node process has outside its heap.

use tenure_recording::Pool;

use super::messages::{Reply, Sizes};

/// `anonymous` is the process's own memory, if all of it is this heap's to answer for. `ours` is
/// what our own dumps have left it holding.
pub fn pools(reply: &Reply, anonymous: Option<u64>, ours: u64) -> Vec<Pool> {
    let now = reply.latest();
    // V8 learns of freed buffers late, so each figure is the least that was seen.
    let other = |sizes: &Sizes| sizes.external.saturating_sub(sizes.buffers);
    let external = other(&reply.before).min(other(now));
    let buffers = now.buffers.min(reply.live_buffers.unwrap_or(u64::MAX));
    let known = now.committed + buffers + external + ours;
    let pool = |name: &str, bytes, owned| Pool { name: name.into(), bytes, owned };
    let native = anonymous.map(|all| pool("native memory", all.saturating_sub(known), false));
    let owned = [pool("buffers", buffers, true), pool("external memory", external, true)];
    owned.into_iter().chain(native).collect()
}

/// What is left of the process's memory without the heap and what it owns.
pub fn unexplained(sizes: &Sizes, anonymous: Option<u64>) -> u64 {
    anonymous.unwrap_or(0).saturating_sub(sizes.committed + sizes.buffers)
}
