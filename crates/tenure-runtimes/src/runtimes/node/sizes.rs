//! Tells apart the kinds of memory that a Node process has outside its heap.

use tenure_recording::Pool;

use super::messages::{Reply, Sizes};

pub fn owned_pools(reply: &Reply) -> [Pool; 2] {
    let now = reply.latest();
    // V8 learns of freed buffers late, so each figure is the least that was seen.
    let other = |sizes: &Sizes| sizes.external.saturating_sub(sizes.buffers);
    let external = other(&reply.before).min(other(now));
    let buffers = now.buffers.min(reply.live_buffers.unwrap_or(u64::MAX));
    [("buffers", buffers), ("external memory", external)].map(|(name, bytes)| Pool {
        name: name.into(),
        bytes,
        owned: true,
    })
}

/// `anonymous` is the process's own memory, less what we have added.
pub fn native_pool(reply: &Reply, anonymous: u64) -> Pool {
    let known =
        reply.latest().committed + owned_pools(reply).iter().map(|pool| pool.bytes).sum::<u64>();
    Pool { name: "native memory".into(), bytes: anonymous.saturating_sub(known), owned: false }
}

/// What is left of the process's memory without the heap and what it owns.
pub fn unexplained(sizes: &Sizes, anonymous: Option<u64>) -> u64 {
    anonymous.unwrap_or(0).saturating_sub(sizes.committed + sizes.buffers)
}
