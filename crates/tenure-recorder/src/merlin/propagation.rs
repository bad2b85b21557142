//! Pushes stamps through the objects that one collection found dead.
//!
//! Taking the latest stamp first raises each object once, and cycles stop by themselves.
//! Stamps go into survivors too: one may be garbage that the collector has not noticed, and the
//! references that kept it reachable are about to vanish.

use rustc_hash::FxHashMap;

use super::{Precision, Stamp};
use crate::Handle;

const SURVIVOR: u32 = u32::MAX;

/// An edge that lasts while both of its holders are reachable.
#[derive(Clone, Copy)]
pub struct Joint {
    pub holders: [Handle; 2],
    pub target: Handle,
}

#[derive(Clone, Copy)]
pub struct Context {
    pub now: u64,
    pub precision: Precision,
    pub last_revival: Option<u64>,
}

/// Kept between collections for its buffers.
#[derive(Default)]
pub struct DeadGraph {
    /// By handle: the object's index in `objects`, or `SURVIVOR`.
    indexes: Vec<u32>,
    /// Each object, and where its run of `targets` ends.
    objects: Vec<(Handle, usize)>,
    targets: Vec<Handle>,
    joints: Vec<Joint>,
    seeds: Vec<(Stamp, Handle)>,
    raised: Vec<Handle>,
}

impl DeadGraph {
    pub fn reset(&mut self, handles: usize) {
        for (object, _) in self.objects.drain(..) {
            self.indexes[object.index()] = SURVIVOR;
        }
        self.indexes.resize(handles, SURVIVOR);
        self.targets.clear();
        self.joints.clear();
    }

    /// Returns false for an unknown or repeated object, or an unknown target.
    #[inline]
    pub fn add(&mut self, object: Handle, targets: &[Handle]) -> bool {
        let sound = self.indexes.get(object.index()) == Some(&SURVIVOR) && self.knows(targets);
        if sound {
            self.indexes[object.index()] = self.objects.len() as u32;
            self.targets.extend(targets.iter().copied());
            self.objects.push((object, self.targets.len()));
        }
        sound
    }

    pub fn add_joint(&mut self, joint: Joint) -> bool {
        let sound = self.knows(&joint.holders) && self.knows(&[joint.target]);
        if sound {
            self.joints.push(joint);
        }
        sound
    }

    #[inline]
    fn knows(&self, handles: &[Handle]) -> bool {
        handles.iter().all(|handle| handle.index() < self.indexes.len())
    }

    #[inline]
    fn is_dead(&self, object: Handle) -> bool {
        self.indexes[object.index()] != SURVIVOR
    }

    #[inline]
    fn targets_of(&self, object: Handle) -> &[Handle] {
        match self.indexes[object.index()] as usize {
            0 => &self.targets[..self.objects[0].1],
            index => &self.targets[self.objects[index - 1].1..self.objects[index].1],
        }
    }

    pub fn propagate(&mut self, stamps: &mut [Stamp], context: Context) {
        let waiting = self.watch_joints(stamps, context);

        // Only an object that is later than something it holds can start anything.
        let mut seeds = std::mem::take(&mut self.seeds);
        for &(object, _) in &self.objects {
            let time = stamps[object.index()].time();
            if self.targets_of(object).iter().any(|target| stamps[target.index()] < time) {
                seeds.push((time, object));
            }
        }
        seeds.extend(waiting.keys().map(|&holder| (stamps[holder.index()].time(), holder)));
        seeds.sort_unstable_by_key(|&(time, _)| time);

        let mut raised = std::mem::take(&mut self.raised);
        while let Some((time, seed)) = seeds.pop() {
            if stamps[seed.index()].time() == time {
                raised.push(seed);
            }
            while let Some(object) = raised.pop() {
                let time = stamps[object.index()].time();
                let mut raise = |stamps: &mut [Stamp], target: Handle, to| {
                    if stamps[target.index()].raise(to) && self.is_dead(target) {
                        raised.push(target);
                    }
                };
                self.targets_of(object).iter().for_each(|&target| raise(stamps, target, time));
                for joint in waiting.get(&object).into_iter().flatten() {
                    // If the other holder ends earlier, the joint is settled when that one is.
                    let end = self.joint_end(joint, stamps, context);
                    if end.tick() == time.tick() {
                        raise(stamps, joint.target, end);
                    }
                }
            }
        }
        (self.seeds, self.raised) = (seeds, raised);
        self.objects.iter().for_each(|(object, _)| stamps[object.index()].set_found_dead());
    }

    /// Settles the joints whose holders both survive, and files the rest under their dead holders.
    fn watch_joints(
        &self,
        stamps: &mut [Stamp],
        context: Context,
    ) -> FxHashMap<Handle, Vec<Joint>> {
        let mut waiting = FxHashMap::<_, Vec<_>>::default();
        for joint in &self.joints {
            let mut dead = joint.holders.iter().filter(|&&holder| self.is_dead(holder)).peekable();
            if dead.peek().is_none() {
                let end = self.joint_end(joint, stamps, context);
                stamps[joint.target.index()].raise(end);
            }
            dead.for_each(|&holder| waiting.entry(holder).or_default().push(*joint));
        }
        waiting
    }

    /// The earlier of the holders' ends: doubtful, unless both were surely reachable at that tick.
    fn joint_end(&self, joint: &Joint, stamps: &[Stamp], context: Context) -> Stamp {
        let end_of = |holder: Handle| {
            if self.is_dead(holder) { stamps[holder.index()].tick() } else { context.now }
        };
        let [first, second] = joint.holders.map(end_of);
        let (end, later_end) = (first.min(second), first.max(second));
        let surely_reachable = |&holder: &Handle| {
            let stamp = stamps[holder.index()];
            let lasted = (!self.is_dead(holder) && context.precision == Precision::Exact)
                || (stamp.tick() >= end && !stamp.is_doubtful());
            // A holder that was gone and came back need not have overlapped with the other at
            // `end`, unless the other outlived it.
            lasted && (end_of(holder) < later_end || !stamp.was_found_dead())
        };
        if context.last_revival < Some(end) && joint.holders.iter().all(surely_reachable) {
            Stamp::certain(end)
        } else {
            Stamp::doubtful(end)
        }
    }
}
