//! Frames, and the tree of call stacks.
//!
//! Recursion is folded, or the tree would grow with the data and not with the program. A function
//! that calls itself replaces its own frame. A call from `f` to `g`, when the stack already holds
//! such a call, goes back to that one. Matching the caller too keeps helpers such as `map` or
//! `pcall` from being taken for recursion, and leaves only real calls in the tree.

use rustc_hash::FxHashMap;
use tenure_recording::{Event, Frame, FrameId, Origin, StackId};

use crate::objects::Change;
use crate::output::Output;

/// A deeper stack loses its outer half, and hangs under a frame that says so.
const MAX_DEPTH: u32 = 128;
/// Past this many stacks, a new one keeps only its two innermost frames.
const MAX_STACKS: usize = 1 << 17;
const CUT: &str = "(outer frames cut)";
const UNDESCRIBED: &str = "(unknown)";

/// A function, named by the first of its frames.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Function(FrameId);

#[derive(Clone, Copy)]
pub struct Node {
    pub parent: StackId,
    pub frame: FrameId,
    /// All that was ever allocated at exactly this stack.
    pub count: u64,
    pub bytes: u64,
    depth: u32,
    recursive: bool,
}

impl Node {
    fn new(parent: StackId, frame: FrameId, depth: u32) -> Self {
        Self { parent, frame, count: 0, bytes: 0, depth, recursive: false }
    }
}

#[derive(Default)]
pub struct Stacks {
    frames: FxHashMap<Frame, FrameId>,
    functions: FxHashMap<Frame, Function>,
    descriptions: Vec<Frame>,
    function_of: Vec<Function>,
    nodes: Vec<Node>,
    /// The result of every push so far, folded ones included.
    pushes: FxHashMap<(StackId, FrameId), StackId>,
}

impl Stacks {
    pub fn new() -> Self {
        Self { nodes: vec![Node::new(StackId::EMPTY, FrameId(0), 0)], ..Self::default() }
    }

    pub fn frames(&self) -> &[Frame] {
        &self.descriptions
    }

    /// By id, so the first is the empty stack.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    #[inline]
    pub fn charge(&mut self, stack: StackId, change: Change) {
        let node = &mut self.nodes[stack.index()];
        node.count = node.count.wrapping_add_signed(change.count);
        node.bytes = node.bytes.wrapping_add_signed(change.bytes);
    }

    pub fn knows_frame(&self, frame: FrameId) -> bool {
        frame.index() < self.function_of.len()
    }

    #[inline]
    pub fn knows(&self, stack: StackId) -> bool {
        stack.index() < self.nodes.len()
    }

    pub fn frame(&mut self, frame: Frame, output: &mut Output) -> FrameId {
        if let Some(&id) = self.frames.get(&frame) {
            return id;
        }
        let id = self.next_frame();
        self.frames.insert(frame.clone(), id);
        self.describe(id, frame, output);
        id
    }

    pub fn undescribed_frame(&mut self, output: &mut Output) -> FrameId {
        let id = self.next_frame();
        output.event(Event::Frame(id, self.descriptions[id.index()].clone()));
        id
    }

    pub fn describe(&mut self, id: FrameId, frame: Frame, output: &mut Output) {
        let mut function = frame.clone();
        function.line = None;
        self.function_of[id.index()] = *self.functions.entry(function).or_insert(Function(id));
        self.descriptions[id.index()] = frame.clone();
        output.event(Event::Frame(id, frame));
    }

    fn next_frame(&mut self) -> FrameId {
        let id = FrameId(self.function_of.len() as u32);
        self.function_of.push(Function(id));
        self.descriptions.push(Frame::new(UNDESCRIBED, Origin::User));
        id
    }

    #[inline]
    pub fn find(&self, stack: StackId, frame: FrameId) -> Option<StackId> {
        self.pushes.get(&(stack, frame)).copied()
    }

    /// Works out a push that [`Stacks::find`] does not know.
    #[cold]
    pub fn push(&mut self, stack: StackId, frame: FrameId, output: &mut Output) -> StackId {
        let pushed = if let Some(earlier) = self.earlier_call(stack, frame) {
            let folded = self.child(self.nodes[earlier.index()].parent, frame, output);
            if !std::mem::replace(&mut self.nodes[folded.index()].recursive, true) {
                output.event(Event::Recursive(folded));
            }
            folded
        } else if self.nodes[stack.index()].depth >= MAX_DEPTH {
            let kept = self.cut(stack, MAX_DEPTH as usize / 2, output);
            self.child(kept, frame, output)
        } else {
            self.child(stack, frame, output)
        };
        if self.pushes.len() < 3 * MAX_STACKS {
            self.pushes.insert((stack, frame), pushed);
        }
        pushed
    }

    /// The part of `stack` whose last frame the new frame replaces, if the call is recursive.
    fn earlier_call(&self, stack: StackId, frame: FrameId) -> Option<StackId> {
        let (caller, callee) = (self.function(stack)?, Some(self.function_of[frame.index()]));
        if Some(caller) == callee {
            return Some(stack);
        }
        self.outwards(stack).find(|&earlier| {
            self.function(earlier) == callee
                && self.function(self.nodes[earlier.index()].parent) == Some(caller)
        })
    }

    fn function(&self, stack: StackId) -> Option<Function> {
        (stack != StackId::EMPTY).then(|| self.function_of[self.nodes[stack.index()].frame.index()])
    }

    fn outwards(&self, stack: StackId) -> impl Iterator<Item = StackId> {
        std::iter::successors(Some(stack), |stack| Some(self.nodes[stack.index()].parent))
            .take_while(|&stack| stack != StackId::EMPTY)
    }

    /// The innermost `keep` frames of `stack`, under the mark of a cut.
    fn cut(&mut self, stack: StackId, keep: usize, output: &mut Output) -> StackId {
        let mut frames: Vec<_> =
            self.outwards(stack).take(keep).map(|stack| self.nodes[stack.index()].frame).collect();
        let mark = self.frame(Frame::new(CUT, Origin::Runtime), output);
        let mut stack = self.node(StackId::EMPTY, mark, output);
        while let Some(frame) = frames.pop() {
            stack = self.child(stack, frame, output);
        }
        stack
    }

    fn child(&mut self, mut parent: StackId, frame: FrameId, output: &mut Output) -> StackId {
        if self.nodes.len() >= MAX_STACKS && self.find(parent, frame).is_none() {
            let caller = self.outwards(parent).next().map(|stack| self.nodes[stack.index()].frame);
            let mark = self.cut(parent, 0, output);
            parent = caller
                .filter(|_| parent != mark)
                .map_or(mark, |caller| self.node(mark, caller, output));
        }
        self.node(parent, frame, output)
    }

    fn node(&mut self, parent: StackId, frame: FrameId, output: &mut Output) -> StackId {
        *self.pushes.entry((parent, frame)).or_insert_with(|| {
            let depth = self.nodes[parent.index()].depth + 1;
            self.nodes.push(Node::new(parent, frame, depth));
            output.event(Event::Stack { parent, frame });
            StackId(self.nodes.len() as u32 - 1)
        })
    }
}
