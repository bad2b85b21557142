//! Keeps panics, null pointers and re-entry from reaching the recorder or the VM.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};

use tenure_recorder::{AddressMap, ClassId, Handle, Recorder};

/// Records one heap.
pub struct TenureRecorder {
    /// Borrowed during a call, so that a call from inside a callback is refused. `None` once a
    /// call has panicked.
    state: RefCell<Option<State>>,
    misuses: Cell<u64>,
}

/// Rust's `Marking` and `Walk` borrow the recorder, which C cannot express. So their parts wait
/// here until the call that ends them.
pub(crate) struct State {
    pub recorder: Recorder,
    pub addresses: AddressMap,
    /// Each dead object, and how many of `targets` are its own.
    pub dead: Vec<(Handle, usize)>,
    pub targets: Vec<Handle>,
    pub joints: Vec<([Handle; 2], Handle)>,
    pub moves: Vec<(u64, u64)>,
    pub walked: Vec<(u64, ClassId, u64)>,
}

impl TenureRecorder {
    pub(crate) fn new(recorder: Recorder) -> Self {
        let state = State {
            recorder,
            addresses: AddressMap::new(),
            dead: Vec::new(),
            targets: Vec::new(),
            joints: Vec::new(),
            moves: Vec::new(),
            walked: Vec::new(),
        };
        Self { state: RefCell::new(Some(state)), misuses: Cell::new(0) }
    }

    pub(crate) fn misused(&self) {
        self.misuses.set(self.misuses.get() + 1);
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.state.try_borrow_mut().is_err()
    }

    /// `None` after a panic.
    pub(crate) fn into_recorder(self) -> Option<Recorder> {
        let State { mut recorder, dead, joints, moves, walked, .. } = self.state.into_inner()?;
        let unended = [dead.len() + joints.len(), moves.len(), walked.len()];
        recorder.misused(self.misuses.get() + unended.iter().filter(|&&n| n != 0).count() as u64);
        Some(recorder)
    }
}

/// Runs `call`, which returns `None` to reject its arguments.
#[inline]
pub(crate) fn checked<T>(
    recorder: Option<&TenureRecorder>,
    call: impl FnOnce(&mut State) -> Option<T>,
) -> Option<T> {
    let recorder = recorder?;
    let result = recorder.state.try_borrow_mut().ok().and_then(|mut state| {
        let result = contain(|| call(state.as_mut()?));
        if result.is_none() {
            // Its tables may be half updated. Dropping it leaves a readable, partial recording.
            contain(|| *state = None);
        }
        result?
    });
    if result.is_none() {
        recorder.misused();
    }
    result
}

/// Runs a call whose arguments the recorder checks for itself.
#[inline]
pub(crate) fn with<T>(
    recorder: Option<&TenureRecorder>,
    call: impl FnOnce(&mut State) -> T,
) -> Option<T> {
    checked(recorder, |state| Some(call(state)))
}

/// `None` if `call` panics.
#[inline]
pub(crate) fn contain<T>(call: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(call)).ok()
}

#[cfg(test)]
mod tests {
    use tenure_recorder::{Level, Options};

    use super::*;

    #[test]
    fn a_panic_ends_the_recording_and_goes_no_further() {
        let options = Options::new("Toy", "test", Level::Exact);
        let recorder = TenureRecorder::new(Recorder::new(options, std::io::sink()).unwrap());
        assert_eq!(with(Some(&recorder), |_| 1), Some(1));
        assert_eq!(with(Some(&recorder), |_| -> u32 { panic!("a fault") }), None);
        assert_eq!(with(Some(&recorder), |_| 1), None);
        assert!(recorder.into_recorder().is_none());
    }
}
