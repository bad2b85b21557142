//! Updates that a consumer has not taken yet.

use std::collections::BTreeMap;

use tenure_recording::IntervalUpdate;

use super::{Push, StatsConsumer};

pub struct PendingUpdates {
    consumer: Box<dyn StatsConsumer>,
    waiting: BTreeMap<u64, IntervalUpdate>,
}

impl PendingUpdates {
    pub fn new(consumer: Box<dyn StatsConsumer>) -> Self {
        Self { consumer, waiting: BTreeMap::new() }
    }

    pub fn deliver(&mut self, push: Push, updates: &[IntervalUpdate]) {
        self.waiting.extend(updates.iter().map(|update| (update.interval, *update)));
        let size = self.consumer.chunk_size().max(1);
        while !self.waiting.is_empty() {
            let chunk: Vec<_> = self.waiting.values().take(size).copied().collect();
            if self.consumer.updates(push, &chunk).is_break() {
                return;
            }
            // Only now: forgetting an update before it is taken would lose it on an abort.
            for update in &chunk {
                self.waiting.remove(&update.interval);
            }
        }
        self.consumer.end(push);
    }
}
