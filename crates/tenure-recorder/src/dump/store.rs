//! The dumps that are kept, the room that they take, and which give way to later ones.

use std::io;

use tenure_recording::DumpEvent;

use crate::Sink;

/// Of `peak` dumps, and of baselines.
const MAX_KEPT: usize = 2;

struct Kept {
    event: DumpEvent,
    number: u64,
    name: String,
    bytes: u64,
}

/// Periodic dumps give way in this order, and the oldest of each kind first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    Spare,
    /// From the second half of the run so far.
    Late,
    /// From its second quarter. That is after start-up, and long enough ago to show a slow leak.
    Middle,
    Latest,
    First,
}

#[derive(Default)]
pub struct Store {
    limit: u64,
    /// Periodic dumps can be removed. Otherwise they stop at half of the limit.
    rotates: bool,
    used: u64,
    /// How many dumps each event has had.
    counts: [u64; DumpEvent::ALL.len()],
    /// Those that later ones may replace, oldest first.
    kept: Vec<Kept>,
}

impl Store {
    pub fn new(limit: u64, rotates: bool) -> Self {
        Self { limit, rotates, ..Self::default() }
    }

    pub fn next_number(&self, event: DumpEvent) -> u64 {
        self.counts[event as usize] + 1
    }

    pub fn room(&self, event: DumpEvent) -> u64 {
        // What comes again and again, and does not give way, must leave room for the dumps at the end.
        let is_routine = event == DumpEvent::Baseline || event.is_periodic() && !self.rotates;
        (if is_routine { self.limit / 2 } else { self.limit }).saturating_sub(self.used)
    }

    /// Removes periodic dumps until one of the `expected` size fits beside `others` bytes. Dumps
    /// vary, so it asks for half as much again, but not at the cost of the first or the latest.
    pub fn make_room(&mut self, event: DumpEvent, expected: u64, others: u64, sink: &mut dyn Sink) {
        let dearest = if event.is_periodic() { Worth::Latest } else { Worth::First };
        let least = expected.saturating_add(others);
        self.remove_until(event, least.saturating_add(expected / 2), Worth::Middle, sink);
        let most: u64 = self.spare(dearest).map(|(_, at)| self.kept[at].bytes).sum();
        if self.limit.saturating_sub(self.used) + most >= least {
            self.remove_until(event, least, dearest, sink);
        }
    }

    fn remove_until(&mut self, event: DumpEvent, needed: u64, dearest: Worth, sink: &mut dyn Sink) {
        while self.room(event) < needed
            && let Some((_, at)) = self.spare(dearest).min()
        {
            self.remove(at, sink);
        }
    }

    /// The positions of those that are worth no more than `dearest`.
    fn spare(&self, dearest: Worth) -> impl Iterator<Item = (Worth, usize)> + use<> {
        let ranked = (0..self.kept.len()).filter_map(|at| Some((self.worth(at)?, at)));
        Vec::from_iter(ranked.filter(|&(worth, _)| worth <= dearest)).into_iter()
    }

    /// Counts a dump that is whole, and removes any that it replaces.
    pub fn add(&mut self, event: DumpEvent, name: &str, bytes: u64, sink: &mut dyn Sink) {
        let number = self.next_number(event);
        (self.used, self.counts[event as usize]) = (self.used + bytes, number);
        let is_replaced = matches!(event, DumpEvent::Peak | DumpEvent::Baseline);
        if is_replaced || event.is_periodic() && self.rotates {
            self.kept.push(Kept { event, number, name: name.into(), bytes });
        }
        let is_old = |one: &Kept| one.event == event && one.number + MAX_KEPT as u64 <= number;
        if is_replaced && let Some(at) = self.kept.iter().position(is_old) {
            self.remove(at, sink);
        }
    }

    fn worth(&self, at: usize) -> Option<Worth> {
        let Kept { event, number, .. } = self.kept[at];
        let count = self.counts[event as usize];
        event.is_periodic().then_some(match number {
            1 => Worth::First,
            _ if number == count => Worth::Latest,
            _ if !number.is_power_of_two() || number <= count / 4 => Worth::Spare,
            _ if number <= count / 2 => Worth::Middle,
            _ => Worth::Late,
        })
    }

    /// The user's own command may have taken it away already.
    fn remove(&mut self, at: usize, sink: &mut dyn Sink) {
        let Kept { name, bytes, .. } = self.kept.remove(at);
        if sink.remove(&name).err().is_none_or(|error| error.kind() == io::ErrorKind::NotFound) {
            self.used -= bytes;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SinkFile;
    use DumpEvent::{Every, Exit};

    struct Anywhere;

    impl Sink for Anywhere {
        fn open(&mut self, _: &str) -> io::Result<Box<dyn SinkFile>> {
            Err(io::ErrorKind::Unsupported.into())
        }

        fn remove(&mut self, _: &str) -> io::Result<()> {
            Ok(())
        }
    }

    fn after(dumps: u64, limit: u64) -> Store {
        let mut store = Store::new(limit, true);
        for _ in 0..dumps {
            store.make_room(Every, 10, 0, &mut Anywhere);
            assert!(store.room(Every) >= 10);
            store.add(Every, "", 10, &mut Anywhere);
        }
        store
    }

    fn numbers(store: &Store) -> Vec<u64> {
        store.kept.iter().map(|one| one.number).collect()
    }

    #[test]
    fn the_first_dump_stays_with_two_from_mid_run_and_the_latest() {
        assert_eq!(numbers(&after(90, 75)), [1, 32, 64, 87, 88, 89, 90]);
        assert_eq!(numbers(&after(90, 35)), [1, 89, 90]);
        assert_eq!(numbers(&after(90, 20)), [1, 90]);
    }

    #[test]
    fn the_last_dump_may_take_the_room_of_all_but_only_if_that_is_enough() {
        for (expected, left) in [(20, vec![]), (21, vec![1, 90])] {
            let mut store = after(90, 20);
            store.make_room(Exit, expected, 0, &mut Anywhere);
            assert_eq!(numbers(&store), left);
        }
    }
}
