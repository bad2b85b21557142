//! What the VM knows to be the program's own names, as opposed to its data.

use tenure_recording::Event;

use super::Recorder;

/// A dump lists them all in its header, which a reader holds in memory.
const MAX_NAMES: usize = 1 << 17;
const MAX_NAME_BYTES: usize = 100;

/// Names that may be shared.
impl Recorder {
    /// Says that `name` is written in the program's code. A dump's fields may be data, such as the
    /// keys of a dictionary, so `tenure redact` and shared reports keep only those named here.
    pub fn code_name(&mut self, name: &str) {
        let fits = name.len() <= MAX_NAME_BYTES && !name.contains(char::is_control);
        if fits && self.code_names.len() < MAX_NAMES && !self.is_code_name(name) {
            self.code_names.insert(name.into());
        }
    }

    /// Whether [`Recorder::code_name`] has taken `name`.
    #[doc(hidden)]
    pub fn is_code_name(&self, name: &str) -> bool {
        self.code_names.contains(name)
    }

    /// Promises that no class, function or file will be named after data. Call it before the first.
    #[doc(hidden)]
    pub fn names_are_code(&mut self) {
        self.output.event(Event::NamesAreCode);
    }
}
