//! Test runners and other tools, which start a process and then call the user's code.

use tenure_recording::{Origin, StackId};

use super::Run;

impl Run {
    /// Whether the process is a tool's, and not one that the user's own program began.
    pub fn has_runner(&self) -> bool {
        let own = self.capabilities().runtime.runner_files;
        let is_built_in = |file: &String| own.iter().any(|start| file.starts_with(start));
        let has_entries = !self.capabilities().runtime.entry_points.is_empty();
        let stacks = (0..self.catalog.stacks.len() as u32).take_while(|_| has_entries).map(StackId);
        let mut entries = stacks.filter_map(|stack| self.entry_point(stack)).peekable();
        // A package's file is spelt `name@version/path`.
        self.about.program.split('/').next().is_some_and(|package| package.contains('@'))
            || self.catalog.frames.iter().filter_map(|frame| frame.file.as_ref()).any(is_built_in)
            || entries.peek().is_some() && entries.all(|origin| origin == Origin::Library)
    }

    /// Whether a stack begins in a library's entry point, and has none of the user's code.
    pub fn is_runners(&self, stack: StackId) -> bool {
        self.entry_point(stack) == Some(Origin::Library)
            && !self.catalog.outwards(stack).any(|frame| self.catalog.is_users(frame))
    }

    /// Whose code a stack begins in, if that is in a function with which programs begin.
    fn entry_point(&self, stack: StackId) -> Option<Origin> {
        let frames = self.catalog.outwards(stack).map(|frame| &self.catalog.frames[frame.index()]);
        let outermost = frames.filter(|frame| frame.origin != Origin::Runtime).last()?;
        let mut endings = self.capabilities().runtime.entry_points.iter();
        endings.any(|it| outermost.function.ends_with(it)).then_some(outermost.origin)
    }
}
