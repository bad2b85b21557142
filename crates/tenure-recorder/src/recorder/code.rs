//! The calls that describe the program's code.

use tenure_recording::{Class, ClassId, Event, Frame, FrameId, StackId};

use crate::Recorder;

/// Classes and stacks. Descriptions are copied, so they outlive the code that they describe.
impl Recorder {
    /// The id of a class. Equal classes share one.
    pub fn class(&mut self, class: Class) -> ClassId {
        self.histogram.find(&class).unwrap_or_else(|| {
            self.output.event(Event::Class(class.clone()));
            self.histogram.insert(class)
        })
    }

    /// The id of a frame. Equal frames share one. Ask when an allocation first needs it, and keep
    /// the answer beside the code.
    pub fn frame(&mut self, frame: Frame) -> FrameId {
        self.stacks.frame(frame, &mut self.output)
    }

    /// A new frame to be described later, for a VM that cannot work out names or lines while it is
    /// allocating. If its script dies first, reports call it `(unknown)`.
    pub fn undescribed_frame(&mut self) -> FrameId {
        self.stacks.undescribed_frame(&mut self.output)
    }

    /// Describes a frame from [`Recorder::undescribed_frame`].
    pub fn describe(&mut self, id: FrameId, frame: Frame) {
        if self.accepts(self.stacks.knows_frame(id)) {
            self.stacks.describe(id, frame, &mut self.output);
        }
    }

    /// `stack` with one more frame inside it.
    ///
    /// Recursion is folded, and a stack that is still deeper than 128 frames loses outer ones and
    /// is marked as cut. Keep the result with the VM's own frame, and push only what changed.
    #[inline]
    pub fn push(&mut self, stack: StackId, frame: FrameId) -> StackId {
        if let Some(known) = self.stacks.find(stack, frame) {
            known
        } else if self.accepts(self.stacks.knows(stack) && self.stacks.knows_frame(frame)) {
            self.stacks.push(stack, frame, &mut self.output)
        } else {
            StackId::EMPTY
        }
    }
}
