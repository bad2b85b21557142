//! A recording's classes, frames and stacks, and the site of each stack.

use serde::Serialize;
use tenure_recording::{Class, Event, Frame, FrameId, Origin, StackId};

/// The function of a site that has no frame.
pub const RUNTIME_SITE: &str = "(runtime)";

/// A stack is followed outwards only this far, or a deep profile would cost the square of its size.
pub const MAX_DEPTH: usize = 256;

/// A frame that is an allocation site, or the runtime itself for a stack with no such frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(u32);

impl SiteId {
    const RUNTIME: Self = Self(0);

    /// Dense, from 0 to the number of frames.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn frame(self) -> Option<FrameId> {
        self.0.checked_sub(1).map(FrameId)
    }
}

/// A position in the program, as reports show it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ts_rs::TS)]
pub struct CodePosition {
    pub function: String,
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl CodePosition {
    pub(crate) fn of_function(function: &str) -> Self {
        Self { function: function.into(), file: None, line: None }
    }

    /// `file:line`, as much of it as is known.
    pub fn location(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        Some(self.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
    }

    /// The function, with the line if no file has it.
    pub fn function_at_line(&self) -> String {
        let line = self.line.filter(|_| self.file.is_none());
        line.map_or_else(|| self.function.clone(), |line| format!("{}:{line}", self.function))
    }

    /// Sites may share a function or a line, so a filter can also give both.
    pub(crate) fn is_in(&self, selection: &crate::Selection) -> bool {
        selection.filter.is_none() || {
            let location = self.location().unwrap_or_else(|| self.function_at_line());
            let both = format!("{location} {}", self.function);
            selection.admits([&*self.function, &location, &both])
        }
    }
}

impl From<tenure_heap::Site> for CodePosition {
    fn from(tenure_heap::Site { function, file, line }: tenure_heap::Site) -> Self {
        Self { function, file, line }
    }
}

#[derive(Clone, Copy)]
pub struct Stack {
    pub parent: StackId,
    pub frame: FrameId,
    pub recursive: bool,
    site: SiteId,
}

pub struct Catalog {
    pub classes: Vec<Class>,
    pub frames: Vec<Frame>,
    /// The first is the empty stack, whose `parent` and `frame` mean nothing.
    pub stacks: Vec<Stack>,
}

impl Default for Catalog {
    fn default() -> Self {
        let (parent, frame, site) = (StackId::EMPTY, FrameId(0), SiteId::RUNTIME);
        let stacks = vec![Stack { parent, frame, recursive: false, site }];
        Self { classes: Vec::new(), frames: Vec::new(), stacks }
    }
}

impl Catalog {
    pub(super) fn declare(&mut self, event: &Event) {
        match event {
            Event::Class(class) => self.classes.push(class.clone()),
            Event::Frame(id, frame) => match self.frames.get_mut(id.index()) {
                Some(described) => *described = frame.clone(),
                None => self.frames.push(frame.clone()),
            },
            &Event::Stack { parent, frame } => {
                let site = self.find_site(parent, frame);
                self.stacks.push(Stack { parent, frame, recursive: false, site });
            }
            Event::Recursive(stack) => self.stacks[stack.index()].recursive = true,
            _ => {}
        }
    }

    /// A frame that was described late may have turned out to be the runtime's.
    pub(super) fn update_sites(&mut self) {
        for index in 1..self.stacks.len() {
            let Stack { parent, frame, .. } = self.stacks[index];
            self.stacks[index].site = self.find_site(parent, frame);
        }
    }

    fn find_site(&self, parent: StackId, frame: FrameId) -> SiteId {
        match self.frames[frame.index()].origin {
            Origin::Runtime => self.site(parent),
            _ => SiteId(frame.0 + 1),
        }
    }

    /// The innermost frame outside the runtime's own library.
    #[inline]
    pub fn site(&self, stack: StackId) -> SiteId {
        self.stacks[stack.index()].site
    }

    /// The stack without the runtime's frames inside its site, if it has a site.
    pub fn up_to_site(&self, stack: StackId) -> StackId {
        let is_site =
            |outer: &StackId| Some(self.stacks[outer.index()].frame) == self.site(stack).frame();
        self.prefixes(stack).find(is_site).unwrap_or(stack)
    }

    /// A stack's frames, innermost first.
    pub fn outwards(&self, stack: StackId) -> impl Iterator<Item = FrameId> {
        self.prefixes(stack).map(|stack| self.stacks[stack.index()].frame)
    }

    fn prefixes(&self, stack: StackId) -> impl Iterator<Item = StackId> {
        std::iter::successors(Some(stack), |stack| Some(self.stacks[stack.index()].parent))
            .take_while(|&stack| stack != StackId::EMPTY)
            .take(MAX_DEPTH)
    }

    pub fn position(&self, frame: FrameId) -> CodePosition {
        let Frame { function, file, line, .. } = &self.frames[frame.index()];
        CodePosition { function: function.clone(), file: file.clone(), line: *line }
    }

    pub fn site_position(&self, site: SiteId) -> CodePosition {
        site.frame()
            .map_or_else(|| CodePosition::of_function(RUNTIME_SITE), |frame| self.position(frame))
    }

    /// The library that a site is in, which is the first part of its file's name. Or else whose code it is.
    pub fn package(&self, site: SiteId) -> &str {
        match site.frame().map(|frame| &self.frames[frame.index()]) {
            Some(Frame { origin: Origin::User, .. }) => "(the program)",
            Some(Frame { file: Some(file), .. }) => {
                let parts = if file.starts_with('@') { 2 } else { 1 };
                file.match_indices('/').nth(parts - 1).map_or(file, |(end, _)| &file[..end])
            }
            _ => RUNTIME_SITE,
        }
    }

    pub fn is_users(&self, frame: FrameId) -> bool {
        self.frames[frame.index()].origin == Origin::User
    }

    /// The innermost frame in the user's own code, if that is not the site itself.
    pub fn user_frame(&self, stack: StackId) -> Option<CodePosition> {
        let frame = self.outwards(stack).find(|&frame| self.is_users(frame))?;
        (self.site(stack).frame() != Some(frame)).then(|| self.position(frame))
    }
}
