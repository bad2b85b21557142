//! Compares the recorder's answers with the brute-force oracle's.

use tenure_recorder::Death;

const MAX_EXAMPLES: usize = 10;

/// The result of `--verify`.
#[derive(Debug, Default)]
pub struct Verification {
    /// How many deaths were compared.
    pub deaths: u64,
    /// How many of them the recorder had labelled inexact.
    pub inexact: u64,
    /// How many of those were in fact late.
    pub late: u64,
    /// How many objects were checked to be alive at the end.
    pub survivors: u64,
    pub mismatches: u64,
    /// The first few.
    pub examples: Vec<Mismatch>,
}

/// A disagreement between the recorder and an oracle.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Mismatch {
    #[error(
        "object {id} is recorded as dying at tick {recorded}, but was last reachable at {seen}"
    )]
    Death { id: u64, recorded: u64, seen: u64 },
    #[error("object {id} is recorded as alive at the end, but was last reachable at tick {seen}")]
    Survivor { id: u64, seen: u64 },
    #[error("the recorded sizes add up to {recorded} bytes, but Lua counts {counted}")]
    Size { recorded: u64, counted: u64 },
}

impl Verification {
    /// An exact death must equal the oracle's. A labelled one may be late, but never early.
    pub(crate) fn check_death(&mut self, id: u64, death: Death, seen: u64) {
        self.deaths += 1;
        self.inexact += u64::from(!death.exact);
        if death.tick > seen && !death.exact {
            self.late += 1;
        } else if death.tick != seen {
            self.fail(Mismatch::Death { id, recorded: death.tick, seen });
        }
    }

    pub(crate) fn check_survivor(&mut self, id: u64, seen: u64, reachable: bool) {
        self.survivors += 1;
        if !reachable {
            self.fail(Mismatch::Survivor { id, seen });
        }
    }

    pub(crate) fn check_size(&mut self, recorded: u64, counted: u64) {
        if recorded != counted {
            self.fail(Mismatch::Size { recorded, counted });
        }
    }

    fn fail(&mut self, mismatch: Mismatch) {
        self.mismatches += 1;
        if self.examples.len() < MAX_EXAMPLES {
            self.examples.push(mismatch);
        }
    }
}

#[cfg(test)]
mod tests {
    use tenure_recorder::{Class, Level, Options, Recorder, StackId};

    use super::*;

    /// A death at tick 2, as a real recorder reports it.
    fn death(exact: bool) -> Death {
        let options = Options::new("", "", Level::Exact);
        let mut recorder = Recorder::new(options, std::io::sink()).unwrap();
        let class = recorder.class(Class::new("C"));
        let [object, _] = [(); 2].map(|()| recorder.birth(class, 8, StackId::EMPTY));
        if exact {
            recorder.dropped(object)
        } else {
            recorder.dropped_if_reachable(object)
        }
        recorder.free(object).unwrap()
    }

    #[test]
    fn only_a_labelled_death_may_be_late_and_none_may_be_early() {
        let mismatches = |exact, seen| {
            let mut verification = Verification::default();
            verification.check_death(1, death(exact), seen);
            verification.mismatches
        };
        assert_eq!([1, 2, 3].map(|seen| mismatches(true, seen)), [1, 0, 1]);
        assert_eq!([1, 2, 3].map(|seen| mismatches(false, seen)), [0, 0, 1]);
    }
}
