//! What the VM knows to be the program's own names, as opposed to its data.

use tenure_recording::Event;

use super::Recorder;

/// A dump lists them all in its header, which a reader holds in memory.
const MAX_NAMES: usize = 1 << 17;
/// Enough for a path.
const MAX_NAME_BYTES: usize = 1024;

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

    /// Says that a class, function or file of this name may be named after data. Call it before that is declared.
    #[doc(hidden)]
    pub fn not_code(&mut self, name: &str) {
        if !self.not_code.contains(name) {
            self.not_code.insert(name.into());
            self.output.event(Event::NotCode(name.into()));
        }
    }

    /// Promises that [`Recorder::not_code`] will be told of every such name. Call it before the first class.
    #[doc(hidden)]
    pub fn names_are_code(&mut self) {
        self.output.event(Event::NamesAreCode);
    }
}
